//! Each worker's own run of small frames.
//!
//! Small joins are limited by the requests that the second-level cache serves, and lanes share a request
//! only within one line. So a patch's frames are handed out low and side by side.
//!
//! Each frame has a bit in global memory, which is set while a worker has the frame, in use or at hand.
//! Only the patch's owner sets it. Whoever else frees the frame clears it, and so sends the frame home.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::memory::Warp;
use super::words::Words;
use crate::abi::{Launch, Patches};
use crate::hardware::Scope::Device;
use crate::hardware::{Hardware, Update};

/// Fewer free frames than this in a word are too scattered to hand out.
const AMPLE: u32 = 12;
/// With fewer ample words than this, the owner looks for frames that were sent home.
const FEW_WORDS: u32 = 12;

/// One lane's view of its worker's patch.
pub struct Patch<'a, H: Hardware> {
    pub warp: Warp<'a, H>,
    pub launch: &'a Launch,
    /// The first frame. If the worker has no patch, one that is far past all frames.
    pub first: u32,
}

impl Patches {
    /// The first frame of a worker's [`Patch`].
    #[inline(always)]
    pub(super) fn start_of(&self, worker: u32) -> u32 {
        if worker < self.count { self.first + worker * Self::FRAMES } else { 1 << 31 }
    }

    /// Whether `frame` is in any worker's patch.
    #[inline(always)]
    pub(super) fn hold(&self, frame: u32) -> bool {
        frame.wrapping_sub(self.first) < self.count * Self::FRAMES
    }
}

/// From any lane: frees those of 32 frames from `first` on that are in `frames`.
#[inline(always)]
fn clear_taken<H: Hardware>(warp: Warp<'_, H>, first: u32, frames: u32) {
    let (taken, shift) = warp.taken_bits(first);
    H::update(taken, Update::And(!(u64::from(frames) << shift)), Release, Device);
}

/// From any lane: frees a frame of any patch.
#[inline(always)]
pub fn send_home<H: Hardware>(warp: Warp<'_, H>, frame: u32) {
    clear_taken(warp, frame, 1);
}

/// From any lane: takes all that are free of 32 frames from `first` on.
#[inline(never)]
fn take_free<H: Hardware>(warp: Warp<'_, H>, first: u32) -> u32 {
    let (taken, shift) = warp.taken_bits(first);
    if (H::load(taken, Relaxed, Device) >> shift) as u32 == u32::MAX {
        return 0;
    }
    !(H::update(taken, Update::Or(u64::from(u32::MAX) << shift), Acquire, Device) >> shift) as u32
}

impl<H: Hardware> Patch<'_, H> {
    /// A bit for each frame that the worker has at hand, in a word for each lane. Any lane sets bits
    /// before a sync. After that, each may change its own word.
    #[inline(always)]
    fn free(&self) -> Words {
        self.warp.patch_words(self.launch)
    }

    /// Where `frame` is in the patch, if it is.
    #[inline(always)]
    pub fn place(&self, frame: u32) -> Option<u32> {
        Some(frame.wrapping_sub(self.first)).filter(|place| *place < Patches::FRAMES)
    }

    /// From any lane.
    #[inline(always)]
    pub fn take_back(&self, place: u32) {
        self.free().atomic(place / u32::BITS).fetch_or(1 << (place % u32::BITS), Relaxed);
    }

    /// From all lanes: one bit for each word that has ample free frames.
    #[inline(always)]
    pub fn ample(&self) -> u32 {
        self.warp.ballot(self.free().get(H::lane()).count_ones() >= AMPLE)
    }

    /// From all lanes: moves the free frames of `word` to `list`, and returns their number.
    #[inline(always)]
    pub fn hand_out(&self, word: u32, list: Words) -> u32 {
        let (warp, free) = (self.warp, self.free().get(word));
        warp.sync();
        if H::lane() == word {
            self.free().set(word, 0);
        }
        if free >> H::lane() & 1 != 0 {
            list.set(warp.rank(free), self.first + word * u32::BITS + H::lane());
        }
        free.count_ones()
    }

    /// From all lanes: if few frames are at hand, takes those that are free.
    #[inline(always)]
    pub fn replenish(&self) {
        let (warp, lane) = (self.warp, H::lane());
        if warp.any(self.ample().count_ones() < FEW_WORDS && self.launch.patches.hold(self.first)) {
            self.free().set(lane, self.free().get(lane) | take_free(warp, self.first + lane * u32::BITS));
            warp.sync();
        }
    }

    /// From all lanes, for the last time: leaves the frames at hand to the job's next launch.
    #[inline(always)]
    pub fn give_up(&self) {
        let free = self.free().get(H::lane());
        if free != 0 {
            clear_taken(self.warp, self.first + H::lane() * u32::BITS, free);
        }
    }
}
