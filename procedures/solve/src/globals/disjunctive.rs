//! `swingletree_disjunctive(starts, durations)`: each task takes some time, and no two overlap.
//!
//! One Boolean orders each pair, where MiniZinc's decomposition has two and a clause. The propagator adds edge finding.

use super::{Arguments, Bounds, Encoding, Global, Propagation, Store, library};
use crate::graph::program::Kind;
use crate::shape::Shape::Ints;

pub(super) static GLOBAL: Global = Global {
    name: "swingletree_disjunctive",
    shapes: &[Ints, Ints],
    library: library!["fzn_disjunctive_strict.mzn"],
    validate: |lists| match lists[0].len() {
        tasks if tasks == lists[1].len() => Ok(4 * tasks.saturating_pow(2)),
        _ => Err("equally long"),
    },
    holds,
    post,
    propagation: Some(Propagation { kind: Kind::DISJUNCTIVE, arguments_with_holes: 0, encode }),
};

/// Two copies of its four fields.
const CELLS_PER_TASK: usize = 8;

fn tasks<T: Copy>(lists: &Arguments<T>) -> impl Iterator<Item = [T; 2]> {
    lists[0].iter().zip(&lists[1]).map(|(&start, &duration)| [start, duration])
}

fn holds(lists: &Arguments<i64>) -> bool {
    let mut tasks: Vec<_> = tasks(lists).map(|task| task.map(i128::from)).collect();
    tasks.sort_unstable();
    tasks.iter().all(|[_, duration]| *duration > 0)
        && tasks.windows(2).all(|pair| pair[0][0] + pair[0][1] <= pair[1][0])
}

fn post(lists: &Arguments, store: &mut dyn Store) {
    for (place, [start, duration]) in tasks(lists).enumerate() {
        store.restrict(duration, 1, i64::MAX);
        for [other_start, other_duration] in tasks(lists).take(place) {
            let is_first = store.variable(0, 1);
            store.implies(is_first, &[start, duration, -other_start]);
            store.implies(is_first.not(), &[other_start, other_duration, -start]);
        }
    }
}

fn encode(lists: &Arguments, bounds: Bounds<'_>) -> Encoding {
    Encoding {
        list: tasks(lists).flatten().collect(),
        workspace: CELLS_PER_TASK * lists[0].len(),
        largest: tasks(lists).map(|[start, duration]| bounds(start).1 + bounds(duration).1).fold(0, i64::max),
        ..Encoding::default()
    }
}
