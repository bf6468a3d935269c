//! What can be wrong with a model.

use std::fmt;

use crate::limits;

/// A model that is malformed, unsupported or too large.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("line {line}: {cause}")]
#[non_exhaustive]
pub struct InputError {
    /// The line, counting from 1.
    pub line: u32,
    /// What is wrong there.
    pub cause: Cause,
}

/// Why a model was refused.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message documents it")]
pub enum Cause {
    #[error("expected {expected}, found {found}")]
    Syntax { expected: String, found: String },
    #[error("the integer {0} does not fit in 64 bits")]
    HugeLiteral(String),
    #[error("`{0}` is not declared before it is used")]
    Undeclared(String),
    #[error("`{0}` is declared twice")]
    Redeclared(String),
    #[error("{place} of `{name}` must be {expected}")]
    Mismatch { name: String, place: String, expected: String },
    #[error("`{0}` is a float variable; this solver takes integers and Booleans only")]
    FloatVariable(String),
    #[error(
        "`{0}` is a set variable; flatten with `--solver swingletree` or include \"nosets.mzn\", \
         which turns sets into Booleans"
    )]
    SetVariable(String),
    #[error(
        "the constraint `{name}` with {arguments} arguments is not supported; \
         flatten the model with `--solver swingletree`"
    )]
    UnknownConstraint { name: String, arguments: usize },
    #[error("the model has more than {limit} {what}, which is the limit")]
    TooMany { what: &'static str, limit: usize },
    #[error(
        "`{name}` needs the value {value}, but the limit is ±{}; use smaller bounds or units",
        limits::VALUE
    )]
    ValueTooLarge { name: String, value: i128 },
    #[error(
        "the sum in `{name}` can reach {reach} or more, but the limit is {}; use smaller bounds or units",
        limits::SUM
    )]
    SumTooLarge { name: String, reach: i128 },
    #[error(
        "`{name}` needs the value {value}, but this global takes only ±{}; use smaller bounds or units",
        limits::VALUE_32
    )]
    GlobalTooLarge { name: String, value: i64 },
}

impl Cause {
    pub(crate) fn at(self, line: u32) -> InputError {
        InputError { line, cause: self }
    }
}

/// Something that the user should know, but that does not stop the search.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Warning {
    /// The line, counting from 1.
    pub line: u32,
    /// What was found there, and what the solver does about it.
    pub message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}
