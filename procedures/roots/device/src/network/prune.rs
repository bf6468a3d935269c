//! One step of the search: every contractor in turn, each as far as it has paid on the way to this box.

use bytemuck::{Pod, Zeroable};

use super::branching::{SHRUNK_SHARE, choose_cut, kept_share, score};
use super::envelope::Slopes;
use super::layout::Indices;
use super::newton::prove;
use super::propagation::{mark_all, propagate};
use super::relaxation::relax;
use super::shaving::{is_worth_shaving, shave};
use super::space::Space;
use crate::geometry::Tolerance;
use crate::lanes::Team;
use crate::newton::Verdict;

/// Shaving is tried on one box in so many, however often it has failed.
const MOST_MISSES: u16 = 4;

/// How hard to work on a box. Each box learns it from its parent.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Effort {
    /// Shaving ends after so many variables in a row for which it has not paid.
    most_failures: u32,
    /// How many boxes in a row have been shaved in vain, and how many are now passed over for that.
    misses: u16,
    skips: u16,
}

impl Effort {
    /// For a box of which nothing is known.
    pub const FIRST: Self = Self { most_failures: 16, misses: 0, skips: 0 };

    /// Whether to shave this box.
    #[inline]
    fn is_due(&mut self) -> bool {
        let is_due = self.skips == 0;
        self.skips = self.skips.saturating_sub(1);
        is_due
    }

    /// Learns from a box for which shaving has paid after at most `longest_wait` variables, or never if that is zero.
    #[inline]
    fn learn(&mut self, longest_wait: u32) {
        self.most_failures = (2 * longest_wait).max(self.most_failures / 2).max(1);
        self.misses = if longest_wait > 0 { 0 } else { (self.misses + 1).min(MOST_MISSES) };
        self.skips = self.misses.saturating_sub(1);
    }
}

/// What [`prune`] made of a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pruned {
    /// It has shrunk so much that it should be pruned again.
    Shrunk,
    Stable(Verdict),
}

/// Trims the box of a space, and proves a root in it or chooses a cut. It shaves only if it is given an `effort`.
/// All lanes call `should_yield` together now and then, and shaving is cut short if it says so.
#[inline]
pub fn prune(
    space: &Space<impl Team>,
    effort: Option<&mut Effort>,
    tolerance: Tolerance,
    should_yield: impl Fn() -> bool,
) -> Pruned {
    const EXCLUDED: Pruned = Pruned::Stable(Verdict::Excluded);
    mark_all(space);
    // One loop, so that the kernel has one copy of each contractor.
    for stage in 0..3 {
        let slopes = if stage == 1 { Slopes::Secant } else { Slopes::Flattest };
        if (stage > 0 && !relax(space, slopes)) || !propagate(space, space.variables()) {
            return EXCLUDED;
        }
        if stage == 0 {
            let verdict = prove(space, tolerance);
            if !matches!(verdict, Verdict::Split(_)) {
                return Pruned::Stable(verdict);
            }
        } else if has_shrunk(space, tolerance) {
            return Pruned::Shrunk;
        }
    }
    if effort.is_some_and(|effort| effort.is_due() && !shave_some(space, effort, tolerance, should_yield)) {
        return EXCLUDED;
    }
    match choose_cut(space, tolerance) {
        Some(variable) if !has_shrunk(space, tolerance) => Pruned::Stable(Verdict::Split(variable)),
        _ => Pruned::Shrunk,
    }
}

/// Whether a quarter of the sides have shrunk well, so that the box is worth trimming again without a cut.
#[inline]
fn has_shrunk(space: &Space<impl Team>, tolerance: Tolerance) -> bool {
    let (team, variables) = (space.team(), space.variables());
    let is_narrower = |&variable: &usize| {
        kept_share(space, variable) < SHRUNK_SHARE && !tolerance.admits(space.range(variable))
    };
    4 * team.offsets(team.share(variables).filter(is_narrower).count() as u32).1 >= variables
}

/// Shaves the variables in the order of their scores, until too many in a row have not paid. Returns false if there is no root.
#[inline]
fn shave_some(
    space: &Space<impl Team>,
    effort: &mut Effort,
    tolerance: Tolerance,
    should_yield: impl Fn() -> bool,
) -> bool {
    let (team, variables) = (space.team(), space.variables());
    team.share(variables).for_each(|variable| space.set_index(Indices::Done, variable, 0));
    let (mut failures, mut longest_wait) = (0, 0);
    while failures < effort.most_failures && !should_yield() {
        team.sync();
        let best = team.best(variables, |variable| {
            let is_due = space.index(Indices::Done, variable) == 0 && is_worth_shaving(space.range(variable));
            if is_due { score(space, variable, tolerance) } else { 0.0 }
        });
        let Some(variable) = best else { break };
        let Some(has_paid) = shave(space, variable) else { return false };
        if team.lane() == 0 {
            space.set_index(Indices::Done, variable, 1);
        }
        failures += 1;
        if has_paid {
            (failures, longest_wait) = (0, longest_wait.max(failures));
        }
    }
    effort.learn(longest_wait);
    team.sync();
    true
}
