//! The device's code. [`Visit`] walks down a tree of bags, and makes each wait for the tables of its inputs.
//! Then [`Fill`] computes the bag's own table. [`bag`] defines the words that are used here. [`search`] is a graph
//! of its own.

mod arithmetic;
mod bag;
mod ext_float;
mod fill;
mod forest;
mod memory;
mod modulus;
pub mod search;

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use swingletree::{Kind, Lists, Procedure, Reply, Task, graph};

pub use arithmetic::{Arithmetic, Floats, Residues, Weight};
pub use bag::{Assignment, Bag, DIGIT_BITS, MAX_CLAUSES, MAX_INPUTS, MAX_ROW_BITS, NO_BAG, Placement};
pub use ext_float::ExtFloat;
pub use fill::{Fill, Fills, row_work};
pub use forest::{Filled, Forest, NO_PASS, Pass, RootValue, Table};
pub use memory::ZERO_BYTES;
pub use modulus::Modulus;

/// A table that is wanted.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Request {
    table: Table,
    /// How many of its inputs have been computed.
    ready: u32,
    reply: Reply<()>,
}

impl Request {
    #[inline(always)]
    pub fn root(pass: u32, passes: &[Pass]) -> Self {
        Self { table: Table { pass, bag: passes[pass as usize].root }, ready: 0, reply: Reply::NONE }
    }
}

/// A graph with both procedures.
pub trait Tables: Fills + Lists<Visit<Self>> {}

/// Spawns visits to a bag's missing inputs, and runs again when they have replied. With none missing, it
/// spawns [`Fill`] for the bag's table.
pub struct Visit<G>(PhantomData<G>);

impl<G: Tables> Procedure for Visit<G> {
    type Graph = G;
    type Payload = Request;
    type Scratch = ();
    const KIND: Kind = Kind::Continuation;

    fn run(request: Request, task: &impl Task<Self>) {
        let (forest, Request { table, ready, mut reply }) = (task.env(), request);
        let bag = &task.read(forest.bags)[table.bag as usize];
        let placement = &task.read(forest.placements)[table.bag as usize];
        if ready < bag.input_count {
            let end = if placement.is_sequential != 0 { ready + 1 } else { bag.input_count };
            let reply = task.join::<Self>(Request { ready: end, ..request }, end - ready).done();
            for &bag in &bag.inputs[ready as usize..end as usize] {
                task.spawn::<Self>(Request { table: Table { bag, ..table }, ready: 0, reply });
            }
            return;
        }
        let passes = task.read(forest.passes);
        let pass = &passes[table.pass as usize];
        // The next pass reuses this one's memory, so it starts when the root is filled.
        if table.bag == pass.root && pass.next != NO_PASS {
            reply = task.join::<Self>(Request::root(pass.next, passes), 1).done();
        }
        task.spawn_range_then::<Fill<G>>(table, 0..1 << (bag.line_bits() - placement.tile_bits), reply);
    }
}

graph! {
    pub FloatTables { env: Forest, totals: Filled, output: RootValue, procedures: [Visit<FloatTables>, Fill<FloatTables>], registers: 128 }
}

graph! {
    pub ResidueTables { env: Forest, totals: Filled, output: RootValue, procedures: [Visit<ResidueTables>, Fill<ResidueTables>], registers: 128 }
}

impl Fills for FloatTables {
    type Numbers = Floats;
}

impl Fills for ResidueTables {
    type Numbers = Residues;
}

impl Tables for FloatTables {}
impl Tables for ResidueTables {}
