//! What the graphs have in common: numbered tasks, their marks, and widths as types.

pub mod bounded;
pub mod buckets;
pub mod containers;
pub mod derived;
pub mod each;
pub mod faults;
pub mod groups;
pub mod heap;
pub mod joins;
pub mod long;
pub mod math;
pub mod medley;
pub mod messages;
pub mod misuse;
pub mod orders;
pub mod pairs;
pub mod payloads;
pub mod phases;
pub mod ranges;
pub mod recursion;
pub mod scratch;
pub mod tables;
pub mod talk;
pub mod travel;
pub mod trees;

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Graph, Procedure, Scratch, Task, Threads};

/// Every graph's environment.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Setup {
    /// How often each task has run.
    pub marks: Buffer<u32>,
    /// Each graph says what it keeps in these, and what its knob sets.
    pub cells: Buffer<u32>,
    pub knob: u32,
    pub seed: u32,
}

/// Counts a run of the task `id`. All of its threads may call this.
#[inline(always)]
pub fn mark<P: Procedure<Graph: Graph<Env = Setup>>>(task: &impl Task<P>, id: u32) {
    if task.lane() == 0 {
        task.cells(task.env().marks).fetch_add(id as usize, 1);
    }
}

#[inline(always)]
pub fn hash(first: u32, second: u32) -> u32 {
    let mixed = (first ^ 0x5bd1_e995).wrapping_mul(0x9e37_79b9) ^ second.wrapping_mul(0x85eb_ca6b);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x2c1b_3c6d);
    mixed ^ mixed >> 14
}

/// The numbers of a subtree's tasks. The first is that of its root.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Ids {
    pub first: u32,
    pub end: u32,
}

impl Ids {
    pub const fn below(end: u32) -> Self {
        Self { first: 0, end }
    }

    pub const fn only(id: u32) -> Self {
        Self { first: id, end: id + 1 }
    }

    pub const fn len(self) -> u32 {
        self.end - self.first
    }

    pub const fn is_empty(self) -> bool {
        self.first == self.end
    }

    pub const fn sum(self) -> u64 {
        (self.first as u64 + self.end as u64).saturating_sub(1) * self.len() as u64 / 2
    }

    /// All but the first.
    pub const fn rest(self) -> Self {
        Self { first: self.first + 1, ..self }
    }

    /// Two parts of random sizes, either of which may be empty.
    #[inline(always)]
    pub fn cut(self, seed: u32) -> [Self; 2] {
        let middle = self.first + hash(self.first, seed) % (self.len() + 1);
        [Self { end: middle, ..self }, Self { first: middle, ..self }]
    }

    /// The root's subtrees, of which there are up to two.
    #[inline(always)]
    pub fn subtrees(self, seed: u32) -> impl Iterator<Item = Self> {
        self.rest().cut(seed).into_iter().filter(|ids| !ids.is_empty())
    }
}

/// A number of threads, for procedures that are tested at several.
pub trait Width: 'static {
    const THREADS: Threads;
    /// At least a cell for each thread.
    type Cells: Scratch<Item = u32>;

    fn allows(size: u32) -> bool;
}

pub struct Exactly<const N: usize>;

impl<const N: usize> Width for Exactly<N> {
    const THREADS: Threads = Threads::exactly(N as u32);
    type Cells = [u32; N];

    fn allows(size: u32) -> bool {
        size == N as u32
    }
}

pub struct Preferably<const N: usize>;

impl<const N: usize> Width for Preferably<N> {
    const THREADS: Threads = Threads::preferably(N as u32);
    type Cells = [u32; N];

    fn allows(size: u32) -> bool {
        size == N as u32 || size == 1
    }
}

pub struct Block;

impl Width for Block {
    const THREADS: Threads = Threads::BLOCK;
    type Cells = [u32; 1024];

    fn allows(size: u32) -> bool {
        size.is_multiple_of(32) || size == 1
    }
}
