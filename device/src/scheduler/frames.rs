//! The frames of joins: a continuation's payload, and a counter in the last word.
//!
//! Each lane has a free frame at hand, and room for one that it frees. After a step the warp evens
//! these out through its cache in shared memory. What the cache cannot hold goes to a list of the
//! lane's own, so only frames that move between workers touch the pool's lists.

use core::cell::Cell;
use core::sync::atomic::AtomicU64;

use bytemuck::Pod;

use super::free_list::FreeList;
use super::memory::Warp;
use super::words::Quad;
use super::worker::Worker;
use crate::abi::{Fault, Launch, cause};
use crate::hardware::Hardware;
use crate::{Cells, Graph};

/// A counter holds the continuation's id, an unused bit, and the awaited replies.
pub const ID_SHIFT: u32 = 27;
pub const AWAITED: u32 = (1 << 26) - 1;

/// A payload of up to this size moves in quads, since the number of requests to memory is what limits
/// small joins.
pub type Small = [Quad; 4];

/// The most frames in a lane's own list.
const MOST_LISTED: u32 = 64;

/// One lane's free frames. Zero is none.
#[derive(Default)]
pub struct Frames {
    at_hand: Cell<u32>,
    freed: Cell<u32>,
    /// The lane's own list, linked through the frames' first words, and its length.
    list: Cell<u32>,
    listed: Cell<u32>,
    /// How many the warp's cache holds. All lanes agree on it.
    cached: Cell<u32>,
    /// Frames taken less frames freed, wrapping.
    pub open: Cell<u32>,
}

#[inline(always)]
fn free_frames<'a, H: Hardware>(
    warp: Warp<'a, H>,
    words: u32,
) -> FreeList<'a, H, impl Fn(u32) -> Option<&'a AtomicU64>> {
    FreeList { warp, shards: &warp.durable().free_frames, link: move |frame| warp.frame_link(words, frame) }
}

#[inline(never)]
fn new_frame<H: Hardware>(warp: Warp<'_, H>, words: u32) -> u32 {
    free_frames(warp, words).take(
        &warp.launch().frames,
        &warp.durable().fresh_frames,
        0,
        cause::FRAMES_LOW,
        Fault::FramesFull,
    )
}

#[inline(never)]
fn free_frame<H: Hardware>(warp: Warp<'_, H>, words: u32, frame: u32) {
    if frame != 0 {
        free_frames(warp, words).push(frame);
    }
}

impl<'a, G: Graph, H: Hardware> Worker<'a, G, H> {
    pub const FRAME_WORDS: u32 = G::OUTLINE.frame_words();

