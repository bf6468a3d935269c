//! The global constraints, each in a module that has all that the host knows of it.
//!
//! To add one, write its [`Global`], list it in [`GLOBALS`], and put the files that make MiniZinc use it in `mznlib/`.
//! If the constraints that it posts do not enforce it, it also needs a [`Kind`] and a module in
//! [`graph::propagators`](crate::graph).
//!
//! `all_different` and `table` are not here, since the compiler itself derives and rewrites them.

mod bin_packing;
mod circuit;
mod cumulative;
mod disjunctive;
mod regular;

use crate::graph::program::Kind;
use crate::operand::Operand;
use crate::shape::Shape;

pub(crate) static GLOBALS: [&Global; 5] =
    [&bin_packing::GLOBAL, &circuit::GLOBAL, &cumulative::GLOBAL, &disjunctive::GLOBAL, &regular::GLOBAL];

pub(crate) fn named(name: &str) -> Option<&'static Global> {
    GLOBALS.into_iter().find(|global| global.name == name)
}

/// Files of `mznlib/`, with their names.
pub(crate) type Library = &'static [(&'static str, &'static str)];

macro_rules! library {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/mznlib/", $name)))),*] };
}
pub(crate) use library;

/// A constraint's arguments. A single one is a list of one.
type Arguments<T = Operand> = [Vec<T>];

/// The least and the greatest value of an operand.
type Bounds<'a> = &'a dyn Fn(Operand) -> (i64, i64);

#[derive(Debug)]
pub(crate) struct Global {
    /// In FlatZinc.
    pub name: &'static str,
    pub shapes: &'static [Shape],
    pub library: Library,
    /// Checks the lengths and the constants. It returns what they should be, or how many operands
    /// [`post`](Self::post) may add, to be counted toward the limit.
    pub validate: fn(&Arguments) -> Result<usize, &'static str>,
    /// The definition, for checking solutions. It shares no reasoning with the rest.
    pub holds: fn(&Arguments<i64>) -> bool,
    /// States what it implies, in simpler constraints.
    pub post: fn(&Arguments, &mut dyn Store),
    pub propagation: Option<Propagation>,
}

/// How a global runs on the device. Its propagator is wide, and is scheduled by any change to its operands.
#[derive(Debug)]
pub(crate) struct Propagation {
    pub kind: Kind,
    /// It removes single values from so many of the first arguments.
    pub arguments_with_holes: usize,
    pub encode: fn(&Arguments, Bounds<'_>) -> Encoding,
}

/// The fields of a [`Propagator`](crate::graph::program::Propagator), and what it needs.
#[derive(Default)]
pub(crate) struct Encoding {
    pub list: Vec<Operand>,
    /// Its `c`.
    pub result: Option<Operand>,
    /// They go to the program's `numbers`, at its `constant`.
    pub numbers: Vec<i32>,
    /// In cells.
    pub workspace: usize,
    /// The largest value that it must hold in a cell.
    pub largest: i64,
}

/// The model that a global adds to.
pub(crate) trait Store {
    fn contains(&self, item: Operand, value: i64) -> bool;
    fn restrict(&mut self, item: Operand, min: i64, max: i64);
    /// A new variable. The arguments must determine its value, or solutions would be repeated.
    fn variable(&mut self, min: i64, max: i64) -> Operand;
    /// If the Boolean is true, the operands add up to at most 0.
    fn implies(&mut self, flag: Operand, sum: &[Operand]);
    fn all_different(&mut self, items: Vec<Operand>);
    /// The rows follow each other.
    fn table(&mut self, items: Vec<Operand>, rows: Vec<i64>);
}

/// For a [`Global::validate`] that adds no operands.
fn require(holds: bool, expected: &'static str) -> Result<usize, &'static str> {
    if holds { Ok(0) } else { Err(expected) }
}
