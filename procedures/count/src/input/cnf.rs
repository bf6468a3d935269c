//! A CNF file as a whole: reading it, and writing it out.

use std::fmt;
use std::io::Read;
use std::path::Path;

use super::clauses::Clauses;
use super::directives::Directives;
use super::error::{Fault, InputError, Warning, Warnings};
use super::header::Header;
use super::lines::{self, Line};
use super::ratio::Ratio;
use super::strictness::Strictness;
use super::weights::WeightPairs;
use crate::formula::{Clause, Formula};
use crate::kind::Kind;
use crate::number::{Denominator, Number, scientific};

/// A counting problem, read from any of the competition's dialects or Cachet's.
#[derive(Clone, Debug)]
pub struct Cnf {
    /// Without its weights.
    formula: Formula,
    weights: WeightPairs,
    kind: Kind,
    /// What a preprocessor says that the formula's count must be multiplied by.
    multiplier: Option<Ratio>,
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
        let (variables, weights) = directives.variables(kind, &header, &mut warnings)?;
        let clauses = clauses.finish(&header, directives.is_cachet(&header), &mut warnings)?;
        Ok(Self {
            formula: Formula { variables, clauses },
            weights,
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
        (self.kind, &self.formula, &self.weights, &self.multiplier)
            == (other.kind, &other.formula, &other.weights, &other.multiplier)
    }

    pub(crate) fn clauses(&self) -> &[Clause] {
        &self.formula.clauses
    }

    pub(crate) fn has_cancelling_weights(&self) -> bool {
        self.weights.has_cancelling()
    }

    pub(crate) fn has_negative_weight(&self) -> bool {
        self.weights.has_negative()
    }

    /// The formula with its weights as floats, and the factor for its count.
    pub(crate) fn rounded(&self) -> (Formula, Number) {
        let float = |ratio: &Ratio| Number::Float(ratio.to_float());
        (
            self.weighted(|pair| pair.each_ref().map(float)),
            self.multiplier.as_ref().map_or(Number::ONE, float),
        )
    }

    /// The formula with its weights scaled to integers, the factor for its count, and what to divide that by.
    pub(crate) fn scaled(&self) -> (Formula, Number, Denominator) {
        let mut denominator = Denominator::default();
        let formula = self.weighted(|pair| {
            let (numerators, common) = Ratio::over_common_denominator(pair);
            denominator.multiply(common);
            numerators
        });
        let ([factor], below) =
            Ratio::over_common_denominator(&[self.multiplier.clone().unwrap_or(Ratio::unit(1))]);
        denominator.multiply(below);
        (formula, factor, denominator)
    }

    fn weighted(&self, mut convert: impl FnMut(&[Ratio; 2]) -> [Number; 2]) -> Formula {
        let mut formula = self.formula.clone();
        for (index, variable) in formula.variables.iter_mut().enumerate() {
            if let Some(pair) = self.weights.of(index).filter(|_| !variable.existential) {
                variable.weights = convert(pair);
            }
        }
        formula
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
        let (rounded, _) = self.rounded();
        for (number, _) in projected().filter(|_| kind.weighted) {
            let weights = rounded.variables[number - 1].weights.each_ref();
            let [if_false, if_true] = weights.map(|weight| scientific(weight.to_float()));
            writeln!(out, "c p weight {number} {if_true} 0\nc p weight -{number} {if_false} 0")?;
        }
        for clause in &formula.clauses {
            for literal in clause {
                write!(out, "{} ", literal.dimacs())?;
            }
            writeln!(out, "0")?;
        }
        let Some(multiplier) = &self.multiplier else { return Ok(()) };
        match multiplier.to_natural().filter(|_| !kind.weighted) {
            Some(natural) => writeln!(out, "c MUST MULTIPLY BY {natural}"),
            None => writeln!(out, "c MUST MULTIPLY BY {}", scientific(multiplier.to_float())),
        }
    }
}
