//! The host's side of its link to a running kernel.
#![allow(unsafe_code)]

use std::slice;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use swingletree_device::abi::{INBOX_CHUNKS, Link, best_key};

use crate::executor::Allocation;
use crate::workspace::Fit;

/// The link of one launch.
pub struct HostLink<'a> {
    memory: &'a Allocation,
    fit: &'a Fit,
    link: &'a Link,
    stamps: &'a [AtomicU64],
    published: u64,
    consumed: u64,
}

impl<'a> HostLink<'a> {
    /// `memory` is mapped, and all zeros except where chunks and values go.
    pub fn new(memory: &'a Allocation, fit: &'a Fit) -> Self {
        let (link, slots) = (memory.host_range(0, size_of::<Link>() as u64), fit.link.slots);
        let stamps = memory.host_range(fit.link.stamps, 8 * u64::from(slots));
        // SAFETY: the ranges are checked and aligned, and hold only atomics.
        let (link, stamps) = unsafe { (&*link.cast(), slice::from_raw_parts(stamps.cast(), slots as usize)) };
        Self { memory, fit, link, stamps, published: 0, consumed: 0 }
    }

    /// Asks the kernel to stop for `cause`, if there is one.
    pub fn request(&self, cause: u64) {
        if cause != 0 {
            self.link.requests.fetch_or(cause, Relaxed);
        }
    }

    /// Tells the kernel of a best value that another device has found.
    pub fn offer_best(&self, value: i64) {
        self.link.best.fetch_max(best_key(value), Relaxed);
    }

    fn inbox_chunk(&self, number: u64) -> (*mut u8, usize) {
        let bytes = u64::from(self.fit.layout.block.chunk_bytes);
        (
            self.memory.host_range(self.fit.link.inbox + number % INBOX_CHUNKS as u64 * bytes, bytes),
            bytes as usize,
        )
    }

    /// How many chunks the inbox can take now.
    pub fn room(&self) -> u64 {
        let is_free = |number: &u64| {
            self.link.copied[*number as usize % INBOX_CHUNKS].load(Acquire) + INBOX_CHUNKS as u64 > *number
        };
        (self.published..).take(INBOX_CHUNKS).take_while(is_free).count() as u64
    }

    /// Sends at most [`room`](Self::room) chunks, and says whether they are the `last`.
    pub fn send(&mut self, chunks: &[u8], last: bool) {
        for chunk in chunks.chunks_exact(self.fit.layout.block.chunk_bytes as usize) {
            let (place, bytes) = self.inbox_chunk(self.published);
            // SAFETY: the range is checked, and no worker reads it until it is published below.
            unsafe { place.copy_from_nonoverlapping(chunk.as_ptr(), bytes) };
            self.published += 1;
        }
        self.link.published.store(2 * self.published + u64::from(last), Release);
    }

    /// After the launch: the chunks that were sent, from the first that was not `claimed`.
    pub fn unclaimed(&self, claimed: u64) -> Vec<u8> {
        let chunks = (claimed..self.published).map(|number| self.inbox_chunk(number));
        // SAFETY: the ranges are checked, and only the host writes them.
        chunks.flat_map(|(place, bytes)| unsafe { slice::from_raw_parts(place, bytes) }).copied().collect()
    }

    fn take_output(&self, number: u64, handler: &mut impl FnMut(&[u8])) -> bool {
        let (slot, bytes) =
            (number % self.stamps.len() as u64, u64::from(self.fit.layout.block.output_bytes));
        let written = self.stamps[slot as usize].load(Acquire) == number + 1;
        if written {
            let value = self.memory.host_range(self.fit.link.values + slot * bytes, bytes);
            // SAFETY: the stamp says that the value is written, and its slot is not reused until
            // `consumed` passes it.
            handler(unsafe { slice::from_raw_parts(value, bytes as usize) });
        }
        written
    }

    /// Hands on the outputs that have arrived, in order, a few at a time. False if there were none.
    pub fn receive(&mut self, mut handler: impl FnMut(&[u8])) -> bool {
        let before = self.consumed;
        while self.consumed - before < 1024 && self.take_output(self.consumed, &mut handler) {
            self.consumed += 1;
        }
        if self.consumed != before {
            self.link.consumed.store(self.consumed, Release);
        }
        self.consumed != before
    }

    /// After the launch: hands on the rest of the `emitted` outputs. A cancelled job leaves gaps.
    pub fn receive_rest(&mut self, emitted: u64, mut handler: impl FnMut(&[u8])) {
        for number in self.consumed..emitted.min(self.consumed + self.stamps.len() as u64) {
            self.take_output(number, &mut handler);
        }
    }
}

/// Clears what a launch expects to be zeros. Only a launch that `used` the inbox or the stream
/// leaves more behind than its requests.
pub fn clear(memory: &Allocation, used: bool) {
    let end = if used { memory.bytes() } else { size_of::<Link>() as u64 };
    // SAFETY: the range is checked, and no launch is running.
    unsafe { memory.host_range(0, end).write_bytes(0, end as usize) };
}
