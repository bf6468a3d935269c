//! Copies a plan to the device.

use bytemuck::Zeroable;
use swingletree::{Result, Runtime};

use crate::Plan;
use crate::graph::VariableChoice;
use crate::graph::search::{Quad, Setting, tally};

/// A task looks for a pause after rounds of propagation that go over about so many cells together.
const CELLS_PER_LOOK: u32 = 1 << 16;

/// All but what depends on the options and the heap.
pub(super) fn upload(runtime: &mut Runtime, plan: &Plan, root: &[i32]) -> Result<Setting> {
    let program = plan.program();
    let mut quads = vec![Quad::zeroed(); root.len().div_ceil(4)];
    bytemuck::cast_slice_mut(&mut quads)[..root.len()].copy_from_slice(root);
    let weighted = program.phases.iter().find(|phase| phase.variable == VariableChoice::DOM_W_DEG);
    Ok(Setting {
        propagators: runtime.input(&plan.propagators)?,
        views: runtime.input(&plan.views)?,
        terms: runtime.input(&plan.terms)?,
        numbers: runtime.input(&plan.numbers)?,
        holes: runtime.input(&plan.holes)?,
        watch_starts: runtime.input(&plan.watch_starts)?,
        watches: runtime.input(&plan.watches)?,
        scope_starts: runtime.input(&plan.scope_starts)?,
        scopes: runtime.input(&plan.scopes)?,
        phases: runtime.input(program.phases)?,
        root: runtime.input(&quads)?,
        weights: runtime.buffer_from(plan.weights())?,
        tally: runtime.buffer_from(&[0; tally::LEN])?,
        gifts: runtime.buffer(1)?,
        objective: plan.objective().unwrap_or_default(),
        layout: program.layout,
        rounds: (CELLS_PER_LOOK / program.layout.cells).clamp(1, 64),
        weighted_from: weighted.map_or(u32::MAX, |phase| phase.start),
        is_optimising: plan.objective().is_some().into(),
        ..Setting::zeroed()
    })
}
