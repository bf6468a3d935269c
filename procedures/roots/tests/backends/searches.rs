//! Whole searches: their answers, their limits and their sweeps.

use std::ops::ControlFlow;

use swingletree::{Backend, Runtime};
use swingletree_roots::graph::{Interval, Tolerance};
use swingletree_roots::{Class, Compiled, Ending, Problem, Roots, Settings, Solve, SweepOptions};
use swingletree_roots_test_kernels::graph::{Anomalies, Himmelblau, Kepler, StationaryPoints};

use crate::common::{classes_at, counts};

crate::on_every_backend!(
    classic_systems_give_their_counts,
    every_size_of_system_is_solved,
    long_equations_share_their_registers,
    a_curve_ends_at_the_limit_and_stays_covered,
    endless_roots_end_at_the_limit_and_stay_covered,
    a_paused_runtime_leaves_the_box_pending,
    lanes_take_turns_at_short_and_long_equations,
    a_sweep_agrees_with_the_formula,
    a_sweep_over_the_limit_goes_on_in_smaller_jobs,
    a_stopped_sweep_covers_every_step,
    systems_in_rust_are_solved,
    swept_exponents_take_a_negative_base_where_they_are_whole,
);

fn solve(runtime: &mut Runtime, equations: &str, ranges: &str) -> Roots {
    Problem::from_equations(equations, ranges, None).unwrap().solve(runtime, &Settings::default()).unwrap()
}

fn swept(equations: &str, ranges: &str, range: &str, steps: u32) -> Problem {
    Problem::from_equations(equations, ranges, Some(SweepOptions { range, steps: steps.try_into().unwrap() }))
        .unwrap()
}

fn each(runtime: &mut Runtime, problem: &impl Solve, settings: &Settings) -> (Vec<Roots>, Ending) {
    let mut all = Vec::new();
    let ending = problem.solve_each(runtime, settings, None, &mut |_: &Runtime, step, roots| {
        assert_eq!(step as usize, all.len());
        all.push(roots);
        ControlFlow::Continue(())
    });
    (all, ending.unwrap())
}

fn limited(roots: u64, undecided: u64) -> Settings {
    let mut settings = Settings::default();
    (settings.limits.roots, settings.limits.undecided) = (roots, undecided);
    settings
}

fn classic_systems_give_their_counts(runtime: &mut Runtime) {
    for row in include_str!("../data/expected.tsv").lines().skip(1) {
        let [name, equations, ranges, count, _] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        // Its 400,000 tasks would take the simulator minutes.
        if name == "katsura-6" && runtime.backend() == Backend::Sim {
            continue;
        }
        let (roots, count) = (solve(runtime, equations, ranges), count.parse().unwrap());
        let expected = match name {
            "double-root" => [count - 1, 0, 1, 0],
            "decimal-edge" => [0, count, 0, 0],
            "tangent-poles" => [count, 0, 3, 0],
            "partial-domain" => [count, 0, 1, 0],
            _ => [count, 0, 0, 0],
        };
        assert_eq!(counts(&roots), expected, "{name}");
        let unique = roots.of(Class::Unique);
        assert!(unique.iter().flatten().all(|side| Tolerance::default().admits(*side)), "{name}");
        assert!(unique.is_sorted_by(|a, b| a[0].low() <= b[0].high()), "{name}");
    }
}

/// A chain whose roots are `±(1, 2, 3, …)`, with `extra` added to each equation.
fn assert_chain_is_solved(runtime: &mut Runtime, n: u32, extra: &str) {
    let link = |i| format!("x{i} + x{i}^3 = {i}*x1 + ({i}*x1)^3 {extra}");
    let equations: Vec<_> = ["x1^2 = 1".to_owned()].into_iter().chain((2..=n).map(link)).collect();
    let ranges: Vec<_> = (1..=n).map(|i| format!("x{i}=-40..40")).collect();
    let roots = solve(runtime, &equations.join(";"), &ranges.join(" "));
    assert_eq!(counts(&roots), [2, 0, 0, 0], "{n} variables");
    for sign in [-1.0, 1.0] {
        let root: Vec<_> = (1..=n).map(|i| sign * f64::from(i)).collect();
        assert_eq!(classes_at(&roots, &root), [Class::Unique], "{n} variables");
    }
}

