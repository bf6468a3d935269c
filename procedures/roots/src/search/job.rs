//! One job of a search: its memory, its run, and what it leaves.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};

use bytemuck::Zeroable;
use swingletree::{End, Error, Job, Procedure, Result, Runtime};

use super::batch::{Batch, List};
use super::{Ending, Settings, Start};
use crate::findings::Limits;
use crate::graph::procedures::{Boxed, Env, NewtonScratch, PLACES, Search, Status};
use crate::graph::{BANKS, Grid, Interval, Tape};

/// After a time limit or a signal, more bytes of waiting boxes than this would take too long to fetch.
/// The whole region is then pending.
const MOST_FETCHED_IN_HASTE: u64 = 8 << 20;

/// What to search. Equations are either on the tape, or in the kernel with `system` as their data.
pub(super) struct Plan<'a> {
    pub tape: Tape<'a>,
    pub system: &'a [u64],
    pub region: Vec<Interval>,
    pub grid: Grid,
    pub start: Start<'a>,
    pub settings: &'a Settings,
}

/// The note that keeps the boxes that a job has streamed.
const FOUND: &str = "roots.found";

/// The limit of a resumed job that has `found` so many boxes. One that it had reached starts afresh.
fn renewed(saved: u64, found: u64, allowed: u64) -> u64 {
    if found >= saved { found.saturating_add(allowed) } else { saved.max(allowed) }
}

impl Plan<'_> {
    pub(super) fn run<G: Search>(self, runtime: &mut Runtime) -> Result<Batch> {
        runtime.scoped(|runtime| self.search::<G>(runtime))
    }

    fn upload(&self, runtime: &mut Runtime, steps: &Range<u32>) -> Result<Env> {
        let (Self { tape, settings, .. }, problems, mut env) = (self, steps.len(), Env::zeroed());
        let placed = if tape.variables == 1 { problems } else { 0 };
        env.code.instructions = runtime.input(tape.instructions)?;
        env.code.starts = runtime.input(tape.starts)?;
        env.code.constants = runtime.input(tape.constants)?;
        env.code.system = runtime.input(self.system)?;
        env.streamed = runtime.buffer(2)?;
        env.counts = runtime.buffer(placed)?;
        env.places = runtime.buffer(placed * PLACES as usize)?;
        (env.code.variables, env.code.registers) = (tape.variables as u32, tape.registers as u32);
        (env.grid, env.first_step, env.problems) = (self.grid, steps.start, problems as u32);
        (env.tolerance, env.limits) =
            (settings.tolerance, [settings.limits.roots, settings.limits.undecided]);
        env.evaluators = NewtonScratch::new(tape.variables, tape.registers).evaluators(tape.variables) as u64;
        Ok(env)
    }

    fn begin<'r, G: Search>(&self, runtime: &'r mut Runtime, steps: &Range<u32>) -> Result<Job<'r, G>> {
        let (Tape { variables, registers, .. }, env) = (self.tape, self.upload(runtime, steps)?);
        let job =
            runtime.job::<G>(env).spawn_range::<G::Begin>(Boxed::new(&self.region), 0..env.problems.into());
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
            Start::Steps(_) => [(); 3].map(|()| List::new(variables)),
            Start::Checkpoint(checkpoint) => checkpoint.required_note(FOUND)?,
        });
        let job = match &self.start {
            Start::Steps(steps) => self.begin::<G>(runtime, steps)?,
            Start::Checkpoint(checkpoint) => {
                let job = runtime.resume::<G>(checkpoint)?;
                let (env, [proved, undecided, _]) = (job.env(), lists.borrow().each_ref().map(List::len));
                let Limits { roots: more_roots, undecided: more_undecided } = self.settings.limits;
                let limits = [
                    renewed(env.limits[0], proved, more_roots),
                    renewed(env.limits[1], undecided, more_undecided),
                ];
                job.with_env(Env { limits, ..env })
            }
        };
        let env = job.env();
        let mut job = job.resumable().note(FOUND, || lists.borrow().clone()).on_output(|piece| {
            lists.borrow_mut()[usize::from(piece.status)].receive(piece);
            ControlFlow::Continue(())
        });
        let outcome = job.run()?;
        if outcome.end == End::Cancelled {
            // The waiting boxes are gone, so no answer could cover every root.
            return Err(Error::JobOver);
        }
        let waiting_bytes =
            outcome.totals.unsigned_abs() * size_of::<<G::Contract as Procedure>::Payload>() as u64;
        let [proved, undecided, _] = lists.borrow().each_ref().map(List::len);
        let is_at_limit =
            Limits { roots: env.limits[0], undecided: env.limits[1] }.are_reached(proved, undecided);
        let is_in_haste = outcome.end == End::TimeLimit || !is_at_limit;
        let is_left_whole = is_in_haste && env.problems == 1 && waiting_bytes > MOST_FETCHED_IN_HASTE;
        let ranges = match is_left_whole {
            true => vec![(Boxed::new(&self.region), 0..1)],
            false => job.pending_ranges::<G::Begin>()?,
        };
        let (to_contract, to_refine) = match variables == 1 || is_left_whole {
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
        lists.iter_mut().for_each(List::sort);
        unstarted.sort_by_key(|range| range.start);
        let ending = if lists[Status::Pending as usize].len() == 0 && unstarted.is_empty() {
            Ending::Complete
        } else if is_at_limit && !runtime.should_stop() {
            Ending::Limit
        } else {
            Ending::Stopped
        };

        let counts = runtime.read(env.counts)?;
        let filled = counts.iter().max().map_or(0, |&most| most.min(PLACES)) as usize;
        let place = |place| runtime.read(env.places.slice(place * counts.len()..(place + 1) * counts.len()));
        let places = (0..filled).map(place).collect::<Result<_>>()?;
        Ok(Batch {
            steps: env.first_step..env.first_step + env.problems,
            ending,
            region: self.region.clone(),
            counts,
            places,
            lists,
            unstarted,
        })
    }
}
