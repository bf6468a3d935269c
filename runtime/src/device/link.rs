//! Host memory that a running kernel reads and writes: the host's requests, an inbox of chunks for the
//! kernel, and rings of outputs and of evicted chunks for the host.
#![allow(unsafe_code)]

use std::slice;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use swingletree_device::abi::{EVICTED_CHUNKS, INBOX_CHUNKS, Link, best_key};

use super::config::LinkMap;
use crate::backend::Allocation;
use crate::state::Records;

#[derive(Default)]
pub struct HostLink {
    memory: Allocation,
    map: LinkMap,
    /// The chunks that were sent in this launch, and the outputs and evicted chunks that were read.
    published: u64,
    consumed: u64,
    evictions: u64,
    /// Whether the last launch may have used the inbox or the ring.
    is_dirty: bool,
}

impl HostLink {
    /// `memory` is zeros that the device maps.
    pub fn new(memory: Allocation) -> Self {
        Self { memory, ..Self::default() }
    }

    pub fn memory(&self) -> &Allocation {
        &self.memory
    }

    /// Clears what the next launch expects to be zeros.
    pub fn reset(&mut self, map: LinkMap) {
        self.memory.zero(0, if self.is_dirty { self.memory.bytes() } else { size_of::<Link>() as u64 });
        (self.map, self.published, self.consumed, self.is_dirty) = (map, 0, 0, true);
        self.evictions = 0;
    }

    fn header(&self) -> &Link {
        // SAFETY: the range is checked and aligned, and a `Link` is only atomics.
        unsafe { &*self.memory.host_range(0, size_of::<Link>() as u64).cast() }
    }

    /// Asks the kernel to stop for `cause`, if there is one.
    pub fn request(&self, cause: u64) {
        if cause != 0 {
            self.header().requests.fetch_or(cause, Relaxed);
        }
    }

    /// Tells the kernel of a best value that another device has found.
    pub fn offer_best(&self, value: i64) {
        self.header().best.fetch_max(best_key(value), Relaxed);
    }

    /// How many chunks the inbox can take now.
    pub fn room(&self) -> u64 {
        let copied = &self.header().copied;
        let is_free = |number: &u64| {
            copied[*number as usize % INBOX_CHUNKS].load(Acquire) + INBOX_CHUNKS as u64 > *number
        };
        (self.published..).take(INBOX_CHUNKS).take_while(is_free).count() as u64
    }

    fn inbox_offset(&self, number: u64) -> u64 {
        self.map.inbox + number % INBOX_CHUNKS as u64 * self.map.chunk_bytes
    }

    /// Sends at most [`room`](Self::room) chunks, and says whether they are the `last`.
    pub fn send(&mut self, chunks: &[u8], last: bool) {
        for chunk in chunks.chunks_exact(self.map.chunk_bytes as usize) {
            // No worker reads this place until the store below.
            self.memory.write(self.inbox_offset(self.published), chunk);
            self.published += 1;
        }
        self.header().published.store(2 * self.published + u64::from(last), Release);
    }

    /// Adds an output to `outputs`, if the kernel has written it.
    fn read_output(&self, number: u64, outputs: &mut Records) -> bool {
        let (slot, bytes) = (number % u64::from(self.map.slots), self.map.output_bytes);
        let is_written = self.memory.atomic(self.map.stamps + 8 * slot).load(Acquire) == number + 1;
        if is_written {
            let value = self.memory.host_range(self.map.values + slot * bytes, bytes);
            // SAFETY: the stamp says that the value is written, and its slot is not reused until it is released.
            outputs.push(unsafe { slice::from_raw_parts(value, bytes as usize) });
        }
        is_written
    }

    /// The next few outputs, in order.
    pub fn receive(&mut self) -> Records {
        let mut outputs = Records::default();
        while outputs.len() < 1024 && self.read_output(self.consumed, &mut outputs) {
            self.consumed += 1;
        }
        outputs
    }

    /// Lets the kernel reuse the slots of the outputs that were received.
    pub fn release_outputs(&self) {
        self.header().outputs_read.store(self.consumed, Release);
    }

    /// Gives `take` the evicted chunks that have arrived, at most a ring's, and frees their slots. False if there were none.
    pub fn receive_evicted(&mut self, mut take: impl FnMut(&[u8])) -> bool {
        let (first, bytes) = (self.evictions, self.map.chunk_bytes);
        let slot = |number: u64| number as usize % EVICTED_CHUNKS;
        while self.header().evicted[slot(self.evictions)].load(Acquire) == self.evictions + 1 {
            let chunk = self
                .memory
                .host_range(self.map.inbox + (INBOX_CHUNKS + slot(self.evictions)) as u64 * bytes, bytes);
            // SAFETY: the stamp says that the chunk is written, and its slot is not reused until the store below.
            take(unsafe { slice::from_raw_parts(chunk, bytes as usize) });
            self.evictions += 1;
        }
        if self.evictions != first {
            self.header().evictions_read.store(self.evictions, Release);
        }
        self.evictions != first
    }

    /// After a launch that began `emitted` outputs and `claimed` chunks of the inbox: the outputs that were
    /// not received, and the chunks that were not claimed. A cancelled job leaves gaps among the outputs.
    pub fn finish(&mut self, emitted: u64, claimed: u64) -> (Records, Vec<u8>) {
        let (mut outputs, chunk_bytes) = (Records::default(), self.map.chunk_bytes);
        for number in self.consumed..emitted.min(self.consumed + u64::from(self.map.slots)) {
            self.read_output(number, &mut outputs);
        }
        let mut chunks = vec![0; (self.published.saturating_sub(claimed) * chunk_bytes) as usize];
        for (number, chunk) in (claimed..).zip(chunks.chunks_exact_mut(chunk_bytes as usize)) {
            self.memory.read(self.inbox_offset(number), chunk);
        }
        self.is_dirty = self.published != 0 || emitted != 0 || self.evictions != 0;
        (outputs, chunks)
    }
}
