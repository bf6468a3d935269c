//! Keeps a stack in order of priority, with the best task on top. All lanes call these together.

use super::copy::move_slots;
use super::stack::Stack;
use crate::hardware::Hardware;

/// Children that are spawned in bulk spill unsorted, so a chunk may hold just one good task. Refilling
/// until the batch is the best one could then take very long.
const MOST_REFILLS: u32 = 4;

/// The best priority of a stack that is sorted and not empty.
#[inline(always)]
pub fn best_key<H: Hardware>(stack: Stack<'_, H>) -> u32 {
    let spilled = if stack.has_chunks() { stack.state().chunk_key.get() } else { u32::MAX };
    stack.top().checked_sub(1).map_or(spilled, |top| stack.key(top).min(spilled))
}

/// Sorts the slots that were added since the last time, one for each lane at a time.
#[inline(never)]
pub fn sort<H: Hardware>(stack: Stack<'_, H>) {
    let (top, mut sorted) = (stack.top(), stack.state().sorted.get());
    while sorted < top {
        let new = (top - sorted).min(H::LANES);
        merge_in(stack, sorted, new);
        sorted += new;
    }
    stack.warp().set(&stack.state().sorted, top);
}

/// Merges the `new` slots above the `sorted` ones into them. Of equals, the newer ends up higher.
///
/// The new slots wait past the stack's capacity. Each old slot rises by the number of new ones that are
/// worse, from the top down. Each new slot then goes below all those that are better.
#[inline(always)]
fn merge_in<H: Hardware>(stack: Stack<'_, H>, sorted: u32, new: u32) {
    let (warp, layout, lane) = (stack.warp(), stack.layout(), H::lane());
    let aside = stack.slot(layout.capacity + lane);
    let key = if lane < new { stack.key(sorted + lane) } else { 0 };
    move_slots(warp, (lane < new).then(|| (stack.slot(sorted + lane), aside)), layout.slot_words);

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
        move_slots(warp, index.map(|index| (stack.slot(index), stack.slot(index + rise))), layout.slot_words);
        end = end.saturating_sub(H::LANES);
    }
    move_slots(warp, (lane < new).then(|| (aside, stack.slot(sorted + new - 1 - above))), layout.slot_words);
}

/// Sorts the stack, and refills it while its best chunk beats the middle of the next batch.
#[inline(always)]
pub fn sort_with_chunks<H: Hardware>(stack: Stack<'_, H>) {
    sort(stack);
    for _ in 0..MOST_REFILLS {
        let middle = stack.top().checked_sub(stack.layout().batch.div_ceil(2));
        if !stack.has_chunks()
            || middle.is_some_and(|index| stack.key(index) <= stack.state().chunk_key.get())
        {
            return;
        }
        stack.refill();
        sort(stack);
    }
}