    /// The part of a frame, from `word` on, that holds a `T`.
    #[inline(always)]
    pub fn in_frame<T: Pod>(&self, word: u32) -> Cells<'a, T> {
        let words = word as usize..word as usize + size_of::<T>().div_ceil(4);
        self.warp.frames(self.launch, Self::FRAME_WORDS).slice(words).cast()
    }

    #[inline(always)]
    fn quads(&self, frame: u32, count: usize) -> Cells<'a, Quad> {
        let first = (frame * (Self::FRAME_WORDS / 4)) as usize;
        self.warp.frame_quads(self.launch, Self::FRAME_WORDS).slice(first..first + count)
    }

    #[inline(always)]
    pub fn fill_frame<T: Pod>(&self, frame: u32, payload: T, counter: u32) {
        let (bytes, last) = (size_of::<T>(), Self::FRAME_WORDS.wrapping_sub(1));
        if bytes > size_of::<Small>() {
            self.in_frame(frame * Self::FRAME_WORDS).set(0, payload);
        } else {
            let (mut quads, count) = (Small::default(), bytes.div_ceil(size_of::<Quad>()));
            bytemuck::bytes_of_mut(&mut quads)[..bytes].copy_from_slice(bytemuck::bytes_of(&payload));
            let has_counter = 4 * count as u32 > last;
            if has_counter {
                quads[count - 1].0[3] = counter;
            }
            (0..count).for_each(|index| self.quads(frame, count).set(index, quads[index]));
            if has_counter {
                return;
            }
        }
        self.in_frame(frame * Self::FRAME_WORDS + last).set(0, counter);
    }

    #[inline(always)]
    pub fn read_frame<T: Pod>(&self, frame: u32) -> T {
        let bytes = size_of::<T>();
        if bytes > size_of::<Small>() {
            return self.in_frame(frame * Self::FRAME_WORDS).get(0);
        }
        let quads = self.read_quads(frame, bytes.div_ceil(size_of::<Quad>()));
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&quads)[..bytes])
    }

    #[inline(always)]
    fn read_quads(&self, frame: u32, count: usize) -> Small {
        let mut quads = Small::default();
        (0..count).for_each(|index| {
            quads[index] = bytemuck::cast(self.quads(frame, count).cast().get_whole(index))
        });
        quads
    }

    /// In the simulator, checks that the join of `reply` still waits.
    #[inline(always)]
    #[track_caller]
    pub fn check_awaited(&self, reply: u32) {
        if H::HOOKS.is_some() && Self::FRAME_WORDS != 0 && reply != 0 {
            let counter = self.in_frame::<u32>(reply | Self::FRAME_WORDS.wrapping_sub(1)).get(0);
            assert!(counter & AWAITED != 0, "this reply was already answered");
        }
    }

    /// From any lane.
    #[inline(always)]
    pub fn take_frame(&self) -> u32 {
        let frames = &self.frames;
        frames.open.set(frames.open.get().wrapping_add(1));
        let mut frame = frames.at_hand.replace(frames.freed.take());
        if frame == 0 {
            frame = self.unlist();
        }
        if frame == 0 {
            frame = new_frame(self.warp, Self::FRAME_WORDS);
            self.heed_alarm();
        }
        frame
    }

    #[inline(always)]
    fn enlist(&self, frame: u32) {
        let frames = &self.frames;
        if frames.listed.get() == MOST_LISTED {
            return free_frame(self.warp, Self::FRAME_WORDS, frame);
        }
        frames.listed.set(frames.listed.get() + 1);
        self.warp
            .frames(self.launch, Self::FRAME_WORDS)
            .set((frame * Self::FRAME_WORDS) as usize, frames.list.replace(frame));
    }

    /// A frame of the lane's own list, or zero.
    #[inline(always)]
    fn unlist(&self) -> u32 {
        let frames = &self.frames;
        let Some(left) = frames.listed.get().checked_sub(1) else { return 0 };
        frames.listed.set(left);
        let first = frames.list.get().wrapping_mul(Self::FRAME_WORDS);
        frames.list.replace(self.warp.frames(self.launch, Self::FRAME_WORDS).get(first as usize))
    }

    /// From any lane.
    #[inline(always)]
    pub fn release_frame(&self, frame: u32) {
        let frames = &self.frames;
        frames.open.set(frames.open.get().wrapping_sub(1));
        let Some(frame) = H::HOOKS.map_or(Some(frame), |hooks| hooks.quarantine(frame)) else { return };
        if frames.at_hand.get() == 0 {
            frames.at_hand.set(frame);
        } else if frames.freed.get() == 0 {
            frames.freed.set(frame);
        } else {
            self.enlist(frame);
        }
    }

    /// From all lanes, after a step.
    #[inline(always)]
    pub fn balance_frames(&self) {
        if Self::FRAME_WORDS == 0 {
            return;
        }
        let (warp, frames) = (self.warp, &self.frames);
        let (cache, room) = (warp.frame_cache(self.launch), self.launch.block.frame_cache_len);
        let (freed, mut cached) = (frames.freed.take(), frames.cached.get());
        let (giving, wanting) = (warp.ballot(freed != 0), warp.ballot(frames.at_hand.get() == 0));
        if freed != 0 {
            match cached + warp.rank(giving) {
                place if place < room => cache.set(place, freed),
                _ => self.enlist(freed),
            }
        }
        cached = (cached + giving.count_ones()).min(room);
        warp.sync();
        if frames.at_hand.get() == 0 && warp.rank(wanting) < cached {
            frames.at_hand.set(cache.get(cached - 1 - warp.rank(wanting)));
        }
        frames.cached.set(cached.saturating_sub(wanting.count_ones()));
        warp.sync();
    }

    /// From all lanes: returns the worker's free frames, for the job's next launch.
    #[inline(always)]
    pub fn return_frames(&self) {
        if Self::FRAME_WORDS == 0 {
            return;
        }
        while let Some(frame) = H::HOOKS.and_then(|hooks| hooks.end_quarantine()) {
            free_frame(self.warp, Self::FRAME_WORDS, frame);
        }
        free_frame(self.warp, Self::FRAME_WORDS, self.frames.at_hand.take());
        free_frame(self.warp, Self::FRAME_WORDS, self.frames.freed.take());
        while self.frames.listed.get() != 0 {
            free_frame(self.warp, Self::FRAME_WORDS, self.unlist());
        }
        for place in (H::lane()..self.frames.cached.take()).step_by(H::LANES as usize) {
            free_frame(self.warp, Self::FRAME_WORDS, self.warp.frame_cache(self.launch).get(place));
        }
    }
}

impl<H: Hardware> Warp<'_, H> {
    /// From any lane: makes the frame that `reply` points into wait for `more` further replies.
    #[inline(always)]
    #[track_caller]
    pub fn await_more(self, launch: &Launch, frame_words: u32, reply: u32, more: u32) {
        if frame_words != 0 && reply != 0 {
            let (frames, counter) = (self.frames(launch, frame_words), (reply | (frame_words - 1)) as usize);
            let before = frames.fetch_add(counter, more);
            assert!(before & AWAITED != 0, "this reply was already answered");
            assert!(more <= AWAITED - (before & AWAITED), "a join waits for at most 2^26 - 1 replies");
        }
    }
}
