//! Choosing what to try next.

use super::cells::Cells;
use super::decision::Decision;
use super::lanes::Lanes;
use super::program::View;
use super::space::Space;
use super::strategy::{ValueChoice, VariableChoice};

/// A choice between a decision and its opposite, neither of which leaves the domain as it is.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Branch {
    /// The side to try first.
    pub decision: Decision,
    /// A position in the program's `views`. The phases' variables before it are fixed at every node below this
    /// one, so [`choose`] skips them.
    pub cursor: u32,
}

/// For `dom_w_deg`: how often each variable's propagators have failed. Every task adds to them atomically.
type Weights<'a> = swingletree::Cells<'a, i32>;

const NO_CANDIDATE: i64 = i64::MAX;

/// The branch at a node that is at its fixpoint, or `None` if the node is a solution. All lanes call it.
///
/// `cursor` is 0 or that of a branch above. `random` is a fresh random number.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn choose(
    space: &Space<'_, impl Cells>,
    lanes: &mut impl Lanes,
    cursor: u32,
    weights: Weights<'_>,
    random: u32,
) -> Option<Branch> {
    for phase in space.program().phases {
        let (start, end) = (phase.start.max(cursor), phase.start + phase.len);
        if start >= end {
            continue;
        }
        let in_order = phase.variable == VariableChoice::INPUT_ORDER;
        let mut best = NO_CANDIDATE;
        for index in lanes.strided(start, end - start) {
            let view = space.view(index);
            if space.min(view) < space.max(view) {
                let score = score(space, view, phase.variable, weights);
                best = best.min((i64::from(score) << 32) | i64::from(index));
                if in_order {
                    break;
                }
            }
        }
        best = lanes.reduce(best, i64::min);
        if best != NO_CANDIDATE {
            let index = best as u32;
            let decision = split(space, space.view(index), phase.value, random);
            lanes.sync();
            return Some(Branch { decision, cursor: if in_order { index } else { start } });
        }
    }
    None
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

/// Lower is better.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn score(space: &Space<'_, impl Cells>, view: View, choice: VariableChoice, weights: Weights<'_>) -> i32 {
    let signed = |size: u32| (size ^ (1 << 31)) as i32;
    match choice {
        VariableChoice::FIRST_FAIL => signed(size(space, view)),
        VariableChoice::ANTI_FIRST_FAIL => signed(!size(space, view)),
        VariableChoice::SMALLEST => space.min(view) as i32,
        VariableChoice::LARGEST => space.min(-view) as i32,
        // Positive floats are ordered as their bits are.
        VariableChoice::DOM_W_DEG => {
            let weight = weights.load(view.variable() as usize).max(1);
            (size(space, view) as f32 / weight as f32).to_bits() as i32
        }
        _ => 0,
    }
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn split(space: &Space<'_, impl Cells>, view: View, choice: ValueChoice, random: u32) -> Decision {
    let (min, max) = space.bounds(view);
    let at_least = |value: i64| Decision::at_least(view, value);
    let at_most = |value: i64| Decision::at_least(-view, -value);
    let rank = match choice {
        ValueChoice::MIN => return at_most(min),
        ValueChoice::MAX => return at_least(max),
        ValueChoice::SPLIT => return at_most((min + max) >> 1),
        ValueChoice::REVERSE_SPLIT => return at_least(((min + max) >> 1) + 1),
        ValueChoice::MEDIAN => (size(space, view) - 1) / 2,
        _ => ((u64::from(random) * u64::from(size(space, view))) >> 32) as u32,
    };
    match nth(space, view, rank) {
        value if space.has_bitset(view) => Decision::equal(view, value),
        // Without a bitset the other side could not remove the value, so cut the range there.
        value if value == max => at_least(value),
        value => at_most(value),
    }
}

/// How many values a view has.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn size(space: &Space<'_, impl Cells>, view: View) -> u32 {
    let (mut base, max) = space.bounds(view);
    if !space.has_bitset(view) {
        return (max - base + 1) as u32;
    }
    let mut size = 0;
    while base <= max {
        size += space.window(view, base).count_ones();
        base += 32;
    }
    size
}

/// The value that has `rank` smaller ones, for a rank below the size.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn nth(space: &Space<'_, impl Cells>, view: View, mut rank: u32) -> i64 {
    let (mut base, max) = space.bounds(view);
    if !space.has_bitset(view) {
        return base + i64::from(rank);
    }
    while base <= max {
        let bits = space.window(view, base);
        if rank < bits.count_ones() {
            let rest = (0..rank).fold(bits, |bits, _| bits & (bits - 1));
            return base + i64::from(rest.trailing_zeros());
        }
        rank -= bits.count_ones();
        base += 32;
    }
    max
}
