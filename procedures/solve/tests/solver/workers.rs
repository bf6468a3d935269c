//! Handing work over, pausing and stopping lose nothing and repeat nothing.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use swingletree::{Backend, Options, Runtime};
use swingletree_solve::{Placement, search};

use crate::support::{PLACEMENTS, count, plan, runtime, solutions, solve, solve_on};

/// With `copies` of a flag for each pair, there are more events and propagators than the queue holds,
/// and a solution has many chunks.
fn queens(n: i32, copies: usize) -> String {
    let mut file: String = (0..n).map(|row| format!("var 1..{n}: q{row} :: output_var;")).collect();
    for (a, b) in (0..n).flat_map(|a| (0..a).map(move |b| (a, b))) {
        for (copy, step) in (0..copies).zip([0, a - b, b - a].into_iter().cycle()) {
            let flag = format!("f{a}_{b}_{copy}");
            file += &format!(
                "var bool: {flag}; constraint int_lin_le_reif([1, -1], [q{a}, q{b}], {step}, {flag});"
            );
            file += &format!("constraint int_lin_ne([1, -1], [q{a}, q{b}], {step});");
        }
    }
    let rows = (0..n).map(|row| format!("q{row}")).collect::<Vec<_>>().join(",");
    file + &format!("solve :: int_search([{rows}], input_order, indomain_min, complete) satisfy;")
}

/// Any number of workers visit the same tree as one does.
fn lists_like_one_thread(runtime: &mut Runtime, file: &str, placement: Placement, expected: usize) {
    let (plan, tasks) = (plan(file), runtime.stats().tasks);
    let mut single = crate::support::runtime(Backend::Cpu, |options| options.threads = Some(1));
    let (alone, together) = (solutions(&mut single, &plan, placement), solutions(runtime, &plan, placement));
    assert_eq!(alone.0.len(), expected);
    assert!(alone.0 == together.0, "{placement:?}: {} solutions", together.0.len());
    assert_eq!((alone.1.nodes, alone.1.failures), (together.1.nodes, together.1.failures), "{placement:?}");
    assert!(runtime.stats().tasks - tasks > single.stats().tasks, "{placement:?}: one worker did it all");
}

#[test]
fn threads_share_a_tree() {
    let mut runtime = runtime(Backend::Cpu, |options| options.threads = Some(4));
    for placement in PLACEMENTS {
        lists_like_one_thread(&mut runtime, &queens(10, 3), placement, 724);
    }
}

/// The runtime warns of a job in which none finishes.
#[test]
fn tasks_finish_although_nobody_wants_work() {
    let mut runtime = runtime(Backend::Cpu, |options| options.threads = Some(1));
    let nodes = solutions(&mut runtime, &plan(&queens(11, 3)), Placement::Warp).1.nodes;
    assert!(nodes > 20_000 && runtime.stats().tasks > nodes / 5000, "{nodes} nodes: {:?}", runtime.stats());
}

#[test]
fn simulated_warps_and_teams_share_a_tree() {
    for (seed, placement) in (0..).zip(PLACEMENTS) {
        let mut runtime = runtime(Backend::Sim, |options| {
            (options.seed, options.blocks, options.block_threads) = (seed, Some(1), Some(256));
        });
        lists_like_one_thread(&mut runtime, &queens(6, 12), placement, 4);
    }
}

fn sliced(options: &mut Options) {
    options.slice = Some(Duration::from_millis(2));
}

fn goes_on_after_pauses(mut runtime: Runtime, n: i32, expected: usize) {
    for placement in PLACEMENTS {
        let launches = runtime.stats().launches;
        lists_like_one_thread(&mut runtime, &queens(n, 3), placement, expected);
        assert!(runtime.stats().launches > launches + 1, "it never paused");
    }
    // One propagation that outlasts many slices.
    let file = "var 0..200000: x; var 0..200000: y; var 0..200000: z;
        constraint int_max(x, y, z); constraint int_lt(z, x); solve satisfy;";
    assert_eq!(solve_on(&mut runtime, file, "").unwrap(), "=====UNSATISFIABLE=====\n");
}

#[test]
fn a_search_goes_on_after_pauses() {
    goes_on_after_pauses(runtime(Backend::Cpu, sliced), 10, 724);
}

#[test]
#[ignore = "needs a GPU"]
fn a_search_goes_on_after_pauses_on_cuda() {
    goes_on_after_pauses(runtime(Backend::Cuda, sliced), 12, 14200);
}

/// At most one of many Booleans is true. Trying false first leaves all their branches open at once.
#[test]
fn a_path_may_outgrow_its_snapshots_and_its_memory() {
    for (backend, len) in [(Backend::Cpu, 300), (Backend::Sim, 40)] {
        let names = (0..len).map(|n| format!("b{n}")).collect::<Vec<_>>();
        let variables: String = names.iter().map(|name| format!("var bool: {name} :: output_var;")).collect();
        let (ones, names) = (vec!["1"; len].join(","), names.join(","));
        let file = format!(
            "{variables} constraint bool_lin_le([{ones}], [{names}], 1);
            solve :: bool_search([{names}], input_order, indomain_min, complete) satisfy;"
        );
        let mut runtime = runtime(backend, |options| {
            (options.threads, options.blocks, options.block_threads) = (Some(1), Some(1), Some(32));
        });
        let output = solve_on(&mut runtime, file, "-a -s").unwrap();
        assert_eq!(count(&output), len + 1);
        assert!(output.contains(&format!(" peakDepth={len}\n")), "{backend}");
    }
}

#[test]
fn trying_values_in_turn_keeps_the_path_short() {
    let file = "var 1..5000: x :: output_var; solve :: int_search([x], input_order, indomain_min, complete) satisfy;";
    let output = solve(file, "-a -s").unwrap();
    assert!(count(&output) == 5000 && output.contains(" peakDepth=2\n"));
}

#[test]
fn little_memory_is_enough() {
    let mut runtime =
        runtime(Backend::Cpu, |options| (options.threads, options.memory) = (Some(4), Some(5 << 18)));
    assert_eq!(count(&solve_on(&mut runtime, queens(9, 30), "-a").unwrap()), 352);
}

#[test]
fn the_node_limit_holds_for_all_workers_together() {
    let mut runtime = runtime(Backend::Cpu, |options| options.threads = Some(4));
    let output = solve_on(&mut runtime, queens(12, 3), "-a -s --node-limit 5000").unwrap();
    assert!(output.contains(" nodes=5000\n") && !output.contains("====="), "{output}");
}

#[test]
fn a_deadline_ends_an_endless_fixpoint() {
    let file = "var int: x; var int: y; var int: z; constraint int_max(x, y, z); constraint int_lt(z, x); solve satisfy;";
    for backend in [Backend::Cpu, Backend::Sim] {
        let deadline = Instant::now() + Duration::from_millis(100);
        let mut runtime = runtime(backend, |options| options.deadline = Some(deadline));
        assert_eq!(solve_on(&mut runtime, file, "").unwrap(), "=====UNKNOWN=====\n");
    }
}

#[test]
fn the_callers_error_ends_the_search() {
    let refuse = |_: &[i32]| Err::<ControlFlow<()>, _>(anyhow::anyhow!("no room"));
    let result =
        search(&mut runtime(Backend::Cpu, |_| {}), &plan(&queens(20, 3)), Default::default(), refuse);
    assert_eq!(result.unwrap_err().to_string(), "no room");
}
