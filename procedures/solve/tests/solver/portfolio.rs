//! The portfolio finds what the annotations alone would not, and changes no answer.

use std::ops::ControlFlow;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use swingletree::{Backend, Runtime};
use swingletree_solve::{
    Ending, Placement, Reporter, SearchOptions, Start, Statistics, Status, compile, read, search,
};

use crate::support::random::{listed, seeds};
use crate::support::{PLACEMENTS, count, plan, runtime, solve, solve_on};

fn names(prefix: &str, len: usize) -> String {
    listed((0..len).map(|at| format!("{prefix}{at}")))
}

fn declare(prefix: &str, len: usize, domain: &str) -> String {
    (0..len).map(|at| format!("var {domain}: {prefix}{at} :: output_var;\n")).collect()
}

fn in_order(prefix: &str, len: usize) -> String {
    format!(":: int_search([{}], input_order, indomain_min, complete)", names(prefix, len))
}

/// The shortest tour, for a distance below 1000.
fn tour(len: usize, mut distance: impl FnMut(usize, usize) -> usize) -> String {
    let mut text = declare("next", len, &format!("1..{len}")) + &declare("leg", len, "0..999");
    text += &format!("var 0..999999: total; constraint swingletree_subcircuit([{}], 1);", names("next", len));
    for from in 0..len {
        let row = listed((0..len).map(|to| distance(from, to)));
        text += &format!("constraint int_ne(next{from}, {});", from + 1);
        text += &format!("constraint array_int_element(next{from}, [{row}], leg{from});\n");
    }
    text += &format!("constraint int_lin_eq([{}], [{}], total);", listed(vec![1; len]), names("leg", len));
    text + &format!("solve {} minimize total;", in_order("next", len))
}

/// Tasks on one machine, each with a release time, whose ends are to add up to little.
fn schedule(len: usize, random: &mut SmallRng) -> String {
    let mut text = declare("start", len, "0..30") + "var 0..999: total;";
    let durations: Vec<i32> = (0..len).map(|_| random.random_range(1..6)).collect();
    for a in 0..len {
        text += &format!("constraint int_le({}, start{a});", random.random_range(0..9));
        for b in 0..a {
            for (x, y) in [(a, b), (b, a)] {
                text += &format!("var bool: p{x}_{y} :: var_is_introduced;");
                text += &format!(
                    "constraint int_lin_le_reif([1, -1], [start{x}, start{y}], {}, p{x}_{y});",
                    -durations[x]
                );
            }
            text += &format!("constraint bool_clause([p{a}_{b}, p{b}_{a}], []);\n");
        }
    }
    text += &format!("constraint int_lin_eq([{}], [{}], total);", listed(vec![1; len]), names("start", len));
    text + &format!(
        "solve :: int_search([{}], smallest, indomain_max, complete) minimize total;",
        names("start", len)
    )
}

/// Two equations, which have a solution for some seeds.
fn subset_sum(len: usize, random: &mut SmallRng, goal: &str) -> String {
    let mut text = declare("x", len, "0..1") + "var 0..9999: gain;";
    for (is_gain, relation) in [(false, "eq"), (false, "eq"), (true, "eq")] {
        let weights = listed((0..len).map(|_| random.random_range(1..30)));
        let right = if is_gain { "gain".into() } else { (7 * len).to_string() };
        text += &format!("constraint int_lin_{relation}([{weights}], [{}], {right});", names("x", len));
    }
    text + &format!("solve {} {goal};", in_order("x", len))
}

fn answer(runtime: &mut Runtime, text: &str, options: SearchOptions) -> ((Status, Option<i64>), Statistics) {
    let model = read(text.as_bytes()).unwrap();
    let plan = compile(&model, Default::default()).unwrap();
    let mut reporter = Reporter::new(&model, &plan, Default::default(), std::io::sink());
    let (ending, statistics) = reporter.search(runtime, Start::Plan(&plan), options).unwrap();
    ((reporter.finish(ending, None).unwrap(), reporter.objective()), statistics)
}

