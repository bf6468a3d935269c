//! Choosing the variable to bisect.

use crate::geometry::Tolerance;
use crate::lanes::{Lanes, Shared};
use crate::workspace::{Vector, Workspace};

/// Picks the variable that accounts for the largest share of the equations' variation (the relative
/// smear sum), or the widest if there is no Jacobian. `None` if no cut could tell more.
#[inline(always)]
pub(crate) fn choose_split(
    workspace: &Workspace<impl Lanes, impl Shared + ?Sized>,
    has_jacobian: bool,
    tolerance: Tolerance,
) -> Option<usize> {
    workspace.lanes().sync();
    if has_jacobian {
        for equation in workspace.lane_share(workspace.variables()) {
            let variation =
                (0..workspace.variables()).map(|variable| smear(workspace, equation, variable)).sum();
            workspace.set_number(Vector::Variation, equation, variation);
        }
        workspace.lanes().sync();
    }
    for variable in workspace.lane_share(workspace.variables()) {
        let side = workspace.side(variable);
        let score = if tolerance.admits(side) {
            0.0
        } else if has_jacobian {
            share_of_variation(workspace, variable)
        } else {
            side.radius()
        };
        workspace.set_number(Vector::Score, variable, score);
    }
    workspace.lanes().sync();
    let (mut chosen, mut best) = (None, 0.0);
    for variable in 0..workspace.variables() {
        let score = workspace.number(Vector::Score, variable);
        if score > best {
            (chosen, best) = (Some(variable), score);
        }
    }
    chosen
}

/// About how much an equation can change from the middle of one side to its end.
#[inline(always)]
fn smear(workspace: &Workspace<impl Lanes, impl Shared + ?Sized>, equation: usize, variable: usize) -> f64 {
    let (middle, radius) = workspace.entry(equation, variable);
    ((middle.abs() + radius) * workspace.side(variable).radius()).min(1e300)
}

/// Zero if rounding errors hide whatever the variable does, as they do around a multiple root.
#[inline(always)]
fn share_of_variation(workspace: &Workspace<impl Lanes, impl Shared + ?Sized>, variable: usize) -> f64 {
    let side = workspace.side(variable);
    if Tolerance::NEAR_SINGULAR.admits(side)
        && workspace.number(Vector::RoundingError, variable) >= side.radius()
    {
        return 0.0;
    }
    let (mut share, mut is_visible) = (f64::MIN_POSITIVE, false);
    for equation in 0..workspace.variables() {
        let (smear, (residual, error)) =
            (smear(workspace, equation, variable), workspace.entry(equation, workspace.variables()));
        if smear > 0.0 {
            share += smear / workspace.number(Vector::Variation, equation);
            is_visible |= smear > error || residual.abs() > 2.0 * error;
        }
    }
    if is_visible { share } else { 0.0 }
}
