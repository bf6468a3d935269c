//! `fzn_cumulative(starts, durations, demands, capacity)`.

use super::{Arguments, Bounds, Encoding, Global, Propagation, Store, library, require};
use crate::graph::program::Kind;
use crate::shape::Shape::{Int, Ints};

pub(super) static GLOBAL: Global = Global {
    name: "fzn_cumulative",
    shapes: &[Ints, Ints, Ints, Int],
    library: library!["fzn_cumulative.mzn"],
    validate: |lists| {
        require(lists[0].len() == lists[1].len() && lists[0].len() == lists[2].len(), "equally long")
    },
    holds,
    post,
    propagation: Some(Propagation { kind: Kind::CUMULATIVE, arguments_with_holes: 0, encode }),
};

/// Three for its compulsory part, and two for each of the steps that the part adds to the profile.
const CELLS_PER_TASK: usize = 7;

/// Each task's start, duration and demand.
fn tasks<T: Copy>(lists: &Arguments<T>) -> impl Iterator<Item = [T; 3]> {
    (0..lists[0].len()).map(|task| [0, 1, 2].map(|field| lists[field][task]))
}

fn holds(lists: &Arguments<i64>) -> bool {
    let (capacity, mut changes) = (i128::from(lists[3][0]), Vec::new());
    for [start, duration, demand] in tasks(lists).map(|task| task.map(i128::from)) {
        if duration < 0 || demand < 0 || capacity < 0 {
            return false;
        }
        changes.extend([(start, demand), (start + duration, -demand)]);
    }
    // At any one time, the ends sort before the starts.
    changes.sort_unstable();
    let mut load = 0;
    changes.iter().all(|(_, change)| {
        load += change;
        load <= capacity
    })
}

fn post(lists: &Arguments, store: &mut dyn Store) {
    if !lists[0].is_empty() {
        lists[1..].iter().flatten().for_each(|&amount| store.restrict(amount, 0, i64::MAX));
    }
}

fn encode(lists: &Arguments, bounds: Bounds<'_>) -> Encoding {
    let tasks: Vec<_> = tasks(lists)
        .filter(|&[_, duration, demand]| bounds(duration).1 > 0 && bounds(demand).1 > 0)
        .collect();
    Encoding {
        list: tasks.concat(),
        result: (!tasks.is_empty()).then(|| lists[3][0]),
        workspace: CELLS_PER_TASK * tasks.len(),
        largest: tasks
            .iter()
            .map(|&[start, duration, _]| bounds(start).1 + bounds(duration).1)
            .fold(0, i64::max),
        ..Encoding::default()
    }
}
