//! One job of a search: its memory, its run, and what it leaves.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};

use bytemuck::Zeroable;
use swingletree::{End, Error, Procedure, Result, Runtime};

use super::batch::{Batch, List};
use super::{Ending, Settings};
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
    pub steps: Range<u32>,
    pub settings: &'a Settings,
}

impl Plan<'_> {
    pub(super) fn run<G: Search>(self, runtime: &mut Runtime) -> Result<Batch> {
        let mut env = Env::zeroed();
        let mut releases: Vec<fn(&mut Runtime, &Env)> = Vec::new();
        let batch =
            self.upload(runtime, &mut env, &mut releases).and_then(|()| self.search::<G>(runtime, env));
        releases.iter().for_each(|release| release(runtime, &env));
        batch
    }

    /// Fills `env`, and notes how to free each array that it gets, even if a later one fails.
    fn upload(
        &self,
        runtime: &mut Runtime,
        env: &mut Env,
        releases: &mut Vec<fn(&mut Runtime, &Env)>,
    ) -> Result<()> {
        macro_rules! allocate {
            ($free:ident: $($($field:ident).+ = $array:expr;)*) => {$(
                env.$($field).+ = $array?;
                releases.push(|runtime, env| runtime.$free(env.$($field).+));
            )*};
        }
        let (Self { tape, settings, .. }, problems) = (self, self.steps.len());
        let placed = if tape.variables == 1 { problems } else { 0 };
        allocate! { free_input:
            code.instructions = runtime.input(tape.instructions);
            code.starts = runtime.input(tape.starts);
            code.constants = runtime.input(tape.constants);
            code.system = runtime.input(self.system);
        }
        allocate! { free_buffer:
            streamed = runtime.buffer(2);
            counts = runtime.buffer(placed);
            places = runtime.buffer(placed * PLACES as usize);
        }
        (env.code.variables, env.code.registers) = (tape.variables as u32, tape.registers as u32);
        (env.grid, env.first_step, env.problems) = (self.grid, self.steps.start, problems as u32);
        (env.tolerance, env.limits) =
            (settings.tolerance, [settings.limits.roots, settings.limits.undecided]);
        env.evaluators = NewtonScratch::new(tape.variables, tape.registers).evaluators(tape.variables) as u64;
        Ok(())
    }

    fn search<G: Search>(&self, runtime: &mut Runtime, env: Env) -> Result<Batch> {
        let Tape { variables, registers, .. } = self.tape;
        let mut lists = [(); 3].map(|()| List::new(variables));
        let is_at_limit = Cell::new(false);
        let job = runtime
            .job::<G>(env)
            .spawn_range::<G::Begin>(Boxed::new(&self.region), 0..env.problems.into())
            .on_output(|piece| {
                lists[usize::from(piece.status)].receive(piece);
                is_at_limit.set(self.settings.limits.are_reached(lists[0].len(), lists[1].len()));
                ControlFlow::Continue(())
            });
        let mut job = if variables == 1 {
            job.scratch::<G::Newton>(2 * registers / BANKS)
        } else {
            let newton = NewtonScratch::new(variables, registers).before(env.evaluators as usize);
            job.scratch::<G::Contract>(registers / BANKS).scratch::<G::Newton>(newton)
        };
        let outcome = job.run()?;
        if outcome.end == End::Cancelled {
            // The waiting boxes are gone, so no answer could cover every root.
            return Err(Error::JobOver);
        }
        let waiting_bytes =
            outcome.totals.unsigned_abs() * size_of::<<G::Contract as Procedure>::Payload>() as u64;
        let is_in_haste = outcome.end == End::TimeLimit || !is_at_limit.get();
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
        let [proved, undecided, pending] = lists.each_ref().map(List::len);
        let ending = if pending == 0 && unstarted.is_empty() {
            Ending::Complete
        } else if self.settings.limits.are_reached(proved, undecided) && !runtime.should_stop() {
            Ending::Limit
        } else {
            Ending::Stopped
        };

        let counts = runtime.read(env.counts)?;
        let filled = counts.iter().max().map_or(0, |&most| most.min(PLACES)) as usize;
        let place = |place| runtime.read(env.places.slice(place * counts.len()..(place + 1) * counts.len()));
        let places = (0..filled).map(place).collect::<Result<_>>()?;
        Ok(Batch {
            steps: self.steps.clone(),
            ending,
            region: self.region.clone(),
            counts,
            places,
            lists,
            unstarted,
        })
    }
}
