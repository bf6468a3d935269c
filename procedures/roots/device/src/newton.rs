//! The preconditioned Hansen–Sengupta step for square systems, with proof and narrowing.
//!
//! Let `c` be the centre of a box `X`, `C` any matrix, `M = C J(X)` and `b = C f(c)`. Every root in `X`
//! lies in the image, whose side `i` is `cᵢ − (bᵢ + Σⱼ Mᵢⱼ (Xⱼ − cⱼ)) / Mᵢᵢ`, summed over `j ≠ i`. If the
//! image lies strictly within `X`, then `X` holds exactly one root. All rows start from the same `X`, so
//! lanes take a row each, and the result does not depend on how many lanes there are.
//!
//! Most boxes hold no root, so the first step puts centred slopes in place of the Jacobian `J`. They
//! exclude and trim far better, but prove nothing.

use crate::equations::{Evaluator, Form};
use crate::geometry::Tolerance;
use crate::interval::Interval;
use crate::lanes::{Lanes, Shared};
use crate::workspace::{Slot, Vector, Workspace};

/// How often a box is widened in search of a proof.
const MAX_INFLATIONS: u32 = 10;
/// Narrowing converges quadratically, and needs nothing like this many steps.
const MAX_STEPS: u32 = 100;
/// With every row of `M − I` summing to less than this, steps converge and a proof is within reach.
const NEARLY_LINEAR: f64 = 0.5;

/// What [`Workspace::refine`] made of a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It holds no root.
    Excluded,
    /// The new box holds exactly one root, and the old one holds no other. It may reach outside the
    /// old one, so a root on a cut can be found twice.
    Root,
    /// Any roots lie in the new box, which splitting would not resolve.
    Undecided,
    /// Any roots lie in the new box, which should be bisected in this variable.
    Split(usize),
}

/// How far a step got. All lanes agree on it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    NoRoot,
    /// The system is not smooth on the trial box, or overflows.
    NoImage,
    Image {
        is_inside: bool,
        is_nearly_linear: bool,
    },
}

