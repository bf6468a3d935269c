//! A search annotation, as plain data.

use bytemuck::{Pod, Zeroable};

/// Which unfixed variable of a phase comes next. Ties go to the earliest.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct VariableChoice(u32);

impl VariableChoice {
    /// The first.
    pub const INPUT_ORDER: Self = Self(0);
    /// The one with the fewest values.
    pub const FIRST_FAIL: Self = Self(1);
    /// The one with the most values.
    pub const ANTI_FIRST_FAIL: Self = Self(2);
    /// The one with the smallest value.
    pub const SMALLEST: Self = Self(3);
    /// The one with the largest value.
    pub const LARGEST: Self = Self(4);
    /// The one with the fewest values for its weight, which grows as its constraints fail.
    pub const DOM_W_DEG: Self = Self(5);
    /// The one with the widest gap between its two smallest values.
    pub const MAX_REGRET: Self = Self(6);
    /// Any one.
    pub const RANDOM: Self = Self(7);
    /// The first that can still take its [value in a warm start](super::program::Program::hint). The others are left to
    /// later phases.
    pub const HINTED: Self = Self(8);

    /// Whether it takes the first candidate.
    #[inline(always)]
    pub const fn is_in_order(self) -> bool {
        matches!(self, Self::INPUT_ORDER | Self::HINTED)
    }
}

/// Which values of the chosen variable are tried first.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct ValueChoice(u32);

impl ValueChoice {
    /// The smallest.
    pub const MIN: Self = Self(0);
    /// The largest.
    pub const MAX: Self = Self(1);
    /// The middle one, or the lower of two.
    pub const MEDIAN: Self = Self(2);
    /// Any one.
    pub const RANDOM: Self = Self(3);
    /// The lower half of the range.
    pub const SPLIT: Self = Self(4);
    /// The upper half of the range.
    pub const REVERSE_SPLIT: Self = Self(5);
    /// Either half of the range.
    pub const SPLIT_RANDOM: Self = Self(6);
    /// The one nearest to the mean of the bounds, or the lower of two.
    pub const MIDDLE: Self = Self(7);
    /// Those below the first hole, or the lower half if there is no hole.
    pub const INTERVAL: Self = Self(8);
    /// A given one: in a phase, the warm start's.
    pub const TARGET: Self = Self(9);

    /// Those up to a given one, which is below the greatest.
    pub const UP_TO: Self = Self(10);

    const OUTWARD: u32 = 16;

    /// All the other values first.
    pub const fn outward(self) -> Self {
        Self(self.0 | Self::OUTWARD)
    }

    /// Undoes [`outward`](Self::outward).
    #[inline(always)]
    pub const fn inward(self) -> Self {
        Self(self.0 & !Self::OUTWARD)
    }

    /// Whether it may pick a value between the bounds, which the other side of the branch then removes.
    pub const fn picks_inside(self) -> bool {
        matches!(self.inward(), Self::MEDIAN | Self::RANDOM | Self::MIDDLE)
    }
}

/// Variables that are all fixed before the next phase begins.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Phase {
    /// Where they start in the program's views. Later phases start later.
    pub start: u32,
    /// How many there are.
    pub len: u32,
    /// How to pick a variable.
    pub variable: VariableChoice,
    /// How to pick its values.
    pub value: ValueChoice,
}
