//! One lane's access to the bounds of a search node.

use super::{Cells, Program, View};

/// The least and the greatest value. Empty if the first is the larger.
pub(super) type Bounds = (i64, i64);

/// The bounds that add nothing to a hull.
pub(super) const EMPTY: Bounds = (i32::MAX as i64, -(i32::MAX as i64));

#[inline]
pub(super) fn hull(a: Bounds, b: Bounds) -> Bounds {
    (a.0.min(b.0), a.1.max(b.1))
}

/// A search node, as one lane sees it. Each lane of the group has its own, over the same cells.
///
/// Methods that take [`Lanes`](super::Lanes) are collective: all lanes call them with the same arguments, and get the
/// same result.
#[derive(Debug)]
pub struct Space<'a, C> {
    pub(super) program: &'a Program<'a>,
    pub(super) cells: C,
    /// This lane has found a contradiction. It carries on, so that the group stays together.
    pub(super) failed: bool,
    /// Whether the optional propagators run. It is the same on all lanes.
    pub(super) is_thorough: bool,
    /// On this lane, a kind that can be optional has found what pairs would not.
    pub(super) has_gained: bool,
}

impl<'a, C: Cells> Space<'a, C> {
    /// A node in `cells`, of which there are `program.layout.cells`.
    #[inline(always)]
    pub fn new(program: &'a Program<'a>, cells: C) -> Self {
        Self { program, cells, failed: false, is_thorough: true, has_gained: false }
    }

    /// The least value of a view.
    #[inline(always)]
    pub fn min(&self, view: View) -> i64 {
        self.cells.get(view.slot).wrapping_add(view.offset).into()
    }

    /// The greatest value of a view.
    #[inline(always)]
    pub fn max(&self, view: View) -> i64 {
        // Negated in 32 bits, so that the compiler can compare in 32 bits.
        view.offset.wrapping_sub(self.cells.get((-view).slot)).into()
    }

    /// The least and the greatest value of a view.
    #[inline(always)]
    pub fn bounds(&self, view: View) -> (i64, i64) {
        (self.min(view), self.max(view))
    }

    /// Removes the values below `least`. Any lane may call it; the next propagation sees to the rest.
    #[inline(always)]
    pub fn at_least(&mut self, view: View, least: i64) {
        if least > self.min(view) {
            // Bounds never leave the root's domain, even in a failed node, so they are safe as indices.
            if least > self.max(view) {
                self.failed = true;
            } else {
                self.cells.max(view.slot, (least as i32).wrapping_sub(view.offset));
                self.signal(view.slot);
            }
        }
    }

    /// Removes the values above `most`, like [`at_least`](Self::at_least).
    #[inline(always)]
    pub fn at_most(&mut self, view: View, most: i64) {
        self.at_least(-view, -most);
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn confine(&mut self, view: View, (least, most): Bounds) {
        self.at_least(view, least);
        self.at_most(view, most);
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn assign(&mut self, view: View, value: i64) {
        self.confine(view, (value, value));
    }

    #[inline(always)]
    pub(super) fn signal(&self, event: u32) {
        self.cells.or(self.program.layout.events + event / 32, 1 << (event % 32));
    }

    /// The value of a Boolean, once it has one.
    #[inline(always)]
    pub(super) fn truth(&self, flag: View) -> Option<bool> {
        let (min, max) = self.bounds(flag);
        (min >= max).then_some(min > 0)
    }

    #[inline(always)]
    pub(super) fn view(&self, index: u32) -> View {
        self.program.views[index]
    }

    #[inline(always)]
    pub(super) fn number(&self, index: u32) -> i64 {
        self.program.numbers[index].into()
    }
}
