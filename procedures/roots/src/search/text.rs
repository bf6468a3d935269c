//! Searching equations that were read from text.

use bytemuck::Zeroable;
use swingletree::{AnyGraph, Description, Result, Runtime};

use super::batch::Batch;
use super::job::Plan;
use super::settings::{Settings, Start};
use super::solve::Solve;
use crate::graph::{Grid, Line, UpTo4, UpTo12, UpTo32};
use crate::paving::{Paving, Roots};
use crate::problem::Problem;

impl Solve for Problem {
    fn steps(&self) -> u32 {
        self.sweep().map_or(1, |sweep| sweep.steps)
    }

    fn search(&self, runtime: &mut Runtime, start: Start<'_>, settings: &Settings) -> Result<Batch> {
        let grid = self.sweep().map_or(Grid::zeroed(), |sweep| sweep.grid);
        let plan = Plan::new(self.tape(), &[], self.region(), grid, start, settings);
        match self.variables().len() {
            1 => plan.run::<Line>(runtime),
            2..=4 => plan.run::<UpTo4>(runtime),
            5..=12 => plan.run::<UpTo12>(runtime),
            _ => plan.run::<UpTo32>(runtime),
        }
    }

    fn settle(&self, step: u32, paving: Paving) -> Roots {
        paving.settle(self.variables(), &mut self.evaluator(step, &mut Vec::new()))
    }
}

/// The graphs that search a [`Problem`], for [`Cluster::serve`](swingletree::Cluster::serve).
pub fn graphs() -> Vec<AnyGraph> {
    vec![AnyGraph::of::<Line>(), AnyGraph::of::<UpTo4>(), AnyGraph::of::<UpTo12>(), AnyGraph::of::<UpTo32>()]
}

/// The layout of the graph for systems of five to twelve variables. Those for other sizes differ in
/// their payloads and threads. See [`swingletree::describe`].
///
/// # Errors
/// If it does not fit GPUs of that compute capability.
pub fn describe(capability: u32) -> Result<Description> {
    swingletree::describe::<UpTo12>(capability)
}
