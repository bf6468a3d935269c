//! Conflict ordering: a run goes back to the variables whose branches failed most recently, before any other.

use swingletree::Cells;

use super::memory::{Memory, Part, counter};
use crate::graph::lanes::Lanes;
use crate::graph::space::Space;

const EMPTY: u64 = u64::MAX;

/// A direct-mapped table of positions in the program's `views`. Above each is the number of backtracks that the run
/// had left when it failed there, so the least entry is the latest.
#[derive(Clone, Copy)]
pub(super) struct Conflicts<'a> {
    entries: Cells<'a, u64>,
    counters: Cells<'a, u32>,
}

impl<'a> Conflicts<'a> {
    #[inline(always)]
    pub fn of(memory: Memory<'a>) -> Self {
        Self { entries: memory.part(Part::CONFLICTS), counters: memory.counters() }
    }

    #[inline(always)]
    pub fn clear(self, lanes: &impl Lanes) {
        lanes.strided(0, self.entries.len() as u32).for_each(|at| self.entries.set(at as usize, EMPTY));
        if lanes.lane() == 0 {
            self.note_branch(u32::MAX);
        }
    }

    /// The first lane calls this and [`note_failure`](Self::note_failure).
    #[inline(always)]
    pub fn note_branch(self, position: u32) {
        self.counters.set(counter::LAST_BRANCH, position);
    }

    #[inline(always)]
    pub fn note_failure(self, backtracks_left: u32) {
        let position = self.counters.get(counter::LAST_BRANCH);
        if position != u32::MAX {
            let entry = u64::from(backtracks_left) << 32 | u64::from(position);
            self.entries.set(position as usize % self.entries.len(), entry);
        }
    }

    /// The position of the unfixed variable that failed last. All lanes call it.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn latest(
        self,
        space: &Space<'_, impl crate::graph::cells::Cells>,
        lanes: &mut impl Lanes,
    ) -> Option<u32> {
        let mut latest = EMPTY;
        for entry in lanes.strided(0, self.entries.len() as u32).map(|at| self.entries.get(at as usize)) {
            if entry < latest {
                let (min, max) = space.bounds(space.view_at(entry as u32));
                latest = if min < max { entry } else { latest };
            }
        }
        Some(lanes.reduce(latest, u64::min)).filter(|&latest| latest != EMPTY).map(|latest| latest as u32)
    }
}
