//! Decorated intervals, as in IEEE 1788: a range, with whether the function is defined and smooth.

use crate::interval::Interval;

/// What is known of a function on the whole of a box, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decoration {
    /// It is defined nowhere in the box.
    Undefined,
    /// It may be undefined somewhere, as at a pole, or it may jump.
    Partial,
    /// It is defined and continuous, but may be infinitely steep, as `sqrt` is at zero.
    Continuous,
    /// The enclosure of its derivative holds every slope between two points, so a Newton step is
    /// sound. The corner of `abs` counts as smooth, with slopes from −1 to 1.
    Smooth,
}

/// The range of a function over a box, with what is known of the function there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decorated {
    /// Holds the value at every point where the function is defined.
    pub range: Interval,
    /// The worst that any operation met.
    pub decoration: Decoration,
}

impl Decorated {
    /// The range of a variable or a constant.
    #[inline(always)]
    pub const fn smooth(range: Interval) -> Self {
        Self { range, decoration: Decoration::Smooth }
    }

    /// A range of `None` means that the function is defined nowhere.
    #[inline(always)]
    pub(crate) fn of(range: Option<Interval>, is_defined: bool, is_smooth: bool) -> Self {
        match range {
            None => Self { range: Interval::entire(), decoration: Decoration::Undefined },
            Some(range) if is_smooth => Self::smooth(range),
            Some(range) if is_defined => Self { range, decoration: Decoration::Continuous },
            Some(range) => Self { range, decoration: Decoration::Partial },
        }
    }

    /// Whether the function may be zero somewhere in the box.
    #[inline]
    pub fn may_vanish(self) -> bool {
        self.decoration != Decoration::Undefined && self.range.contains(0.0)
    }

    /// Whether a Newton step is sound.
    #[inline]
    pub fn is_smooth(self) -> bool {
        self.decoration == Decoration::Smooth
    }
}
