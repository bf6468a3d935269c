//! One job of a search: its memory, its run, and what it leaves.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};

use bytemuck::Zeroable;
use swingletree::{End, Error, Job, Procedure, Result, Runtime};

use super::batch::Batch;
use super::found::{BoxList, BufferedRoots};
use super::settings::{Ending, Limits, Settings, Start};
use crate::graph::procedures::{BUFFERED_ROOTS, BoxPayload, Env, NewtonScratch, Search, Status};
use crate::graph::{BANKS, Grid, Interval, Tape};

/// After a time limit or a signal, more bytes of waiting boxes than this would take too long to download.
/// The whole region is then pending.
const MOST_DOWNLOADED_AT_A_STOP: u64 = 8 << 20;

/// What to search. Equations are either on the tape, or in the kernel with `system` as their data.
pub(super) struct Plan<'a> {
    tape: Tape<'a>,
    system: &'a [u64],
    region: Vec<Interval>,
    grid: Grid,
    start: Start<'a>,
    settings: &'a Settings,
}

/// The checkpoint's note that keeps the boxes that a job has streamed.
const FOUND: &str = "roots.found";

/// The limit of a resumed job that has `found` so many boxes. One that it had reached starts afresh.
fn renewed(saved: u64, found: u64, allowed: u64) -> u64 {
    if found >= saved { found.saturating_add(allowed) } else { saved.max(allowed) }
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        tape: Tape<'a>,
        system: &'a [u64],
        region: Vec<Interval>,
        grid: Grid,
        start: Start<'a>,
        settings: &'a Settings,
    ) -> Self {
        Self { tape, system, region, grid, start, settings }
    }

    pub(super) fn run<G: Search>(self, runtime: &mut Runtime) -> Result<Batch> {
        runtime.scoped(|runtime| self.search::<G>(runtime))
    }

    fn upload(&self, runtime: &mut Runtime, steps: &Range<u32>) -> Result<Env> {
        let (Self { tape, settings, .. }, problems, mut env) = (self, steps.len(), Env::zeroed());
        assert!(
            tape.is_in_bounds(),
            "the equations were compiled wrongly; please report this fault in swingletree"
        );
        let buffered = if tape.variables == 1 { problems } else { 0 };
        env.code.instructions = runtime.input(tape.instructions)?;
        env.code.starts = runtime.input(tape.starts)?;
        env.code.constants = runtime.input(tape.constants)?;
        env.code.system = runtime.input(self.system)?;
        env.streamed = runtime.buffer(2)?;
        env.counts = runtime.buffer(buffered)?;
        env.roots = runtime.buffer(buffered * BUFFERED_ROOTS as usize)?;
        (env.code.variables, env.code.registers) = (tape.variables as u32, tape.registers as u32);
        (env.grid, env.first_step, env.problems) = (self.grid, steps.start, problems as u32);
        (env.tolerance, env.limits) =
            (settings.tolerance, [settings.limits.roots, settings.limits.undecided]);
        env.evaluators = NewtonScratch::new(tape.variables, tape.registers).evaluators(tape.variables) as u64;
        Ok(env)
    }

    fn begin<'r, G: Search>(&self, runtime: &'r mut Runtime, steps: &Range<u32>) -> Result<Job<'r, G>> {
        let (Tape { variables, registers, .. }, env) = (self.tape, self.upload(runtime, steps)?);
        let job = runtime
            .job::<G>(env)
            .spawn_range::<G::Begin>(BoxPayload::new(&self.region), 0..env.problems.into());
        Ok(if variables == 1 {
            job.scratch::<G::Newton>(2 * registers / BANKS)
        } else {
            let newton = NewtonScratch::new(variables, registers).before(env.evaluators as usize);
            job.scratch::<G::Contract>(registers / BANKS).scratch::<G::Newton>(newton)
        })
    }

    fn search<G: Search>(&self, runtime: &mut Runtime) -> Result<Batch> {
        let variables = self.tape.variables;
        let lists = RefCell::new(match &self.start {
            Start::Steps(_) => [(); 3].map(|()| BoxList::new(variables)),
            Start::Checkpoint(checkpoint) => checkpoint.required_note(FOUND)?,
        });
        let job = match &self.start {
            Start::Steps(steps) => self.begin::<G>(runtime, steps)?,
            Start::Checkpoint(checkpoint) => {
                let job = runtime.resume::<G>(checkpoint)?;
                let (env, [proved, undecided, _]) = (job.env(), lists.borrow().each_ref().map(BoxList::len));
                let Limits { roots: more_roots, undecided: more_undecided } = self.settings.limits;
                let limits = [
                    renewed(env.limits[0], proved, more_roots),
                    renewed(env.limits[1], undecided, more_undecided),
                ];
                job.with_env(Env { limits, ..env })
            }
        };
        let env = job.env();
        let job = job.per_device(env.streamed).per_device(env.counts).per_device(env.roots);
        let mut job = job.resumable().note(FOUND, || lists.borrow().clone()).on_output(|side| {
            lists.borrow_mut()[usize::from(side.status)].receive(side);
            ControlFlow::Continue(())
        });
        let outcome = job.run()?;
        if outcome.end == End::Cancelled {
            // The waiting boxes are gone, so no answer could cover every root.
            return Err(Error::JobOver);
        }
        let waiting_bytes =
            outcome.totals.unsigned_abs() * size_of::<<G::Contract as Procedure>::Payload>() as u64;
        let [proved, undecided, _] = lists.borrow().each_ref().map(BoxList::len);
        let is_at_limit =
            Limits { roots: env.limits[0], undecided: env.limits[1] }.are_reached(proved, undecided);
        let is_interrupted = outcome.end == End::TimeLimit || !is_at_limit;
        let skips_download = is_interrupted && env.problems == 1 && waiting_bytes > MOST_DOWNLOADED_AT_A_STOP;
        let ranges = match skips_download {
            true => vec![(BoxPayload::new(&self.region), 0..1)],
            false => job.pending_ranges::<G::Begin>()?,
        };
        let (to_contract, to_refine) = match variables == 1 || skips_download {
            true => Default::default(),
            false => (job.pending::<G::Contract>()?, job.pending::<G::Newton>()?),
        };
        drop(job);

        let mut lists = lists.into_inner();
        let (pending, mut unstarted) = (&mut lists[Status::Pending as usize], Vec::new());
        for (payload, problems) in ranges {
            // Only the job's first task has more than one index.
            match problems.end - problems.start {
                1 => pending.push(problems.start as u32, payload.sides()),
                _ => unstarted.push(problems),
            }
        }
        to_contract.iter().for_each(|region| pending.push(region.problem(), region.sides()));
        to_refine.iter().for_each(|region| pending.push(region.problem(), region.sides()));
        let early = if is_at_limit && !runtime.should_stop() { Ending::Limit } else { Ending::Stopped };
        let (steps, buffered) =
            (env.first_step..env.first_step + env.problems, BufferedRoots::download(runtime, &env)?);
        Ok(Batch::new(steps, early, self.region.clone(), buffered, lists, unstarted))
    }
}
