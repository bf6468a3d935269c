//! The `p` line of a CNF file.

use super::error::{Fault, InputError};
use super::limits::{MAX_CLAUSES, MAX_VARIABLES};
use super::lines::{self, Line};
use crate::formula::Lit;

/// The word after `p`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Plain,
    Weighted,
    Projected,
}

impl Format {
    pub fn named(word: &str) -> Option<Self> {
        match word {
            "cnf" => Some(Self::Plain),
            "wcnf" => Some(Self::Weighted),
            "pcnf" => Some(Self::Projected),
            _ => None,
        }
    }
}

pub(super) struct Header {
    pub line: usize,
    pub format: Format,
    pub variables: usize,
    pub clauses: usize,
}

impl Header {
    pub const MISSING: Fault = Fault::NoHeader("p cnf VARIABLES CLAUSES");

    /// `line` has been read up to its `p`.
    pub fn read(mut line: Line) -> Result<Self, InputError> {
        let format = line.parse_with("`cnf`, `wcnf` or `pcnf`", Format::named)?;
        let variables = line.size("variables", MAX_VARIABLES)?;
        let clauses = line.size("clauses", MAX_CLAUSES)?;
        if line.peek().is_some() {
            if format == Format::Weighted {
                return Err(Fault::MaxSat.at(line.number));
            }
            line.parse::<u64>("a count or the end of the line")?;
        }
        line.end()?;
        Ok(Self { line: line.number, format, variables, clauses })
    }

    pub fn literal(&self, number: i64, line: usize) -> Result<Lit, InputError> {
        let variable = lines::index("variable", number.unsigned_abs(), self.variables);
        Ok(Lit::new(variable.map_err(|fault| fault.at(line))?, number > 0))
    }
}
