//! Formulas that are too wide for tables, or are treated as if they were.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use num_bigint::BigUint;
use rand::{Rng, SeedableRng, rngs::StdRng};
use swingletree::{Backend, Checkpoint, Runtime};
use swingletree_count::{Answer, Cnf, Count, Options, Plan};

use crate::{answer, at_most_one, dimacs, grid, pigeonhole, random_literals, read, runtime, searching};

on_every_executor!(
    narrow_components_go_to_the_tables,
    the_host_and_the_device_race,
    sparse_formulas_keep_their_count_under_any_projection,
    a_formula_with_more_clauses_than_a_leaf_holds_is_branched_on,
    both_kinds_of_variable_share_the_limit_of_an_independent_set,
    a_small_cover_needs_few_decisions
);

fn search(cnf: &Cnf, options: &Options, runtime: &mut Runtime) -> Answer {
    let plan = Plan::new(cnf, options).unwrap();
    assert!(plan.estimate().searches > 0);
    answer(&plan, runtime)
}

fn pigeons(pigeons: i32, holes: i32) -> String {
    dimacs((pigeons * holes) as usize, &pigeonhole(0, pigeons, holes))
}

/// With two cells of a row given. Of side 5 there are 161,280 in all (OEIS A002860), and so 8064 of these.
fn latin_squares(side: i32) -> Cnf {
    let mut clauses = vec![vec![1], vec![side + 2]];
    for [first, second, third] in [[1, side, side * side], [side, side * side, 1], [side * side, 1, side]] {
        for line in 0..side * side {
            let start = 1 + line % side * first + line / side * second;
            let group = Vec::from_iter((0..side).map(|step| start + step * third));
            clauses.extend(at_most_one(&group).into_iter().chain([group]));
        }
    }
    read(&dimacs(side.pow(3) as usize, &clauses))
}

#[test]
fn any_number_of_threads_and_any_cache_give_the_same_count() {
    for (threads, cache) in [(1, 1 << 30), (4, 1 << 30), (3, 1 << 18), (2, 0)] {
        let mut options = searching(threads);
        options.cache = cache;
        let answer = search(&latin_squares(5), &options, &mut runtime(Backend::Cpu));
        assert_eq!(answer.count.to_string(), "8064");
    }
}

/// The independent sets of a dense graph with a long path attached. A vertex in the set excludes most others.
#[test]
fn a_large_formula_that_a_few_splits_make_narrow_is_not_searched() {
    let (mut random, dense, all) = (StdRng::seed_from_u64(3), 50, 1150);
    let pairs = (1..=dense).flat_map(|one| (1..one).map(move |other| vec![-one, -other]));
    let edges = pairs.filter(|_| random.random_bool(0.6)).chain((dense..all).map(|one| vec![-one, -one - 1]));
    let (cnf, mut options) = (read(&dimacs(all as usize, &Vec::from_iter(edges))), Options::default());
    (options.search_limit, options.rows_per_second) = (Duration::ZERO, 1e8);
    let (plan, runtime) = (Plan::new(&cnf, &options).unwrap(), &mut runtime(Backend::Cpu));
    assert!(plan.estimate().searches == 0 && plan.estimate().splits > 0, "{:?}", plan.estimate());
    assert_eq!(answer(&plan, runtime).count, search(&cnf, &searching(2), runtime).count);
}

#[test]
fn a_formula_without_a_model_is_refuted_by_learning() {
    for threads in [1, 4] {
        let answer = search(&read(&pigeons(9, 8)), &searching(threads), &mut runtime(Backend::Cpu));
        assert_eq!((answer.satisfiable, &*answer.count.to_string()), (false, "0"));
        assert!(threads > 1 || answer.search.conflicts > 2000, "no learned clause was dropped");
    }
}

#[test]
fn a_projection_needs_only_one_model_of_the_rest() {
    let shown: String = (1..=3 * 12).map(|variable| format!("{variable} ")).collect();
    let cnf = read(&format!("{}c p show {shown}0", pigeons(10, 12)));
    for threads in [1, 3] {
        assert_eq!(search(&cnf, &searching(threads), &mut runtime(Backend::Cpu)).count.to_string(), "1320");
    }
}

