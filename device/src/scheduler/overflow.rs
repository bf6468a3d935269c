//! Where children go when their stack is full in the middle of a step.
//!
//! A lane cannot spill alone, so it logs them in chunks of its own. When the warp has reconverged,
//! the lanes replay their logs together.

use super::memory::Warp;
use super::stack::Stack;
use super::words::Words;
use crate::abi::ChunkHeader;
use crate::hardware::Hardware;

/// The end of a lane's log: its last chunk, and the words used in that. An entry is a slot, then
/// padding, then the procedure's id.
#[derive(Clone, Copy, Default)]
pub struct Log {
    chunk: u32,
    used: u32,
}

#[inline(always)]
fn entry_words<H: Hardware>(warp: Warp<'_, H>, id: u32) -> u32 {
    (warp.stack_layout(id).slot_words + 1).next_multiple_of(4)
}

impl Log {
    /// From any lane: adds an entry for a task of the procedure `id`.
    #[inline(never)]
    #[cold]
    pub fn extended<H: Hardware>(mut self, warp: Warp<'_, H>, id: u32) -> Self {
        let words = entry_words(warp, id);
        if self.chunk == 0
            || (self.used + words) * 4 + size_of::<ChunkHeader>() as u32 > warp.launch().block.chunk_bytes
        {
            let chunk = warp.new_chunk();
            let header = warp.chunk(chunk).0;
            header.count.set(0);
            header.older.set(self.chunk);
            header.newer.set(self.used);
            self = Self { chunk, used: 0 };
        }
        self.used += words;
        warp.chunk(self.chunk).1.set(self.used - 1, id);
        self
    }

    /// The slot of the last entry, which is for the procedure `id`.
    #[inline(always)]
    pub fn last_slot<H: Hardware>(self, warp: Warp<'_, H>, id: u32) -> Words {
        warp.chunk(self.chunk).1.at(self.used - entry_words(warp, id))
    }

    #[inline(always)]
    fn last_id<H: Hardware>(self, warp: Warp<'_, H>) -> Option<u32> {
        (self.chunk != 0).then(|| warp.chunk(self.chunk).1.get(self.used - 1))
    }

    #[inline(always)]
    fn shortened<H: Hardware>(mut self, warp: Warp<'_, H>, id: u32) -> Self {
        self.used -= entry_words(warp, id);
        if self.used != 0 {
            return self;
        }
        let header = warp.chunk(self.chunk).0;
        let before = Self { chunk: header.older.get(), used: header.newer.get() };
        warp.free_chunk(self.chunk);
        before
    }
}

/// Makes every stack whole again after a step: its count true, and the logged tasks in it.
#[inline(never)]
pub fn settle<H: Hardware>(warp: Warp<'_, H>, mut log: Log) {
    warp.lead(|| {
        for id in 0..warp.launch().block.procedures {
            let stack = Stack { warp, id };
            stack.state().top.set(stack.top().min(stack.layout().capacity));
        }
    });
    loop {
        let mine = log.last_id(warp);
        let logging = warp.ballot(mine.is_some());
        if logging == 0 {
            return;
        }
        let id = warp.shuffle(mine.unwrap_or(0), logging.trailing_zeros());
        let (stack, adding) = (Stack { warp, id }, warp.ballot(mine == Some(id)));
        let layout = stack.layout();
        if stack.top() + adding.count_ones() > layout.capacity && stack.top() != 0 {
            stack.spill();
        }
        let (top, rank) = (stack.top(), warp.rank(adding));
        if mine == Some(id) && top + rank < layout.capacity {
            let (from, to) = (log.last_slot(warp, id), stack.slot(top + rank));
            for word in 0..layout.slot_words {
                to.set(word, from.get(word));
            }
            log = log.shortened(warp, id);
        }
        stack.set_top((top + adding.count_ones()).min(layout.capacity));
    }
}

/// Spills every crowded stack but `spared`, which is about to be drained.
#[inline(never)]
pub fn relieve<H: Hardware>(warp: Warp<'_, H>, spared: u32) {
    for id in (0..warp.launch().block.procedures).filter(|id| *id != spared) {
        let stack = Stack { warp, id };
        let layout = stack.layout();
        // Tasks for a later phase gain nothing from staying.
        let is_late = warp.state().active.get() >> id & 1 == 0;
        let most = if is_late && stack.top() >= layout.crowded { layout.per_chunk } else { layout.crowded };
        while stack.top() >= most {
            stack.spill();
        }
    }
}
