//! The library's entry point: prepare a formula, and count it.

use swingletree::{Checkpoint, Runtime};

use crate::answer::Answer;
use crate::input::{Cnf, TreeDecomposition};
use crate::kind::Kind;
use crate::prepare::{Options, Unplanned, prepare};
use crate::program::{EarlierProgram, Estimate, Program};
use crate::run::{self, Saved};
use crate::search::Progress;

/// A checkpoint keeps the plan under this name, the results of finished passes, and what is left of each search,
/// on the host and on the device.
/// It keeps no table and no cache.
const NOTE: &str = "count.program";
/// The name of an [`EarlierProgram`].
const EARLIER_NOTE: &str = "count.plan";

/// Everything that is left to do once the host has simplified and decomposed a formula.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Plan {
    program: Program,
    /// What an earlier process has counted.
    #[serde(skip)]
    saved: Saved,
    #[serde(skip)]
    options: Options,
}

impl Plan {
    /// Simplifies and decomposes `cnf`, and splits it into cases where that saves work or memory demands it.
    ///
    /// Preparation is timed, so two plans for one formula may differ; their counts do not.
    pub fn new(cnf: &Cnf, options: &Options) -> Result<Self, Unplanned> {
        prepare(cnf, None, options).map(|program| Self::unstarted(program, options))
    }

    /// Follows a decomposition that was read for `cnf`, and only simplifies in ways that keep it valid.
    /// Projection may still widen it, since the variables that are not projected must be eliminated first.
    pub fn with_decomposition(
        cnf: &Cnf,
        given: &TreeDecomposition,
        options: &Options,
    ) -> Result<Self, Unplanned> {
        prepare(cnf, Some(given), options).map(|program| Self::unstarted(program, options))
    }

    fn unstarted(program: Program, options: &Options) -> Self {
        Self { program, saved: Saved::default(), options: options.clone() }
    }

    /// The plan that a checkpoint holds, if it holds one. Its [`count`](Self::count) skips what was finished.
    /// A plan with negative weights from before there were exact weighted counts is not taken.
    ///
    /// # Errors
    /// If its notes are not those of a count.
    pub fn resume(checkpoint: &Checkpoint) -> swingletree::Result<Option<Self>> {
        let program = match checkpoint.note(NOTE)? {
            None => checkpoint.note(EARLIER_NOTE)?.and_then(EarlierProgram::migrate),
            program => program,
        };
        let saved = Saved::read(checkpoint)?;
        Ok(program.map(|program| Self { program, saved, options: Options::default() }))
    }

    /// What is counted.
    pub fn kind(&self) -> Kind {
        self.program.kind
    }

    /// The width, the work and the memory.
    pub fn estimate(&self) -> Estimate {
        self.program.estimate
    }

    /// Fills the tables, runs the searches, and puts the count together. It is `None` if the runtime was stopped
    /// first.
    ///
    /// The tables of a weighted count take one launch in floats, and a second if weights are negative. Those of an
    /// exact count take one in floats, which is enough below 2^53, and then one in residues, a modulus for each 62 bits.
    ///
    /// # Errors
    /// If the runtime fails, or has less memory than was planned for.
    pub fn count(&self, runtime: &mut Runtime) -> swingletree::Result<Option<Answer>> {
        self.count_with(runtime, &self.options, |_| ())
    }

    /// Like [`count`](Self::count), but a search goes by `options` and not by those of the plan, which a checkpoint
    /// does not keep. It calls `on_progress` a few times a second.
    ///
    /// # Errors
    /// As for [`count`](Self::count).
    pub fn count_with(
        &self,
        runtime: &mut Runtime,
        options: &Options,
        mut on_progress: impl FnMut(&Progress),
    ) -> swingletree::Result<Option<Answer>> {
        runtime.note(NOTE, &self.program);
        run::count(&self.program, self.saved.clone(), runtime, options, &mut on_progress)
    }
}
