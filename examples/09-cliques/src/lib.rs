//! Counts the cliques of one size in a graph. New here: a job that reads what another wrote, as an input.

pub mod graph;
mod network;

use anyhow::{Result, ensure};
use graph::Adjacency;
use graph::count::{Count, Counting, SIZES, Start};
use graph::induce::{Filling, Induce, Open};
pub use network::Network;
use swingletree::Runtime;

/// The sets of `size` vertices in which each is joined to all the others.
pub fn count(runtime: &mut Runtime, network: &Network, size: u32) -> Result<u64> {
    ensure!(SIZES.contains(&size), "a clique has {SIZES:?} vertices, not {size}");
    let ((matrices, tiles), all) = (network.matrices(), 0..network.vertices() as u64);
    runtime.scoped(|runtime| {
        let (offsets, targets) = (runtime.input(&network.offsets)?, runtime.input(&network.targets)?);
        let lists = Adjacency { offsets, targets, matrices: runtime.input(&matrices)? };
        let tiles = runtime.buffer(tiles)?;
        runtime
            .job::<Induce>(Filling(lists, tiles))
            .spawn_range::<Open>((), all.clone())
            .run()?
            .complete()?;
        let counting = Counting(lists, runtime.into_input(tiles)?, size);
        Ok(runtime.job::<Count>(counting).spawn_range::<Start>((), all).run()?.complete()?.totals)
    })
}
