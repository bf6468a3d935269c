//! The result, and the competition's lines for it.

use std::fmt;

use crate::kind::Kind;
use crate::number::{Count, Fraction, log10};
use crate::search::Progress;

/// The result of counting. It prints as the four lines of the 2024 Model Counting Competition.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// What was counted.
    pub kind: Kind,
    /// Whether the formula has a model. One that has may still weigh 0.
    pub satisfiable: bool,
    /// The count.
    pub count: Count,
    /// A weighted count exactly, if [`Options::exact`](crate::Options::exact) asked for that or negative weights
    /// needed it. `count` is then the nearest float.
    pub fraction: Option<Fraction>,
    /// The share of the tables' rows that were known to be zero, and so were neither computed nor stored.
    pub skipped: f64,
    /// What the plan's searches did.
    pub search: Progress,
}

impl fmt::Display for Answer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "s {}", if self.satisfiable { "SATISFIABLE" } else { "UNSATISFIABLE" })?;
        writeln!(out, "c s type {}", self.kind)?;
        let estimate = self.count.estimate();
        let logarithm = log10(estimate);
        let whole_digits = if logarithm.is_normal() { logarithm.abs().log10().floor() as i64 + 1 } else { 1 };
        let decimals = (15 - whole_digits).max(0) as usize;
        let negative = if estimate.mantissa() < 0.0 { "neg" } else { "" };
        writeln!(out, "c s {negative}log10-estimate {logarithm:.decimals$}")?;
        match (&self.fraction, &self.count) {
            (Some(fraction), _) => writeln!(out, "c s exact arb frac {fraction}"),
            (None, Count::Exact(count)) => writeln!(out, "c s exact arb int {count}"),
            (None, Count::Weighted(_)) => writeln!(out, "c s exact double prec-sci {}", self.count),
        }
    }
}
