//! Choosing the variable to branch on.

use bytemuck::{Pod, Zeroable};

use super::cells::Cells;
use super::decision::Decision;
use super::lanes::Lanes;
use super::program::View;
use super::random::Random;
use super::space::Space;
use super::strategy::{ValueChoice, VariableChoice};

/// A choice between a decision and its opposite, neither of which leaves the domain as it is.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Branch {
    /// The side to try first.
    pub decision: Decision,
    /// A position in the program's `views`. The phases' variables before it are fixed at every node below this
    /// one, so [`Selector::select`] skips them.
    pub cursor: u32,
}

/// The variable that is to be branched on.
#[derive(Clone, Copy)]
pub struct Selection {
    /// Its position in the program's `views`.
    pub position: u32,
    /// The [`cursor`](Branch::cursor) of its branch.
    pub cursor: u32,
    /// That of the phase which was being searched.
    pub value: ValueChoice,
}

/// A change to the order of the phases: those before a position are searched as one, by another choice.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Reordering {
    /// The end of a phase in the program's `views`, or 0.
    pub until: u32,
    pub variable: VariableChoice,
}

impl Reordering {
    pub const NONE: Self = Self { until: 0, variable: VariableChoice::INPUT_ORDER };
}

/// For `dom_w_deg`: how often each variable's propagators have failed. Every task adds to them atomically.
pub type Weights<'a> = swingletree::Cells<'a, i32>;

const NO_CANDIDATE: i64 = i64::MAX;

/// A long phase is scanned in blocks of this many variables, so that the scan can end early.
const BLOCK: u32 = 512;

/// How to rank the unfixed variables.
#[derive(Clone, Copy)]
pub struct Selector<'a> {
    pub weights: Weights<'a>,
    pub reordering: Reordering,
    /// The seed with which to break ties and blur the weights. With 0, ties go to the earliest variable.
    pub noise: u32,
    /// Nothing has failed for long, so the solver's own choices may take the best variable of the first block
    /// that has any. That keeps a long descent linear in the size of the model.
    pub stops_early: bool,
}

impl Selector<'_> {
    /// The variable for a node that is at its fixpoint, or `None` if the node is a solution. All lanes call it.
    ///
    /// `cursor` is 0 or that of a branch above.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn select(
        self,
        space: &Space<'_, impl Cells>,
        lanes: &mut impl Lanes,
        mut cursor: u32,
    ) -> Option<Selection> {
        for phase in space.program().phases {
            let (choice, end) = match self.reordering {
                Reordering { until, variable } if phase.start < until => (variable, until),
                _ => (phase.variable, phase.start + phase.len),
            };
            cursor = cursor.max(phase.start);
            let (mut block, mut best) = (cursor, NO_CANDIDATE);
            while block < end {
                let len = BLOCK.min(end - block);
                best = lanes.reduce(best.min(self.best_of(space, lanes, choice, block, len)), i64::min);
                block += len;
                if best == NO_CANDIDATE {
                    cursor = block;
                } else if self.is_good_enough(choice, (best >> 32) as i32) {
                    break;
                }
            }
            if best != NO_CANDIDATE {
                let position = best as u32 ^ self.tie_break(choice);
                let cursor = if choice.is_in_order() { position } else { cursor };
                return Some(Selection { position, cursor, value: phase.value });
            }
        }
        None
    }

    /// The score and the position of this lane's best candidate in a block.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn best_of(
        self,
        space: &Space<'_, impl Cells>,
        lanes: &impl Lanes,
        choice: VariableChoice,
        start: u32,
        len: u32,
    ) -> i64 {
        let mut best = NO_CANDIDATE;
        for position in lanes.strided(start, len) {
            let view = space.view(position);
            if space.min(view) < space.max(view)
                && (choice != VariableChoice::HINTED || space.contains(view, space.program().hint(position)))
            {
                let score = self.score(space, view, choice);
                best = best.min((i64::from(score) << 32) | i64::from(position ^ self.tie_break(choice)));
                if choice.is_in_order() {
                    break;
                }
            }
        }
        best
    }

    /// What the positions are XORed with before they are compared. The top bit stays clear, so that no
    /// candidate equals [`NO_CANDIDATE`].
    #[inline(always)]
    fn tie_break(self, choice: VariableChoice) -> u32 {
        if choice.is_in_order() { 0 } else { self.noise >> 1 }
    }

    /// Whether the later blocks can be skipped.
    #[inline(always)]
    fn is_good_enough(self, choice: VariableChoice, score: i32) -> bool {
        match choice {
            VariableChoice::FIRST_FAIL => score == ordered(2),
            VariableChoice::DOM_W_DEG | VariableChoice::RANDOM => self.stops_early,
            _ => choice.is_in_order(),
        }
    }

    /// Lower is better.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn score(self, space: &Space<'_, impl Cells>, view: View, choice: VariableChoice) -> i32 {
        let mut random = Random::new(self.noise).fork(view.slot);
        match choice {
            VariableChoice::INPUT_ORDER | VariableChoice::HINTED => 0,
            VariableChoice::SMALLEST => space.min(view) as i32,
            VariableChoice::LARGEST => space.min(-view) as i32,
            VariableChoice::MAX_REGRET => ordered(!((space.nth(view, 1) - space.min(view)) as u32)),
            VariableChoice::RANDOM => random.bits() as i32,
            _ => match (choice, space.size(view)) {
                (VariableChoice::FIRST_FAIL, size) => ordered(size),
                (VariableChoice::ANTI_FIRST_FAIL, size) => ordered(!size),
                (_, size) => {
                    let weight = self.weights.load(view.variable() as usize).max(1) as f32;
                    let blur = if self.noise == 0 { 1.0 } else { 1.0 + random.fraction() };
                    // Positive floats are ordered as their bits are.
                    (size as f32 * blur / weight).to_bits() as i32
                }
            },
        }
    }
}

/// Maps unsigned numbers to signed ones, in order.
#[inline(always)]
fn ordered(number: u32) -> i32 {
    (number ^ (1 << 31)) as i32
}

/// Adds to the weights of the variables of a propagator that failed.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn bump_weights(space: &Space<'_, impl Cells>, lanes: &impl Lanes, conflict: u32, weights: Weights<'_>) {
    let starts = space.program().scope_starts;
    let (start, end) = (starts[conflict], starts[conflict + 1]);
    for index in lanes.strided(start, end - start) {
        let variable = space.program().scopes[index];
        // The cap leaves room for every task to add at once without an overflow.
        if weights.load(variable as usize) < 1 << 30 {
            weights.fetch_add(variable as usize, 1);
        }
    }
}
