//! From what a search found to the roots that it reports.

mod cluster;
mod cover;
mod settle;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::cover::cover;
use crate::graph::{Evaluator, Interval};
use crate::problem::Variable;

/// A box: an interval for each variable.
pub type Region = Vec<Interval>;

/// Where a search stops, so that a curve of solutions cannot fill the memory. What has not been
/// searched by then is pending. A search may pass a limit by the tasks that were running, and a problem of
/// one variable has its first four roots free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most undecided boxes, counted before they are merged.
    pub undecided: u64,
    /// The most roots.
    pub roots: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { undecided: 100_000, roots: 1_000_000 }
    }
}

impl Limits {
    /// Whether a search that has found so much should stop.
    pub fn are_reached(&self, roots: u64, undecided: u64) -> bool {
        roots >= self.roots || undecided >= self.undecided
    }
}

/// The boxes at which the search of one problem ended, in any order.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// Each holds exactly one root, which another may hold too.
    pub proved: Vec<Region>,
    /// Those that the search gave up.
    pub undecided: Vec<Region>,
    /// Those that it did not reach.
    pub pending: Vec<Region>,
}

impl Findings {
    /// Removes duplicates, merges, classifies and sorts. `system` evaluates the equations that were
    /// searched; it is used only for roots that touch each other or a face of the box.
    pub fn settle(self, variables: &[Variable], system: &mut impl Evaluator) -> Roots {
        settle::settle(self, variables, system)
    }
}

/// What is known of a reported box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// It holds exactly one root.
    Unique,
    /// It holds exactly one root, which may lie just outside the box that was searched.
    Boundary,
    /// It may hold any number of roots, as around a double root or a pole.
    Undecided,
    /// It was not searched.
    Pending,
}

impl Class {
    /// The classes, in the order in which they are printed.
    pub const ALL: [Self; 4] = [Self::Unique, Self::Boundary, Self::Undecided, Self::Pending];
}

impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Unique => "unique",
            Self::Boundary => "boundary",
            Self::Undecided => "undecided",
            Self::Pending => "pending",
        })
    }
}

/// The answer to one problem. Every root in its box lies in one of these boxes, and no two proved
/// boxes hold the same root.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "PlainRoots", into = "PlainRoots")]
pub struct Roots([Vec<Region>; 4]);

type PlainRoots = [Vec<Vec<[f64; 2]>>; 4];

impl From<PlainRoots> for Roots {
    fn from(classes: PlainRoots) -> Self {
        Self(classes.map(|boxes| boxes.iter().map(|sides| bytemuck::cast_slice(sides).to_vec()).collect()))
    }
}

impl From<Roots> for PlainRoots {
    fn from(Roots(classes): Roots) -> Self {
        classes.map(|boxes| boxes.iter().map(|sides| bytemuck::cast_slice(sides).to_vec()).collect())
    }
}

impl Roots {
    /// The boxes of one class, sorted by their first variable, then their second, and so on.
    pub fn of(&self, class: Class) -> &[Region] {
        &self.0[class as usize]
    }

    /// All boxes, class by class.
    pub fn iter(&self) -> impl Iterator<Item = (Class, &Region)> {
        Class::ALL.into_iter().flat_map(|class| self.of(class).iter().map(move |region| (class, region)))
    }
}