/// Random colourings: each vertex has a colour, neighbours share none, and a few of the variables are projected.
/// They are dense enough that some assignments of those extend to a model only after conflicts, or not at all.
#[test]
fn the_last_projected_variables_are_counted_together() {
    let (mut runtime, mut conflicts) = (runtime(Backend::Cpu), 0);
    for seed in 0..60 {
        let (mut random, vertices, colours) = (StdRng::seed_from_u64(seed), 7, 4);
        let has = |vertex: i32, colour: i32| vertex * colours + colour + 1;
        let mut clauses =
            Vec::from_iter((0..vertices).map(|one| (0..colours).map(|it| has(one, it)).collect()));
        for (one, other) in (0..vertices).flat_map(|one| (0..one).map(move |other| (one, other))) {
            if random.random_bool(0.7) {
                clauses.extend((0..colours).map(|colour| vec![-has(one, colour), -has(other, colour)]));
            }
        }
        let variables = (vertices * colours) as usize;
        let mut text = dimacs(variables, &clauses);
        for shown in rand::seq::index::sample(&mut random, variables, 1 + seed as usize % 12).into_vec() {
            text += &format!("c p show {} 0\n", shown + 1);
            if seed >= 36 {
                text += &format!("c p weight {} 0.{} 0\n", shown + 1, random.random_range(1..10));
            }
        }
        let (cnf, mut by_tables, mut options) = (read(&text), Options::default(), searching(1));
        (by_tables.exact, options.exact, by_tables.table_limit) = (true, true, Duration::MAX);
        let [found, expected] =
            [options, by_tables].map(|options| answer(&Plan::new(&cnf, &options).unwrap(), &mut runtime));
        assert_eq!((found.count, found.fraction), (expected.count, expected.fraction), "seed {seed}");
        conflicts += found.search.conflicts;
    }
    assert!(conflicts > 60, "{conflicts}");
}

/// Each projected variable closes a hole, which leaves too few.
#[test]
fn hard_rows_of_a_projection_are_not_given_up_while_no_thread_waits() {
    let closes = |hole: i32| (0..9).map(move |pigeon| vec![-hole, -(3 + 9 * pigeon + hole)]);
    let clauses = [pigeonhole(3, 9, 9), (1..=3).flat_map(closes).collect()].concat();
    let cnf = read(&format!("{}c p show 1 2 3 0", dimacs(84, &clauses)));
    for threads in [1, 3] {
        let Answer { count, search, .. } = search(&cnf, &searching(threads), &mut runtime(Backend::Cpu));
        assert_eq!(count.to_string(), "1");
        assert!(threads > 1 || search.conflicts > 4000 && search.decisions == 0, "{search:?}");
    }
}

/// Searches a formula whose first variables are `shown`, and checks the count against the tables'. Every third seed has
/// weights. Returns the decisions.
fn search_and_check(seed: u64, clauses: &[Vec<i32>], shown: usize, runtime: &mut Runtime) -> u64 {
    let variables = clauses.iter().flatten().map(|literal| literal.unsigned_abs() as usize);
    let mut text = dimacs(variables.fold(shown, usize::max), clauses);
    for shown in 1..=shown {
        text += &format!("c p show {shown} 0\n");
        if seed % 3 == 2 {
            text += &format!("c p weight {shown} 0.5 0\nc p weight -{shown} {} 0\n", 1 + shown % 2);
        }
    }
    let (cnf, mut by_tables) = (read(&text), Options::default());
    by_tables.table_limit = Duration::MAX;
    let expected = answer(&Plan::new(&cnf, &by_tables).unwrap(), &mut crate::runtime(Backend::Cpu));
    let found = answer(&Plan::new(&cnf, &searching(0)).unwrap(), runtime);
    // These weights add up without rounding.
    assert_eq!(found.count, expected.count, "seed {seed}");
    found.search.decisions
}