fn mostly_runs(seed: u64) -> SearchOptions {
    let mut options = SearchOptions::default();
    (options.least_portfolio_share, options.seed) = (0.99, seed);
    options
}

/// `size` is 0 for models that the simulator can finish.
fn agrees_with_the_annotations(mut runtime: Runtime, count: u64, size: usize) {
    let (mut single, mut plain) = (crate::support::runtime(Backend::Cpu, |_| {}), SearchOptions::default());
    plain.follows_annotations = true;
    let (mut restarts, mut statuses) = (0, Vec::new());
    for seed in seeds(count) {
        let mut random = SmallRng::seed_from_u64(seed);
        let text = match seed % 4 {
            0 => tour(6 + 2 * size, |_, _| random.random_range(0..100)),
            1 => schedule(3 + size, &mut random),
            2 => subset_sum(10 + 2 * size, &mut random, "maximize gain"),
            _ => subset_sum(10 + size, &mut random, "satisfy"),
        };
        let mut options = mostly_runs(seed);
        options.placement = Some(PLACEMENTS[(seed % 5).saturating_sub(2) as usize]);
        let (found, statistics) = answer(&mut runtime, &text, options);
        let (expected, unaided) = answer(&mut single, &text, plain);
        assert_eq!((found, unaided.restarts), (expected, 0), "seed {seed}\n{text}");
        restarts += statistics.restarts;
        statuses.push(found.0);
    }
    assert!(restarts > count, "only {restarts} runs");
    assert!(statuses.contains(&Status::Optimal) && statuses.contains(&Status::Unsatisfiable));
}

#[test]
fn it_changes_no_answer_on_the_cpu() {
    agrees_with_the_annotations(runtime(Backend::Cpu, |options| options.threads = Some(3)), 60, 2);
}

#[test]
fn it_changes_no_answer_in_the_simulator() {
    let simulator =
        runtime(Backend::Sim, |options| (options.blocks, options.block_threads) = (Some(1), Some(128)));
    agrees_with_the_annotations(simulator, 8, 0);
}

#[test]
fn it_changes_no_answer_when_tasks_move_between_devices() {
    let two = runtime(Backend::Cpu, |options| {
        options.devices = vec![swingletree::Device::Cpu; 2];
        (options.threads, options.slice) = (Some(1), Some(std::time::Duration::from_millis(1)));
    });
    agrees_with_the_annotations(two, 16, 2);
}

#[test]
#[ignore = "needs a GPU"]
fn it_changes_no_answer_on_cuda() {
    agrees_with_the_annotations(runtime(Backend::Cuda, |_| {}), 60, 3);
}

