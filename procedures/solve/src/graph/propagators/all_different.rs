//! All different, by counting the items that can take each value, for 32 values at a time.
//!
//! - The value of a fixed item leaves the other domains.
//! - If there are no more values than items, a value that only one item can take is that item's.
//!
//! Other lanes may narrow a domain meanwhile. That leaves too many values counted, which weakens these
//! rules and keeps them true.

use bytemuck::{Pod, Zeroable};

use crate::graph::cells::Cells;
use crate::graph::interval::{Bounds, EMPTY, hull};
use crate::graph::lanes::Lanes;
use crate::graph::program::Propagator;
use crate::graph::space::Space;

/// How many items can take each value of a window, up to two. Each field has a bit for each value.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Counts {
    /// The values of fixed items.
    taken: u32,
    /// Those of two or more.
    taken_twice: u32,
    /// The values that an open item can take.
    possible: u32,
    /// Those that two or more can.
    possible_twice: u32,
}

impl Counts {
    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        Self {
            taken: self.taken | other.taken,
            taken_twice: self.taken_twice | other.taken_twice | (self.taken & other.taken),
            possible: self.possible | other.possible,
            possible_twice: self.possible_twice | other.possible_twice | (self.possible & other.possible),
        }
    }
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    match windows_of_list(space, lanes, p) {
        Some(span) => differ_by_windows(space, lanes, p, span),
        None => differ_by_pairs(space, lanes, p),
    }
}

/// The span of the list's values, unless that has more windows than the list has items.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn windows_of_list(
    space: &Space<'_, impl Cells>,
    lanes: &mut impl Lanes,
    p: &Propagator,
) -> Option<Bounds> {
    let mut span: Bounds = (p.a.offset.into(), p.b.offset.into());
    if span.1 - span.0 < 32 {
        return Some(span);
    }
    span = EMPTY;
    for index in lanes.strided(p.start, p.len) {
        span = hull(span, space.bounds(space.view(index)));
    }
    Some(lanes.hull(span)).filter(|span| span.1 - span.0 < 32 * i64::from(p.len))
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn differ_by_windows(
    space: &mut Space<'_, impl Cells>,
    lanes: &mut impl Lanes,
    p: &Propagator,
    (mut base, last): Bounds,
) -> bool {
    let (mut values, mut is_open) = (0, false);
    // A window with values that one item alone can take. Fixing those schedules this again, for other windows.
    let (mut lone_base, mut lone) = (0, 0);
    while base <= last {
        let mut counts = Counts::zeroed();
        for index in lanes.strided(p.start, p.len) {
            let item = space.view(index);
            let (min, max) = space.bounds(item);
            let own = space.window_within(item, (min, max), base);
            let (taken, possible) = if min == max { (own, 0) } else { (0, own) };
            counts = counts.merge(Counts { taken, possible, ..Counts::zeroed() });
        }
        let Counts { taken, taken_twice, possible, possible_twice } = lanes.reduce(counts, Counts::merge);
        if possible & taken != 0 {
            remove_taken(space, lanes, p, base, taken);
        }
        space.fail_if(taken_twice != 0);
        is_open |= possible != 0;
        values += (possible | taken).count_ones();
        if possible & !possible_twice & !taken != 0 {
            (lone_base, lone) = (base, possible & !possible_twice & !taken);
        }
        base += 32;
    }
    space.fail_if(values < p.len);
    space.note_gain(values < p.len || (values == p.len && lone != 0));
    if values == p.len && lone != 0 {
        for index in lanes.strided(p.start, p.len) {
            let item = space.view(index);
            let own = space.window(item, lone_base) & lone;
            if own != 0 {
                space.assign(item, lone_base + i64::from(own.trailing_zeros()));
            }
        }
    }
    !is_open
}

/// Removes values from the open items. One that has been fixed meanwhile schedules this propagator again.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn remove_taken(
    space: &mut Space<'_, impl Cells>,
    lanes: &impl Lanes,
    p: &Propagator,
    base: i64,
    taken: u32,
) {
    for index in lanes.strided(p.start, p.len) {
        let item = space.view(index);
        let (min, max) = space.bounds(item);
        if min == max {
            continue;
        }
        let mut removed = space.window_within(item, (min, max), base) & taken;
        if space.has_bitset(item) {
            space.remove_from_window(item, base, removed);
            continue;
        }
        while removed != 0 {
            space.remove(item, base + i64::from(removed.trailing_zeros()));
            removed &= removed - 1;
        }
    }
}

/// For values that lie far apart: removes the value of each fixed item from every other.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn differ_by_pairs(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let mut is_open = false;
    for taker in p.start..p.start + p.len {
        let (min, max) = space.bounds(space.view_at(taker));
        is_open |= min != max;
        if min == max {
            for index in lanes.strided(p.start, p.len).filter(|&index| index != taker) {
                space.remove(space.view(index), min);
            }
        }
    }
    !lanes.any(is_open)
}
