//! Which procedure a worker runs next.

use super::pace::FAIR_TURNS;
use super::priority::sort;
use super::stack::Stack;
use super::worker::Worker;
use crate::Graph;
use crate::hardware::Hardware;
use crate::layout::StackLayout;

/// No waste is larger.
const MOST_WASTE: u32 = (1 << 23) - 1;

impl<H: Hardware> Stack<'_, H> {
    /// The lane time that a step of `tasks` tasks would leave unused. A half-empty batch of short
    /// steps is better run than one of long steps, which it may go on to fill.
    #[inline(always)]
    fn waste(self, tasks: u32) -> u32 {
        let layout = self.layout();
        let idle_lanes = layout.batch.saturating_sub(tasks) * layout.threads;
        (idle_lanes * (self.state().step_ticks.get() / 256 + 1)).min(MOST_WASTE)
    }

    #[inline(always)]
    fn next_waste(self) -> u32 {
        if self.has_chunks() || self.layout().is(StackLayout::RANGE) { 0 } else { self.waste(self.top()) }
    }
}

impl<'a, G: Graph, H: Hardware> Worker<'a, G, H> {
    /// The stack of the procedure `id`, if it may run now and has tasks.
    #[inline(always)]
    fn runnable(&self, id: u32) -> Option<Stack<'a, H>> {
        let stack = Stack { warp: self.warp, id };
        let active = const { G::OUTLINE.phases.is_empty() } || self.warp.state().active.get() >> id & 1 != 0;
        (active && !stack.is_empty()).then_some(stack)
    }

    #[inline(always)]
    fn any_other(&self, id: u32, test: impl Fn(Stack<'a, H>) -> bool) -> bool {
        let passes = |other| other != id && self.runnable(other).is_some_and(&test);
        Self::COUNT > 1 && self.warp.any((0..Self::COUNT).any(passes))
    }

    /// Whether any procedure but `id` has tasks to run.
    #[inline(always)]
    pub fn others_wait(&self, id: u32) -> bool {
        self.any_other(id, |_| true)
    }

    /// Whether another procedure would waste less than `id` does with `tasks` tasks.
    #[inline(always)]
    pub fn has_fuller(&self, id: u32, tasks: u32) -> bool {
        self.any_other(id, |other| other.next_waste() < Stack { warp: self.warp, id }.waste(tasks))
    }

    /// Priority decides first; then a crowded stack wins, then the least waste, then a
    /// continuation, since that frees a frame, and then the `last` procedure.
    #[inline(always)]
    pub fn choose(&self, last: u32, turn: u32) -> Option<u32> {
        if Self::COUNT == 1 {
            return self.warp.any(self.runnable(0).is_some()).then_some(0);
        }
        let fair = turn >= FAIR_TURNS.0 && (turn.is_power_of_two() || turn.is_multiple_of(FAIR_TURNS.1));
        let first =
            if fair { (turn.min(FAIR_TURNS.1).ilog2() + turn / FAIR_TURNS.1) % Self::COUNT } else { last };
        let (mut chosen, mut best) = (Self::COUNT, 0);
        self.warp.sync();
        for id in 0..Self::COUNT {
            let Some(stack) = self.runnable(id) else { continue };
            let (layout, mut urgency) = (stack.layout(), u32::MAX);
            if const { G::OUTLINE.has_priorities() } && layout.is(StackLayout::PRIORITY) {
                sort(self.warp, id);
                urgency = !stack.best_key();
            }
            let merit = u32::from(stack.top() >= layout.crowded) << 24
                | (MOST_WASTE - stack.next_waste()) << 1
                | u32::from(layout.is(StackLayout::CONTINUATION));
            let soon = if id >= first { Self::COUNT + first - id } else { first - id };
            let score = u64::from(urgency) << 32 | u64::from(if fair { 0 } else { merit } << 6 | soon);
            if score > best {
                (chosen, best) = (id, score);
            }
        }
        // The shuffle tells the assembler that the lanes stay together.
        Some(self.warp.shuffle(chosen, 0)).filter(|id| *id < Self::COUNT)
    }
}
