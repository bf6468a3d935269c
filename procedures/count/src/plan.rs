//! The library's entry point: prepare a formula, and count it.

use swingletree::{Checkpoint, Runtime};

use crate::answer::Answer;
use crate::compile::{Estimate, Program};
use crate::input::{Cnf, TreeDecomposition};
use crate::kind::Kind;
use crate::prepare::{Options, Unplanned, prepare};
use crate::run::{self, Finished};

/// A checkpoint keeps the plan under this name, and the results of finished passes. It keeps no table.
const NOTE: &str = "count.plan";

/// Everything that is left to do once the host has simplified and decomposed a formula.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Plan {
    program: Program,
    /// What an earlier process has counted.
    #[serde(skip)]
    finished: Finished,
}

impl Plan {
    /// Simplifies and decomposes `cnf`, and splits it into cases where that saves work or memory demands it.
    ///
    /// The search is timed, so two plans for one formula may differ; their counts do not.
    pub fn new(cnf: &Cnf, options: &Options) -> Result<Self, Unplanned> {
        prepare(cnf, None, options).map(Self::unstarted)
    }

    /// Follows a decomposition that was read for `cnf`, and only simplifies in ways that keep it valid.
    /// Projection may still widen it, since the variables that are not projected must be eliminated first.
    pub fn with_decomposition(
        cnf: &Cnf,
        given: &TreeDecomposition,
        options: &Options,
    ) -> Result<Self, Unplanned> {
        prepare(cnf, Some(given), options).map(Self::unstarted)
    }

    fn unstarted(program: Program) -> Self {
        Self { program, finished: Finished::default() }
    }

    /// The plan that a checkpoint holds, if it holds one. Its [`count`](Self::count) skips what was finished.
    ///
    /// # Errors
    /// If its notes are not those of a count.
    pub fn resume(checkpoint: &Checkpoint) -> swingletree::Result<Option<Self>> {
        let finished = checkpoint.note(Finished::NOTE)?.unwrap_or_default();
        Ok(checkpoint.note(NOTE)?.map(|program| Self { program, finished }))
    }

    /// What is counted.
    pub fn kind(&self) -> Kind {
        self.program.kind
    }

    /// The width, the work and the memory.
    pub fn estimate(&self) -> Estimate {
        self.program.estimate
    }

    /// Fills the tables and puts the count together. It is `None` if the runtime was stopped first.
    ///
    /// A weighted count takes one launch in floats, and a second if weights are negative. An unweighted count
    /// takes one in floats, which is exact below 2^53, and then one in residues, a modulus for each 62 bits.
    ///
    /// # Errors
    /// If the runtime fails, or has less memory than was planned for.
    pub fn count(&self, runtime: &mut Runtime) -> swingletree::Result<Option<Answer>> {
        runtime.note(NOTE, &self.program);
        run::count(&self.program, self.finished.clone(), runtime)
    }
}
