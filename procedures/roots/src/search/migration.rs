//! Reads the checkpoints of release 0.1 for 5 to 32 variables, so that a network's search can go on from them.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Zeroable;
use swingletree::{Backend, Checkpoint, Graph, Kind, Options, Procedure, Result, Runtime, Task};

use super::by_lane::ByLane;
use crate::graph::procedures::{Env, Region, Register, Search, Text};
use crate::graph::{__search_graph, Interval, UpTo12};

/// Declares a procedure with the name and the payload that a checkpoint expects. Its tasks are only listed.
macro_rules! saved_procedure {
    ($name:ident, $kind:expr) => {
        struct $name<G, const CELLS: usize>(PhantomData<G>);

        impl<G: Graph, const CELLS: usize> Procedure for $name<G, CELLS> {
            type Graph = G;
            type Payload = Region<CELLS>;
            type Scratch = [Register];
            const KIND: Kind = $kind;
            const SELF_CONTAINED: bool = true;

            fn run(_: Region<CELLS>, _: &impl Task<Self>) {
                unreachable!("a migrated job is not run");
            }
        }
    };
}

saved_procedure!(Begin, Kind::Range);
saved_procedure!(Contract, Kind::Single);
saved_procedure!(Newton, Kind::Single);
__search_graph! { UpTo32, Text, 255, [Begin<UpTo32, 33>, Contract<UpTo32, 33>, Newton<UpTo32, 33>] }

/// What is left of a saved job.
pub(super) struct Saved {
    /// It has no handles.
    pub env: Env,
    /// What its counters of streamed boxes held.
    pub streamed: Vec<u64>,
    /// The sides of the waiting boxes, end to end, and the problems of each.
    pub sides: Vec<Interval>,
    pub problems: Vec<Range<u64>>,
}

pub(super) fn read(checkpoint: &Checkpoint, variables: usize) -> Result<Saved> {
    if variables <= 12 {
        read_as::<UpTo12>(checkpoint, variables)
    } else {
        read_as::<UpTo32>(checkpoint, variables)
    }
}

fn read_as<G: Search>(checkpoint: &Checkpoint, variables: usize) -> Result<Saved> {
    let mut runtime = Runtime::with(Options::on(Backend::Cpu))?;
    let mut job = runtime.resume::<G>(checkpoint)?;
    let (Env { grid, tolerance, first_step, problems, limits, streamed, code, .. }, mut sides) =
        (job.env(), Vec::new());
    if code.variables as usize != variables {
        return Err(checkpoint.refuse(format_args!("it has {} variables, not {variables}", code.variables)));
    }
    let env = Env { grid, tolerance, first_step, problems, limits, ..Env::zeroed() };
    let mut problems = Vec::new();
    ByLane::each_waiting(&mut job, |own, region| {
        sides.extend_from_slice(&region[..variables]);
        problems.push(own);
    })?;
    Ok(Saved { env, streamed: job.read(streamed)?, sides, problems })
}
