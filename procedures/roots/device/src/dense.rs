//! The Newton step for few variables, on a dense Jacobian from an [`Evaluator`]. [`crate::newton`] has the method.

use crate::branching::{Smears, score, smear};
use crate::equations::{Evaluator, Form};
use crate::geometry::Tolerance;
use crate::interval::Interval;
use crate::lanes::{Lanes, Shared};
use crate::newton::{Image, NewtonStep, Outcome, Slot, Verdict, iterate};
use crate::workspace::{Vector, Workspace};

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
    for variable in workspace.lanes().share(workspace.variables()) {
        workspace.set(Slot::Region, variable, region(variable));
        workspace.set(Slot::Trial, variable, region(variable));
    }
    iterate(&mut Dense { workspace, system }, tolerance)
}

struct Dense<'s, 'a, L, S: ?Sized, E> {
    workspace: &'s Workspace<'a, L, S>,
    system: &'s mut E,
}

impl<L: Lanes, S: Shared + ?Sized, E: Evaluator> NewtonStep for Dense<'_, '_, L, S, E> {
    #[inline(always)]
    fn lanes(&self) -> &impl Lanes {
        self.workspace.lanes()
    }

    #[inline(always)]
    fn variables(&self) -> usize {
        self.workspace.variables()
    }

    #[inline(always)]
    fn get(&self, slot: Slot, variable: usize) -> Interval {
        self.workspace.get(slot, variable)
    }

    #[inline(always)]
    fn set(&self, slot: Slot, variable: usize, side: Interval) {
        self.workspace.set(slot, variable, side);
    }

    #[inline(always)]
    fn step(&mut self, form: Form) -> Outcome {
        step(self.workspace, self.system, form)
    }

    /// Without a Jacobian, it is the widest.
    #[inline(always)]
    fn choose_split(&self, has_jacobian: bool, tolerance: Tolerance) -> Option<usize> {
        let (workspace, lanes, n) = (self.workspace, self.workspace.lanes(), self.variables());
        let smear = |equation, variable| {
            let (middle, radius) = workspace.entry(equation, variable);
            smear(middle.abs() + radius, workspace.side(variable))
        };
        lanes.sync();
        if has_jacobian {
            for equation in lanes.share(n) {
                let variation = (0..n).map(|variable| smear(equation, variable)).sum();
                workspace.set_number(Vector::Variation, equation, variation);
            }
            lanes.sync();
        }
        for variable in lanes.share(n) {
            let side = workspace.side(variable);
            let score = if has_jacobian {
                let mut smears = Smears::default();
                for equation in 0..n {
                    let variation = workspace.number(Vector::Variation, equation);
                    smears.add(smear(equation, variable), variation, workspace.entry(equation, n));
                }
                score(side, smears.share(), workspace.number(Vector::RoundingError, variable), tolerance)
            } else if tolerance.admits(side) {
                0.0
            } else {
                side.radius()
            };
            workspace.set_number(Vector::Score, variable, score);
        }
        lanes.sync();
        let (mut chosen, mut best) = (None, 0.0);
        for variable in 0..n {
            let score = workspace.number(Vector::Score, variable);
            if score > best {
                (chosen, best) = (Some(variable), score);
            }
        }
        chosen
    }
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
    let mut image = Image::default();
    for row in workspace.lanes().share(workspace.variables()) {
        let residual = workspace.preconditioned(row, workspace.variables());
        let (mut rest, mut diagonal, mut coupling) = (residual, Interval::ONE, 0.0);
        for column in 0..workspace.variables() {
            let entry = workspace.preconditioned(row, column);
            if column == row {
                diagonal = entry;
            } else {
                let side = workspace.get(Slot::Trial, column);
                rest = rest + entry * (side - Interval::point(side.midpoint()));
                coupling += entry.magnitude();
            }
        }
        workspace.set(
            Slot::Image,
            row,
            image.solve(workspace.get(Slot::Trial, row), diagonal, rest, coupling),
        );
        workspace.set_number(Vector::RoundingError, row, Image::rounding_error(residual));
    }
    image.outcome(workspace.lanes())
}

/// Stores the Jacobian over the trial box and the residual at its centre, unless that ends the step.
#[inline(always)]
fn linearise(
    workspace: &Workspace<impl Lanes, impl Shared + ?Sized>,
    system: &mut impl Evaluator,
    form: Form,
) -> Option<Outcome> {
    let (mut has_no_root, mut is_unusable) = (false, false);
    for equation in workspace.lanes().share_among(workspace.lanes().evaluators(), workspace.variables()) {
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
