//! The extended Newton method, for one equation in one variable.
//!
//! If `f` is smooth on `X`, every root in `X` lies in the image `c − f(c) / f′(X)`, for any `c` in `X`.
//! If `f′(X)` excludes zero and the image lies in `X`, then `X` holds exactly one root.

use bytemuck::{Pod, Zeroable};

use crate::equations::Evaluator;
use crate::geometry::{Tolerance, bisect, bisect_scales, widen_for_proof};
use crate::hopeless::is_hopeless;
use crate::interval::Interval;
use crate::number::Dual;

/// How often an interval is widened in search of a proof.
const MAX_INFLATIONS: u32 = 6;
const PROVED: u32 = u32::MAX;

/// An interval still to be searched.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    /// Where to look.
    pub range: Interval,
    /// `PROVED`, or how often the interval has been widened.
    stage: u32,
    /// How many tasks have worked on it and on what it was cut from.
    age: u32,
}

/// What one Newton step made of a [`Candidate`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// It holds no root.
    Excluded,
    /// This interval holds exactly one root, and the candidate holds no other. It may reach outside
    /// the first candidate, so a root on a cut can be found twice.
    Root(Interval),
    /// Any roots lie in this interval, which splitting would not resolve.
    Undecided(Interval),
    /// Any roots lie in this candidate.
    Continue(Candidate),
    /// Any roots lie in these two intervals, each a new search.
    Split(Interval, Interval),
}

impl Candidate {
    /// The start of a search over a bounded interval.
    #[inline]
    pub fn new(range: Interval) -> Self {
        Self { range, stage: 0, age: 0 }
    }

    /// Itself, as left over by a task that began with `first`.
    #[inline(always)]
    pub fn after(self, first: Self) -> Self {
        Self { age: first.age.saturating_add(1), ..self }
    }

    /// Whether the search has been long in coming here, and this interval is not worth going on with.
    #[inline(always)]
    pub fn is_hopeless(self, function: &mut impl Evaluator, tolerance: Tolerance) -> bool {
        self.age >= 2 && self.stage == 0 && is_hopeless(self.range, function, tolerance)
    }

    /// Takes one step. Searching, proving and narrowing share it, so that a warp does not diverge.
    #[inline(always)]
    pub fn step(self, function: &mut impl Evaluator, tolerance: Tolerance) -> Step {
        let (x, centre) = (self.range, Interval::point(self.range.midpoint()));
        function.set_side(0, x);
        let (Dual { value, slope }, residual) = function.derivative_and_residual(centre);
        if !value.may_vanish() {
            return Step::Excluded;
        }
        if !value.is_smooth() {
            return self.split(tolerance);
        }
        if slope.contains(0.0) {
            return self.step_over_extreme(centre, residual, slope, tolerance);
        }

        let image = centre - residual.div_nonzero(slope);
        let Some(range) = image.intersect(x) else { return Step::Excluded };
        let is_narrow = tolerance.admits(range);
        // The image lies to one side of the centre, unless rounding hides the residual's sign.
        let is_stalled = range.radius() >= 0.75 * x.radius();
        if self.stage == PROVED || image.is_within(x) {
            let is_done = is_narrow || (self.stage == PROVED && range.radius() >= 0.99 * x.radius());
            return if is_done { Step::Root(range) } else { self.go_on(range, PROVED) };
        }
        let is_nearly_linear = slope.magnitude() <= 2.0 * slope.mignitude();
        if self.stage > 0 || is_narrow || (is_stalled && is_nearly_linear) {
            // Where the function is flat, rounding errors make the image far larger than the slope is known for.
            let stays_linear = slope.width() * image.radius() <= 0.25 * slope.mignitude() * x.radius()
                || Tolerance::NEAR_SINGULAR.admits(image);
            let may_widen =
                self.stage < MAX_INFLATIONS && image.is_bounded() && is_nearly_linear && stays_linear;
            return if may_widen {
                self.go_on(widen_for_proof(x, image, self.stage), self.stage + 1)
            } else if self.stage == 0 && !is_nearly_linear {
                self.split(tolerance)
            } else {
                Step::Undecided(range)
            };
        }
        if is_stalled { self.split(tolerance) } else { self.go_on(range, 0) }
    }

    /// The slope may be zero, so the image is up to two half-lines.
    #[inline(always)]
    fn step_over_extreme(
        self,
        centre: Interval,
        residual: Interval,
        slope: Interval,
        tolerance: Tolerance,
    ) -> Step {
        let x = self.range;
        if residual.contains(0.0) {
            let variation = slope.magnitude() * x.radius();
            let is_lost_in_rounding = variation <= residual.width() && variation.is_finite();
            let is_lost_in_overflow = !residual.is_bounded() && 32.0 * x.radius() < x.mignitude();
            return if is_lost_in_rounding || is_lost_in_overflow {
                self.give_up()
            } else {
                self.split(tolerance)
            };
        }
        let [right, left] = residual.div_extended(slope);
        let piece = |offset: Option<Interval>| (centre - offset?).intersect(x);
        let (first, second) = match (piece(left), piece(right)) {
            (None, None) => return Step::Excluded,
            (Some(only), None) | (None, Some(only)) => (only, None),
            (Some(left), Some(right)) => (left, Some(right)),
        };
        if self.stage > 0 || tolerance.admits(x) {
            return self.split(tolerance);
        }
        second.map_or(self.go_on(first, 0), |second| Step::Split(first, second))
    }

    #[inline(always)]
    fn split(self, tolerance: Tolerance) -> Step {
        let is_fine = tolerance.admits(self.range);
        if self.stage > 0 || (is_fine && tolerance.resolves(self.range)) {
            return self.give_up();
        }
        let [left, right] = if is_fine { bisect_scales(self.range) } else { bisect(self.range) };
        Step::Split(left, right)
    }

    #[inline(always)]
    fn give_up(self) -> Step {
        if self.stage == PROVED { Step::Root(self.range) } else { Step::Undecided(self.range) }
    }

    #[inline(always)]
    fn go_on(self, range: Interval, stage: u32) -> Step {
        Step::Continue(Self { range, stage, ..self })
    }
}