fn every_size_of_system_is_solved(runtime: &mut Runtime) {
    [1, 2, 4, 5, 12, 13, 32].into_iter().for_each(|n| assert_chain_is_solved(runtime, n, ""));
}

fn long_equations_share_their_registers(runtime: &mut Runtime) {
    let zeros: String = (1..=300).map(|k| format!("+ (x1^2 - 1)/{k}e3")).collect();
    assert_chain_is_solved(runtime, 3, &zeros);
}

fn a_curve_ends_at_the_limit_and_stays_covered(runtime: &mut Runtime) {
    let problem = Problem::from_equations("x = y; y = x", "x=-1..1 y=-1..1", None).unwrap();
    let mut settings = limited(1000, 200);
    if runtime.backend() == Backend::Sim {
        // That spares it the finer of the coarse searches, which take it seconds each.
        settings.tolerance = Tolerance::new(1e-3).unwrap();
    }
    let (all, ending) = each(runtime, &problem, &settings);
    assert_eq!(ending, Ending::Limit);
    assert!(matches!(counts(&all[0]), [0, 0, (1..), 1..=1024]));
    assert!((-512..=512).all(|k| !classes_at(&all[0], &[f64::from(k) / 512.0; 2]).is_empty()));
}

fn endless_roots_end_at_the_limit_and_stay_covered(runtime: &mut Runtime) {
    let problem = Problem::from_equations("sin(pi*x)", "x=0.5..1e9", None).unwrap();
    let (all, ending) = each(runtime, &problem, &limited(300, 1000));
    assert_eq!(ending, Ending::Limit);
    assert!(matches!(counts(&all[0]), [(300..), 0, 0, 1..=1024]));
    assert!((1..1000).all(|k| !classes_at(&all[0], &[f64::from(k * 999_983)]).is_empty()));
}

/// A short equation fits a lane's own registers, and a long one needs the scratch.
fn lanes_take_turns_at_short_and_long_equations(runtime: &mut Runtime) {
    for terms in [1, 30] {
        let sum = (1..=terms).map(|k| format!("{k}*a*b")).collect::<Vec<_>>().join(" + ");
        let equations =
            format!("{sum} = {}; a = b; c*b = 2; d - c = a; e^2 = 4; f*e = d", terms * (terms + 1) / 2);
        let roots = solve(runtime, &equations, "a=-3..3 b=-3..3 c=-5..5 d=-5..5 e=0..5 f=-5..5");
        assert_eq!(counts(&roots), [2, 0, 0, 0]);
        assert_eq!(classes_at(&roots, &[1.0, 1.0, 2.0, 3.0, 2.0, 1.5]), [Class::Unique]);
    }
}

fn a_paused_runtime_leaves_the_box_pending(runtime: &mut Runtime) {
    runtime.remote().pause();
    let problem = Problem::from_equations("x; y", "x=-1..1 y=-2..2", None).unwrap();
    let (all, ending) = each(runtime, &problem, &Settings::default());
    assert_eq!((ending, counts(&all[0])), (Ending::Stopped, [0, 0, 0, 1]));
    assert_eq!(all[0].of(Class::Pending), [problem.region()]);
}

fn a_sweep_agrees_with_the_formula(runtime: &mut Runtime) {
    for (equations, ranges, steps) in [
        ("(x - 1)^2 = t*x", "x=0.01..4", 1000),
        ("(x - 1)^2 = t*y; y = x", "x=0.01..4 y=0..4", 50),
        ("(x(1) - 1)^2 = t*x(13); x(1:12) = x(2:13)", "x[13]=0.01..4", 3),
    ] {
        let (all, ending) = each(runtime, &swept(equations, ranges, "t=0..1", steps), &Settings::default());
        assert_eq!((all.len(), ending, counts(&all[0])), (steps as usize, Ending::Complete, [0, 0, 1, 0]));
        for (step, roots) in all.iter().enumerate().skip(1) {
            assert_eq!(counts(roots), [2, 0, 0, 0]);
            let middle = 1.0 + step as f64 / f64::from(2 * steps);
            for (root, sign) in roots.of(Class::Unique).iter().zip([-1.0, 1.0]) {
                let expected = middle + sign * (middle * middle - 1.0).sqrt();
                assert!((root[0] + Interval::new(-1e-13, 1e-13)).contains(expected));
            }
        }
    }
}

