//! Copies a plan to the device.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Input, Result, Runtime};

use super::SearchOptions;
use crate::Plan;
use crate::graph::VariableChoice;
use crate::graph::search::{Quad, Setting, tally};

/// A task looks for a pause after rounds of propagation that go over about so many cells together.
const CELLS_PER_LOOK: u32 = 1 << 16;

type Release = Box<dyn FnOnce(&mut Runtime)>;

/// A runtime, with arrays that are freed when this is dropped.
pub(super) struct Upload<'r> {
    pub runtime: &'r mut Runtime,
    releases: Vec<Release>,
}

impl<'r> Upload<'r> {
    pub fn new(runtime: &'r mut Runtime) -> Self {
        Self { runtime, releases: Vec::new() }
    }

    /// All but what depends on the heap.
    pub fn setting(&mut self, plan: &Plan, root: &[i32], options: SearchOptions) -> Result<Setting> {
        let program = plan.program();
        let mut quads = vec![Quad::zeroed(); root.len().div_ceil(4)];
        bytemuck::cast_slice_mut(&mut quads)[..root.len()].copy_from_slice(root);
        let weighted = program.phases.iter().find(|phase| phase.variable == VariableChoice::DOM_W_DEG);
        Ok(Setting {
            propagators: self.input(program.propagators)?,
            views: self.input(program.views)?,
            terms: self.input(program.terms)?,
            numbers: self.input(program.numbers)?,
            holes: self.input(program.holes)?,
            watch_starts: self.input(program.watch_starts)?,
            watches: self.input(program.watches)?,
            scope_starts: self.input(program.scope_starts)?,
            scopes: self.input(program.scopes)?,
            phases: self.input(program.phases)?,
            root: self.input(&quads)?,
            weights: self.buffer(plan.weights())?,
            tally: self.buffer(&[0; tally::LEN])?,
            node_limit: options.node_limit.unwrap_or(u64::MAX),
            objective: plan.objective().unwrap_or_default(),
            layout: program.layout,
            rounds: (CELLS_PER_LOOK / program.layout.cells).clamp(1, 64),
            weighted_from: weighted.map_or(u32::MAX, |phase| phase.start),
            is_optimising: plan.objective().is_some().into(),
            is_timed: options.timed.into(),
            ..Setting::zeroed()
        })
    }

    fn input<T: Pod>(&mut self, values: &[T]) -> Result<Input<T>> {
        let input = self.runtime.input(values)?;
        self.releases.push(Box::new(move |runtime| runtime.free_input(input)));
        Ok(input)
    }

    fn buffer<T: Pod>(&mut self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.runtime.buffer_from(values)?;
        self.releases.push(Box::new(move |runtime| runtime.free_buffer(buffer)));
        Ok(buffer)
    }
}

impl Drop for Upload<'_> {
    fn drop(&mut self) {
        self.releases.drain(..).for_each(|release| release(self.runtime));
    }
}
