//! The procedures. [`Visit`] walks down a tree and makes each bag a join on its inputs; once those have
//! replied, [`Fill`] makes the bag's table, a tile to a task.

mod arithmetic;
mod bag;
mod fill;
mod memory;
mod modulus;
mod wide;

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Graph, Input, Kind, Lists, Procedure, Reply, Task, Totals, graph};

pub use arithmetic::{Arithmetic, Floats};
pub use bag::{Bag, DIGIT, DIGIT_BITS, MAX_CLAUSES, MAX_INPUTS, MAX_ROW_BITS, NO_BAG, Part, Place};
pub use fill::{Fill, row_work};
pub use memory::ZERO_BYTES;
pub use modulus::Modulus;
pub use wide::Wide;

/// The trees of one launch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Forest {
    pub passes: Input<Pass>,
    pub bags: Input<Bag>,
    /// One for each bag.
    pub places: Input<Place>,
    pub parts: Input<Part>,
    pub terms: Input<Part>,
    /// One for each term, or none.
    pub weights: Input<Wide>,
    /// Holds the tables, of either kind of entry.
    pub memory: Buffer<Wide>,
}

/// One evaluation of one tree.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pass {
    /// Floats ignore it.
    pub modulus: Modulus,
    /// Where its tables start in the memory, in bytes.
    pub start: u64,
    pub root: u32,
    /// The pass that takes over this one's memory, or [`NO_PASS`].
    pub next: u32,
}

pub const NO_PASS: u32 = u32::MAX;

/// The single row of a pass's root.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RootValue {
    pub pass: u64,
    /// Starts with the entry.
    pub words: [u64; 2],
}

/// What has been filled.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Filled {
    /// In the units of [`row_work`].
    pub work: u64,
    /// The rows that were computed, as opposed to known to be zero.
    pub rows: u64,
}

impl Totals for Filled {
    const EMPTY: Self = Self { work: 0, rows: 0 };

    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        Self { work: self.work + other.work, rows: self.rows + other.rows }
    }
}

/// A bag in one pass.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Table {
    pub pass: u32,
    pub bag: u32,
}

/// A table that is wanted.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Request {
    table: Table,
    /// How many of its inputs are there.
    ready: u32,
    reply: Reply<()>,
}

impl Request {
    #[inline(always)]
    pub fn root(pass: u32, passes: &[Pass]) -> Self {
        Self { table: Table { pass, bag: passes[pass as usize].root }, ready: 0, reply: Reply::NONE }
    }
}

/// A graph that fills tables in one arithmetic.
pub trait Tables:
    Graph<Env = Forest, Totals = Filled, Output = RootValue> + Lists<Visit<Self>> + Lists<Fill<Self>>
{
    type Numbers: Arithmetic;
}

/// Asks for a bag's missing inputs and comes back when they are there, or else has its table filled.
pub struct Visit<G>(PhantomData<G>);

impl<G: Tables> Procedure for Visit<G> {
    type Graph = G;
    type Payload = Request;
    type Scratch = ();
    const KIND: Kind = Kind::Continuation;

    fn run(request: Request, task: &impl Task<Self>) {
        let (forest, Request { table, ready, mut reply }) = (task.env(), request);
        let bag = &task.read(forest.bags)[table.bag as usize];
        let place = &task.read(forest.places)[table.bag as usize];
        if ready < bag.input_count {
            let end = if place.in_turn != 0 { ready + 1 } else { bag.input_count };
            let reply = task.join::<Self>(Request { ready: end, ..request }, end - ready).done();
            for &bag in &bag.inputs[ready as usize..end as usize] {
                task.spawn::<Self>(Request { table: Table { bag, ..table }, ready: 0, reply });
            }
            return;
        }
        let passes = task.read(forest.passes);
        let pass = &passes[table.pass as usize];
        if table.bag == pass.root && pass.next != NO_PASS {
            reply = task.join::<Self>(Request::root(pass.next, passes), 1).done();
        }
        task.spawn_range_then::<Fill<G>>(table, 0..1 << (bag.line_bits() - place.tile_bits), reply);
    }
}

graph! {
    pub FloatTables { env: Forest, totals: Filled, output: RootValue, procedures: [Visit<FloatTables>, Fill<FloatTables>], registers: 128 }
}

graph! {
    pub ResidueTables { env: Forest, totals: Filled, output: RootValue, procedures: [Visit<ResidueTables>, Fill<ResidueTables>], registers: 128 }
}

impl Tables for FloatTables {
    type Numbers = Floats;
}

impl Tables for ResidueTables {
    type Numbers = Modulus;
}
