//! Copies a plan to the device.

use bytemuck::Zeroable;
use swingletree::{Result, Runtime};

use crate::compile::Arrays;
use crate::graph::search::{Env, Quad, counts};
use crate::graph::strategy::VariableChoice;

/// A long propagation asks whether to pause once its rounds, times the node's cells, come to about this.
const CELLS_PER_POLL: u32 = 1 << 16;

/// The fields that depend on the search's options and on its heap are left zero.
pub(super) fn upload(runtime: &mut Runtime, arrays: &Arrays) -> Result<Env> {
    arrays.assert_in_bounds();
    let root = &arrays.root;
    let mut quads = vec![Quad::zeroed(); root.len().div_ceil(4)];
    bytemuck::cast_slice_mut(&mut quads)[..root.len()].copy_from_slice(root);
    let weighted = arrays.phases.iter().find(|phase| phase.variable == VariableChoice::DOM_W_DEG);
    Ok(Env {
        propagators: runtime.input(&arrays.propagators)?,
        views: runtime.input(&arrays.views)?,
        terms: runtime.input(&arrays.terms)?,
        numbers: runtime.input(&arrays.numbers)?,
        bitsets: runtime.input(&arrays.bitsets)?,
        watch_starts: runtime.input(&arrays.watch_starts)?,
        watches: runtime.input(&arrays.watches)?,
        scope_starts: runtime.input(&arrays.scope_starts)?,
        scopes: runtime.input(&arrays.scopes)?,
        phases: runtime.input(&arrays.phases)?,
        root: runtime.input(&quads)?,
        weights: runtime.buffer_from(&arrays.weights)?,
        counts: runtime.buffer_from(&[0; counts::LEN])?,
        donations: runtime.buffer(1)?,
        objective: arrays.objective.unwrap_or_default(),
        layout: arrays.layout,
        rounds: (CELLS_PER_POLL / arrays.layout.cells).clamp(16, 64),
        weighted_from: weighted.map_or(u32::MAX, |phase| phase.start),
        is_optimising: arrays.objective.is_some().into(),
        ..Env::zeroed()
    })
}
