//! A task's scratch, in the forms that the search takes.

use bytemuck::{Pod, Zeroable};
use swingletree_device::Cells;

use crate::{Interval, Registers, Shared};

const ON_GPU: bool = cfg!(target_arch = "nvptx64");

/// Beyond any scratch of a search. With it the compiler sees that no index overflows.
const MOST_INDEX: u32 = (1 << 20) - 1;

/// A cell of scratch, aligned so that one access moves both ends.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Register(Interval);

/// At least one cell.
pub(super) struct Scratch<'a, T> {
    cells: Cells<'a, T>,
    last: u32,
}

impl<'a, T: Pod> Scratch<'a, T> {
    #[inline(always)]
    pub(super) fn new(cells: Cells<'a, T>) -> Self {
        let last = (cells.len().wrapping_sub(1) as u32).min(MOST_INDEX);
        Self { cells: cells.slice(0..last as usize + 1), last }
    }

    /// On a GPU a minimum stands in for the bounds check, whose branch would keep one load from
    /// starting until the last had ended. The CPU and the simulator keep the check. Indices follow from
    /// the tape and the number of variables alone, and the host [checks the tape](crate::Tape::is_in_bounds).
    #[inline(always)]
    fn at(&self, index: usize) -> usize {
        if ON_GPU { (index as u32).min(self.last) as usize } else { index }
    }
}

impl Registers for Scratch<'_, Register> {
    const IN_LOCKSTEP: bool = ON_GPU;

    #[inline(always)]
    fn read(&self, index: usize) -> Interval {
        self.cells.get(self.at(index)).0
    }

    #[inline(always)]
    fn write(&mut self, index: usize, value: Interval) {
        self.cells.set(self.at(index), Register(value));
    }
}

impl Shared for Scratch<'_, f64> {
    #[inline(always)]
    fn get(&self, index: usize) -> f64 {
        self.cells.get(self.at(index))
    }

    #[inline(always)]
    fn set(&self, index: usize, value: f64) {
        self.cells.set(self.at(index), value);
    }
}
