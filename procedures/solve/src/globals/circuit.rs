//! `swingletree_subcircuit(successors, first)`: the nodes that are not their own successors form one cycle, if there
//! are any. They are numbered from `first`. A `circuit` is one in which no node is its own successor.

use super::{Arguments, Bounds, Encoding, Global, Propagation, Store, library};
use crate::graph::program::Kind;
use crate::shape::Shape::{Constant, Ints};

pub(super) static GLOBAL: Global = Global {
    name: "swingletree_subcircuit",
    shapes: &[Ints, Constant],
    library: library!["fzn_circuit.mzn", "fzn_subcircuit.mzn"],
    validate: |_| Ok(0),
    holds,
    post,
    propagation: Some(Propagation { kind: Kind::CIRCUIT, arguments_with_holes: 1, encode }),
};

fn holds(lists: &Arguments<i64>) -> bool {
    let len = lists[0].len();
    let node = |value: &i64| usize::try_from(value.checked_sub(lists[1][0])?).ok().filter(|&node| node < len);
    let Some(next) = lists[0].iter().map(node).collect::<Option<Vec<_>>>() else { return false };
    let members: Vec<_> = (0..len).filter(|&node| next[node] != node).collect();
    let Some(&start) = members.first() else { return true };
    let mut tour = std::iter::successors(Some(next[start]), |&node| Some(next[node])).take(len);
    tour.position(|node| node == start) == Some(members.len() - 1)
}

fn post(lists: &Arguments, store: &mut dyn Store) {
    let (successors, first) = (&lists[0], lists[1][0].offset);
    successors.iter().for_each(|&next| store.restrict(next, first, first + successors.len() as i64 - 1));
    store.all_different(successors.clone());
}

fn encode(lists: &Arguments, _: Bounds<'_>) -> Encoding {
    let list: Vec<_> = lists[0].iter().map(|next| next.plus(-lists[1][0].offset)).collect();
    Encoding { workspace: 2 * list.len(), list, ..Encoding::default() }
}
