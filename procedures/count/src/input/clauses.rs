//! The clauses of a CNF file, which may span and share lines.

use super::error::{Fault, InputError, Warnings};
use super::header::Header;
use super::limits::MAX_CLAUSES;
use super::lines::{self, Line};
use super::strictness::Strictness;
use crate::formula::{Clause, normalize};

#[derive(Default)]
pub(super) struct Clauses {
    strictness: Strictness,
    kept: Vec<Clause>,
    /// Counts the tautologies too, which are not kept.
    closed: usize,
    /// The literals since the last 0.
    open: Clause,
    line_count: usize,
    last_line: usize,
}

impl Clauses {
    pub fn new(strictness: Strictness) -> Self {
        Self { strictness, ..Self::default() }
    }

    pub fn read(&mut self, mut line: Line, header: &Header) -> Result<(), InputError> {
        (self.line_count, self.last_line) = (self.line_count + 1, line.number);
        while line.peek().is_some() {
            match line.parse("a literal")? {
                0 => self.close(header)?,
                number => self.open.push(header.literal(number, line.number)?),
            }
        }
        Ok(())
    }

    fn close(&mut self, header: &Header) -> Result<(), InputError> {
        self.closed += 1;
        if self.open.is_empty() && self.closed > header.clauses && self.strictness != Strictness::FirstRelease
        {
            return Err(Fault::StrayZero(header.clauses).at(self.last_line));
        }
        lines::check_limit("clauses", self.closed as u64, MAX_CLAUSES)
            .map_err(|fault| fault.at(self.last_line))?;
        let mut clause = std::mem::take(&mut self.open);
        if normalize(&mut clause) {
            self.kept.push(clause);
        }
        Ok(())
    }

    /// Checks their number against the header's. Public files in Cachet's dialect overstate it.
    pub fn finish(
        mut self,
        header: &Header,
        is_cachet: bool,
        warnings: &mut Warnings,
    ) -> Result<Vec<Clause>, InputError> {
        let declared = header.clauses;
        if !self.open.is_empty() {
            let joins_clauses = self.closed == 0 && self.line_count > 1 && declared > 1;
            if joins_clauses && self.strictness != Strictness::FirstRelease {
                return Err(Fault::NoZeros.into());
            }
            warnings.add(self.last_line, "the last clause has no closing 0; is the file cut short?");
            self.close(header)?;
        }
        let found = self.closed;
        if found < declared && self.strictness == Strictness::Strict && !is_cachet {
            return Err(Fault::MissingClauses { declared, found }.into());
        }
        if found != declared {
            warnings.add(header.line, &format!("the header declares {declared} clauses, but {found} follow"));
        }
        Ok(self.kept)
    }
}
