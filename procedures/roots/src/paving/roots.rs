//! The answer to one problem: boxes, by what is known of them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::cluster::Region;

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
    /// The boxes of each class, in the order of [`Class::ALL`].
    pub(super) fn new(classes: [Vec<Region>; 4]) -> Self {
        Self(classes)
    }

    /// The boxes of one class, sorted by their first variable, then their second, and so on.
    pub fn of(&self, class: Class) -> &[Region] {
        &self.0[class as usize]
    }

    /// All boxes, class by class.
    pub fn iter(&self) -> impl Iterator<Item = (Class, &Region)> {
        Class::ALL.into_iter().flat_map(|class| self.of(class).iter().map(move |region| (class, region)))
    }
}
