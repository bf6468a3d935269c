//! Which procedure a worker runs next. All lanes call these together.

use super::priority::{best_key, sort};
use super::stack::Stack;
use crate::abi::StackLayout;
use crate::api::{Graph, Order};
use crate::hardware::Hardware;
use crate::scheduler::sync::Warp;

/// It takes 23 bits of a score.
const MOST_WASTE: u32 = (1 << 23) - 1;
/// So that no procedure starves, some choices go round robin: the 16th since the worker was idle, the 32nd, the
/// 64th and so on, and then one in every `FAIR_PERIOD`. More would let a producer outrun its consumer.
const FIRST_FAIR_TURN: u32 = 16;
const FAIR_PERIOD: u32 = 2048;

/// The lane time that a batch of only `tasks` tasks would leave unused. A half-empty batch of quick tasks
/// is better run than one of slow tasks, which it may go on to fill.
#[inline(always)]
fn waste<H: Hardware>(stack: Stack<'_, H>, tasks: u32) -> u32 {
    let layout = stack.layout();
    let idle_lanes = layout.batch.saturating_sub(tasks) * layout.threads;
    (idle_lanes * (stack.state().batch_ticks.get() / 256 + 1)).min(MOST_WASTE)
}

#[inline(always)]
fn waste_of_next_batch<H: Hardware>(stack: Stack<'_, H>) -> u32 {
    if stack.has_chunks() || stack.layout().is(StackLayout::RANGE) { 0 } else { waste(stack, stack.top()) }
}

/// The stack of the procedure `id`, if it may run in this phase and has tasks.
#[inline(always)]
fn runnable<G: Graph, H: Hardware>(warp: Warp<'_, H>, id: u32) -> Option<Stack<'_, H>> {
    let stack = Stack::of(warp, id);
    let is_active = const { G::INFO.phases.is_empty() } || warp.state().active.get() >> id & 1 != 0;
    (is_active && !stack.is_empty()).then_some(stack)
}

#[inline(always)]
fn any_other<'a, G: Graph, H: Hardware>(
    warp: Warp<'a, H>,
    id: u32,
    test: impl Fn(Stack<'a, H>) -> bool,
) -> bool {
    let count = const { G::INFO.procedures.len() as u32 };
    let passes = |other| other != id && runnable::<G, H>(warp, other).is_some_and(&test);
    count > 1 && warp.any((0..count).any(passes))
}

/// Whether any procedure but `id` has tasks to run.
#[inline(always)]
pub fn others_wait<G: Graph, H: Hardware>(warp: Warp<'_, H>, id: u32) -> bool {
    any_other::<G, H>(warp, id, |_| true)
}

/// Whether another procedure would waste less than a batch of `tasks` tasks of `id`.
#[inline(always)]
pub fn other_is_fuller<G: Graph, H: Hardware>(warp: Warp<'_, H>, id: u32, tasks: u32) -> bool {
    any_other::<G, H>(warp, id, |other| waste_of_next_batch(other) < waste(Stack::of(warp, id), tasks))
}

/// The procedure for the worker's `turn`th time slice since it was idle. Priority decides first. Then a stack
/// past its high-water mark wins, then the least waste, then a continuation, since that frees a frame, then the
/// `last` procedure, and then one that has spilled.
#[inline(always)]
pub fn choose<G: Graph, H: Hardware>(warp: Warp<'_, H>, last: u32, turn: u32) -> Option<u32> {
    let count = const { G::INFO.procedures.len() as u32 };
    if count == 1 {
        return warp.any(runnable::<G, H>(warp, 0).is_some()).then_some(0);
    }
    let is_fair = turn >= FIRST_FAIR_TURN && (turn.is_power_of_two() || turn.is_multiple_of(FAIR_PERIOD));
    let preferred = if is_fair { (turn.min(FAIR_PERIOD).ilog2() + turn / FAIR_PERIOD) % count } else { last };
    let (mut chosen, mut best) = (count, 0);
    warp.sync();
    for id in 0..count {
        let Some(stack) = runnable::<G, H>(warp, id) else { continue };
        let (layout, mut urgency) = (stack.layout(), u32::MAX);
        if const { G::INFO.has_order(Order::Priority) } && layout.is(StackLayout::PRIORITY) {
            sort(stack);
            urgency = !best_key(stack);
        }
        let merit = u32::from(stack.top() >= layout.high_water) << 24
            | (MOST_WASTE - waste_of_next_batch(stack)) << 1
            | u32::from(layout.is(StackLayout::CONTINUATION));
        let nearness = if id >= preferred { count + preferred - id } else { preferred - id };
        // Or the first stage of a pipeline would get a turn while the second has spilled, and outrun it.
        let merit = merit << 1 | u32::from(id == last || stack.has_chunks());
        let score = u64::from(urgency) << 32 | u64::from(if is_fair { 0 } else { merit } << 6 | nearness);
        if score > best {
            (chosen, best) = (id, score);
        }
    }
    // The shuffle tells the assembler that the lanes stay together.
    Some(warp.shuffle(chosen, 0)).filter(|id| *id < count)
}
