//! A task's scratch and inputs, in the forms that the search takes.

use bytemuck::{Pod, Zeroable};
use swingletree_device::Cells;

use crate::interval::Interval;
use crate::lanes::{Registers, Shared};

const ON_GPU: bool = cfg!(target_arch = "nvptx64");

/// Beyond any scratch of a search. With it the compiler sees that no index overflows.
const MOST_INDEX: u32 = (1 << 27) - 1;

/// A cell of scratch, aligned so that one access moves both ends.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Register(Interval);

impl From<Interval> for Register {
    #[inline(always)]
    fn from(interval: Interval) -> Self {
        Self(interval)
    }
}

impl From<Register> for Interval {
    #[inline(always)]
    fn from(register: Register) -> Self {
        register.0
    }
}

/// At least one cell.
pub(crate) struct Scratch<'a, T> {
    cells: Cells<'a, T>,
    last: u32,
}

impl<'a, T: Pod> Scratch<'a, T> {
    #[inline(always)]
    pub(crate) fn new(cells: Cells<'a, T>) -> Self {
        let last = (cells.len().wrapping_sub(1) as u32).min(MOST_INDEX);
        Self { cells: cells.slice(0..last as usize + 1), last }
    }

    /// On a GPU a minimum stands in for the bounds check, whose branch would keep one load from
    /// starting until the last had ended. The CPU and the simulator keep the check. Indices follow from
    /// the host's tables alone, and the host [checks a tape](crate::Tape::is_in_bounds).
    #[inline(always)]
    fn at(&self, index: usize) -> usize {
        if ON_GPU { (index as u32).min(self.last) as usize } else { index }
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> T {
        self.cells.get(self.at(index))
    }

    #[inline(always)]
    pub(crate) fn set(&self, index: usize, value: T) {
        self.cells.set(self.at(index), value);
    }
}

impl Scratch<'_, f64> {
    #[inline(always)]
    pub(crate) fn fetch_max(&self, index: usize, value: f64) {
        self.cells.fetch_max(self.at(index), value);
    }

    #[inline(always)]
    pub(crate) fn fetch_min(&self, index: usize, value: f64) {
        self.cells.fetch_min(self.at(index), value);
    }
}

impl Scratch<'_, u32> {
    #[inline(always)]
    pub(crate) fn fetch_or(&self, index: usize, bits: u32) {
        self.cells.fetch_or(self.at(index), bits);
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

/// At least one item, which tasks only read. A GPU clamps an index, as [`Scratch`] does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Table<'a, T> {
    items: &'a [T],
    last: u32,
}

impl<'a, T> Table<'a, T> {
    #[inline(always)]
    pub(crate) fn new(items: &'a [T]) -> Self {
        let last = (items.len().wrapping_sub(1) as u32).min(MOST_INDEX);
        Self { items: &items[..last as usize + 1], last }
    }

    #[inline(always)]
    pub(crate) fn items(&self) -> &'a [T] {
        self.items
    }

    #[inline(always)]
    pub(crate) fn at(&self, index: usize) -> &'a T {
        &self.items[if ON_GPU { (index as u32).min(self.last) as usize } else { index }]
    }
}