/// Their branches leave pure existential literals, and independent sets with either kind of variable.
fn sparse_formulas_keep_their_count_under_any_projection(runtime: &mut Runtime) {
    let decisions = (0..30).map(|seed| {
        let mut random = StdRng::seed_from_u64(seed);
        let clauses = Vec::from_iter((0..95).map(|_| random_literals(30, &mut random)[..3].to_vec()));
        search_and_check(seed, &clauses, [4, 12, 22, 27, 30][seed as usize % 5], runtime)
    });
    assert!(decisions.sum::<u64>() > 30);
}

/// Its variables are few enough for a leaf.
fn a_formula_with_more_clauses_than_a_leaf_holds_is_branched_on(runtime: &mut Runtime) {
    let mut random = StdRng::seed_from_u64(0);
    let clauses = Vec::from_iter((0..300).map(|_| random_literals(16, &mut random)[..6].to_vec()));
    assert!(search_and_check(0, &clauses, 16, runtime) > 0);
}

/// The first 10 variables are a cover. Of the others, 18 are projected, and 4 are existential, with too many clauses
/// to be eliminated.
fn both_kinds_of_variable_share_the_limit_of_an_independent_set(runtime: &mut Runtime) {
    for seed in 0..2 {
        let (mut random, mut clauses) = (StdRng::seed_from_u64(seed), Vec::new());
        for variable in 11..=32 {
            for literal in [variable, -variable].repeat(if variable <= 28 { 1 } else { 10 }) {
                clauses.push([&random_literals(10, &mut random)[..3], &[literal]].concat());
            }
        }
        search_and_check(seed, &clauses, 28, runtime);
    }
}

/// Each of the first 12 variables implies some of the other 20, which are independent. A leaf takes 15 of those.
fn a_small_cover_needs_few_decisions(runtime: &mut Runtime) {
    let implied = |one: i32| (13..=32).filter(move |other| (one + other) % 4 == 0 || (one * other) % 7 == 1);
    let clauses = Vec::from_iter((1..=12).flat_map(|one| implied(one).map(move |other| vec![-one, other])));
    let free = |cover: u32| {
        let is_forced =
            |&other: &i32| clauses.iter().any(|it| it[1] == other && cover >> (-it[0] - 1) & 1 == 1);
        20 - (13..=32).filter(is_forced).count()
    };
    let expected: u64 = (0..1 << 12).map(|cover| 1 << free(cover)).sum();
    let Answer { count, search, .. } = search(&read(&dimacs(32, &clauses)), &searching(0), runtime);
    assert_eq!(count.to_string(), expected.to_string());
    assert!(runtime.backend() == Backend::Cpu || search.decisions < 4, "{search:?}");
}

/// Whichever wins, the runtime is fit for the next job. 2^200 is too large for the device.
fn the_host_and_the_device_race(runtime: &mut Runtime) {
    let many = read(&dimacs(200, &[at_most_one(&[1, 2, 3, 4, 5]), vec![Vec::from_iter(5..=200)]].concat()));
    for threads in [0, 2] {
        assert_eq!(search(&latin_squares(4), &searching(threads), runtime).count.to_string(), "48");
        let expected = (BigUint::from(6u8) << 195) - 5u8;
        assert_eq!(search(&many, &searching(threads), runtime).count, Count::Exact(expected));
    }
}

fn narrow_components_go_to_the_tables(runtime: &mut Runtime) {
    // Without a cache, the search alone would take years.
    let mut options = searching(2);
    options.cache = 0;
    // The device does not search under a weight of 0, or exact ones.
    let weights: String = (1..=144)
        .map(|variable| format!("w {variable} {}\n", if variable == 1 { 0.0 } else { 0.5 }))
        .collect();
    let cnf = read(&format!("{}{weights}", grid(12).to_string().replace("c t mc", "")));
    let mut by_tables = Options::default();
    for exact in [false, true] {
        (options.exact, by_tables.exact) = (exact, exact);
        let (found, expected) =
            (search(&cnf, &options, runtime), answer(&Plan::new(&cnf, &by_tables).unwrap(), runtime));
        let [found_float, expected_float] =
            [&found, &expected].map(|it| it.count.to_string().parse::<f64>().unwrap());
        assert!(found.search.tables > 0 && (found_float / expected_float - 1.0).abs() < 1e-12);
        assert_eq!(found.fraction, expected.fraction);
    }
}

