//! The tree decomposition that an elimination order stands for.

use super::graph::{Graph, Marks};

/// Separators are not tracked past this size, which keeps time and memory linear on very wide graphs.
pub(crate) const MAX_WIDTH: usize = 250;

/// A forest on the vertices, in which every edge of the graph joins a vertex to an ancestor.
pub(crate) struct Tree {
    parents: Vec<Option<u32>>,
    children: Vec<Vec<u32>>,
    /// The ancestors adjacent to each vertex's subtree. With the vertex, they are its bag.
    separators: Vec<Vec<u32>>,
}

/// How many assignments a bag has whose separator is of this size: 2^(size + 1).
pub(crate) fn bag_rows(separator: usize) -> f64 {
    f64::from_bits((1023 + 1 + separator as u64) << 52)
}

impl Tree {
    /// Follows `order`, but with the existential vertices first. `None` past [`MAX_WIDTH`].
    pub fn new(graph: &Graph, order: &[u32]) -> Option<Self> {
        // Moving a projected vertex later changes nothing unless it had an existential one in its separator.
        let mut order = order.to_vec();
        order.sort_by_key(|&vertex| !graph.is_existential(vertex));
        let mut positions = vec![0; graph.len()];
        order.iter().enumerate().for_each(|(position, &vertex)| positions[vertex as usize] = position);
        let lists = vec![Vec::new(); graph.len()];
        let mut tree = Self { parents: vec![None; graph.len()], children: lists.clone(), separators: lists };
        let mut marks = Marks::new(graph.len());
        for (position, &vertex) in order.iter().enumerate() {
            marks.reset_to(&[]);
            let below = tree.children[vertex as usize].iter().flat_map(|&child| tree.separator(child));
            let adjacent = below.chain(graph.neighbours(vertex)).copied();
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

    pub(super) fn parents(&self) -> &[Option<u32>] {
        &self.parents
    }

    pub(super) fn children(&self, vertex: u32) -> &[u32] {
        &self.children[vertex as usize]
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

    /// Makes `vertex` the parent of its `parent`, and gives the latter the children of `vertex` that are
    /// adjacent to it. `separator` is the new one of `parent`, and is left with stale contents.
    pub(super) fn rotate(&mut self, vertex: u32, parent: u32, separator: &mut Vec<u32>) {
        let Self { parents, children, separators } = self;
        let (raised, lowered) = (vertex as usize, parent as usize);
        if let Some(grandparent) = parents[lowered] {
            let place = children[grandparent as usize].iter_mut().find(|child| **child == parent);
            *place.expect("a parent lists its child") = vertex;
        }
        parents[raised] = parents[lowered].replace(vertex);
        let [kept, moved] =
            children.get_disjoint_mut([raised, lowered]).expect("a vertex is not its own parent");
        moved.retain(|&child| child != vertex);
        kept.retain(|&child| {
            let follows = separators[child as usize].contains(&parent);
            if follows {
                parents[child as usize] = Some(parent);
                moved.push(child);
            }
            !follows
        });
        kept.push(parent);
        separators.swap(raised, lowered);
        std::mem::swap(&mut separators[lowered], separator);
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
