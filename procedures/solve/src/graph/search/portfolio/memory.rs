//! What a task keeps for its runs, in its heap block. Only its own lanes touch it.

use bytemuck::Pod;
use swingletree::Cells;

use crate::graph::search::node::Quad;

/// A part of the memory: where it starts and ends, in quads.
#[derive(Clone, Copy)]
pub(super) struct Part(usize, usize);

impl Part {
    const fn then(self, quads: usize) -> Self {
        Self(self.1, self.1 + quads)
    }

    pub const SETUP: Self = Self(0, 6);
    pub const COUNTERS: Self = Self::SETUP.then(2);
    pub const CONFLICTS: Self = Self::COUNTERS.then(64);
    pub const NOGOOD_LENS: Self = Self::CONFLICTS.then(2);
    pub const NOGOODS: Self = Self::NOGOOD_LENS.then(8 * 64);
    pub const REACHED: Self = Self::NOGOODS.then(256);

    /// A value for each variable.
    pub const fn guide(variables: u32) -> Self {
        Self::REACHED.then(variables.div_ceil(4) as usize)
    }

    /// A mark for each variable.
    pub const fn marks(variables: u32) -> Self {
        Self::guide(variables).then(variables.div_ceil(4) as usize)
    }
}

/// The cells of [`Part::COUNTERS`].
pub(super) mod counter {
    /// The runs that the task has begun with this memory.
    pub const RUNS: usize = 0;
    /// The position of the variable that the run last branched on.
    pub const LAST_BRANCH: usize = 1;
    /// The paths that were stored as nogoods.
    pub const NOGOODS: usize = 2;
    /// While a neighbourhood grows: the variables reached, and those of them that were freed.
    pub const REACHED: usize = 3;
    pub const FREED: usize = 4;
}

pub fn memory_quads(variables: u32) -> u32 {
    Part::marks(variables).1 as u32
}

#[derive(Clone, Copy)]
pub(super) struct Memory<'a>(pub Cells<'a, Quad>);

impl<'a> Memory<'a> {
    #[inline(always)]
    pub fn part<T: Pod>(self, part: Part) -> Cells<'a, T> {
        self.0.slice(part.0..part.1).cast()
    }

    #[inline(always)]
    pub fn counters(self) -> Cells<'a, u32> {
        self.part(Part::COUNTERS)
    }
}
