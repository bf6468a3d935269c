//! A node's memory, in the form that the propagators take.

use bytemuck::{Pod, Zeroable};

use crate::graph::cells::Cells;
use crate::graph::index_check::{IndexCheck, clamp};

const ON_GPU: bool = cfg!(target_arch = "nvptx64");

/// Four cells, which a GPU moves in one access.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Quad(pub [i32; 4]);

/// The cells of a node, in a task's scratch or in the heap. Only that task's lanes touch them.
#[derive(Clone, Copy)]
pub struct NodeCells<'a> {
    cells: swingletree::Cells<'a, i32>,
    last: u32,
    check: &'a IndexCheck,
    is_prechecked: bool,
    /// One thread has them to itself, which spares a CPU its slow atomic operations.
    is_private: bool,
}

impl<'a> NodeCells<'a> {
    #[inline(always)]
    pub fn new(node: swingletree::Cells<'a, Quad>, len: u32, lanes: u32, check: &'a IndexCheck) -> Self {
        let last = len - 1;
        Self {
            cells: node.cast().slice(0..last as usize + 1),
            last,
            check,
            is_prechecked: false,
            is_private: !ON_GPU && lanes == 1,
        }
    }

    #[inline(always)]
    fn at(self, index: u32) -> usize {
        if self.is_prechecked { clamp(index, self.last) } else { self.check.clamp(index, self.last) }
    }
}

impl Cells for NodeCells<'_> {
    #[inline(always)]
    fn get(self, index: u32) -> i32 {
        // Unlike `get`, `load` lets the simulator switch lanes, so that it tries the races that a GPU has.
        if ON_GPU || self.is_private {
            self.cells.get(self.at(index))
        } else {
            self.cells.load(self.at(index))
        }
    }

    #[inline(always)]
    fn set(self, index: u32, value: i32) {
        self.cells.set(self.at(index), value);
    }

    #[inline(always)]
    fn max(self, index: u32, value: i32) {
        if self.is_private {
            self.set(index, self.get(index).max(value));
        } else {
            self.cells.fetch_max(self.at(index), value);
        }
    }

    #[inline(always)]
    fn add(self, index: u32, amount: u32) -> u32 {
        if self.is_private {
            let old = self.get(index);
            self.set(index, old.wrapping_add_unsigned(amount));
            old as u32
        } else {
            self.cells.fetch_add(self.at(index), amount as i32) as u32
        }
    }

    #[inline(always)]
    fn or(self, index: u32, bits: u32) {
        if self.is_private {
            self.set(index, self.get(index) | bits as i32);
        } else {
            self.cells.fetch_or(self.at(index), bits as i32);
        }
    }

    #[inline(always)]
    fn and(self, index: u32, bits: u32) {
        if self.is_private {
            self.set(index, self.get(index) & bits as i32);
        } else {
            self.cells.fetch_and(self.at(index), bits as i32);
        }
    }

    #[inline(always)]
    fn prechecked(self) -> Self {
        Self { is_prechecked: true, ..self }
    }
}
