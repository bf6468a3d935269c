//! Undirected graphs, from an edge list or a generator, and a serial count of their cliques.

use std::cmp::Reverse;

use anyhow::{Context, Result, bail, ensure};

use crate::graph::count::WORDS;
use crate::graph::triangle;

/// The vertices are numbered by falling degree, and each lists only its *earlier* neighbours, in order. So a
/// clique is found once, from its last vertex, and even a hub has a short list.
#[derive(Debug, PartialEq)]
pub struct Network {
    pub offsets: Vec<u32>,
    pub targets: Vec<u32>,
}

impl Network {
    /// Loops and repeated edges are dropped.
    pub fn new(mut edges: Vec<[u64; 2]>) -> Result<Self> {
        edges.retain(|[from, to]| from != to);
        edges.iter_mut().for_each(|edge| edge.sort_unstable());
        edges.sort_unstable();
        edges.dedup();
        ensure!(edges.len() < 1 << 31, "there are {} edges, and the limit is 2^31", edges.len());

        let mut ends = edges.as_flattened().to_vec();
        ends.sort_unstable();
        let (names, degrees): (Vec<_>, Vec<_>) =
            ends.chunk_by(u64::eq).map(|run| (run[0], run.len())).unzip();
        let mut order = Vec::from_iter(0..names.len());
        order.sort_by_key(|vertex| Reverse(degrees[*vertex]));
        let mut numbers = vec![0; names.len()];
        (0..).zip(order).for_each(|(number, vertex)| numbers[vertex] = number);

        let number = |name| numbers[names.partition_point(|other| *other < name)];
        let mut edges: Vec<(u32, u32)> = edges
            .into_iter()
            .map(|edge| edge.map(number))
            .map(|[a, b]: [u32; 2]| (a.max(b), a.min(b)))
            .collect();
        edges.sort_unstable();
        let offsets =
            (0..=names.len() as u32).map(|vertex| edges.partition_point(|edge| edge.0 < vertex) as u32);
        let network = Self { offsets: offsets.collect(), targets: edges.iter().map(|edge| edge.1).collect() };

        let (most, limit) = (network.degrees().max().unwrap_or(0), u16::MAX.into());
        ensure!(
            most <= limit,
            "a vertex has {most} neighbours of at least its own degree, and the limit is {limit}"
        );
        Ok(network)
    }

    /// Each line starts with the numbers of two vertices, as in the files of SNAP and KONECT. Lines that start
    /// with `#` or `%` are comments.
    pub fn parse(text: &str) -> Result<Self> {
        let mut edges = Vec::new();
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        for (number, line) in (1..).zip(text.split(['\n', '\r']).map(str::trim)) {
            if line.is_empty() || line.starts_with(['#', '%']) {
                continue;
            }
            let mut words = line.split([' ', '\t', ',']).filter(|word| !word.is_empty());
            let mut vertex = || {
                let Some(word) = words.next() else { bail!("line {number}: an edge needs two vertices") };
                word.parse().with_context(|| format!("line {number}: `{word}` is not the number of a vertex"))
            };
            edges.push([vertex()?, vertex()?]);
        }
        Self::new(edges)
    }

    /// The skewed graph of the Graph500 benchmark (R-MAT), with 2^`scale` vertices and 16 edges drawn for each.
    pub fn generate(scale: u32) -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut halve = |[from, to]: [u64; 2]| match random.u8(..100) {
            0..57 => [2 * from, 2 * to],
            57..76 => [2 * from, 2 * to + 1],
            76..95 => [2 * from + 1, 2 * to],
            _ => [2 * from + 1, 2 * to + 1],
        };
        Self::new((0..16u64 << scale).map(|_| (0..scale).fold([0, 0], |edge, _| halve(edge))).collect())
    }

    pub fn vertices(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn neighbours(&self, vertex: usize) -> &[u32] {
        &self.targets[self.offsets[vertex] as usize..self.offsets[vertex + 1] as usize]
    }

    fn degrees(&self) -> impl Iterator<Item = u32> {
        self.offsets.windows(2).map(|list| list[1] - list[0])
    }

    /// The first tile of each vertex's matrix, and the number of tiles. Some spare ones follow the last matrix, so
    /// that one bounds check serves a whole task.
    pub fn matrices(&self) -> (Vec<u32>, usize) {
        let mut end = 0;
        let mut place = |degree: u32| {
            let start = end as u32;
            end += triangle(degree.div_ceil(32) as usize);
            start
        };
        (self.degrees().map(&mut place).collect(), end + triangle(WORDS))
    }

    /// The cliques of `size` vertices, by a method that has nothing in common with the graph's.
    pub fn count_serially(&self, size: u32) -> u64 {
        self.count_among(&Vec::from_iter(0..self.vertices() as u32), size)
    }

    fn count_among(&self, candidates: &[u32], size: u32) -> u64 {
        if size == 1 {
            return candidates.len() as u64;
        }
        let with = |vertex: &u32| {
            let neighbours = self.neighbours(*vertex as usize).iter().copied();
            let common: Vec<_> = neighbours.filter(|other| candidates.binary_search(other).is_ok()).collect();
            self.count_among(&common, size - 1)
        };
        candidates.iter().map(with).sum()
    }
}