fn a_sweep_over_the_limit_goes_on_in_smaller_jobs(runtime: &mut Runtime) {
    let (all, ending) = each(runtime, &swept("sin(x) = t", "x=-1..62", "t=0..0.5", 40), &limited(50, 50));
    assert_eq!((all.len(), ending), (40, Ending::Complete));
    assert!(all.iter().all(|roots| counts(roots) == [20, 0, 0, 0]));
}

fn a_stopped_sweep_covers_every_step(runtime: &mut Runtime) {
    let (problem, steps) = (swept("(x - t)^2", "x=-1..1", "t=0..1", 1 << 14), 100..1 << 14);
    let batch =
        problem.search(runtime, swingletree_roots::Start::Steps(steps.clone()), &limited(10, 10)).unwrap();
    // A GPU runs all of these at once.
    assert!(batch.ending() == Ending::Limit || runtime.backend() == Backend::Cuda);
    for step in steps {
        let roots = problem.settle(step, batch.paving(step));
        assert!(!classes_at(&roots, &[f64::from(step) / 16384.0]).is_empty(), "step {step}");
    }
}

fn swept_exponents_take_a_negative_base_where_they_are_whole(runtime: &mut Runtime) {
    // Each exponent, as a fraction at step `k`.
    type Exponent = fn(i32) -> (i32, i32);
    let cases: [(&str, &str, u32, Exponent); 6] = [
        ("n", "n=3..5", 2, |k| (3 + k, 1)),
        ("n", "n=0.7..4.2", 35, |k| (7 + k, 10)),
        ("n", "n=-4..-2/3", 10, |k| (k - 12, 3)),
        ("(10*n + 1)", "n=0..0.5", 10, |k| (k + 2, 2)),
        ("(n/0.3 - n^2*0)", "n=0.3..1.3", 10, |k| (k + 3, 3)),
        ("(1/n)", "n=0.1..1.1", 10, |k| (10, k + 1)),
    ];
    for (exponent, range, steps, value) in cases {
        for (more, ranges) in [("", "x=-99..99"), ("; y = 2*x", "x=-99..99 y=-999..999")] {
            let problem = swept(&format!("x^{exponent} = -8{more}"), ranges, range, steps);
            let (all, ending) = each(runtime, &problem, &Settings::default());
            assert_eq!((all.len(), ending), (steps as usize, Ending::Complete));
            for (step, roots) in (0..).zip(all) {
                let (top, bottom) = value(step);
                let (is_odd, n) = (top % bottom == 0 && top / bottom % 2 != 0, f64::from(top / bottom));
                let found = roots.of(Class::Unique);
                assert_eq!(found.len(), usize::from(is_odd), "{exponent} in {range}, step {step}: {roots:?}");
                assert!(found.iter().all(|root| (root[0].midpoint() + 8_f64.powf(1.0 / n)).abs() < 1e-9));
                // Only the pole of a negative exponent stays undecided.
                assert!(
                    roots.of(Class::Undecided).iter().all(|region| top < 0 && region[0].magnitude() < 1e-9)
                );
            }
        }
    }
}

fn systems_in_rust_are_solved(runtime: &mut Runtime) {
    let problem = Compiled::<StationaryPoints>::new(Himmelblau, [Interval::new(-5.0, 5.0); 2]);
    let roots = problem.solve(runtime, &Settings::default()).unwrap();
    assert_eq!((counts(&roots), classes_at(&roots, &[3.0, 2.0])), ([9, 0, 0, 0], vec![Class::Unique]));

    let orbit = Compiled::<Anomalies>::new(Kepler { eccentricity: 0.9 }, [Interval::new(-1.0, 8.0)]);
    let (all, _) =
        each(runtime, &orbit.sweep(Interval::new(0.0, 6.0), 96.try_into().unwrap()), &Settings::default());
    assert_eq!(all.len(), 96);
    for (step, roots) in all.iter().enumerate() {
        assert_eq!(counts(roots), [1, 0, 0, 0]);
        let anomaly = roots.of(Class::Unique)[0][0].midpoint();
        assert!((anomaly - 0.9 * anomaly.sin() - step as f64 / 16.0).abs() < 1e-10);
    }
}
