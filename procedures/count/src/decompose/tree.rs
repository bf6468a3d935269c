//! The tree decomposition that an elimination order stands for.

use super::graph::{Graph, Marks};

/// Separators are not tracked past this size, which keeps time and memory linear on hopeless graphs.
pub(crate) const MAX_WIDTH: usize = 250;

/// A forest on the vertices, in which every edge of the graph joins a vertex to an ancestor.
#[derive(Clone)]
pub(crate) struct Tree {
    pub parents: Vec<Option<u32>>,
    pub children: Vec<Vec<u32>>,
    /// The ancestors adjacent to each vertex's subtree. With the vertex, they are its bag.
    pub separators: Vec<Vec<u32>>,
}

/// The assignments of the bag with a separator of this size.
pub(crate) fn bag_rows(separator: usize) -> f64 {
    f64::from_bits((1023 + 1 + separator as u64) << 52)
}

impl Tree {
    /// Follows `order` as far as projection allows. `None` past [`MAX_WIDTH`].
    pub fn new(graph: &Graph, order: &[u32]) -> Option<Self> {
        // Moving a shown vertex later changes nothing unless it had a hidden one in its separator.
        let mut order = order.to_vec();
        order.sort_by_key(|&vertex| !graph.is_hidden(vertex));
        let mut positions = vec![0; graph.len()];
        order.iter().enumerate().for_each(|(position, &vertex)| positions[vertex as usize] = position);
        let lists = vec![Vec::new(); graph.len()];
        let mut tree = Self { parents: vec![None; graph.len()], children: lists.clone(), separators: lists };
        let mut marks = Marks::new(graph.len());
        for (position, &vertex) in order.iter().enumerate() {
            marks.reset_to(&[]);
            let below = tree.children[vertex as usize].iter().flat_map(|&child| tree.separator(child));
            let adjacent = below.chain(graph.around(vertex)).copied();
            let separator: Vec<u32> = adjacent
                .filter(|&other| positions[other as usize] > position && marks.insert(other))
                .collect();
            if separator.len() > MAX_WIDTH {
                return None;
            }
            if let Some(&parent) = separator.iter().min_by_key(|&&other| positions[other as usize]) {
                tree.parents[vertex as usize] = Some(parent);
                tree.children[parent as usize].push(vertex);
            }
            tree.separators[vertex as usize] = separator;
        }
        Some(tree)
    }

    pub fn separator(&self, vertex: u32) -> &[u32] {
        &self.separators[vertex as usize]
    }

    pub fn width(&self) -> usize {
        self.separators.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// The rows of all bags together. A bag with many children counts for more, since they must be joined,
    /// but not in proportion, since most can be joined in smaller tables first.
    pub fn work(&self) -> f64 {
        let bags = self.separators.iter().zip(&self.children);
        bags.map(|(separator, children)| bag_rows(separator.len()) * (children.len().max(1) as f64).sqrt())
            .sum()
    }

    /// An order for this tree that keeps each subtree together.
    pub fn order(&self) -> Vec<u32> {
        postorder(&self.parents)
    }
}

pub(super) fn postorder(parents: &[Option<u32>]) -> Vec<u32> {
    let mut children = vec![Vec::new(); parents.len()];
    let mut pending = Vec::new();
    for (vertex, parent) in (0..).zip(parents) {
        parent.map_or(&mut pending, |parent| &mut children[parent as usize]).push(vertex);
    }
    let mut order = Vec::with_capacity(parents.len());
    while let Some(vertex) = pending.pop() {
        order.push(vertex);
        pending.extend(&children[vertex as usize]);
    }
    order.reverse();
    order
}
