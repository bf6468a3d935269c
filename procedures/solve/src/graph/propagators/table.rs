//! Tables, with a bitset of the rows that are still possible, as in Compact-Table.
//!
//! An *entry* is a value in a column, with the set of the rows that have it. Each entry whose value has left
//! its domain clears its rows, 32 at a time, and is then skipped for good. If any did, the values that have no
//! row left are removed.

use core::ops::Range;

use crate::graph::cells::Cells;
use crate::graph::lanes::Lanes;
use crate::graph::program::{Propagator, View};
use crate::graph::space::Space;

struct Entry {
    item: View,
    value: i64,
    /// Where its rows are in the program's `numbers`.
    words: Range<u32>,
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let (live_rows, entries) = (p.a.slot, space.number(p.constant as u32) as u32);
    let mut has_changed = false;
    for index in lanes.strided(0, entries) {
        if !has_entry(space, p, index) {
            continue;
        }
        let Entry { item, value, mut words } = entry(space, p, index);
        // An item without a bitset can lose a value only at a bound, so one that has long had no row may be
        // removable now.
        has_changed |= !space.has_bitset(item);
        if !space.contains(item, value) {
            has_changed = true;
            forget_entry(space, p, index);
            while let Some((cell, rows)) = next_rows(space, &mut words) {
                if space.cells().get(live_rows + cell) as u32 & rows != 0 {
                    space.cells().and(live_rows + cell, !rows);
                }
            }
        }
    }
    if !lanes.any(has_changed) {
        return false;
    }
    let mut has_any_row = false;
    for index in lanes.strided(0, entries) {
        if !has_entry(space, p, index) {
            continue;
        }
        let Entry { item, value, mut words } = entry(space, p, index);
        let mut has_row = false;
        while !has_row && let Some((cell, rows)) = next_rows(space, &mut words) {
            has_row = space.cells().get(live_rows + cell) as u32 & rows != 0;
        }
        has_any_row |= has_row;
        if !has_row && space.remove(item, value) {
            forget_entry(space, p, index);
        }
    }
    space.fail_if(!lanes.any(has_any_row));
    false
}

#[inline(always)]
fn has_entry(space: &Space<'_, impl Cells>, p: &Propagator, index: u32) -> bool {
    (space.cells().get(p.b.slot + index / 32) >> (index % 32)) & 1 == 1
}

#[inline(always)]
fn forget_entry(space: &Space<'_, impl Cells>, p: &Propagator, index: u32) {
    space.cells().and(p.b.slot + index / 32, !(1 << (index % 32)));
}

#[inline(always)]
fn entry(space: &Space<'_, impl Cells>, p: &Propagator, index: u32) -> Entry {
    let table = p.constant as u32;
    let field = |field: u32| space.number(table + 1 + 4 * index + field);
    Entry {
        item: space.view_at(p.start + field(0) as u32),
        value: field(1),
        words: table + field(2) as u32..table + field(3) as u32,
    }
}

/// The next cell of a set of rows, and its bits.
#[inline(always)]
fn next_rows(space: &Space<'_, impl Cells>, words: &mut Range<u32>) -> Option<(u32, u32)> {
    if words.start >= words.end {
        return None;
    }
    words.start += 2;
    Some((space.number(words.start - 2) as u32, space.number(words.start - 1) as u32))
}
