//! Writes a formula out, for counters that read only the newest dialect.

use super::Cnf;
use crate::number::scientific;
use std::fmt;

/// The 2024 competition's format, with one clause on a line. Weights keep 15 digits.
impl fmt::Display for Cnf {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (formula, kind) = (&self.formula, self.kind());
        writeln!(out, "c t {kind}\np cnf {} {}", formula.variables.len(), formula.clauses.len())?;
        let shown = || (1..).zip(&formula.variables).filter(|(_, variable)| !variable.hidden);
        if kind.projected {
            write!(out, "c p show ")?;
            shown().try_for_each(|(number, _)| write!(out, "{number} "))?;
            writeln!(out, "0")?;
        }
        for (number, variable) in shown().filter(|_| kind.weighted) {
            let [if_false, if_true] = variable.weights.map(|weight| scientific(weight.value));
            writeln!(out, "c p weight {number} {if_true} 0\nc p weight -{number} {if_false} 0")?;
        }
        for clause in &formula.clauses {
            for literal in clause {
                write!(out, "{}{} ", if literal.is_positive() { "" } else { "-" }, literal.variable() + 1)?;
            }
            writeln!(out, "0")?;
        }
        Ok(())
    }
}
