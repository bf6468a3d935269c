//! Choosing what to try next.

use bytemuck::{Pod, Zeroable};

use super::lanes::Teamwork;
use super::{Cells, Lanes, Space, View};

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

    /// Whether the other side of the branch may have a hole.
    pub const fn picks_inside(self) -> bool {
        matches!(self, Self::MEDIAN | Self::RANDOM)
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

/// One side of a branch. It means the same at every node and on every device, so a list of decisions
/// names a subtree, and they may be applied in any order before one propagation.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Decision {
    /// A slot, times four, plus the relation.
    subject: u32,
    value: i32,
}

impl Decision {
    const AT_LEAST: u32 = 0;
    /// With the lowest bit set as well, it means "different".
    const EQUAL: u32 = 2;

    fn new(view: View, relation: u32, value: i64) -> Self {
        Self { subject: (view.slot << 2) | relation, value: (value as i32).wrapping_sub(view.offset) }
    }

    /// The other side of the branch.
    pub fn opposite(self) -> Self {
        match self.subject & 3 {
            Self::AT_LEAST => Self { subject: self.subject ^ 4, value: 1 - self.value },
            _ => Self { subject: self.subject ^ 1, value: self.value },
        }
    }

    /// Whether this makes `earlier` needless, so that a path need not grow with each value that is tried.
    pub fn implies(self, earlier: Self) -> bool {
        self.subject == earlier.subject && self.subject & 3 == Self::AT_LEAST && self.value >= earlier.value
    }
}

/// A choice between a decision and its opposite, neither of which leaves the domain as it is.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Branch {
    /// The side to try first.
    pub decision: Decision,
    /// Where [`Space::branch`] may start to look at every node below this one.
    pub cursor: u32,
}

/// A cell for each variable, which all groups share.
type Weights<'a> = swingletree::Cells<'a, i32>;

const NO_CANDIDATE: i64 = i64::MAX;

impl<C: Cells> Space<'_, C> {
    /// Applies a decision. Any lane may call it; the next propagation sees to the rest.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn decide(&mut self, decision: Decision) {
        let (view, value) = (View::of(decision.subject >> 2), decision.value.into());
        match decision.subject & 3 {
            Decision::AT_LEAST => self.at_least(view, value),
            Decision::EQUAL => self.assign(view, value),
            _ => _ = self.remove(view, value),
        }
    }

    /// The branch at a stable node, or `None` if the node is a solution.
    ///
    /// `cursor` is 0 or that of a branch above. `random` is a fresh random number.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn branch(
        &self,
        lanes: &mut impl Lanes,
        cursor: u32,
        weights: Weights<'_>,
        random: u32,
    ) -> Option<Branch> {
        for phase in self.program.phases {
            let (start, end) = (phase.start.max(cursor), phase.start + phase.len);
            if start >= end {
                continue;
            }
            let in_order = phase.variable == VariableChoice::INPUT_ORDER;
            let mut best = NO_CANDIDATE;
            for index in lanes.share(start, end - start) {
                let view = self.view(index);
                if self.min(view) < self.max(view) {
                    let score = self.score(view, phase.variable, weights);
                    best = best.min((i64::from(score) << 32) | i64::from(index));
                    if in_order {
                        break;
                    }
                }
            }
            best = lanes.reduce(best, i64::min);
            if best != NO_CANDIDATE {
                let index = best as u32;
                let decision = self.split(self.view(index), phase.value, random);
                lanes.sync();
                return Some(Branch { decision, cursor: if in_order { index } else { start } });
            }
        }
        None
    }

    /// Adds to the weights of the variables of a propagator that failed.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn blame(&self, lanes: &impl Lanes, culprit: u32, weights: Weights<'_>) {
        let starts = self.program.scope_starts;
        let (start, end) = (starts[culprit], starts[culprit + 1]);
        for index in lanes.share(start, end - start) {
            let variable = self.program.scopes[index];
            // Far enough from wrapping for every group to add at once.
            if weights.load(variable as usize) < 1 << 30 {
                weights.fetch_add(variable as usize, 1);
            }
        }
    }

    /// Lower is better.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn score(&self, view: View, choice: VariableChoice, weights: Weights<'_>) -> i32 {
        let signed = |size: u32| (size ^ (1 << 31)) as i32;
        match choice {
            VariableChoice::FIRST_FAIL => signed(self.size(view)),
            VariableChoice::ANTI_FIRST_FAIL => signed(!self.size(view)),
            VariableChoice::SMALLEST => self.min(view) as i32,
            VariableChoice::LARGEST => self.min(-view) as i32,
            // Positive floats are ordered as their bits are.
            VariableChoice::DOM_W_DEG => {
                let weight = weights.load(view.variable() as usize).max(1);
                (self.size(view) as f32 / weight as f32).to_bits() as i32
            }
            _ => 0,
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn split(&self, view: View, choice: ValueChoice, random: u32) -> Decision {
        let (min, max) = self.bounds(view);
        let at_least = |value: i64| Decision::new(view, Decision::AT_LEAST, value);
        let at_most = |value: i64| Decision::new(-view, Decision::AT_LEAST, -value);
        let rank = match choice {
            ValueChoice::MIN => return at_most(min),
            ValueChoice::MAX => return at_least(max),
            ValueChoice::SPLIT => return at_most((min + max) >> 1),
            ValueChoice::REVERSE_SPLIT => return at_least(((min + max) >> 1) + 1),
            ValueChoice::MEDIAN => (self.size(view) - 1) / 2,
            _ => ((u64::from(random) * u64::from(self.size(view))) >> 32) as u32,
        };
        match self.nth(view, rank) {
            value if self.has_holes(view) => Decision::new(view, Decision::EQUAL, value),
            // The opposite of an equality could not be stored, so cut the range there.
            value if value == max => at_least(value),
            value => at_most(value),
        }
    }
}