impl<L: Lanes, S: Shared + ?Sized> Workspace<'_, L, S> {
    /// Takes a Newton step on the bounded box whose sides `region` gives; if that shows a root to be
    /// near, goes on to prove and narrow it. [`Self::side`] then gives the new box.
    ///
    /// All lanes call this, each with an evaluator of its own, and all get the verdict.
    #[inline(always)]
    pub fn refine(
        &self,
        system: &mut impl Evaluator,
        region: impl Fn(usize) -> Interval,
        tolerance: Tolerance,
    ) -> Verdict {
        // Another lane may still be reading the previous box.
        self.lanes.sync();
        for variable in self.mine(self.n) {
            self.set(Slot::Region, variable, region(variable));
            self.set(Slot::Trial, variable, region(variable));
        }
        let (mut is_proved, mut has_looked_again, mut steps) = (false, false, 0);
        loop {
            self.lanes.sync();
            let form = if steps == 0 { Form::CentredSlopes } else { Form::Derivatives };
            let (is_inside, is_nearly_linear) = match self.step(system, form) {
                Outcome::NoRoot => return Verdict::Excluded,
                Outcome::NoImage if is_proved => return self.accept_trial(),
                Outcome::NoImage => return self.choose_split(false, tolerance),
                Outcome::Image { is_inside, is_nearly_linear } => (is_inside, is_nearly_linear),
            };
            if !self.trim() {
                return Verdict::Excluded;
            }
            steps += 1;
            is_proved |= is_inside && form == Form::Derivatives;
            if is_proved {
                let mut is_crawling = false;
                let is_shrinking = self.any_side(|variable| {
                    let trial = self.get(Slot::Trial, variable);
                    let next = trial.intersect(self.get(Slot::Image, variable)).unwrap_or(trial);
                    self.set(Slot::Trial, variable, next);
                    is_crawling |=
                        !Tolerance::NEAR_SINGULAR.admits(next) && next.radius() > 0.9 * trial.radius();
                    !tolerance.admits(next) && (is_inside || next.radius() < 0.999 * trial.radius())
                });
                // A proof on a wide, curved box may narrow very slowly. Bisection does better.
                if steps == MAX_STEPS || (!is_nearly_linear && self.lanes.any(is_crawling)) {
                    return self.choose_split(true, tolerance);
                }
                if !is_shrinking {
                    return self.accept_trial();
                }
            } else if steps <= MAX_INFLATIONS && (is_inside || is_nearly_linear) {
                // Contraction leaves sides too thin to hold their own image, and a root may lie on a face.
                for variable in self.mine(self.n) {
                    let (trial, image) = (self.get(Slot::Trial, variable), self.get(Slot::Image, variable));
                    self.set(Slot::Trial, variable, trial.widen_for_proof(image, steps - 1));
                }
            } else if !has_looked_again && self.needs_second_look(tolerance) {
                has_looked_again = true;
                for variable in self.mine(self.n) {
                    self.set(Slot::Trial, variable, self.side(variable).inflate(0.25));
                }
            } else {
                return self.choose_split(true, tolerance);
            }
        }
    }

    /// Runs `test` on every variable, and tells whether it held for any.
    #[inline(always)]
    pub(crate) fn any_side(&self, mut test: impl FnMut(usize) -> bool) -> bool {
        self.lanes.any(self.mine(self.n).fold(false, |found, variable| found | test(variable)))
    }

    /// Whether the region might be given up on the word of a step that saw a larger box.
    #[inline(always)]
    fn needs_second_look(&self, tolerance: Tolerance) -> bool {
        let fits = |slot, tolerance: Tolerance| {
            !self.any_side(|variable| !tolerance.admits(self.get(slot, variable)))
        };
        let small = Tolerance::NEAR_SINGULAR;
        fits(Slot::Region, tolerance) || (fits(Slot::Region, small) && !fits(Slot::Trial, small))
    }

    /// Intersects the region with the image, and tells whether anything is left.
    #[inline(always)]
    fn trim(&self) -> bool {
        !self.any_side(|variable| {
            let common = self.side(variable).intersect(self.get(Slot::Image, variable));
            common.map(|side| self.set(Slot::Region, variable, side)).is_none()
        })
    }

    #[inline(always)]
    fn accept_trial(&self) -> Verdict {
        for variable in self.mine(self.n) {
            self.set(Slot::Region, variable, self.get(Slot::Trial, variable));
        }
        self.lanes.sync();
        Verdict::Root
    }

    /// Computes the image of the trial box.
    #[inline(always)]
    fn step(&self, system: &mut impl Evaluator, form: Form) -> Outcome {
        if let Some(outcome) = self.linearise(system, form) {
            return outcome;
        }
        self.invert();
        let (mut is_empty, mut is_outside, mut is_curved) = (false, false, false);
        for row in self.mine(self.n) {
            let residual = self.preconditioned(row, self.n);
            let (mut sum, mut diagonal, mut curvature) = (residual, Interval::ONE, 0.0);
            for column in 0..self.n {
                let entry = self.preconditioned(row, column);
                if column == row {
                    diagonal = entry;
                    curvature += (entry - Interval::ONE).magnitude();
                } else {
                    let side = self.get(Slot::Trial, column);
                    sum = sum + entry * (side - Interval::point(side.midpoint()));
                    curvature += entry.magnitude();
                }
            }
            let side = self.get(Slot::Trial, row);
            let centre = Interval::point(side.midpoint());
            let image = if diagonal.contains(0.0) {
                is_outside = true;
                let offset = (centre - side).intersect_pieces(sum.div_extended(diagonal));
                is_empty |= offset.is_none();
                offset.map_or(side, |offset| centre - offset)
            } else {
                centre - sum.div_nonzero(diagonal)
            };
            is_outside |= !image.is_strictly_within(side);
            is_curved |= curvature >= NEARLY_LINEAR || !image.is_bounded();
            self.set(Slot::Image, row, image);
            let is_blurred = residual.is_bounded() && residual.mignitude() <= residual.radius();
            self.set_number(Vector::Blur, row, if is_blurred { residual.radius() } else { 0.0 });
        }
        self.lanes.sync();
        if self.lanes.any(is_empty) {
            return Outcome::NoRoot;
        }
        Outcome::Image {
            is_inside: !self.lanes.any(is_outside),
            is_nearly_linear: !self.lanes.any(is_curved),
        }
    }

    /// Stores the Jacobian over the trial box and the residual at its centre, unless that ends the step.
    #[inline(always)]
    fn linearise(&self, system: &mut impl Evaluator, form: Form) -> Option<Outcome> {
        let (mut has_no_root, mut is_unusable) = (false, false);
        for equation in self.shared_among(self.lanes.evaluators(), self.n) {
            for variable in 0..self.n {
                system.set_side(variable, self.get(Slot::Trial, variable));
            }
            let mut change = Interval::ZERO;
            let (value, residual) = system.linearise(equation, form, |variable, slope| {
                let side = self.get(Slot::Trial, variable);
                change = change + slope * (side - Interval::point(side.midpoint()));
                is_unusable |= !slope.is_bounded();
                self.set_entry(equation, variable, slope);
            });
            has_no_root |= !value.may_vanish();
            is_unusable |= !value.is_smooth();
            if value.is_smooth() {
                has_no_root |= !(residual + change).contains(0.0);
                is_unusable |= !residual.is_bounded();
                self.set_entry(equation, self.n, residual);
            }
        }
        self.lanes.sync();
        if self.lanes.any(has_no_root) {
            return Some(Outcome::NoRoot);
        }
        self.lanes.any(is_unusable).then_some(Outcome::NoImage)
    }
}
