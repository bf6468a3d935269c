//! The threads of a task, as the steps of a search see them.

use swingletree_device::Group;

use crate::lanes::{Lanes, Team};

pub(super) struct TaskLanes<'a, T> {
    group: &'a T,
    evaluators: usize,
}

impl<'a, T: Group> TaskLanes<'a, T> {
    /// At most the first `evaluators` have an evaluator of their own.
    #[inline(always)]
    pub(super) fn new(group: &'a T, evaluators: usize) -> Self {
        Self { group, evaluators: evaluators.min(group.size() as usize) }
    }
}

impl<T: Group> Lanes for TaskLanes<'_, T> {
    #[inline(always)]
    fn lane(&self) -> usize {
        self.group.lane() as usize
    }

    #[inline(always)]
    fn size(&self) -> usize {
        self.group.size() as usize
    }

    #[inline(always)]
    fn evaluators(&self) -> usize {
        self.evaluators
    }

    #[inline(always)]
    fn sync(&self) {
        self.group.sync();
    }

    #[inline(always)]
    fn any(&self, vote: bool) -> bool {
        self.group.any(vote)
    }
}

impl<T: Group> Team for TaskLanes<'_, T> {
    #[inline(always)]
    fn rank(&self, vote: bool) -> (usize, usize) {
        let ballot = self.group.ballot(vote);
        (ballot.before() as usize, ballot.count() as usize)
    }

    #[inline(always)]
    fn offsets(&self, count: u32) -> (usize, usize) {
        let through = self.group.scan(count, |a, b| a + b);
        ((through - count) as usize, self.group.shuffle(through, self.group.size() - 1) as usize)
    }

    #[inline(always)]
    fn max(&self, value: u64) -> u64 {
        self.group.reduce(value, u64::max)
    }
}
