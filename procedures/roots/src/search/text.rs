//! Searching equations that were read from text.

use std::time::Duration;

use bytemuck::Zeroable;
use swingletree::{AnyGraph, Description, Result, Runtime};

use super::batch::Batch;
use super::by_lane::ByLane;
use super::by_team::{ByTeam, fits_a_warp};
use super::coarse::search_fairly;
use super::job::Plan;
use super::settings::{Ending, Settings, Start};
use super::solve::Solve;
use crate::graph::{ByBlock, ByWarp, Evaluator, Grid, Interpreter, Interval, Line, Registers, UpTo4, UpTo12};
use crate::paving::{Diagnosis, Examiner, Paving, Roots};
use crate::problem::Problem;

/// How long a system of middling size is searched on its tape before its network takes over. A GPU gets through a
/// hundred times as many boxes that way, and nothing tells beforehand whether it will need a million times as many.
const TRIAL: Duration = Duration::from_secs(1);
const TRIAL_OF_A_STEP: Duration = Duration::from_micros(100);

impl Solve for Problem {
    fn steps(&self) -> u32 {
        self.sweep().map_or(1, |sweep| sweep.steps)
    }

    fn search(&self, runtime: &mut Runtime, start: Start<'_>, settings: &Settings) -> Result<Batch> {
        let grid = self.sweep().map_or(Grid::zeroed(), |sweep| sweep.grid);
        let model = self.model();
        let plan = &Plan::new(&model.region, grid, start.clone(), settings);
        if let (Some(program), Start::Steps(steps)) = (&model.factored, start) {
            let start_up = if runtime.is_gpu_starting() { TRIAL / 2 } else { Duration::ZERO };
            let trial = plan.trial(start_up + TRIAL + TRIAL_OF_A_STEP * steps.len() as u32);
            let batch = trial.run(runtime, &ByLane::<UpTo12>::new(program.tape(), &[]))?;
            // A checkpoint must have a job, so a stop then takes the network's.
            if batch.ending() == Ending::Complete || (runtime.should_stop() && !runtime.keeps_checkpoints()) {
                return Ok(batch);
            }
        }
        let examiner = |step| examiner(self, step);
        match &model.network {
            Some(tables) if fits_a_warp(tables) => {
                search_fairly(runtime, plan, &ByTeam::<ByWarp>::new(tables), examiner)
            }
            Some(tables) => search_fairly(runtime, plan, &ByTeam::<ByBlock>::new(tables), examiner),
            None if model.constraints == 1 => {
                search_fairly(runtime, plan, &ByLane::<Line>::new(self.tape(), &[]), examiner)
            }
            None => search_fairly(runtime, plan, &ByLane::<UpTo4>::new(self.tape(), &[]), examiner),
        }
    }

    fn settle(&self, step: u32, mut paving: Paving) -> Roots {
        paving.undecided.extend_from_slice(&self.model().tails);
        paving.settle(&mut examiner(self, step))
    }

    fn diagnose(&self, step: u32, region: &[Interval]) -> Diagnosis {
        examiner(self, step).diagnose(region)
    }
}

fn examiner(problem: &Problem, step: u32) -> Examiner<'_, impl Evaluator> {
    let (tape, parameter) = (problem.tape(), problem.parameter(step));
    let registers = OwnRegisters(vec![Interval::ZERO; tape.registers]);
    Examiner::of_model(problem.model(), Interpreter::new(tape, registers, parameter), parameter)
}

struct OwnRegisters(Vec<Interval>);

impl Registers for OwnRegisters {
    fn read(&self, index: usize) -> Interval {
        self.0[index]
    }

    fn write(&mut self, index: usize, value: Interval) {
        self.0[index] = value;
    }
}

/// The graphs that search a [`Problem`], for [`Cluster::serve`](swingletree::Cluster::serve).
pub fn graphs() -> Vec<AnyGraph> {
    vec![
        AnyGraph::of::<Line>(),
        AnyGraph::of::<UpTo4>(),
        AnyGraph::of::<UpTo12>(),
        AnyGraph::of::<ByWarp>(),
        AnyGraph::of::<ByBlock>(),
    ]
}

/// The layout of the graph for systems of five variables and more, in which a warp takes a box.
/// See [`swingletree::describe`].
///
/// # Errors
/// If it does not fit GPUs of that compute capability.
pub fn describe(capability: u32) -> Result<Description> {
    swingletree::describe::<ByWarp>(capability)
}
