//! `bfs-road` and `bfs-rmat`, with 2^24 vertices unless a number follows.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use swingletree::{Buffer, Options, Runtime};

use super::{Case, size};
use crate::bench::{Bench, Figure};
use crate::graph::deep_search::{DeepSearch, Network, Reached, UNREACHED, Visit};
use crate::graph::generate::{AddEdge, Generate, Recipe};
use crate::graph::wide_search::{Open, WideSearch};

pub fn find(name: &str) -> Option<Case> {
    let family = ["bfs-road", "bfs-rmat"].into_iter().find(|family| name.starts_with(family))?;
    let scale =
        if name == family { 24 } else { size(name, family, 4..=26).filter(|scale| scale % 2 == 0)? };
    Some(Box::new(move |bench| run(bench, scale, family == "bfs-road")))
}

/// An undirected graph, as lists of neighbours.
struct Adjacency {
    offsets: Vec<u32>,
    targets: Vec<u32>,
}

impl Adjacency {
    fn generate(runtime: &mut Runtime, scale: u32, is_road: bool) -> Result<Self> {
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
        let targets = runtime.read(recipe.targets)?;
        runtime.free_buffer(recipe.targets);
        runtime.free_buffer(cursors);
        Ok(Self { offsets, targets })
    }

    fn neighbours(&self, vertex: usize) -> &[u32] {
        &self.targets[self.offsets[vertex] as usize..self.offsets[vertex + 1] as usize]
    }

    /// Depths are right if every vertex but the root is one deeper than its shallowest neighbour.
    fn has_depths(&self, root: usize, depths: &[u32]) -> bool {
        depths.par_iter().enumerate().all(|(vertex, depth)| {
            let nearest = self.neighbours(vertex).iter().map(|neighbour| depths[*neighbour as usize]).min();
            *depth == if vertex == root { 0 } else { nearest.unwrap_or(UNREACHED).saturating_add(1) }
        })
    }
}

fn checksum(depths: &[u32]) -> u64 {
    depths.par_iter().map(|depth| u64::from(depth.wrapping_add(1))).sum()
}

fn run(bench: &mut Bench, scale: u32, is_road: bool) -> Result<Figure> {
    // A runtime of its own keeps the generator out of the profile.
    let graph =
        Adjacency::generate(&mut Runtime::with(Options::on(bench.runtime.backend()))?, scale, is_road)?;
    let vertices = 1 << scale;
    // The first well-connected vertex from the middle of the grid on.
    let middle = (vertices + (1 << (scale / 2))) / 2;
    let root = (middle..vertices)
        .chain(0..middle)
        .find(|vertex| graph.neighbours(*vertex).len() >= 4)
        .context("no root")?;
    let mut unvisited = vec![UNREACHED; vertices];
    unvisited[root] = 0;
    let network = Network {
        offsets: bench.runtime.input(&graph.offsets)?,
        targets: bench.runtime.input(&graph.targets)?,
        depths: bench.runtime.buffer(vertices)?,
    };
    // Levels are many and small only where the degree is low. The baseline makes the same choice.
    let is_deep = graph.targets.len() < 4 * vertices;
    let mut checked = None;
    let mut figure = bench.measure(|runtime| {
        runtime.write(network.depths, &unvisited)?;
        // The copy has ended once something is read back, and is not part of the search.
        runtime.read(network.depths.slice(0..1))?;
        if is_deep {
            let first = Reached::new(&graph.offsets, root as u32, 0);
            runtime.job::<DeepSearch>(network).spawn::<Visit<0>>([first]).run()?;
        } else {
            runtime.job::<WideSearch>(network).spawn::<Open<0>>([root as u32]).run()?;
        }
        let depths = runtime.read(network.depths)?;
        ensure!(
            checked.as_ref().map_or_else(|| graph.has_depths(root, &depths), |checked| *checked == depths),
            "the depths are wrong"
        );
        checked = Some(depths);
        Ok(())
    })?;
    bench.runtime.free_input(network.offsets);
    bench.runtime.free_input(network.targets);
    bench.runtime.free_buffer(network.depths);

    let command = format!("bfs {vertices} {} {root}", graph.targets.len());
    let input = [bytemuck::cast_slice(&graph.offsets), bytemuck::cast_slice(&graph.targets)];
    bench.compare_cuda(
        &mut figure,
        "kernel-per-level",
        &command,
        &input,
        checksum(&checked.unwrap_or_default()),
    )?;
    Ok(figure)
}
