//! Nogoods from restarts, so that a task's next runs skip what its last ones have refuted.
//!
//! Each closed level of a run's path follows from the open levels above it: its other side has been searched. So the
//! path at which a run ends stands for all its nogoods, and one pass down the path applies them.

use swingletree::Cells;

use super::memory::{Memory, Part, counter};
use crate::graph::lanes::Lanes;
use crate::graph::search::path::Level;
use crate::graph::space::Space;

/// A ring of the first levels of a task's last paths.
#[derive(Clone, Copy)]
pub(super) struct Nogoods<'a> {
    levels: Cells<'a, Level>,
    lens: Cells<'a, u32>,
    counters: Cells<'a, u32>,
}

impl<'a> Nogoods<'a> {
    #[inline(always)]
    pub fn of(memory: Memory<'a>) -> Self {
        Self {
            levels: memory.part(Part::NOGOODS),
            lens: memory.part(Part::NOGOOD_LENS),
            counters: memory.counters(),
        }
    }

    #[inline(always)]
    fn longest(self) -> usize {
        self.levels.len() / self.lens.len()
    }

    /// Stores a path, down to its last closed level. All lanes call it.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn add(self, lanes: &mut impl Lanes, path: Cells<'_, Level>) {
        lanes.sync();
        let count = self.counters.get(counter::NOGOODS);
        let (place, mut len) = (count as usize % self.lens.len(), 0);
        for at in lanes.strided(0, path.len().min(self.longest()) as u32) {
            len = if path.get(at as usize).is_open() { len } else { at + 1 };
        }
        let len = lanes.reduce(len, u32::max);
        for at in lanes.strided(0, len).map(|at| at as usize) {
            self.levels.set(place * self.longest() + at, path.get(at));
        }
        if len > 0 && lanes.lane() == 0 {
            self.lens.set(place, len);
            self.counters.set(counter::NOGOODS, count.wrapping_add(1));
        }
    }

    /// Applies each closed level for which all open ones above hold, with a path on each lane.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn apply(self, space: &mut Space<'_, impl crate::graph::cells::Cells>, lanes: &mut impl Lanes) {
        lanes.sync();
        let stored = self.counters.get(counter::NOGOODS).min(self.lens.len() as u32);
        for place in lanes.strided(0, stored).map(|place| place as usize) {
            for at in 0..self.lens.get(place) as usize {
                let level = self.levels.get(place * self.longest() + at);
                if !level.is_open() {
                    level.decision().apply(space);
                } else if !level.decision().holds(space) {
                    break;
                }
            }
        }
    }
}
