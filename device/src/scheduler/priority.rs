//! Keeps a stack in order of priority, with the best task on top.

use super::memory::Warp;
use super::stack::Stack;
use crate::hardware::Hardware;

/// Children that are spawned in bulk spill unsorted, so a chunk may hold just one good task.
const MOST_REFILLS: u32 = 4;

impl<H: Hardware> Stack<'_, H> {
    #[inline(always)]
    pub fn key(self, index: u32) -> u32 {
        self.slot(index).get(u32::from(self.layout().key_word))
    }

    /// The best priority of a stack that is sorted and not empty.
    #[inline(always)]
    pub fn best_key(self) -> u32 {
        let spilled = if self.has_chunks() { self.state().chunk_key.get() } else { u32::MAX };
        self.top().checked_sub(1).map_or(spilled, |top| self.key(top).min(spilled))
    }
}

/// Sorts the slots that were added since the last time, a lane's worth at a time.
#[inline(never)]
pub fn sort<H: Hardware>(warp: Warp<'_, H>, id: u32) {
    let stack = Stack { warp, id };
    let (top, mut sorted) = (stack.top(), stack.state().sorted.get());
    while sorted < top {
        let new = (top - sorted).min(H::LANES);
        merge_in(stack, sorted, new);
        sorted += new;
    }
    warp.set(&stack.state().sorted, top);
}

/// Merges the `new` slots above the `sorted` ones into them. Of equals, the newer ends up higher.
#[inline(always)]
fn merge_in<H: Hardware>(stack: Stack<'_, H>, sorted: u32, new: u32) {
    let (warp, layout, lane) = (stack.warp, stack.layout(), H::lane());
    let aside = stack.slot(layout.capacity + lane);
    let key = if lane < new { stack.key(sorted + lane) } else { 0 };
    warp.permute((lane < new).then(|| (stack.slot(sorted + lane), aside)), layout.slot_words);

    let mut above = 0;
    for other in 0..new {
        let other_key = warp.shuffle(key, other);
        above += u32::from(other_key < key || other_key == key && other > lane);
    }
    let mut end = sorted;
    while end > 0 {
        let index = end.checked_sub(lane + 1);
        let old_key = index.map_or(u32::MAX, |index| stack.key(index));
        let mut rise = 0;
        for other in 0..new {
            let outranks = old_key < warp.shuffle(key, other);
            rise += u32::from(outranks);
            let outranking = warp.ballot(outranks).count_ones();
            above += if other == lane { outranking } else { 0 };
        }
        if !warp.any(rise != 0) {
            break;
        }
        warp.permute(index.map(|index| (stack.slot(index), stack.slot(index + rise))), layout.slot_words);
        end = end.saturating_sub(H::LANES);
    }
    warp.permute((lane < new).then(|| (aside, stack.slot(sorted + new - 1 - above))), layout.slot_words);
}

/// Sorts the stack, after bringing back the best chunks while the next batch is better for it.
#[inline(always)]
pub fn bring_best<H: Hardware>(stack: Stack<'_, H>) {
    sort(stack.warp, stack.id);
    for _ in 0..MOST_REFILLS {
        let middle = stack.top().checked_sub(stack.layout().batch.div_ceil(2));
        if !stack.has_chunks()
            || middle.is_some_and(|index| stack.key(index) <= stack.state().chunk_key.get())
        {
            return;
        }
        stack.refill();
        sort(stack.warp, stack.id);
    }
}
