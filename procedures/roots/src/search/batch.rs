//! What one job found, as flat arrays.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Ending;
use crate::findings::{self, Findings};
use crate::graph::Interval;
use crate::graph::procedures::{Piece, Status};

/// The findings of a run of steps, before they are settled.
#[derive(Debug)]
pub struct Batch {
    pub(super) steps: Range<u32>,
    pub(super) ending: Ending,
    pub(super) region: Vec<Interval>,
    /// With one variable: how many roots each problem has, and their first, second and so on.
    pub(super) counts: Vec<u32>,
    pub(super) places: Vec<Vec<Interval>>,
    /// By [`Status`].
    pub(super) lists: [List; 3],
    /// The problems whose search did not begin, sorted.
    pub(super) unstarted: Vec<Range<u64>>,
}

impl Batch {
    /// Why the search ended.
    pub fn ending(&self) -> Ending {
        self.ending
    }

    /// The boxes that hold exactly one root of a step, in any order. Two may hold the same root, and
    /// one may lie just outside the box that was searched.
    ///
    /// # Panics
    /// If the step is not in this batch.
    pub fn proved(&self, step: u32) -> impl Iterator<Item = &[Interval]> {
        let problem = self.problem(step) as usize;
        let placed = self.places.iter().take(self.counts.get(problem).map_or(0, |&count| count as usize));
        placed.map(move |roots| &roots[problem..=problem]).chain(self.listed(Status::Proved, step))
    }

    /// All that was found for a step.
    ///
    /// # Panics
    /// If the step is not in this batch.
    pub fn findings(&self, step: u32) -> Findings {
        let problem = u64::from(self.problem(step));
        let next = self.unstarted.get(self.unstarted.partition_point(|range| range.end <= problem));
        let whole = next.is_some_and(|range| range.contains(&problem)).then_some(&self.region[..]);
        Findings {
            proved: self.proved(step).map(<[_]>::to_vec).collect(),
            undecided: self.listed(Status::Undecided, step).map(<[_]>::to_vec).collect(),
            pending: findings::cover(self.listed(Status::Pending, step).chain(whole).collect()),
        }
    }

    fn problem(&self, step: u32) -> u32 {
        assert!(self.steps.contains(&step), "step {step} is not in {:?}", self.steps);
        step - self.steps.start
    }

    fn listed(&self, status: Status, step: u32) -> impl Iterator<Item = &[Interval]> {
        let (List { variables, index, sides, .. }, problem) =
            (&self.lists[status as usize], self.problem(step));
        let entries = index[index.partition_point(|entry| entry.0 < problem)..].iter();
        entries
            .take_while(move |entry| entry.0 == problem)
            .map(move |entry| bytemuck::cast_slice(&sides[entry.1..entry.1 + variables]))
    }
}

/// Boxes of many problems.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct List {
    variables: usize,
    /// Each box's problem, and where its sides start.
    index: Vec<(u32, usize)>,
    sides: Vec<[f64; 2]>,
    /// By their serial numbers, the boxes that lack sides: where they start, and how many they have.
    #[serde(skip)]
    arriving: HashMap<u64, (usize, usize)>,
}

impl List {
    pub(super) fn new(variables: usize) -> Self {
        Self { variables, index: Vec::new(), sides: Vec::new(), arriving: HashMap::new() }
    }

    pub(super) fn len(&self) -> u64 {
        self.index.len() as u64
    }

    /// Takes one side of a streamed box. They come in any order.
    pub(super) fn receive(&mut self, piece: Piece) {
        let (start, arrived) = self.arriving.remove(&piece.serial).unwrap_or((self.sides.len(), 0));
        self.sides.resize(self.sides.len().max(start + self.variables), [0.0; 2]);
        self.sides[start + usize::from(piece.variable)] = bytemuck::cast(piece.side);
        if arrived + 1 == self.variables {
            self.index.push((piece.problem, start));
        } else {
            self.arriving.insert(piece.serial, (start, arrived + 1));
        }
    }

    pub(super) fn push(&mut self, problem: u32, sides: &[Interval]) {
        self.index.push((problem, self.sides.len()));
        self.sides.extend_from_slice(bytemuck::cast_slice(&sides[..self.variables]));
    }

    pub(super) fn sort(&mut self) {
        self.index.sort_unstable();
    }
}
