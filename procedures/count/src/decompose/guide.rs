//! A decomposition as a guide for the search.
//!
//! Once the variables of a bag are assigned, the subtrees around it are independent components. So the search
//! should begin with a bag at the centre of the tree and work outwards (Korhonen and Järvisalo, CP 2021).

use std::time::Duration;

use super::graph::Graph;
use super::search::good_order;
use super::tree::Tree;
use crate::formula::{Formula, Variable};

/// A longer clause is left out of the graph. It is soon satisfied, and would hide all other structure.
const LONGEST_CLAUSE: usize = 64;

/// The search need not take existential variables first, as tables do, so this graph has none.
fn graph(formula: &Formula) -> Graph {
    let clauses = formula.clauses.iter().filter(|clause| clause.len() <= LONGEST_CLAUSE).cloned().collect();
    Graph::primal(&Formula { variables: vec![Variable::PLAIN; formula.variables.len()], clauses })
}

/// Looks for a better order than the formula's ranks, for about `time`.
pub(crate) fn order_for_search(formula: &Formula, time: Duration) -> Vec<u32> {
    good_order(&graph(formula), &formula.order(), time)
}

/// The width of the tree that the formula's ranks give, and for each variable the distance from the tree's
/// centroid to the nearest bag that has it. `None` if the tree is too wide to measure.
pub(crate) fn depths(formula: &Formula) -> Option<(usize, Vec<u32>)> {
    let tree = Tree::new(&graph(formula), &formula.order())?;
    let (order, parents) = (tree.order(), tree.parents());
    let mut sizes = vec![1; order.len()];
    for &vertex in &order {
        if let Some(parent) = parents[vertex as usize] {
            sizes[parent as usize] += sizes[vertex as usize];
        }
    }
    let largest = sizes.iter().copied().max()?;
    let centroid = order.iter().copied().find(|&vertex| 2 * sizes[vertex as usize] > largest)?;

    // A bag that lies within its child's is no step away from it. Other trees of the forest stay at 0.
    let step =
        |child: u32, parent: u32| u32::from(tree.separator(child).len() <= tree.separator(parent).len());
    let (mut depths, mut pending) = (vec![None; order.len()], vec![(centroid, centroid, 0)]);
    while let Some((vertex, from, depth)) = pending.pop() {
        for &member in tree.separator(vertex).iter().chain([&vertex]) {
            depths[member as usize].get_or_insert(depth);
        }
        let above = parents[vertex as usize].map(|parent| (parent, step(vertex, parent)));
        let below = tree.children(vertex).iter().map(|&child| (child, step(child, vertex)));
        let onward = below.chain(above).filter(|&(next, _)| next != from);
        pending.extend(onward.map(|(next, step)| (next, vertex, depth + step)));
    }
    Some((tree.width(), depths.into_iter().map(Option::unwrap_or_default).collect()))
}
