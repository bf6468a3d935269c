//! `swingletree_inverse(f, g, f_first, g_first)`: `f[i] = j` exactly if `g[j] = i`. The arrays are indexed from the
//! two constants.

use super::{Arguments, Bounds, Encoding, Global, Propagation, Store, library, require};
use crate::graph::program::Kind;
use crate::operand::Operand;
use crate::shape::Shape::{Constant, Ints};

pub(super) static GLOBAL: Global = Global {
    name: "swingletree_inverse",
    shapes: &[Ints, Ints, Constant, Constant],
    library: library!["fzn_inverse.mzn"],
    validate: |lists| require(lists[0].len() == lists[1].len(), "equally long"),
    holds,
    post,
    propagation: Some(Propagation { kind: Kind::INVERSE, arguments_with_holes: 2, encode }),
};

fn holds(lists: &Arguments<i64>) -> bool {
    let g = |index: i64| lists[1].get(usize::try_from(index.checked_sub(lists[3][0])?).ok()?);
    (0..)
        .zip(&lists[0])
        .all(|(place, &value)| g(value).and_then(|back| back.checked_sub(lists[2][0])) == Some(place))
}

/// The items of both arrays, each with the first index of the other.
fn items(lists: &Arguments) -> impl Iterator<Item = (Operand, i64)> {
    [(0, 3), (1, 2)]
        .into_iter()
        .flat_map(move |(array, first)| lists[array].iter().map(move |&item| (item, lists[first][0].offset)))
}

fn post(lists: &Arguments, store: &mut dyn Store) {
    items(lists).for_each(|(item, first)| store.restrict(item, first, first + lists[0].len() as i64 - 1));
}

fn encode(lists: &Arguments, _: Bounds<'_>) -> Encoding {
    Encoding { list: items(lists).map(|(item, first)| item.plus(-first)).collect(), ..Encoding::default() }
}
