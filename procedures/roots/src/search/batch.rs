//! What one job found.

use std::ops::Range;

use super::found::{BoxList, BufferedRoots};
use super::settings::Ending;
use crate::graph::Interval;
use crate::graph::procedures::Status;
use crate::paving::{Paving, cover};

/// The pavings of consecutive steps of a sweep, which one job has searched.
#[derive(Debug)]
pub struct Batch {
    /// The job calls them problems, and numbers them from zero.
    steps: Range<u32>,
    ending: Ending,
    region: Vec<Interval>,
    buffered: BufferedRoots,
    /// By [`Status`].
    lists: [BoxList; 3],
    /// The problems whose search did not begin, sorted.
    unstarted: Vec<Range<u64>>,
}

impl Batch {
    /// `early` is why the job ended, if it has left anything to search.
    pub(super) fn new(
        steps: Range<u32>,
        early: Ending,
        region: Vec<Interval>,
        buffered: BufferedRoots,
        mut lists: [BoxList; 3],
        mut unstarted: Vec<Range<u64>>,
    ) -> Self {
        lists.iter_mut().for_each(BoxList::sort);
        unstarted.sort_by_key(|range| range.start);
        let is_complete = lists[Status::Pending as usize].len() == 0 && unstarted.is_empty();
        let ending = if is_complete { Ending::Complete } else { early };
        Self { steps, ending, region, buffered, lists, unstarted }
    }

    /// One step with this paving.
    pub(super) fn of(step: u32, early: Ending, region: &[Interval], paving: &Paving) -> Self {
        let lists = [&paving.proved, &paving.undecided, &paving.pending].map(|boxes| {
            let mut list = BoxList::new(region.len());
            boxes.iter().for_each(|sides| list.push(0, sides));
            list
        });
        Self::new(step..step + 1, early, region.to_vec(), BufferedRoots::default(), lists, Vec::new())
    }

    /// How many boxes were given up, in all steps.
    pub(super) fn undecided(&self) -> u64 {
        self.lists[Status::Undecided as usize].len()
    }

    pub(super) fn steps(&self) -> Range<u32> {
        self.steps.clone()
    }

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
        self.buffered.of(self.problem(step)).chain(self.listed(Status::Proved, step))
    }

    /// All that was found for a step.
    ///
    /// # Panics
    /// If the step is not in this batch.
    pub fn paving(&self, step: u32) -> Paving {
        let problem = u64::from(self.problem(step));
        let next = self.unstarted.get(self.unstarted.partition_point(|range| range.end <= problem));
        let whole = next.is_some_and(|range| range.contains(&problem)).then_some(&self.region[..]);
        Paving {
            proved: self.proved(step).map(<[_]>::to_vec).collect(),
            undecided: self.listed(Status::Undecided, step).map(<[_]>::to_vec).collect(),
            pending: cover(self.listed(Status::Pending, step).chain(whole).collect()),
        }
    }

    fn problem(&self, step: u32) -> u32 {
        assert!(self.steps.contains(&step), "step {step} is not in {:?}", self.steps);
        step - self.steps.start
    }

    fn listed(&self, status: Status, step: u32) -> impl Iterator<Item = &[Interval]> {
        self.lists[status as usize].of(self.problem(step))
    }
}
