//! The preconditioned Hansen–Sengupta step for square systems, with proof and narrowing.
//!
//! Let `c` be the centre of a box `X`, `C` any matrix, `M = C J(X)` and `b = C f(c)`. Every root in `X`
//! lies in the image, whose side `i` is `cᵢ − (bᵢ + Σⱼ Mᵢⱼ (Xⱼ − cⱼ)) / Mᵢᵢ`, summed over `j ≠ i`. If the
//! image lies strictly within `X`, then `X` holds exactly one root. All rows start from the same `X`, so
//! lanes take a row each, and the result does not depend on how many lanes there are.
//!
//! Most boxes hold no root, so the first step puts [centred slopes](Form::CentredSlopes) in place of the
//! Jacobian `J`. They exclude and trim far better, but prove nothing.

use crate::branching::choose_split;
use crate::equations::{Evaluator, Form};
use crate::geometry::{Tolerance, widen_for_proof};
use crate::interval::Interval;
use crate::lanes::{Lanes, Shared};
use crate::workspace::{Slot, Vector, Workspace};

/// How often a box is widened in search of a proof.
const MAX_INFLATIONS: u32 = 10;
/// Narrowing converges quadratically, and needs nothing like this many steps.
const MAX_STEPS: u32 = 100;
/// With every row of `M − I` summing to less than this, steps converge and a proof is within reach.
const NEARLY_LINEAR: f64 = 0.5;

/// What [`refine`] made of a box.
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

/// Takes a Newton step on the bounded box whose sides `region` gives; if that shows a root to be
/// near, goes on to prove and narrow it. [`Workspace::side`] then gives the new box.
///
/// All lanes call this, each with an evaluator of its own, and all get the verdict.
#[inline(always)]
pub fn refine(
    workspace: &Workspace<impl Lanes, impl Shared + ?Sized>,
    system: &mut impl Evaluator,
    region: impl Fn(usize) -> Interval,
    tolerance: Tolerance,
) -> Verdict {
    // Another lane may still be reading the previous box.
    workspace.lanes().sync();
    for variable in workspace.lane_share(workspace.variables()) {
        workspace.set(Slot::Region, variable, region(variable));
        workspace.set(Slot::Trial, variable, region(variable));
    }
    let (mut is_proved, mut has_rechecked, mut steps) = (false, false, 0);
    loop {
        workspace.lanes().sync();
        let form = if steps == 0 { Form::CentredSlopes } else { Form::Derivatives };
        let (is_inside, is_nearly_linear) = match step(workspace, system, form) {
            Outcome::NoRoot => return Verdict::Excluded,
            Outcome::NoImage if is_proved => return accept_trial(workspace),
            Outcome::NoImage => return split_or_give_up(workspace, false, tolerance),
            Outcome::Image { is_inside, is_nearly_linear } => (is_inside, is_nearly_linear),
        };
        if !trim(workspace) {
            return Verdict::Excluded;
        }
        steps += 1;
        is_proved |= is_inside && form == Form::Derivatives;
        if is_proved {
            let mut is_slow = false;
            let is_shrinking = workspace.any_side(|variable| {
                let trial = workspace.get(Slot::Trial, variable);
                let next = trial.intersect(workspace.get(Slot::Image, variable)).unwrap_or(trial);
                workspace.set(Slot::Trial, variable, next);
                is_slow |= !Tolerance::NEAR_SINGULAR.admits(next) && next.radius() > 0.9 * trial.radius();
                !tolerance.admits(next) && (is_inside || next.radius() < 0.999 * trial.radius())
            });
            // A proof on a wide, curved box may narrow very slowly. Bisection does better.
            if steps == MAX_STEPS || (!is_nearly_linear && workspace.lanes().any(is_slow)) {
                return split_or_give_up(workspace, true, tolerance);
            }
            if !is_shrinking {
                return accept_trial(workspace);
            }
        } else if steps <= MAX_INFLATIONS && (is_inside || is_nearly_linear) {
            // A proof needs the image strictly inside the trial box. That fails if contraction has made a range
            // very thin, or the root is on the box's boundary, so widen the box and try again.
            for variable in workspace.lane_share(workspace.variables()) {
                let (trial, image) =
                    (workspace.get(Slot::Trial, variable), workspace.get(Slot::Image, variable));
                workspace.set(Slot::Trial, variable, widen_for_proof(trial, image, steps - 1));
            }
        } else if !has_rechecked && needs_recheck(workspace, tolerance) {
            has_rechecked = true;
            for variable in workspace.lane_share(workspace.variables()) {
                workspace.set(Slot::Trial, variable, workspace.side(variable).inflate(0.25));
            }
        } else {
            return split_or_give_up(workspace, true, tolerance);
        }
    }
}

