//! Allocates the frames of joins, mostly without touching global memory. A free frame is in one of:
//!
//! 1. a lane's registers: one to take, and one that it has freed;
//! 2. the warp's cache in shared memory, through which the lanes even those out after each batch;
//! 3. a lane's private list, linked through the frames' first words;
//! 4. the global free list, which therefore sees only frames that move between workers.

use core::cell::Cell;
use core::marker::PhantomData;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::free_list::FreeList;
use super::pool::{free_list, take_block};
use crate::abi::{CacheLine, Fault, Launch, cause};
use crate::api::Graph;
use crate::hardware::Hardware;
use crate::hardware::Scope::Device;
use crate::scheduler::sync::Warp;

/// The most frames in the private lists of a worker's lanes.
const MOST_LISTED: u32 = 2048;
/// For each thread of a CPU, the frames that have a cache line to themselves.
const SPACED_FRAMES: u32 = 1024;

/// One lane's free frames. Zero is none.
pub struct FrameCache<'a, G, H: Hardware> {
    warp: Warp<'a, H>,
    launch: &'a Launch,
    next: Cell<u32>,
    freed: Cell<u32>,
    /// The head of the private list, and its length.
    list: Cell<u32>,
    listed: Cell<u32>,
    /// How many the warp's cache holds. All lanes agree on it.
    cached: Cell<u32>,
    /// Frames allocated less frames freed, wrapping.
    open: Cell<u32>,
    graph: PhantomData<G>,
}

#[inline(always)]
fn free_frames<'a, H: Hardware>(
    warp: Warp<'a, H>,
    words: u32,
) -> FreeList<'a, H, impl Fn(u32) -> Option<&'a AtomicU64>, true> {
    free_list(warp, &warp.allocators().free_frames, move |frame| warp.frame_link(words, frame))
}

/// How far apart new frames are. A CPU's threads would pass a line of frames to and fro, so there the first
/// ones, which are reused all the time, get a line each.
#[inline(always)]
fn spacing<H: Hardware>(warp: Warp<'_, H>, words: u32) -> u32 {
    let (launch, per_line) = (warp.launch(), (size_of::<CacheLine>() as u32 / 4).div_ceil(words.max(1)));
    let spaced = (launch.frames.soft_limit / 4).min(SPACED_FRAMES * per_line * launch.workers);
    let is_early = || H::load(&warp.allocators().fresh_frames.0, Relaxed, Device) < spaced.into();
    if H::LANES == 1 && is_early() { per_line } else { 1 }
}

#[inline(never)]
fn allocate_global<H: Hardware>(warp: Warp<'_, H>, words: u32) -> u32 {
    let (list, fresh) =
        (free_frames(warp, words), (&warp.allocators().fresh_frames.0, 0, spacing(warp, words)));
    let pop = |thorough| list.pop(thorough);
    take_block(warp, &warp.launch().frames, pop, fresh, cause::FRAMES_LOW)
        .unwrap_or_else(|| warp.fail(Fault::FramesFull))
}

#[inline(never)]
fn free_global<H: Hardware>(warp: Warp<'_, H>, words: u32, frame: u32) {
    if frame != 0 {
        free_frames(warp, words).push(frame);
    }
}

impl<'a, G: Graph, H: Hardware> FrameCache<'a, G, H> {
    const WORDS: u32 = G::INFO.frame_words();

    #[inline(always)]
    pub fn new(warp: Warp<'a, H>, launch: &'a Launch) -> Self {
        let [next, freed, list, listed, cached, open] = [const { Cell::new(0) }; _];
        Self { warp, launch, next, freed, list, listed, cached, open, graph: PhantomData }
    }

    /// The joins that this lane has made, less those that it has completed, wrapping.
    #[inline(always)]
    pub fn open_joins(&self) -> u32 {
        self.open.get()
    }

    /// From any lane. `after_global` is called if it used the global pool, which may have asked for a pause.
    #[inline(always)]
    pub fn allocate(&self, after_global: impl FnOnce()) -> u32 {
        self.open.set(self.open.get().wrapping_add(1));
        let mut frame = self.next.replace(self.freed.take());
        if frame == 0 {
            frame = self.pop_private();
        }
        if frame == 0 {
            frame = allocate_global(self.warp, Self::WORDS);
            after_global();
        }
        frame
    }

    /// From any lane.
    #[inline(always)]
    pub fn free(&self, frame: u32) {
        self.open.set(self.open.get().wrapping_sub(1));
        let Some(frame) = H::HOOKS.map_or(Some(frame), |hooks| hooks.quarantine(frame)) else { return };
        if self.next.get() == 0 {
            self.next.set(frame);
        } else if self.freed.get() == 0 {
            self.freed.set(frame);
        } else {
            self.push_private(frame);
        }
    }

    #[inline(always)]
    fn push_private(&self, frame: u32) {
        // A CPU's few frames must not all be on one thread's list.
        let share =
            if H::LANES == 1 { self.launch.frames.last / (4 * self.launch.workers) } else { u32::MAX };
        if self.listed.get() >= share.min(MOST_LISTED / H::LANES) {
            return free_global(self.warp, Self::WORDS, frame);
        }
        self.listed.set(self.listed.get() + 1);
        self.warp
            .frames(self.launch, Self::WORDS)
            .set((frame * Self::WORDS) as usize, self.list.replace(frame));
    }

    #[inline(always)]
    fn pop_private(&self) -> u32 {
        let Some(left) = self.listed.get().checked_sub(1) else { return 0 };
        self.listed.set(left);
        let link = self.list.get().wrapping_mul(Self::WORDS);
        self.list.replace(self.warp.frames(self.launch, Self::WORDS).get(link as usize))
    }

    /// From all lanes, after a batch: passes freed frames to the lanes that have none.
    #[inline(always)]
    pub fn rebalance(&self) {
        if Self::WORDS == 0 {
            return;
        }
        let warp = self.warp;
        let (cache, room) = (warp.frame_cache(self.launch), self.launch.block.frame_cache_len);
        let (freed, mut cached) = (self.freed.take(), self.cached.get());
        let (giving, wanting) = (warp.ballot(freed != 0), warp.ballot(self.next.get() == 0));
        if freed != 0 {
            match cached + warp.rank(giving) {
                entry if entry < room => cache.set(entry, freed),
                _ => self.push_private(freed),
            }
        }
        cached = (cached + giving.count_ones()).min(room);
        warp.sync();
        if self.next.get() == 0 && warp.rank(wanting) < cached {
            self.next.set(cache.get(cached - 1 - warp.rank(wanting)));
        }
        self.cached.set(cached.saturating_sub(wanting.count_ones()));
        warp.sync();
    }

    /// From all lanes: moves the worker's free frames to the global list, for the job's next launch.
    #[inline(always)]
    pub fn flush(&self) {
        if Self::WORDS == 0 {
            return;
        }
        let free = |frame| free_global(self.warp, Self::WORDS, frame);
        while let Some(frame) = H::HOOKS.and_then(|hooks| hooks.end_quarantine()) {
            free(frame);
        }
        free(self.next.take());
        free(self.freed.take());
        while self.listed.get() != 0 {
            free(self.pop_private());
        }
        for entry in (H::lane()..self.cached.take()).step_by(H::LANES as usize) {
            free(self.warp.frame_cache(self.launch).get(entry));
        }
    }
}
