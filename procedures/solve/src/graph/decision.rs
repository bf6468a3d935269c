//! The edges of the search tree.

use bytemuck::{Pod, Zeroable};

use super::cells::Cells;
use super::program::View;
use super::space::Space;

/// One side of a branch. It means the same at every node and on every device, so a list of decisions
/// names a subtree, and they may be applied in any order before one propagation.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Decision {
    /// A slot, times four, plus the relation.
    subject: u32,
    value: i32,
}

impl Decision {
    const AT_LEAST: u32 = 0;
    /// With the lowest bit set as well, it means "different".
    const EQUAL: u32 = 2;

    fn new(view: View, relation: u32, value: i64) -> Self {
        Self { subject: (view.slot << 2) | relation, value: (value as i32).wrapping_sub(view.offset) }
    }

    /// `view >= value`.
    #[inline]
    pub(super) fn at_least(view: View, value: i64) -> Self {
        Self::new(view, Self::AT_LEAST, value)
    }

    /// `view <= value`.
    #[inline]
    pub(super) fn at_most(view: View, value: i64) -> Self {
        Self::at_least(-view, -value)
    }

    /// `view == value`. The view needs a bitset, so that the opposite can be applied too.
    #[inline]
    pub(super) fn equal(view: View, value: i64) -> Self {
        Self::new(view, Self::EQUAL, value)
    }

    /// Narrows the domain. Any lane may call it, and the next propagation follows it up.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn apply(self, space: &mut Space<'_, impl Cells>) {
        let (view, value) = (space.checked(View::of(self.subject >> 2)), self.value.into());
        match self.subject & 3 {
            Self::AT_LEAST => space.at_least(view, value),
            Self::EQUAL => space.assign(view, value),
            _ => _ = space.remove(view, value),
        }
    }

    /// Whether it is true of every value that is left.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn holds(self, space: &Space<'_, impl Cells>) -> bool {
        let (view, value) = (space.checked(View::of(self.subject >> 2)), self.value.into());
        match self.subject & 3 {
            Self::AT_LEAST => space.min(view) >= value,
            Self::EQUAL => space.bounds(view) == (value, value),
            _ => !space.contains(view, value),
        }
    }

    /// The other side of the branch.
    pub fn opposite(self) -> Self {
        match self.subject & 3 {
            Self::AT_LEAST => Self { subject: self.subject ^ 4, value: 1 - self.value },
            _ => Self { subject: self.subject ^ 1, value: self.value },
        }
    }

    /// Whether this makes `earlier` needless, so that a path need not grow with each value that is tried.
    pub fn implies(self, earlier: Self) -> bool {
        self.subject == earlier.subject && self.subject & 3 == Self::AT_LEAST && self.value >= earlier.value
    }
}
