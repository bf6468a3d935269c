//! `bfs-road` and `bfs-rmat`: breadth-first search.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::Case;
use super::networks::{Adjacency, checksum, named};
use crate::bench::{Bench, Figure};
use crate::graph::deep_search::{DeepSearch, Network, Reached, UNREACHED, Visit};
use crate::graph::wide_search::{Open, WideSearch};

pub fn find(name: &str) -> Option<Case> {
    let (scale, is_road) = named(name, "bfs")?;
    Some(Box::new(move |bench| run(bench, scale, is_road)))
}

/// Depths are right if every vertex but the root is one deeper than its shallowest neighbour.
fn has_depths(graph: &Adjacency, root: usize, depths: &[u32]) -> bool {
    depths.par_iter().enumerate().all(|(vertex, depth)| {
        let nearest = graph.neighbours(vertex).iter().map(|neighbour| depths[*neighbour as usize]).min();
        *depth == if vertex == root { 0 } else { nearest.unwrap_or(UNREACHED).saturating_add(1) }
    })
}

fn run(bench: &mut Bench, scale: u32, is_road: bool) -> Result<Figure> {
    let graph = Adjacency::generate(bench.runtime.backend(), scale, is_road)?;
    let (root, vertices) = (graph.root()?, graph.vertices());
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
            checked.as_ref().map_or_else(|| has_depths(&graph, root, &depths), |checked| *checked == depths),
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
