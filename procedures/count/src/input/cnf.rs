//! A CNF file as a whole: reading it, and writing it out.

use std::fmt;
use std::io::Read;
use std::path::Path;

use super::clauses::Clauses;
use super::directives::Directives;
use super::error::{Fault, InputError, Warning, Warnings};
use super::header::Header;
use super::lines::{self, Line};
use super::strictness::Strictness;
use crate::formula::Formula;
use crate::kind::Kind;
use crate::number::{Count, scientific};

/// A counting problem, read from any of the competition's dialects or Cachet's.
#[derive(Clone, Debug)]
pub struct Cnf {
    formula: Formula,
    kind: Kind,
    multiplier: Option<Count>,
    warnings: Vec<Warning>,
}

impl Cnf {
    /// Reads a file. One named `.gz`, `.bz2` or `.xz` is decompressed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, InputError> {
        Self::read(lines::open(path.as_ref())?)
    }

    /// Reads uncompressed text.
    pub fn read(source: impl Read) -> Result<Self, InputError> {
        Self::read_with(source, Strictness::Strict)
    }

    /// Like [`read`](Self::read), but can accept files that it refuses.
    pub fn read_with(source: impl Read, strictness: Strictness) -> Result<Self, InputError> {
        let text = lines::text(source)?;
        let mut lines = lines::lines(&text);
        let mut header = None;
        let mut clauses = Clauses::new(strictness);
        let mut directives = Directives::new(strictness);
        let mut warnings = Warnings::default();
        while let Some(mut line) = lines.next() {
            match line.peek().unwrap_or_default().as_bytes() {
                [b'%', ..] if strictness == Strictness::FirstRelease => break,
                [b'%', ..] => check_trailer(line.number, &mut lines)?,
                [b'c', ..] | b"w" | b"vp" => _ = directives.read(line, &mut warnings)?,
                _ if line.eat(&["p"]) => match header {
                    None => header = Some(Header::read(line)?),
                    Some(_) => return Err(Fault::SecondHeader.at(line.number)),
                },
                _ => clauses.read(line, header.as_ref().ok_or(Header::MISSING)?)?,
            }
        }
        let header = header.ok_or(Header::MISSING)?;
        let kind = directives.kind(&header)?;
        let variables = directives.variables(kind, &header, &mut warnings)?;
        let clauses = clauses.finish(&header, directives.is_cachet(&header), &mut warnings)?;
        Ok(Self {
            formula: Formula { variables, clauses },
            kind,
            multiplier: directives.multiplier(kind)?,
            warnings: warnings.by_line(),
        })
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

    /// Whether both have the same task, clauses, weights, projection and multiplier.
    pub fn is_same_problem(&self, other: &Self) -> bool {
        (self.kind, &self.formula, &self.multiplier) == (other.kind, &other.formula, &other.multiplier)
    }

    pub(crate) fn formula(&self) -> &Formula {
        &self.formula
    }

    /// What a preprocessor says that the formula's count must be multiplied by.
    pub(crate) fn multiplier(&self) -> Option<&Count> {
        self.multiplier.as_ref()
    }
}

/// SATLIB's files end with a `%` line and a 0. Anything after that line that bears on the count would be lost.
fn check_trailer<'a>(end: usize, rest: impl Iterator<Item = Line<'a>>) -> Result<(), InputError> {
    for mut line in rest {
        while line.eat(&["0"]) {}
        let (number, is_data) = (line.number, line.is_at_number() || line.peek() == Some("p"));
        if is_data || Directives::default().read(line, &mut Warnings::default())? {
            return Err(Fault::AfterEnd { end, line: number }.into());
        }
    }
    Ok(())
}

/// The 2024 competition's format, with one clause on a line. Weights keep 15 digits.
impl fmt::Display for Cnf {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (formula, kind) = (&self.formula, self.kind);
        writeln!(out, "c t {kind}\np cnf {} {}", formula.variables.len(), formula.clauses.len())?;
        let projected = || (1..).zip(&formula.variables).filter(|(_, variable)| !variable.existential);
        if kind.projected {
            write!(out, "c p show ")?;
            projected().try_for_each(|(number, _)| write!(out, "{number} "))?;
            writeln!(out, "0")?;
        }
        for (number, variable) in projected().filter(|_| kind.weighted) {
            let [if_false, if_true] = variable.weights.map(|weight| scientific(weight.value));
            writeln!(out, "c p weight {number} {if_true} 0\nc p weight -{number} {if_false} 0")?;
        }
        for clause in &formula.clauses {
            for literal in clause {
                write!(out, "{} ", literal.dimacs())?;
            }
            writeln!(out, "0")?;
        }
        self.multiplier.iter().try_for_each(|multiplier| writeln!(out, "c MUST MULTIPLY BY {multiplier}"))
    }
}