/// Stops and resumes until there is a count. Every other run stops at once, and the rest get ever longer. Returns
/// the count, and the decisions that each stopped run reported.
fn in_slices(cnf: &Cnf, options: &Options, backend: Backend) -> (String, Vec<u64>) {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut plan) = (folder.path().join("saved"), Plan::new(cnf, options).unwrap());
    let mut decisions = Vec::new();
    loop {
        let mut limits = swingletree::Options::on(backend);
        (limits.checkpoint, limits.checkpoint_every) = (Some(path.clone()), Some(Duration::from_millis(20)));
        let (mut runtime, stops, mut made) = (Runtime::with(limits).unwrap(), decisions.len(), 0);
        let slice =
            if stops % 2 == 0 { Duration::from_millis(1) * (1 << (stops / 2)) } else { Duration::ZERO };
        let (remote, (_running, end)) = (runtime.remote(), mpsc::channel::<()>());
        std::thread::spawn(move || end.recv_timeout(slice).inspect_err(|_| remote.pause()));
        if let Some(answer) = plan.count_with(&mut runtime, options, |now| made = now.decisions).unwrap() {
            return (answer.count.to_string(), decisions);
        }
        plan = Plan::resume(&Checkpoint::read(&path).unwrap()).unwrap().unwrap();
        decisions.push(made);
    }
}

#[test]
fn a_search_goes_on_from_each_checkpoint() {
    let (count, decisions) = in_slices(&latin_squares(5), &searching(3), Backend::Cpu);
    assert!(count == "8064" && !decisions.is_empty(), "{count}");
}

/// It counts its decisions from the first run on, so they would fall if it began again. A search that is long enough
/// to stop on a GPU has checkpoints of a gigabyte, so the simulator stands in.
#[test]
fn the_device_keeps_its_search() {
    let (count, decisions) = in_slices(&read(&pigeons(7, 7)), &searching(0), Backend::Sim);
    assert_eq!(count, "5040");
    assert!(decisions.is_sorted() && decisions.last() > Some(&0), "{decisions:?}");
}

#[test]
fn a_search_writes_a_checkpoint_when_asked_and_goes_on() {
    let (folder, options) = (tempfile::tempdir().unwrap(), searching(2));
    let (path, mut limits) = (folder.path().join("saved"), swingletree::Options::on(Backend::Cpu));
    (limits.checkpoint, limits.checkpoint_every) = (Some(path.clone()), None);
    limits.deadline = Some(Instant::now() + Duration::from_secs(60));
    let mut runtime = Runtime::with(limits).unwrap();
    let (plan, remote, mut was_saved) =
        (Plan::new(&latin_squares(9), &options).unwrap(), runtime.remote(), false);
    let ask = |_: &swingletree_count::Progress| {
        was_saved = path.exists();
        if was_saved { remote.pause() } else { remote.checkpoint() }
    };
    assert_eq!(plan.count_with(&mut runtime, &options, ask).unwrap(), None);
    assert!(was_saved);
}

#[test]
fn a_search_without_end_shows_its_progress_and_can_be_stopped() {
    let (options, mut runtime) = (searching(2), runtime(Backend::Cpu));
    let (plan, remote) = (Plan::new(&latin_squares(9), &options).unwrap(), runtime.remote());
    let stop_once_begun = |progress: &swingletree_count::Progress| {
        assert!((0.0..1.0).contains(&progress.done));
        if progress.decisions > 0 {
            remote.pause();
        }
    };
    assert_eq!(plan.count_with(&mut runtime, &options, stop_once_begun).unwrap(), None);
}
