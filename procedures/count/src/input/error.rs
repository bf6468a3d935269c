//! What can be wrong with a file.

use std::fmt;

/// A file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}{fault}", at(*line))]
#[non_exhaustive]
pub struct InputError {
    /// The line, from 1, unless the fault is in the file as a whole.
    pub line: Option<usize>,
    /// The cause.
    pub fault: Fault,
}

fn at(line: Option<usize>) -> String {
    line.map_or_else(String::new, |line| format!("line {line}: "))
}

/// The cause of an [`InputError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Fault {
    #[error("cannot read the file: {0}")]
    Io(#[from] std::io::Error),
    #[error("this is not plain text; save it as UTF-8, or name a compressed file .gz, .bz2 or .xz")]
    NotText,
    #[error("the header `{0}` is missing; it must come before the data")]
    NoHeader(&'static str),
    #[error("a second header; a file holds one problem")]
    SecondHeader,
    #[error("`p wcnf V C TOP` starts a MaxSAT problem, which has no model count")]
    MaxSat,
    #[error("`p wcnf` with no weight line starts a MaxSAT problem, which has no model count")]
    WcnfWithoutWeights,
    #[error("the header declares {declared} clauses, but only {found} follow, so the file may be cut short")]
    MissingClauses { declared: usize, found: usize },
    #[error("no clause is closed, so all lines would be read as one; end each clause with 0")]
    NoZeros,
    #[error(
        "a lone 0 beyond the header's {0} clauses would make the count 0; remove it, or correct the header"
    )]
    StrayZero(usize),
    #[error("the `%` on line {end} ends the input, so line {line} would be lost; start a comment with `c`")]
    AfterEnd { end: usize, line: usize },
    #[error("with weights, `c ind` is ambiguous; add `c t pwmc` to project on it, or `c t wmc` to ignore it")]
    AmbiguousInd,
    #[error("a second multiplier, after that of line {0}; give their product on one line")]
    SecondMultiplier(usize),
    #[error("this multiplier is no natural number, so it needs a weighted task: `c t wmc` or `c t pwmc`")]
    FractionalMultiplier,
    #[error("expected {expected}, found {found}")]
    Unexpected { expected: &'static str, found: String },
    #[error("{found} {what} are more than the limit of {limit}")]
    TooLarge { what: &'static str, found: u64, limit: u64 },
    #[error("{what} {found} is outside the header's range, 1 to {limit}")]
    OutOfRange { what: &'static str, found: u64, limit: usize },
    #[error("this contradicts line {0}; remove one of the two")]
    Contradicts(usize),
    #[error("literal {0} has no weight, and 1 minus its opposite's is no probability; give both weights")]
    LoneWeight(i64),
    #[error(
        "`w VARIABLE P` under `p cnf` needs a positive variable, and P from 0 to 1 or -1; to weigh literals, use `c p weight`"
    )]
    CachetWeight,
    #[error("the decomposition has {vertices} vertices, but the formula has {variables} variables")]
    OtherFormula { vertices: u64, variables: usize },
    #[error("the header declares {declared} {what}, but there are {found}")]
    Miscounted { what: &'static str, declared: u64, found: usize },
    #[error("the bags do not form a tree: bag {0} is not connected to bag 1")]
    NotATree(usize),
    #[error("variable {0} is in no bag")]
    Uncovered(usize),
    #[error("the bags that hold variable {0} are not connected")]
    Scattered(usize),
    #[error("no bag holds all the variables of a clause: {0} and {1} never share one")]
    ClauseInNoBag(usize, usize),
}

impl Fault {
    pub(super) fn at(self, line: usize) -> InputError {
        InputError { line: Some(line), fault: self }
    }
}

impl From<Fault> for InputError {
    fn from(fault: Fault) -> Self {
        Self { line: None, fault }
    }
}

/// Something doubtful in a file that was counted all the same. Each kind is reported once.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// The first line on which it occurs.
    pub line: usize,
    /// What is doubtful, and how it was read.
    pub message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.message)
    }
}

#[derive(Default)]
pub(super) struct Warnings(Vec<Warning>);

impl Warnings {
    pub fn add(&mut self, line: usize, message: &str) {
        match self.0.iter_mut().find(|warning| warning.message == message) {
            Some(warning) => warning.line = warning.line.min(line),
            None => self.0.push(Warning { line, message: message.to_owned() }),
        }
    }

    pub fn by_line(mut self) -> Vec<Warning> {
        self.0.sort_by_key(|warning| warning.line);
        self.0
    }
}
