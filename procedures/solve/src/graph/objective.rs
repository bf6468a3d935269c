//! What a search minimises.

use bytemuck::{Pod, Zeroable};

use super::cells::Cells;
use super::program::View;
use super::space::Space;

/// `weight * high + low`. One that fits in 32 bits is just `high`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Objective {
    pub high: View,
    /// Its values span at most `weight`.
    pub low: View,
    pub weight: i64,
}

impl Objective {
    pub const fn of(view: View) -> Self {
        Self { high: view, low: View::of(0), weight: 1 }
    }

    /// Whether a view is of one of its variables.
    #[inline(always)]
    pub fn has(&self, view: View) -> bool {
        view.variable() == self.high.variable() || view.variable() == self.low.variable()
    }

    #[inline(always)]
    pub(super) fn min(&self, space: &Space<'_, impl Cells>) -> i64 {
        self.weight * space.min(self.high) + space.min(self.low)
    }

    /// Removes greater values. That is exact once `high` is fixed, so a search repeats it at each backtrack.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn at_most(&self, space: &mut Space<'_, impl Cells>, mut most: i64) {
        let (high, low) = (space.checked(self.high), space.checked(self.low));
        if self.weight > 1 {
            space.at_most(low, most.saturating_sub(self.weight * space.min(high)).max(-i64::MAX));
            most = most.saturating_sub(space.min(low)).div_euclid(self.weight);
        }
        space.at_most(high, most);
    }
}
