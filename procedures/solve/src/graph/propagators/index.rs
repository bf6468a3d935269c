//! The index into a flattened matrix: `index = width * row + column`, with the column below the width. This is how
//! MiniZinc states a two-dimensional element. A row of the index's bitset is matched with the column's in one step.

use crate::graph::cells::Cells;
use crate::graph::lanes::Lanes;
use crate::graph::program::Propagator;
use crate::graph::space::Space;

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let (row, column, index, width) = (p.a, p.b, p.c, p.constant);
    let ((top, bottom), (left, right)) = (space.bounds(row), space.bounds(column));
    lanes.sync();
    space.confine(index, (width * top + left, width * bottom + right));
    let rows = (top as u32, (bottom + 1 - top).max(0) as u32);
    for at in lanes.strided(rows.0, rows.1).map(i64::from) {
        let (is_possible, mut has_index, mut base) = (space.contains(row, at), false, 0);
        while base < width {
            let in_row = space.window(index, width * at + base) & u32::MAX >> (base + 32 - width).max(0);
            let kept = if is_possible { in_row & space.window(column, base) } else { 0 };
            if space.has_bitset(index) {
                space.remove_from_window(index, width * at + base, in_row & !kept);
            }
            has_index |= kept != 0;
            base += 32;
        }
        if is_possible && !has_index {
            space.remove(row, at);
        }
    }
    let mut base = left;
    while base <= right {
        let mut supported = 0;
        for at in lanes.strided(rows.0, rows.1) {
            supported |= space.window(index, width * i64::from(at) + base);
        }
        let supported = lanes.union(supported);
        let mut dead = if lanes.lane() == 0 { space.window(column, base) & !supported } else { 0 };
        while dead != 0 {
            space.remove(column, base + i64::from(dead.trailing_zeros()));
            dead &= dead - 1;
        }
        base += 32;
    }
    top == bottom && left == right
}
