//! A model's variables, constraints, outputs and goal.

use std::sync::Arc;

use crate::domain::Domain;
use crate::globals::Global;
use crate::graph::heuristics::Restarts;
use crate::graph::strategy::{ValueChoice, VariableChoice};
use crate::operand::Operand;

#[derive(Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub line: u32,
    pub domain: Domain,
    /// MiniZinc introduced it while flattening, so its value likely follows from the others.
    pub is_auxiliary: bool,
}

/// A constant, or a variable by its number in the order of declaration.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Atom {
    Int(i64),
    Bool(bool),
    Variable(u32),
}

impl Atom {
    pub fn value(self, values: &[i64]) -> i64 {
        match self {
            Self::Int(value) => value,
            Self::Bool(value) => value.into(),
            Self::Variable(index) => values[index as usize],
        }
    }

    pub fn constant(self) -> Option<i64> {
        (!matches!(self, Self::Variable(_))).then(|| self.value(&[]))
    }
}

impl From<Atom> for Operand {
    fn from(atom: Atom) -> Self {
        match atom {
            Atom::Variable(index) => Self::of(index + 1),
            constant => Self::constant(constant.value(&[])),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Argument {
    Atom(Atom),
    Array(Arc<[Atom]>),
    Set(Arc<Domain>),
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Comparison {
    Equal,
    Different,
    AtMost,
    Below,
}

/// What a constraint says. Builtins that differ only in their types share one.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Predicate {
    Compare(Comparison),
    Linear(Comparison),
    Plus,
    Times,
    Divide,
    Remainder,
    Power,
    Absolute,
    Larger,
    Smaller,
    Maximum,
    Minimum,
    Element,
    Member,
    Both,
    Either,
    All,
    Any,
    Odd,
    Clause,
    AllDifferent,
    Table,
    Global(&'static Global),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Reification {
    None,
    /// The flag is the predicate's truth.
    Full(Atom),
    /// A true flag forces the predicate.
    Half(Atom),
}

#[derive(Debug)]
pub(crate) struct Constraint {
    pub name: Arc<str>,
    pub line: u32,
    pub predicate: Predicate,
    /// Without the flag. The reader has checked them against the predicate's signature.
    pub arguments: Vec<Argument>,
    pub reification: Reification,
    /// It is annotated `domain`: single values are to be removed, not just bounds.
    pub wants_domain: bool,
}

impl Constraint {
    pub fn atom(&self, position: usize) -> Atom {
        match self.arguments[position] {
            Argument::Atom(atom) => atom,
            _ => unreachable!("the reader checks signatures"),
        }
    }

    pub fn array(&self, position: usize) -> &[Atom] {
        match &self.arguments[position] {
            Argument::Array(items) => items,
            _ => unreachable!("the reader checks signatures"),
        }
    }

    /// Each argument as a list, for a [`Global`].
    pub fn lists<T>(&self, convert: impl Fn(Atom) -> T) -> Vec<Vec<T>> {
        let list = |argument: &Argument| match argument {
            Argument::Atom(atom) => vec![convert(*atom)],
            Argument::Array(items) => items.iter().copied().map(&convert).collect(),
            Argument::Set(_) => unreachable!("no global takes a set"),
        };
        self.arguments.iter().map(list).collect()
    }

    pub fn set(&self, position: usize) -> &Domain {
        match &self.arguments[position] {
            Argument::Set(set) => set,
            _ => unreachable!("the reader checks signatures"),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Output {
    pub name: String,
    /// The index ranges of an array; none for a single variable.
    pub ranges: Vec<(i64, i64)>,
    pub items: Arc<[Atom]>,
    pub is_bool: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Goal {
    #[default]
    Satisfy,
    Minimize(Atom),
    Maximize(Atom),
}

/// An `int_search` or a `bool_search`.
#[derive(Debug)]
pub(crate) struct Search {
    pub items: Arc<[Atom]>,
    /// The variables are first sorted by how many constraints they are in, the most first.
    pub is_by_degree: bool,
    pub variable: VariableChoice,
    pub value: ValueChoice,
}

/// What the annotations of the `solve` item say.
#[derive(Debug, Default)]
pub(crate) struct Strategy {
    /// Variables, each with the value to try before any search.
    pub warm_start: Vec<(Atom, i64)>,
    pub searches: Vec<Search>,
    pub restarts: Option<Restarts>,
    /// From `relax_and_reconstruct`: variables, and the percentage of them to keep.
    pub relaxation: Option<(Arc<[Atom]>, i64)>,
}
