//! The preconditioned Hansen–Sengupta step for square systems, with proof and narrowing.
//!
//! Let `c` be the centre of a box `X`, `C` any matrix, `M = C J(X)` and `b = C f(c)`. Every root in `X`
//! lies in the image, whose side `i` is `cᵢ − (bᵢ + Σⱼ Mᵢⱼ (Xⱼ − cⱼ)) / Mᵢᵢ`, summed over `j ≠ i`. If the
//! image lies strictly within `X`, then `X` holds exactly one root. All rows start from the same `X`, so
//! lanes take a row each, and the result does not depend on how many lanes there are.
//!
//! Most boxes hold no root, so the first step puts [centred slopes](Form::CentredSlopes) in place of the
//! Jacobian `J`. They exclude and trim far better, but prove nothing.

use crate::equations::Form;
use crate::geometry::{Tolerance, widen_for_proof};
use crate::interval::Interval;
use crate::lanes::Lanes;

/// How often a box is widened in search of a proof.
const MAX_INFLATIONS: u32 = 10;
/// Narrowing converges quadratically, and needs nothing like this many steps.
const MAX_STEPS: u32 = 100;
/// With every row of `M − I` summing to less than this, steps converge and a proof is within reach.
const NEARLY_LINEAR: f64 = 0.5;

/// What [`refine`](crate::refine) made of a box.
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

impl Verdict {
    /// Counts a cut of a side that is within the tolerance among the `fine_cuts` that led to the box, and gives the
    /// box up if there have been too many. A multiple root at zero would otherwise be followed to 1e-280.
    #[inline(always)]
    pub(crate) fn limit_fine_cuts(
        self,
        side: impl Fn(usize) -> Interval,
        variables: usize,
        tolerance: Tolerance,
        fine_cuts: &mut u32,
    ) -> Self {
        if matches!(self, Self::Split(cut) if tolerance.admits(side(cut))) {
            *fine_cuts += 1;
            if *fine_cuts > tolerance.fine_cuts() * variables.min(4) as u32 {
                return Self::Undecided;
            }
        }
        self
    }
}

/// How far a step got. All lanes agree on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    NoRoot,
    /// The system is not smooth on the trial box, or overflows.
    NoImage,
    Image {
        is_inside: bool,
        is_nearly_linear: bool,
    },
}

/// The boxes of a Newton step.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    /// The box being searched.
    Region,
    /// The box over which the system is linearised.
    Trial,
    /// The Newton image of the trial box.
    Image,
}

/// A system, with the lanes and the memory to take Newton steps on it.
pub(crate) trait NewtonStep {
    fn lanes(&self) -> &impl Lanes;
    fn variables(&self) -> usize;
    fn get(&self, slot: Slot, variable: usize) -> Interval;
    fn set(&self, slot: Slot, variable: usize, side: Interval);
    /// Computes the image of the trial box.
    fn step(&mut self, form: Form) -> Outcome;
    /// The variable to cut after the last step, unless no cut could tell more.
    fn choose_split(&self, has_jacobian: bool, tolerance: Tolerance) -> Option<usize>;

    /// Runs `test` on every variable, and tells whether it held for any.
    #[inline(always)]
    fn any_side(&self, mut test: impl FnMut(usize) -> bool) -> bool {
        self.lanes()
            .any(self.lanes().share(self.variables()).fold(false, |found, variable| found | test(variable)))
    }
}

/// What one lane has seen of the image's sides.
#[derive(Default)]
pub(crate) struct Image {
    is_empty: bool,
    is_outside: bool,
    is_curved: bool,
}

impl Image {
    /// The image of a `side` whose row is `diagonal × (x − c) + rest`. `coupling` adds up the sizes of the row's
    /// other entries.
    #[inline(always)]
    pub(crate) fn solve(
        &mut self,
        side: Interval,
        diagonal: Interval,
        rest: Interval,
        coupling: f64,
    ) -> Interval {
        let centre = Interval::point(side.midpoint());
        let image = if diagonal.contains(0.0) {
            self.is_outside = true;
            let offset = (centre - side).intersect_pieces(rest.div_extended(diagonal));
            self.is_empty |= offset.is_none();
            offset.map_or(side, |offset| centre - offset)
        } else {
            centre - rest.div_nonzero(diagonal)
        };
        self.is_outside |= !image.is_strictly_within(side);
        self.is_curved |=
            coupling + (diagonal - Interval::ONE).magnitude() >= NEARLY_LINEAR || !image.is_bounded();
        image
    }

    /// How far rounding errors could move a coordinate of a root, given the preconditioned residual; zero if the
    /// Newton step is longer than that.
    #[inline(always)]
    pub(crate) fn rounding_error(residual: Interval) -> f64 {
        if residual.is_bounded() && residual.mignitude() <= residual.radius() {
            residual.radius()
        } else {
            0.0
        }
    }

