//! What can be wrong with the input, and where.

use std::fmt;

/// How many characters of the line are shown on each side of a fault.
const CONTEXT: usize = 40;

/// Which text holds a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The equations.
    Equations,
    /// The variables' ranges.
    Box,
    /// The parameter's range.
    Sweep,
    /// A Minibex file.
    File,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Equations => "the equations",
            Self::Box => "the box",
            Self::Sweep => "the sweep",
            Self::File => "the file",
        })
    }
}

/// A fault in the input. It prints with its line, and a mark under its column.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("line {line}, column {column} of {origin}: {cause}\n{excerpt}")]
pub struct InputError {
    /// Which text.
    pub origin: Origin,
    /// The line, from 1.
    pub line: usize,
    /// The character in the line, from 1.
    pub column: usize,
    /// What is wrong.
    pub cause: Cause,
    excerpt: String,
}

impl InputError {
    pub(crate) fn new(origin: Origin, text: &str, offset: usize, cause: Cause) -> Self {
        let (before, after) = text.split_at(offset);
        let line = 1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let before = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let after = after.split(['\n', '\r']).next().unwrap_or_default();
        let column = before.chars().count();
        let shown = before.chars().skip(column.saturating_sub(CONTEXT)).chain(after.chars().take(CONTEXT));
        let shown: String = shown.map(|symbol| if symbol.is_control() { ' ' } else { symbol }).collect();
        let excerpt = format!("  {shown}\n  {}^", " ".repeat(column.min(CONTEXT)));
        Self { origin, line, column: column + 1, cause, excerpt }
    }
}

/// What is wrong with the input. Each message says it in full.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Cause {
    #[error("the character {0:?} has no meaning here")]
    Character(char),
    #[error("this comment has no closing `*/`")]
    OpenComment,
    #[error("expected {expected}, but found {found}")]
    Expected { expected: &'static str, found: String },
    #[error("an operator is missing before {0}; write a product with `*`, and `;` between equations")]
    MissingOperator(String),
    #[error("this number is outside the range of 64-bit floating point")]
    Number,
    #[error(
        "there is no function `{0}`; there are abs, acos, acosh, asin, asinh, atan, atan2, atanh, ceil, chi, cos, \
         cosh, diff, exp, floor, inf, ln, log, max, mid, min, pow, saw, sign, sin, sinh, sqr, sqrt, sum, sup, tan, \
         tanh and trace"
    )]
    UnknownFunction(String),
    #[error("the name `{0}` is unknown; declare it before this point")]
    UnknownName(String),
    #[error("`{0}` is unknown: a variable needs a range in the box, such as `{0}=0..1`")]
    NotInBox(String),
    #[error("the range of `{0}` is unbounded; a sweep needs finite ends")]
    UnboundedRange(String),
    #[error("this range is reversed; write its lower end first")]
    ReversedRange,
    #[error("no equation depends on `{0}`, so every step would be the same; sweep a name that they use")]
    UnusedParameter(String),
    #[error("as in IBEX, this sign applies to the whole product after it; add brackets to say what is meant")]
    SignBeforeProduct,
    #[error("`{0}` is declared twice; rename one")]
    Duplicate(String),
    #[error(
        "the system is not square: it has {equations} equation(s) in {variables} variable(s), and needs one for each"
    )]
    NotSquare { equations: usize, variables: usize },
    #[error("this must be {0}")]
    MustBe(&'static str),
    #[error("this constant is undefined, like 1/0, sqrt(-1) or (-8)^(1/3)")]
    UndefinedConstant,
    #[error("a whole exponent may be at most {limit} in size")]
    Exponent { limit: u32 },
    #[error("index {index} is out of range: these indices run from {first} to {last}")]
    Index { index: i64, first: usize, last: usize },
    #[error("expected {expected} value(s) here, but found {found}")]
    Size { expected: usize, found: usize },
    #[error("expected {} rows of {} here, but found {} of {}", expected[0], expected[1], found[0], found[1])]
    Shape { expected: [usize; 2], found: [usize; 2] },
    #[error(
        "a product takes each row times a column, but the rows have {} item(s) and the columns {}; `'` transposes",
        left[1], right[0]
    )]
    Product { left: [usize; 2], right: [usize; 2] },
    #[error("{0} are not supported")]
    Unsupported(&'static str),
    #[error("too many {what}: the limit is {limit}")]
    TooMany { what: &'static str, limit: usize },
}
