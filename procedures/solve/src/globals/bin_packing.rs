//! `swingletree_bin_packing(bins, weights, loads, first)`: each load is the weight of the items in its bin. The bins
//! are numbered from `first`, and an item may be in none. With weights of 1, this is `global_cardinality`.

use super::{Arguments, Bounds, Encoding, Global, Propagation, Store, library, require};
use crate::graph::program::Kind;
use crate::shape::Shape::{Constant, Constants, Ints};

pub(super) static GLOBAL: Global = Global {
    name: "swingletree_bin_packing",
    shapes: &[Ints, Constants, Ints, Constant],
    library: library![
        "swingletree_bin_packing.mzn",
        "fzn_bin_packing.mzn",
        "fzn_bin_packing_capa.mzn",
        "fzn_bin_packing_load.mzn",
        "fzn_global_cardinality.mzn",
        "fzn_global_cardinality_low_up.mzn",
    ],
    validate: |lists| {
        let fits = lists[0].len() == lists[1].len() && lists[1].iter().all(|weight| weight.offset >= 0);
        require(fits, "a bin and a weight of 0 or more for each item")
    },
    holds,
    post,
    propagation: Some(Propagation { kind: Kind::BIN_PACKING, arguments_with_holes: 1, encode }),
};

fn holds(lists: &Arguments<i64>) -> bool {
    let mut loads = vec![0; lists[2].len()];
    for (&bin, &weight) in lists[0].iter().zip(&lists[1]) {
        let place = usize::try_from(i128::from(bin) - i128::from(lists[3][0]));
        if let Some(load) = place.ok().and_then(|place| loads.get_mut(place)) {
            *load += i128::from(weight);
        }
    }
    loads.into_iter().eq(lists[2].iter().map(|&load| i128::from(load)))
}

fn total_weight(lists: &Arguments) -> i64 {
    lists[1].iter().map(|weight| weight.offset).sum()
}

fn post(lists: &Arguments, store: &mut dyn Store) {
    let total = total_weight(lists);
    lists[2].iter().for_each(|&load| store.restrict(load, 0, total));
}

fn encode(lists: &Arguments, bounds: Bounds<'_>) -> Encoding {
    let (first, bins) = (lists[3][0].offset, lists[2].len());
    let matters = |bin, weight| weight > 0 && bounds(bin).1 >= first && bounds(bin).0 < first + bins as i64;
    let items = lists[0].iter().zip(&lists[1]).filter(|(bin, weight)| matters(**bin, weight.offset));
    let (mut list, weights): (Vec<_>, Vec<_>) =
        items.map(|(&bin, weight)| (bin, weight.offset as i32)).unzip();
    let numbers = [&[list.len() as i32, first as i32], &weights[..]].concat();
    list.extend(&lists[2]);
    Encoding { list, result: None, numbers, workspace: 2 * bins, largest: total_weight(lists) }
}
