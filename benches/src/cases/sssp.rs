//! `sssp-road` and `sssp-rmat`: shortest paths in the graphs of `bfs`, with lengths from 1 to 1024.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::Case;
use super::networks::{Adjacency, checksum, named};
use crate::bench::{Bench, Figure};
use crate::graph::generate::hash;
use crate::graph::shortest_paths::{Edge, Map, Reached, ShortestPaths, Visit};

const UNREACHED: u32 = u32::MAX;

pub fn find(name: &str) -> Option<Case> {
    let (scale, is_road) = named(name, "sssp")?;
    Some(Box::new(move |bench| run(bench, scale, is_road)))
}

/// An edge is as long in both directions.
fn with_lengths(graph: &Adjacency) -> Vec<Edge> {
    let from = |vertex: u32| {
        graph.neighbours(vertex as usize).iter().map(move |&target| {
            let ends = u64::from(vertex.min(target)) << 32 | u64::from(vertex.max(target));
            Edge { target, length: hash(ends) as u32 % 1024 + 1 }
        })
    };
    (0..graph.vertices() as u32).into_par_iter().flat_map_iter(from).collect()
}

/// Distances are right if every vertex but the root has the least that its neighbours offer.
fn are_shortest(graph: &Adjacency, edges: &[Edge], root: usize, distances: &[u32]) -> bool {
    distances.par_iter().enumerate().all(|(vertex, distance)| {
        let own = &edges[graph.offsets[vertex] as usize..graph.offsets[vertex + 1] as usize];
        let least = own.iter().map(|edge| distances[edge.target as usize].saturating_add(edge.length)).min();
        *distance == if vertex == root { 0 } else { least.unwrap_or(UNREACHED) }
    })
}

fn run(bench: &mut Bench, scale: u32, is_road: bool) -> Result<Figure> {
    let graph = Adjacency::generate(bench.runtime.backend(), scale, is_road)?;
    let (edges, root, vertices) = (with_lengths(&graph), graph.root()?, graph.vertices());
    let mut unvisited = vec![UNREACHED; vertices];
    unvisited[root] = 0;
    // Each side has the power of two that suits it best for this kind of graph.
    let (shift, delta) = if is_road { (11, 16384) } else { (1, 32) };
    let map = Map {
        offsets: bench.runtime.input(&graph.offsets)?,
        edges: bench.runtime.input(&edges)?,
        distances: bench.runtime.buffer(vertices)?,
        shift,
    };
    let first = Reached::new(&graph.offsets, root as u32, 0);
    let (mut distances, mut relaxed) = (Vec::new(), 0);
    let mut figure = bench.measure(|runtime| {
        runtime.write(map.distances, &unvisited)?;
        // The copy has ended once something is read back, and is not part of the search.
        runtime.read(map.distances.slice(0..1))?;
        relaxed = runtime.job::<ShortestPaths>(map).spawn::<Visit>([first]).run()?.totals;
        let found = runtime.read(map.distances)?;
        ensure!(found == distances || are_shortest(&graph, &edges, root, &found), "the distances are wrong");
        distances = found;
        Ok(())
    })?;
    bench.runtime.free_input(map.offsets);
    bench.runtime.free_input(map.edges);
    bench.runtime.free_buffer(map.distances);

    // Dijkstra's algorithm relaxes each edge of a vertex that it reaches once.
    let reached = (0..vertices).filter(|vertex| distances[*vertex] != UNREACHED);
    let least: usize = reached.map(|vertex| graph.neighbours(vertex).len()).sum();
    eprintln!("{:.2} times Dijkstra's relaxations", relaxed as f64 / least as f64);
    let command = format!("near-far {vertices} {} {root} {delta}", edges.len());
    let input = [bytemuck::cast_slice(&graph.offsets), bytemuck::cast_slice(&edges)];
    bench.compare_cuda(&mut figure, "near-far", &command, &input, checksum(&distances))?;
    Ok(figure)
}
