//! Searching a problem, or a sweep in as many jobs as it takes.

use std::ops::ControlFlow;

use swingletree::{Checkpoint, Result, Runtime};

use super::batch::Batch;
use super::settings::{Ending, Settings, Start};
use crate::graph::Interval;
use crate::paving::{Diagnosis, Paving, Roots};

/// The most steps of a sweep that [`Solve::solve_each`] searches in one job.
const MOST_STEPS: u32 = 1 << 16;

/// The checkpoint's note that keeps the first step that is not done, and how many a job takes.
const POSITION: &str = "roots.position";

/// Equations with a box: a [`Problem`](crate::Problem) read from text, or a [`Compiled`](crate::Compiled)
/// system.
pub trait Solve {
    /// The number of steps of the sweep, or 1 if there is none.
    fn steps(&self) -> u32;

    /// Searches some steps in one job, to which the limits apply as a whole. If a single step reaches that on
    /// undecided boxes, coarser searches then look for its roots elsewhere.
    ///
    /// # Errors
    /// If the runtime fails, or is cancelled.
    fn search(&self, runtime: &mut Runtime, start: Start<'_>, settings: &Settings) -> Result<Batch>;

    /// Makes the paving of one step into its answer: it removes duplicates, merges, classifies and sorts.
    fn settle(&self, step: u32, paving: Paving) -> Roots;

    /// What an [undecided](crate::Class::Undecided) box of one step seems to be. It is a guess.
    fn diagnose(&self, step: u32, region: &[Interval]) -> Diagnosis;

    /// Finds the roots; of a sweep, those of its first step. If the search ends early, some are
    /// [`Pending`](crate::Class::Pending).
    ///
    /// # Errors
    /// If the runtime fails, or is cancelled.
    fn solve(&self, runtime: &mut Runtime, settings: &Settings) -> Result<Roots> {
        Ok(self.settle(0, self.search(runtime, Start::Steps(0..1), settings)?.paving(0)))
    }

    /// Gives `listener` the roots of each step in turn, in bounded memory. If it breaks, a single step
    /// reaches a limit, or the runtime is stopped, the later steps are left out.
    ///
    /// With a `checkpoint` that an earlier call wrote for these equations, it goes on from there. A
    /// limit that had been reached allows as many boxes again.
    ///
    /// # Errors
    /// If the runtime fails, or is cancelled.
    fn solve_each(
        &self,
        runtime: &mut Runtime,
        settings: &Settings,
        checkpoint: Option<&Checkpoint>,
        listener: &mut impl Listener,
    ) -> Result<Ending> {
        let position = checkpoint.map(|checkpoint| checkpoint.note(POSITION)).transpose()?;
        let (mut first, mut size) = position.flatten().unwrap_or((0, MOST_STEPS));
        let mut saved = checkpoint.filter(|checkpoint| checkpoint.has_job());
        while first < self.steps() {
            commit(runtime, listener, (first, size));
            let fresh = Start::Steps(first..first + size.clamp(1, self.steps() - first));
            let batch = self.search(runtime, saved.take().map_or(fresh, Start::Checkpoint), settings)?;
            let steps = batch.steps();
            if batch.ending() == Ending::Limit && steps.len() > 1 {
                // Together the steps reached a limit that each alone may not.
                size = (steps.end - first).div_ceil(16);
                continue;
            }
            let is_complete = batch.ending() == Ending::Complete;
            if !is_complete && runtime.keeps_checkpoints() && !listener.accepts_repeats() {
                return Ok(batch.ending());
            }
            for step in steps.clone() {
                let wanted = listener.found(runtime, step, self.settle(step, batch.paving(step)));
                if wanted.is_break() && step + 1 < self.steps() {
                    // A job that was stopped has saved itself.
                    if is_complete {
                        save_if_stopping(runtime, listener, (step + 1, size))?;
                    }
                    return Ok(Ending::Stopped);
                }
            }
            if !is_complete {
                return Ok(batch.ending());
            }
            first = steps.end;
        }
        save_if_stopping(runtime, listener, (first, size))?;
        Ok(Ending::Complete)
    }
}

/// Makes later checkpoints go on from `position`.
fn commit(runtime: &mut Runtime, listener: &mut impl Listener, position: (u32, u32)) {
    listener.commit(runtime);
    runtime.note(POSITION, &position);
}

/// Saves a sweep that is stopped between two jobs. The stop may come while the listener flushes.
fn save_if_stopping(runtime: &mut Runtime, listener: &mut impl Listener, position: (u32, u32)) -> Result<()> {
    commit(runtime, listener, position);
    if runtime.should_stop() { runtime.save_notes() } else { Ok(()) }
}

/// Takes the roots of a sweep. A closure with the arguments of [`found`](Self::found) is one.
pub trait Listener {
    /// Takes the roots of one step, and says whether to go on.
    fn found(&mut self, runtime: &Runtime, step: u32, roots: Roots) -> ControlFlow<()>;

    /// A run that resumes from a later checkpoint will skip the steps so far. So this must write them
    /// out, or keep them in a [note](Runtime::note).
    fn commit(&mut self, _runtime: &mut Runtime) {}

    /// Whether it wants the steps of a job that stopped early and is saved in a checkpoint, although a
    /// resumed run will give it those steps again.
    fn accepts_repeats(&self) -> bool {
        true
    }
}

impl<F: FnMut(&Runtime, u32, Roots) -> ControlFlow<()>> Listener for F {
    fn found(&mut self, runtime: &Runtime, step: u32, roots: Roots) -> ControlFlow<()> {
        self(runtime, step, roots)
    }
}
