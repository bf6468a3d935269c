//! Running a search on a runtime.

mod batch;
mod compiled;
mod job;
mod text;

use std::ops::{ControlFlow, Range};

use swingletree::{Result, Runtime};

pub use self::batch::Batch;
pub use self::compiled::Compiled;
pub use self::text::describe;
use crate::findings::{Findings, Limits, Roots};
use crate::graph::Tolerance;

/// The most steps of a sweep that [`Solve::solve_each`] searches in one job.
const MOST_STEPS: u32 = 1 << 16;

/// How far a search goes. Start from the default, and set fields.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// The width to which roots are narrowed.
    pub tolerance: Tolerance,
    /// Where the search stops.
    pub limits: Limits,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// Everything was searched.
    Complete,
    /// It found as much as [`Limits`] allow.
    Limit,
    /// The runtime was paused, or its deadline passed.
    Stopped,
}

/// Equations with a box: a [`Problem`](crate::Problem) read from text, or a [`Compiled`] system.
pub trait Solve {
    /// The number of steps of the sweep, or 1 if there is none.
    fn steps(&self) -> u32;

    /// Searches some steps in one job, to which the limits apply as a whole.
    ///
    /// # Errors
    /// If the runtime fails, or is cancelled.
    fn search(&self, runtime: &mut Runtime, steps: Range<u32>, settings: &Settings) -> Result<Batch>;

    /// Makes the findings of one step into its answer.
    fn settle(&self, step: u32, findings: Findings) -> Roots;

    /// Finds the roots; of a sweep, those of its first step. If the search ends early, some are
    /// [`Pending`](crate::Class::Pending).
    ///
    /// # Errors
    /// If the runtime fails, or is cancelled.
    fn solve(&self, runtime: &mut Runtime, settings: &Settings) -> Result<Roots> {
        Ok(self.settle(0, self.search(runtime, 0..1, settings)?.findings(0)))
    }

    /// Calls `report` with the roots of each step in turn, in bounded memory. If `report` breaks, a
    /// single step reaches a limit, or the runtime is stopped, the later steps are left out.
    ///
    /// # Errors
    /// If the runtime fails, or is cancelled.
    fn solve_each(
        &self,
        runtime: &mut Runtime,
        settings: &Settings,
        mut report: impl FnMut(&Runtime, u32, Roots) -> ControlFlow<()>,
    ) -> Result<Ending> {
        let (mut first, mut size) = (0, MOST_STEPS);
        while first < self.steps() {
            let steps = first..first + size.min(self.steps() - first);
            let batch = self.search(runtime, steps.clone(), settings)?;
            if batch.ending() == Ending::Limit && steps.len() > 1 {
                size = (steps.end - first).div_ceil(16);
                continue;
            }
            for step in steps.clone() {
                let wanted = report(runtime, step, self.settle(step, batch.findings(step)));
                if wanted.is_break() && step + 1 < self.steps() {
                    return Ok(Ending::Stopped);
                }
            }
            if batch.ending() != Ending::Complete {
                return Ok(batch.ending());
            }
            first = steps.end;
        }
        Ok(Ending::Complete)
    }
}
