//! The header and the clauses of a CNF file.

use super::directives::Directives;
use super::error::Warnings;
use super::lines::{self, Line};
use super::{Fault, InputError, MAX_CLAUSES, MAX_VARIABLES, Warning};
use crate::formula::{Clause, Formula, Lit, normalize};
use std::fmt;
use std::io::Read;
use std::path::Path;

const HEADER: &str = "p cnf VARIABLES CLAUSES";

/// What is counted. It prints as the competition's `mc`, `wmc`, `pmc` or `pwmc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Kind {
    /// A model counts as the product of its literals' weights.
    pub weighted: bool,
    /// Models that agree on the shown variables count once.
    pub projected: bool,
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match (self.projected, self.weighted) {
            (false, false) => "mc",
            (false, true) => "wmc",
            (true, false) => "pmc",
            (true, true) => "pwmc",
        })
    }
}

/// A counting problem, read from any of the competition's dialects or Cachet's.
#[derive(Clone, Debug)]
pub struct Cnf {
    pub(crate) formula: Formula,
    kind: Kind,
    warnings: Vec<Warning>,
}

/// The word after `p`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Plain,
    Weighted,
    Projected,
}

pub(super) struct Header {
    pub line: usize,
    pub format: Format,
    pub variables: usize,
    clauses: usize,
}

impl Header {
    fn read(mut line: Line) -> Result<Self, InputError> {
        let formats = [("cnf", Format::Plain), ("wcnf", Format::Weighted), ("pcnf", Format::Projected)];
        let Some((_, format)) = formats.into_iter().find(|(word, _)| line.eat(&[word])) else {
            return Err(line.unexpected("`cnf`, `wcnf` or `pcnf`", line.peek()));
        };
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

#[derive(Default)]
struct Clauses {
    kept: Vec<Clause>,
    /// Tautologies included.
    seen: usize,
    open: Clause,
    last_line: usize,
}

impl Clauses {
    fn read(&mut self, mut line: Line, header: &Header) -> Result<(), InputError> {
        self.last_line = line.number;
        while line.peek().is_some() {
            match line.parse("a literal")? {
                0 => self.close()?,
                number => self.open.push(header.literal(number, line.number)?),
            }
        }
        Ok(())
    }

    fn close(&mut self) -> Result<(), InputError> {
        self.seen += 1;
        lines::check_limit("clauses", self.seen as u64, MAX_CLAUSES)
            .map_err(|fault| fault.at(self.last_line))?;
        let mut clause = std::mem::take(&mut self.open);
        if normalize(&mut clause) {
            self.kept.push(clause);
        }
        Ok(())
    }
}

impl Cnf {
    /// Reads a file. One named `.gz`, `.bz2` or `.xz` is decompressed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, InputError> {
        Self::read(lines::open(path.as_ref())?)
    }

    /// Reads uncompressed text.
    pub fn read(source: impl Read) -> Result<Self, InputError> {
        let text = lines::text(source)?;
        let mut header = None;
        let mut clauses = Clauses::default();
        let mut directives = Directives::default();
        let mut warnings = Warnings::default();
        for mut line in lines::lines(&text) {
            match line.peek().unwrap_or_default().as_bytes() {
                [b'%', ..] => break,
                [b'c', ..] | b"w" | b"vp" => directives.read(line, &mut warnings)?,
                _ if line.eat(&["p"]) => match header {
                    None => header = Some(Header::read(line)?),
                    Some(_) => return Err(Fault::SecondHeader.at(line.number)),
                },
                _ => clauses.read(line, header.as_ref().ok_or(Fault::NoHeader(HEADER))?)?,
            }
        }
        let header = header.ok_or(Fault::NoHeader(HEADER))?;
        if !clauses.open.is_empty() {
            warnings.add(clauses.last_line, "the last clause has no closing 0; is the file cut short?");
            clauses.close()?;
        }
        if clauses.seen != header.clauses {
            let message =
                format!("the header declares {} clauses, but {} follow", header.clauses, clauses.seen);
            warnings.add(header.line, &message);
        }
        let (kind, variables) = directives.resolve(&header, &mut warnings)?;
        warnings.0.sort_by_key(|warning| warning.line);
        Ok(Self { formula: Formula { variables, clauses: clauses.kept }, kind, warnings: warnings.0 })
    }

    /// What the file asks for.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// How many variables the header declares.
    pub fn variable_count(&self) -> usize {
        self.formula.variables.len()
    }

    /// What the user should be told about the file.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}
