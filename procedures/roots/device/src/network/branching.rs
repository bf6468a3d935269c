//! Ranking the variables of a network, to shave them and to cut one. [`crate::branching`] has the rule.

use super::layout::{Intervals, Numbers};
use super::space::Space;
use crate::branching::{DECISIVE_SHARE, Smears, smear};
use crate::geometry::Tolerance;
use crate::lanes::Team;

/// What a variable's share counts in an equation that is linear in it.
const LINEAR_WEIGHT: f64 = 1e-3;
/// A side has shrunk well if it has kept less than this share of its width.
pub(super) const SHRUNK_SHARE: f64 = 0.6;

/// Notes how much each variable matters, from the linearisation of a Newton step.
///
/// A share counts as far as the derivative varies over the box. The relaxation deals with what is linear, and a
/// variable that many equations follow in step would otherwise be cut for ever.
#[inline]
pub(super) fn weigh_variables(space: &Space<impl Team>) {
    let (team, network) = (space.team(), space.network());
    let n = network.variables();
    let spread = |variable: usize, entry| smear(space.entry(entry).radius(), space.range(variable));
    let smear = |variable: usize, entry| smear(space.entry(entry).magnitude(), space.range(variable));
    for row in team.share(n) {
        let entries = network.row(row).filter(|&(column, _)| column < n);
        space.set_number(Numbers::Variation, row, entries.map(|(column, entry)| smear(column, entry)).sum());
    }
    team.sync();
    for variable in team.share(n) {
        let mut smears = Smears::default();
        for (row, entry) in network.column(variable).filter(|&(row, _)| row < n) {
            let residual = space.interval(Intervals::Constants, row);
            let residual =
                if residual.is_bounded() { (residual.midpoint(), residual.radius()) } else { (0.0, 0.0) };
            let (whole, curved) = (smear(variable, entry), spread(variable, entry));
            smears.add(
                whole,
                space.number(Numbers::Variation, row) / (curved / whole + LINEAR_WEIGHT),
                residual,
            );
        }
        space.set_number(Numbers::Share, variable, smears.share());
        space.set_number(Numbers::Radius, variable, space.range(variable).radius());
    }
    team.sync();
}

/// The share of its radius that a variable has kept since it was weighed.
#[inline]
pub(super) fn kept_share(space: &Space<impl Team>, variable: usize) -> f64 {
    (space.range(variable).radius() / space.number(Numbers::Radius, variable)).min(1.0)
}

/// How much a cut of this variable promises; zero if it could tell nothing.
#[inline]
pub(super) fn score(space: &Space<impl Team>, variable: usize, tolerance: Tolerance) -> f64 {
    let (side, kept) = (space.range(variable), kept_share(space, variable));
    let mut share = space.number(Numbers::Share, variable) * kept;
    // A side that is still shrinking fast has a small share, but is no reason to give the box up.
    if kept < SHRUNK_SHARE && tolerance.admits(side) {
        share = share.max(DECISIVE_SHARE);
    }
    let rounding_error = space.number(Numbers::RoundingError, variable);
    crate::branching::score(side, share, rounding_error, tolerance)
}

/// The variable to cut, unless no cut could tell more.
#[inline]
pub(super) fn choose_cut(space: &Space<impl Team>, tolerance: Tolerance) -> Option<usize> {
    space.team().sync();
    space.team().best(space.variables(), |variable| score(space, variable, tolerance))
}
