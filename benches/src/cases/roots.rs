//! `sweep`, `sweep-text` and `katsura-N`. `sweep-N` and `sweep-text-N` take 2^N values instead of 2^24.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use swingletree_roots::graph::{Interval, Tolerance};
use swingletree_roots::{Batch, Class, Compiled, Ending, Problem, Settings, Solve, SweepOptions};

use super::{Case, size};
use crate::bench::{Bench, Figure};
use crate::graph::sweep::{Quadratic, Quadratics};

/// The real roots of Katsura's system in N + 1 variables, from N = 2.
const KATSURA_ROOTS: [usize; 7] = [4, 6, 12, 16, 32, 44, 84];

pub fn find(name: &str) -> Option<Case> {
    let steps = |family| Some(1 << if name == family { 24 } else { size(name, family, 0..=26)? });
    if let Some(steps) = steps("sweep") {
        return Some(Box::new(move |bench| compiled_sweep(bench, steps)));
    }
    if let Some(steps) = steps("sweep-text") {
        return Some(Box::new(move |bench| text_sweep(bench, steps)));
    }
    let order = size(name, "katsura", 2..=8)?;
    Some(Box::new(move |bench| katsura(bench, order as i32)))
}

fn compiled_sweep(bench: &mut Bench, steps: u32) -> Result<Figure> {
    let problem = Compiled::<Quadratics>::new(Quadratic, [Interval::new(0.01, 4.0)]);
    sweep(bench, &problem.sweep(Interval::new(0.0, 1.0), steps.try_into()?))
}

fn text_sweep(bench: &mut Bench, steps: u32) -> Result<Figure> {
    let options = SweepOptions { range: "t=0..1", steps: steps.try_into()? };
    sweep(bench, &Problem::from_equations("(x - 1)^2 - t*x", "x=0.01..4", Some(options))?)
}

/// The roots stay on the device while the job is timed.
fn sweep(bench: &mut Bench, problem: &impl Solve) -> Result<Figure> {
    let (mut settings, steps) = (Settings::default(), problem.steps());
    settings.tolerance = Tolerance::new(1e-6).expect("a tolerance in range");
    bench.measure(|runtime| {
        let batch = problem.search(runtime, swingletree_roots::Start::Steps(0..steps), &settings)?;
        ensure!(batch.ending() == Ending::Complete, "the search ended early");
        let double = problem.settle(0, batch.paving(0));
        let undecided = double.of(Class::Undecided);
        ensure!(matches!(undecided, [only] if only[0].contains(1.0)), "t = 0 gives {double:?}");
        let is_wrong = |&step: &u32| !agrees_with_formula(&batch, step, steps, settings.tolerance);
        let wrong = (1..steps).into_par_iter().find_any(is_wrong);
        ensure!(wrong.is_none(), "the roots of step {wrong:?} are wrong");
        Ok(())
    })
}

/// Whether each proved interval is narrow and holds one of the two roots, and each root has one.
fn agrees_with_formula(batch: &Batch, step: u32, steps: u32, tolerance: Tolerance) -> bool {
    let half = 0.5 * f64::from(step) / f64::from(steps);
    let roots = [-1.0, 1.0].map(|sign| 1.0 + half + sign * (half * (2.0 + half)).sqrt());
    let mut found = [false; 2];
    for sides in batch.proved(step) {
        let near = sides[0] + Interval::new(-1e-15, 1e-15);
        match roots.iter().position(|root| near.contains(*root)) {
            Some(root) if tolerance.admits(sides[0]) => found[root] = true,
            _ => return false,
        }
    }
    found == [true; 2]
}

/// With `u(-i) = u(i)`: the sum of `u(i) u(m - i)` is `u(m)` for each `m < order`, and that of `u(i)` is 1.
fn katsura_problem(order: i32) -> Result<Problem> {
    let equation = |m: i32| {
        let product = |i: i32| {
            let factor = if 2 * i == m { "" } else { "2*" };
            format!("{factor}u{}*u{i}", (m - i).abs())
        };
        format!("{} = u{m}", ((m + 1) / 2..=order).map(product).collect::<Vec<_>>().join(" + "))
    };
    let total = (1..=order).fold("1 = u0".to_owned(), |sum, i| format!("{sum} + 2*u{i}"));
    let equations: Vec<_> = (0..order).map(equation).chain([total]).collect();
    let ranges: Vec<_> = (0..=order).map(|i| format!("u{i}=-2..2")).collect();
    Ok(Problem::from_equations(&equations.join(";"), &ranges.join(" "), None)?)
}

fn katsura(bench: &mut Bench, order: i32) -> Result<Figure> {
    let (problem, expected) = (katsura_problem(order)?, KATSURA_ROOTS[order as usize - 2]);
    bench.measure(|runtime| {
        let roots = problem.solve(runtime, &Settings::default())?;
        let counts = Class::ALL.map(|class| roots.of(class).len());
        ensure!(counts == [expected, 0, 0, 0], "{counts:?} boxes were found, not {expected} unique ones");
        Ok(())
    })
}
