//! The result, and the competition's lines for it.

use crate::graph::ExtFloat;
use crate::kind::Kind;
use crate::number::{Count, log10};
use std::fmt;

/// Cancellation of fewer digits than this leaves a weighted count good to 1e-10.
const HARMLESS_CANCELLATION: f64 = 3.0;

/// Positive and negative weights nearly cancelled, so the count has fewer good digits than it shows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cancellation {
    /// How many decimal digits were lost; infinite if the total came to zero.
    pub digits: f64,
}

impl Cancellation {
    pub(crate) fn between(value: ExtFloat, magnitude: ExtFloat) -> Option<Self> {
        let digits = log10(magnitude) - log10(value);
        (digits > HARMLESS_CANCELLATION).then_some(Self { digits })
    }
}

impl fmt::Display for Cancellation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "negative weights cancel: about {:.0} of the count's 15 digits are lost",
            self.digits.min(15.0)
        )
    }
}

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
    /// A warning for the user.
    pub cancellation: Option<Cancellation>,
    /// The share of the tables' rows that were known to be zero, and so were neither computed nor stored.
    pub skipped: f64,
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
        match self.count {
            Count::Exact(_) => writeln!(out, "c s exact arb int {}", self.count),
            Count::Weighted(_) => writeln!(out, "c s exact double prec-sci {}", self.count),
        }
    }
}