/// Cities lie evenly on a ring in a scrambled order, so the shortest tour has a leg of 1 for each.
fn finds_the_ring(mut runtime: Runtime, placement: Placement) {
    let len = 23;
    let gap = |from: usize, to: usize| (from * from * from % len).abs_diff(to * to * to % len);
    let text = tour(len, |from, to| gap(from, to).min(len - gap(from, to)));
    let (model, plan, mut options) = (read(text.as_bytes()).unwrap(), plan(&text), mostly_runs(1));
    (options.placement, options.node_limit) = (Some(placement), Some(50_000_000));
    let mut best = i64::MAX;
    let stop_at_the_ring = |solution: &[i32]| {
        let values = plan.model_values(solution)?;
        model.check(&values)?;
        best = best.min(model.objective(&values).unwrap());
        anyhow::Ok(if best == len as i64 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    };
    search(&mut runtime, &plan, options, stop_at_the_ring).unwrap();
    assert_eq!(best, len as i64);
}

#[test]
fn it_finds_a_tour_that_is_far_from_the_first() {
    finds_the_ring(runtime(Backend::Cpu, |options| options.threads = Some(2)), Placement::Warp);
}

#[test]
#[ignore = "needs a GPU"]
fn it_finds_a_tour_on_cuda() {
    PLACEMENTS.into_iter().for_each(|placement| finds_the_ring(runtime(Backend::Cuda, |_| {}), placement));
}

/// The annotation tries 60 free variables before four that differ. If the first is 0, those have only three values.
fn trap(annotations: &str, first: &str) -> String {
    let mut text = format!("var {first}: first;") + &declare("x", 60, "0..1") + &declare("y", 4, "1..4");
    for a in 0..4 {
        text += &format!("constraint int_lin_le([1, -1], [y{a}, first], 3);");
        text.extend((0..a).map(|b| format!("constraint int_ne(y{a}, y{b});")));
    }
    let search = format!("int_search([first, {}], input_order, indomain_min, complete)", names("x", 60));
    text + &format!("solve {annotations} :: {search} satisfy;")
}

#[test]
fn a_run_escapes_from_a_bad_order() {
    let mut runtime = runtime(Backend::Cpu, |options| options.threads = Some(1));
    for (first, status) in [("0..1", Status::Satisfied), ("0..0", Status::Unsatisfiable)] {
        assert_eq!(answer(&mut runtime, &trap("", first), Default::default()).0.0, status);
        assert_eq!(solve(trap("", first), "--node-limit 20000").unwrap(), "=====UNKNOWN=====\n");
    }
}

#[test]
fn listing_solutions_makes_no_runs() {
    let text = declare("x", 14, "0..1") + "solve satisfy;";
    let (plan, mut found) = (plan(&text), 0);
    let tally = |_: &[i32]| {
        found += 1;
        anyhow::Ok(ControlFlow::Continue(()))
    };
    let mut runtime = runtime(Backend::Cpu, |options| options.threads = Some(2));
    let (ending, statistics) = search(&mut runtime, &plan, mostly_runs(0), tally).unwrap();
    assert_eq!((ending, found, statistics.restarts), (Ending::Exhausted, 1 << 14, 0));
    assert_eq!(count(&solve_on(&mut runtime, &text, "-n 9000").unwrap()), 9000);
}

#[test]
fn the_restart_annotations_limit_each_run() {
    // About 10,000 of the nodes fail. The bounds leave room for the complete search to have had most of the time.
    let cases = [
        ("restart_none", 0..1),
        ("restart_constant(10)", 30..1000),
        ("restart_luby(10)", 15..400),
        ("restart_linear(10)", 5..50),
        ("restart_geometric(2.0, 10)", 3..12),
    ];
    let mut runtime = runtime(Backend::Cpu, |options| options.threads = Some(1));
    for (annotation, expected) in cases {
        let mut options = mostly_runs(0);
        (options.follows_annotations, options.node_limit) = (true, Some(20_000));
        let (found, statistics) = answer(&mut runtime, &trap(&format!(":: {annotation}"), "0..1"), options);
        assert!(
            found.0 == Status::Unknown && expected.contains(&statistics.restarts),
            "{annotation}: {statistics:?}"
        );
    }
}

#[test]
fn relax_and_reconstruct_keeps_most_of_a_solution() {
    // The annotation begins at the worst solution, and the bound of a sum of parities prunes nothing early.
    let mut text = declare("x", 40, "0..3") + &declare("odd", 40, "0..1") + "var 0..40: total :: output_var;";
    text.extend((0..40).map(|at| format!("constraint int_mod(x{at}, 2, odd{at});")));
    text += &format!("constraint int_lin_eq([{}], [{}], total);", listed(vec![1; 40]), names("odd", 40));
    let annotations = format!(":: restart_constant(5) :: relax_and_reconstruct([{}], 80)", names("x", 40));
    let text = text + &format!("solve {annotations} {} maximize total;", in_order("x", 40));
    assert!(read(text.as_bytes()).unwrap().warnings().is_empty());
    assert!(solve(text, "").unwrap().ends_with("total = 40;\n----------\n==========\n"));
}
