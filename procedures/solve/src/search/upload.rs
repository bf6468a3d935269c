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
        propagators: runtime.input(program.propagators.as_slice())?,
        views: runtime.input(program.views.as_slice())?,
        terms: runtime.input(program.terms.as_slice())?,
        numbers: runtime.input(program.numbers.as_slice())?,
        holes: runtime.input(program.holes.as_slice())?,
        watch_starts: runtime.input(program.watch_starts.as_slice())?,
        watches: runtime.input(program.watches.as_slice())?,
        scope_starts: runtime.input(program.scope_starts.as_slice())?,
        scopes: runtime.input(program.scopes.as_slice())?,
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
