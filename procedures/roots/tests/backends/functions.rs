//! The functions that are read as formulas in the device's operations, against arbitrary-precision arithmetic.

use astro_float_num::{BigFloat, Consts};
use swingletree::Runtime;
use swingletree_roots::{Class, Problem, Settings, Solve, Start, SweepOptions};

use crate::oracle::*;

crate::on_every_backend!(formulas_enclose_in_their_domains);

/// The value at a multiple of 1/16, if there is one. The piecewise functions are exact there in an `f64`.
type Exact = fn(f64, &mut Consts) -> Option<BigFloat>;

const FORMULAS: [(&str, Exact); 11] = [
    ("acos(t)", |t, constants| (t.abs() <= 1.0).then(|| big(t).acos(BITS, NEAREST, constants))),
    ("acosh(t)", |t, constants| (t >= 1.0).then(|| big(t).acosh(BITS, NEAREST, constants))),
    ("atanh(t)", |t, constants| (t.abs() < 1.0).then(|| big(t).atanh(BITS, NEAREST, constants))),
    ("cosh(t)", |t, constants| Some(big(t).cosh(BITS, NEAREST, constants))),
    ("sinh(t)", |t, constants| Some(big(t).sinh(BITS, NEAREST, constants))),
    ("tanh(t)", |t, constants| Some(big(t).tanh(BITS, NEAREST, constants))),
    ("ceil(t)", |t, _| Some(big(t.ceil()))),
    ("saw(t)", |t, _| Some(big(t - (t + 0.5).floor()))),
    ("min(t, 1, -2*t)", |t, _| Some(big(t.min(1.0).min(-2.0 * t)))),
    ("chi(t, t + 5, t^2)", |t, _| Some(big(if t <= 0.0 { t + 5.0 } else { t * t }))),
    ("pow(t, -3)", |t, _| (t != 0.0).then(|| big(1.0).div(&big(t * t * t), BITS, NEAREST))),
];

/// A task evaluates `f(t)` at each step of a sweep, to solve `x = f(t)`.
fn formulas_enclose_in_their_domains(runtime: &mut Runtime) {
    let (steps, constants) = (96, &mut Consts::new().unwrap());
    for (formula, exact) in FORMULAS {
        let sweep = SweepOptions { range: "t=-3..3", steps: steps.try_into().unwrap() };
        let problem = Problem::from_equations(&format!("x = {formula}"), "x=-1e4..1e4", Some(sweep)).unwrap();
        let batch = problem.search(runtime, Start::Steps(0..steps), &Settings::default()).unwrap();
        for step in 0..steps {
            let (t, roots) = (f64::from(step) / 16.0 - 3.0, problem.settle(step, batch.paving(step)));
            let is_right = match (exact(t, constants), &roots.iter().collect::<Vec<_>>()[..]) {
                // At the edge of a domain, the slope is infinite and nothing is proved.
                (Some(value), &[(class, root)]) => {
                    holds(root[0], &value)
                        && root[0].width() < 1e-9
                        && (class == Class::Unique || t.abs() == 1.0)
                }
                (value, found) => value.is_none() && found.is_empty(),
            };
            assert!(is_right, "{formula} at {t}: {roots:?}");
        }
    }
}
