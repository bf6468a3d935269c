//! The types of a constraint's arguments.

/// What an argument has to be.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Shape {
    Int,
    Bool,
    Ints,
    Bools,
    Constant,
    Constants,
    Set,
}

impl Shape {
    pub fn description(self) -> &'static str {
        match self {
            Self::Int => "an integer",
            Self::Bool => "a Boolean",
            Self::Ints => "an array of integers",
            Self::Bools => "an array of Booleans",
            Self::Constant => "a constant",
            Self::Constants => "an array of constants",
            Self::Set => "a constant set of integers",
        }
    }
}
