//! Systems that are built around a known root, which no search may lose.

use rand::prelude::*;
use swingletree::{Backend, Runtime};
use swingletree_roots::{Class, Problem, Settings, Solve};

use crate::common::{FUNCTIONS, broyden, classes_at, counts, planted};

crate::on_every_backend!(
    every_function_keeps_a_planted_root,
    every_contractor_keeps_a_planted_root,
    side_conditions_choose_among_the_roots,
    a_large_sparse_system_is_solved,
    a_shared_sum_makes_a_dense_system_sparse,
);

/// One variable has a graph of its own, a few take a tape, six a factored one, and many make a network.
fn every_function_keeps_a_planted_root(runtime: &mut Runtime) {
    let rng = &mut StdRng::seed_from_u64(1);
    let rounds = if runtime.backend() == Backend::Sim { 1 } else { 4 };
    for (n, functions) in
        [1, 3, 6, 13].repeat(rounds).into_iter().flat_map(|n| FUNCTIONS.chunks(n).map(move |all| (n, all)))
    {
        let point: Vec<f64> = (0..n).map(|_| rng.random_range(0.2..0.8)).collect();
        let equation = |i: usize| {
            let [a, b] = [1, 2].map(|step| format!("x{}", (i + step) % n));
            format!("4*x{i} + {}", functions[i % functions.len()].replace('A', &a).replace('B', &b))
        };
        let ranges: Vec<_> = (0..n).map(|i| format!("x{i}=-1.5..2")).collect();
        let problem = planted(&(0..n).map(equation).collect::<Vec<_>>(), &point, &ranges.join(" ")).unwrap();
        let classes = classes_at(&problem.solve(runtime, &Settings::default()).unwrap(), &point);
        assert_eq!(classes, [Class::Unique], "{functions:?} at {point:?}");
    }
}

fn side_conditions_choose_among_the_roots(runtime: &mut Runtime) {
    for n in [1, 2, 13] {
        let links: String = (1..n).map(|i| format!("; x({}) = x({i}) + 1", i + 1)).collect();
        let first = if n == 1 { "x" } else { "x(1)" };
        let cases = [
            ("X >= 1.5; X^2 < 20", [3, 0, 0, 0]),
            ("1 < X <= 3", [2, 0, 0, 0]),
            ("10*X in [5, 25]", [2, 0, 0, 0]),
            ("X <= sqrt(2)^2; X > 1.5", [0, 1, 0, 0]),
            ("X^2 = 4", [1, 0, 0, 0]),
            ("exp(X) = exp(2)", [0, 0, 1, 0]),
            ("X = 2.5", [0, 0, 0, 0]),
        ];
        for (conditions, expected) in cases {
            let text =
                format!("(X - 1)*(X - 2)*(X - 3)*(X - 4)*(X - 5){links}; {conditions}").replace('X', first);
            let problem = Problem::from_equations(&text, &format!("x[{n}]=-99..99"), None).unwrap();
            assert_eq!(counts(&problem.solve(runtime, &Settings::default()).unwrap()), expected, "{text}");
        }
    }
}

/// No variable dominates here, so boxes go through the relaxation and shaving, with each function among their nodes.
/// The copies of `x0` make the system too large for a tape, and then for a warp.
fn every_contractor_keeps_a_planted_root(runtime: &mut Runtime) {
    let rng = &mut StdRng::seed_from_u64(2);
    let by_warp = FUNCTIONS.chunks(3).map(|functions| (10, functions));
    // The simulator takes seconds over a block's 256 lanes.
    let blocks = if runtime.backend() == Backend::Sim { 1 } else { usize::MAX };
    for (copies, functions) in by_warp.chain(FUNCTIONS.chunks(3).map(|all| (70, all)).take(blocks)) {
        let mut point: Vec<f64> = (0..3).map(|_| rng.random_range(0.2..0.8)).collect();
        point.resize(3 + copies, point[0]);
        let equation = |i: usize| {
            let [a, b] = [1, 2].map(|step| format!("x{}", (i + step) % 3));
            let function = functions.get(i).map(|function| function.replace('A', &a).replace('B', &b));
            function.map_or(format!("x{i} - x0"), |function| format!("x{i}*({a} - x{i}) + {function}"))
        };
        let ranges: Vec<_> = (0..point.len()).map(|i| format!("x{i}=-0.5..1.5")).collect();
        let equations: Vec<_> = (0..point.len()).map(equation).collect();
        let (problem, before) =
            (planted(&equations, &point, &ranges.join(" ")).unwrap(), runtime.stats().tasks);
        let classes = classes_at(&problem.solve(runtime, &Settings::default()).unwrap(), &point);
        assert_eq!(classes, [Class::Unique], "{functions:?} at {point:?}");
        // Two tasks would be the first box, proved by a Newton step alone.
        assert!(runtime.stats().tasks - before > 2, "{functions:?}");
    }
}

/// Broyden's tridiagonal system has two roots. These sizes take a block for each box.
fn a_large_sparse_system_is_solved(runtime: &mut Runtime) {
    let (wide, narrow) = (("-100, 100", 2), ("-0.8, -0.3", 1));
    let cases = match runtime.backend() {
        Backend::Cuda => vec![(1000, wide)],
        Backend::Cpu => vec![(100, wide), (1000, narrow)],
        _ => vec![(56, narrow)],
    };
    for (n, (range, roots)) in cases {
        let problem = Problem::from_minibex(&broyden(n, range), None).unwrap();
        let found = problem.solve(runtime, &Settings::default()).unwrap();
        assert_eq!(counts(&found), [roots, 0, 0, 0]);
        assert!((found.of(Class::Unique)[0][n / 2].midpoint() + 0.5_f64.sqrt()).abs() < 1e-6);
    }
}

/// Brown's almost linear system has two roots if its size is even.
fn a_shared_sum_makes_a_dense_system_sparse(runtime: &mut Runtime) {
    let n = if runtime.backend() == Backend::Sim { 6 } else { 26 };
    let sums: String = (1..n).map(|i| format!("x({i}) + sum(j = 1:{n}, x(j)) = {n} + 1; ")).collect();
    let product: Vec<_> = (1..=n).map(|i| format!("x({i})")).collect();
    let text = format!("{sums} {} = 1", product.join("*"));
    let problem = Problem::from_equations(&text, &format!("x[{n}]=-1e8..1e8"), None).unwrap();
    assert_eq!(problem.network().unwrap().network().variables(), n + 1);
    let roots = problem.solve(runtime, &Settings::default()).unwrap();
    assert_eq!((counts(&roots), classes_at(&roots, &vec![1.0; n])), ([2, 0, 0, 0], vec![Class::Unique]));
}
