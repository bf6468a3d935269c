//! Jobs for few variables, in which a lane or a few lanes take a box.

use std::marker::PhantomData;

use swingletree::{Checkpoint, Job, Procedure, Result, Runtime};

use super::found::Waiting;
use super::job::Engine;
use crate::graph::procedures::{BUFFERED_ROOTS, BoxPayload, Env, NewtonScratch, Search};
use crate::graph::{BANKS, Interval, Tape};

/// Equations are either on the tape, or in the kernel with `system` as their data.
pub(super) struct ByLane<'a, G> {
    tape: Tape<'a>,
    system: &'a [u64],
    graph: PhantomData<G>,
}

impl<'a, G: Search> ByLane<'a, G> {
    /// Whether the graph has the one procedure for one variable.
    const IS_LINE: bool = G::INFO.procedures.len() == 1;

    pub(super) fn new(tape: Tape<'a>, system: &'a [u64]) -> Self {
        assert!(
            tape.is_in_bounds(),
            "the equations were compiled wrongly; please report this fault in swingletree"
        );
        Self { tape, system, graph: PhantomData }
    }

    /// Calls `visit` with each box that waits in a paused job, and its problems.
    pub(super) fn each_waiting(
        job: &mut Job<G>,
        mut visit: impl FnMut(std::ops::Range<u64>, &[Interval]),
    ) -> Result<()> {
        job.pending_ranges::<G::Begin>()?
            .into_iter()
            .for_each(|(first, problems)| visit(problems, first.sides()));
        if !Self::IS_LINE {
            let mut single =
                |problem: u32, sides: &[Interval]| visit(problem.into()..u64::from(problem) + 1, sides);
            job.pending::<G::Contract>()?.iter().for_each(|region| single(region.problem(), region.sides()));
            job.pending::<G::Newton>()?.iter().for_each(|region| single(region.problem(), region.sides()));
        }
        Ok(())
    }
}

impl<G: Search> Engine for ByLane<'_, G> {
    type Graph = G;
    const BOX_BYTES: usize = size_of::<<G::Contract as Procedure>::Payload>();

    fn begin<'r>(&self, runtime: &'r mut Runtime, mut env: Env, region: &[Interval]) -> Result<Job<'r, G>> {
        let Tape { variables, registers, instructions, starts, constants } = self.tape;
        env.code.instructions = runtime.input(instructions)?;
        env.code.starts = runtime.input(starts)?;
        env.code.constants = runtime.input(constants)?;
        env.code.system = runtime.input(self.system)?;
        (env.code.variables, env.code.registers) = (variables as u32, registers as u32);
        let newton = NewtonScratch::new(variables, registers);
        env.evaluators = newton.evaluators(variables) as u64;
        if Self::IS_LINE {
            env.counts = runtime.buffer(env.problems as usize)?;
            env.roots = runtime.buffer(env.problems as usize * BUFFERED_ROOTS as usize)?;
        }
        let job =
            runtime.job::<G>(env).spawn_range::<G::Begin>(BoxPayload::new(region), 0..env.problems.into());
        Ok(if Self::IS_LINE {
            job.scratch::<G::Newton>(registers)
        } else {
            job.scratch::<G::Contract>(registers / BANKS)
                .scratch::<G::Newton>(newton.before(env.evaluators as usize))
        })
    }

    fn resume<'r>(&self, runtime: &'r mut Runtime, checkpoint: &Checkpoint) -> Result<Job<'r, G>> {
        let job = runtime.resume::<G>(checkpoint)?;
        // Release 0.1 saved a scratch of two banks.
        let registers = job.env().code.registers as usize;
        Ok(if Self::IS_LINE { job.scratch::<G::Newton>(registers) } else { job })
    }

    fn common(env: &mut Env) -> &mut Env {
        env
    }

    fn waiting(&self, job: &mut Job<G>, region: &[Interval]) -> Result<Waiting> {
        let mut waiting = Waiting::new(region.len());
        Self::each_waiting(job, |problems, sides| waiting.push(problems, sides)).map(|()| waiting)
    }
}