    /// What all lanes have seen.
    #[inline(always)]
    pub(crate) fn outcome(self, lanes: &impl Lanes) -> Outcome {
        lanes.sync();
        if lanes.any(self.is_empty) {
            return Outcome::NoRoot;
        }
        Outcome::Image {
            is_inside: !lanes.any(self.is_outside),
            is_nearly_linear: !lanes.any(self.is_curved),
        }
    }
}

/// Takes a step on the region, which the trial box equals. If that shows a root to be near, goes on to prove and
/// narrow it.
#[inline(always)]
pub(crate) fn iterate(system: &mut impl NewtonStep, tolerance: Tolerance) -> Verdict {
    let (mut is_proved, mut has_rechecked, mut steps) = (false, false, 0);
    loop {
        system.lanes().sync();
        let form = if steps == 0 { Form::CentredSlopes } else { Form::Derivatives };
        let (is_inside, is_nearly_linear) = match system.step(form) {
            Outcome::NoRoot => return Verdict::Excluded,
            Outcome::NoImage if is_proved => return accept_trial(system),
            Outcome::NoImage => return split_or_give_up(system, false, tolerance),
            Outcome::Image { is_inside, is_nearly_linear } => (is_inside, is_nearly_linear),
        };
        if !trim(system) {
            return Verdict::Excluded;
        }
        steps += 1;
        is_proved |= is_inside && form == Form::Derivatives;
        if is_proved {
            let mut is_slow = false;
            let is_shrinking = system.any_side(|variable| {
                let trial = system.get(Slot::Trial, variable);
                let next = trial.intersect(system.get(Slot::Image, variable)).unwrap_or(trial);
                system.set(Slot::Trial, variable, next);
                is_slow |= !Tolerance::NEAR_SINGULAR.admits(next) && next.radius() > 0.9 * trial.radius();
                !tolerance.admits(next) && (is_inside || next.radius() < 0.999 * trial.radius())
            });
            // A proof on a wide, curved box may narrow very slowly. Bisection does better.
            if steps == MAX_STEPS || (!is_nearly_linear && system.lanes().any(is_slow)) {
                return split_or_give_up(system, true, tolerance);
            }
            if !is_shrinking {
                return accept_trial(system);
            }
        } else if steps <= MAX_INFLATIONS && (is_inside || is_nearly_linear) {
            // A proof needs the image strictly inside the trial box. That fails if contraction has made a range
            // very thin, or the root is on the box's boundary, so widen the box and try again.
            for variable in system.lanes().share(system.variables()) {
                let (trial, image) = (system.get(Slot::Trial, variable), system.get(Slot::Image, variable));
                system.set(Slot::Trial, variable, widen_for_proof(trial, image, steps - 1));
            }
        } else if !has_rechecked && needs_recheck(system, tolerance) {
            has_rechecked = true;
            for variable in system.lanes().share(system.variables()) {
                system.set(Slot::Trial, variable, system.get(Slot::Region, variable).inflate(0.25));
            }
        } else {
            return split_or_give_up(system, true, tolerance);
        }
    }
}

#[inline(always)]
fn split_or_give_up(system: &impl NewtonStep, has_jacobian: bool, tolerance: Tolerance) -> Verdict {
    system.choose_split(has_jacobian, tolerance).map_or(Verdict::Undecided, Verdict::Split)
}

/// Whether the region is within the tolerance, or within `NEAR_SINGULAR` while the trial box is not.
/// One more step, on the region slightly widened, may still exclude it or prove a root.
#[inline(always)]
fn needs_recheck(system: &impl NewtonStep, tolerance: Tolerance) -> bool {
    let fits = |slot, tolerance: Tolerance| {
        !system.any_side(|variable| !tolerance.admits(system.get(slot, variable)))
    };
    let small = Tolerance::NEAR_SINGULAR;
    fits(Slot::Region, tolerance) || (fits(Slot::Region, small) && !fits(Slot::Trial, small))
}

/// Intersects the region with the image, and tells whether anything is left.
#[inline(always)]
fn trim(system: &impl NewtonStep) -> bool {
    !system.any_side(|variable| {
        let common = system.get(Slot::Region, variable).intersect(system.get(Slot::Image, variable));
        common.map(|side| system.set(Slot::Region, variable, side)).is_none()
    })
}

#[inline(always)]
fn accept_trial(system: &impl NewtonStep) -> Verdict {
    for variable in system.lanes().share(system.variables()) {
        system.set(Slot::Region, variable, system.get(Slot::Trial, variable));
    }
    system.lanes().sync();
    Verdict::Root
}