#[inline(always)]
fn split_or_give_up(
    workspace: &Workspace<impl Lanes, impl Shared + ?Sized>,
    has_jacobian: bool,
    tolerance: Tolerance,
) -> Verdict {
    choose_split(workspace, has_jacobian, tolerance).map_or(Verdict::Undecided, Verdict::Split)
}

/// Whether the region is within the tolerance, or within `NEAR_SINGULAR` while the trial box is not.
/// One more step, on the region slightly widened, may still exclude it or prove a root.
#[inline(always)]
fn needs_recheck(workspace: &Workspace<impl Lanes, impl Shared + ?Sized>, tolerance: Tolerance) -> bool {
    let fits = |slot, tolerance: Tolerance| {
        !workspace.any_side(|variable| !tolerance.admits(workspace.get(slot, variable)))
    };
    let small = Tolerance::NEAR_SINGULAR;
    fits(Slot::Region, tolerance) || (fits(Slot::Region, small) && !fits(Slot::Trial, small))
}

/// Intersects the region with the image, and tells whether anything is left.
#[inline(always)]
fn trim(workspace: &Workspace<impl Lanes, impl Shared + ?Sized>) -> bool {
    !workspace.any_side(|variable| {
        let common = workspace.side(variable).intersect(workspace.get(Slot::Image, variable));
        common.map(|side| workspace.set(Slot::Region, variable, side)).is_none()
    })
}

#[inline(always)]
fn accept_trial(workspace: &Workspace<impl Lanes, impl Shared + ?Sized>) -> Verdict {
    for variable in workspace.lane_share(workspace.variables()) {
        workspace.set(Slot::Region, variable, workspace.get(Slot::Trial, variable));
    }
    workspace.lanes().sync();
    Verdict::Root
}

/// Computes the image of the trial box.
#[inline(always)]
fn step(
    workspace: &Workspace<impl Lanes, impl Shared + ?Sized>,
    system: &mut impl Evaluator,
    form: Form,
) -> Outcome {
    if let Some(outcome) = linearise(workspace, system, form) {
        return outcome;
    }
    workspace.invert();
    let (mut is_empty, mut is_outside, mut is_curved) = (false, false, false);
    for row in workspace.lane_share(workspace.variables()) {
        let residual = workspace.preconditioned(row, workspace.variables());
        let (mut sum, mut diagonal, mut curvature) = (residual, Interval::ONE, 0.0);
        for column in 0..workspace.variables() {
            let entry = workspace.preconditioned(row, column);
            if column == row {
                diagonal = entry;
                curvature += (entry - Interval::ONE).magnitude();
            } else {
                let side = workspace.get(Slot::Trial, column);
                sum = sum + entry * (side - Interval::point(side.midpoint()));
                curvature += entry.magnitude();
            }
        }
        let side = workspace.get(Slot::Trial, row);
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
        workspace.set(Slot::Image, row, image);
        let is_rounding_noise = residual.is_bounded() && residual.mignitude() <= residual.radius();
        workspace.set_number(
            Vector::RoundingError,
            row,
            if is_rounding_noise { residual.radius() } else { 0.0 },
        );
    }
    workspace.lanes().sync();
    if workspace.lanes().any(is_empty) {
        return Outcome::NoRoot;
    }
    Outcome::Image {
        is_inside: !workspace.lanes().any(is_outside),
        is_nearly_linear: !workspace.lanes().any(is_curved),
    }
}

/// Stores the Jacobian over the trial box and the residual at its centre, unless that ends the step.
#[inline(always)]
fn linearise(
    workspace: &Workspace<impl Lanes, impl Shared + ?Sized>,
    system: &mut impl Evaluator,
    form: Form,
) -> Option<Outcome> {
    let (mut has_no_root, mut is_unusable) = (false, false);
    for equation in workspace.shared_among(workspace.lanes().evaluators(), workspace.variables()) {
        for variable in 0..workspace.variables() {
            system.set_side(variable, workspace.get(Slot::Trial, variable));
        }
        let mut change = Interval::ZERO;
        let (value, residual) = system.linearise(equation, form, |variable, slope| {
            let side = workspace.get(Slot::Trial, variable);
            change = change + slope * (side - Interval::point(side.midpoint()));
            is_unusable |= !slope.is_bounded();
            workspace.set_entry(equation, variable, slope);
        });
        has_no_root |= !value.may_vanish();
        is_unusable |= !value.is_smooth();
        if value.is_smooth() {
            has_no_root |= !(residual + change).contains(0.0);
            is_unusable |= !residual.is_bounded();
            workspace.set_entry(equation, workspace.variables(), residual);
        }
    }
    workspace.lanes().sync();
    if workspace.lanes().any(has_no_root) {
        return Some(Outcome::NoRoot);
    }
    workspace.lanes().any(is_unusable).then_some(Outcome::NoImage)
}
