//! The generated graphs that `bfs` and `sssp` search. They have 2^24 vertices, unless a number follows the name.

use anyhow::{Context, Result};
use rayon::prelude::*;
use swingletree::{Backend, Buffer, Options, Runtime};

use super::size;
use crate::graph::generate::{AddEdge, Generate, Recipe};

/// For a name such as `bfs-road-20`, the scale and whether it is the road network.
pub fn named(name: &str, search: &str) -> Option<(u32, bool)> {
    let rest = name.strip_prefix(search)?.strip_prefix('-')?;
    let family = ["road", "rmat"].into_iter().find(|family| rest.starts_with(family))?;
    let scale =
        if rest == family { 24 } else { size(rest, family, 4..=26).filter(|scale| scale % 2 == 0)? };
    Some((scale, family == "road"))
}

/// An undirected graph, as lists of neighbours.
pub struct Adjacency {
    pub offsets: Vec<u32>,
    pub targets: Vec<u32>,
}

impl Adjacency {
    pub fn generate(backend: Backend, scale: u32, is_road: bool) -> Result<Self> {
        // A runtime of its own keeps the generator out of the profile.
        let mut runtime = Runtime::with(Options::on(backend))?;
        let cursors = runtime.buffer(1 << scale)?;
        let mut recipe = Recipe { cursors, targets: Buffer::EMPTY, scale, is_road: is_road.into() };
        runtime.job::<Generate>(recipe).spawn_range::<AddEdge>((), 0..recipe.candidates()).run()?;
        let mut offsets = vec![0];
        for degree in runtime.read(cursors)? {
            offsets.push(offsets[offsets.len() - 1] + degree);
        }
        runtime.write(cursors, &offsets[..cursors.len()])?;
        recipe.targets = runtime.buffer(offsets[cursors.len()] as usize)?;
        runtime.job::<Generate>(recipe).spawn_range::<AddEdge>((), 0..recipe.candidates()).run()?;
        Ok(Self { offsets, targets: runtime.read(recipe.targets)? })
    }

    pub fn neighbours(&self, vertex: usize) -> &[u32] {
        &self.targets[self.offsets[vertex] as usize..self.offsets[vertex + 1] as usize]
    }

    pub fn vertices(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The first well-connected vertex from the middle of the grid on.
    pub fn root(&self) -> Result<usize> {
        let middle = (self.vertices() + self.vertices().isqrt()) / 2;
        (middle..self.vertices())
            .chain(0..middle)
            .find(|vertex| self.neighbours(*vertex).len() >= 4)
            .context("no root")
    }
}

/// What the baselines give for their depths or distances.
pub fn checksum(distances: &[u32]) -> u64 {
    distances.par_iter().map(|distance| u64::from(distance.wrapping_add(1))).sum()
}
