//! The host's end of the lines that a GPU's tasks print.
#![allow(unsafe_code)]

use std::slice;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use swingletree_device::abi::{ConsoleSlot, MOST_LINES};
use swingletree_device::print::show;

use crate::backend::memory::Allocation;

const SLOTS: usize = MOST_LINES as usize + 1;

pub struct Console {
    memory: Allocation,
    /// The lines of the running launch that were shown.
    shown: usize,
}

impl Console {
    pub const BYTES: u64 = (SLOTS * size_of::<ConsoleSlot>()) as u64;

    /// `memory` is [`BYTES`](Self::BYTES) zeros that the GPU maps.
    pub fn new(memory: Allocation) -> Self {
        Self { memory, shown: 0 }
    }

    pub fn address(&self) -> u64 {
        self.memory.address()
    }

    /// Shows the lines that have arrived, in their order. Once the launch `has_ended` it skips gaps,
    /// which lanes leave that panic while they format.
    pub fn drain(&mut self, has_ended: bool) {
        // SAFETY: the range is checked and aligned, and a slot is only cells and an atomic.
        let slots: &[ConsoleSlot] =
            unsafe { slice::from_raw_parts(self.memory.host_range(0, Self::BYTES).cast(), SLOTS) };
        for slot in &slots[self.shown..] {
            if slot.is_written.load(Acquire) != 0 {
                show(&slot.text);
                slot.is_written.store(0, Relaxed);
            } else if !has_ended {
                return;
            }
            self.shown += 1;
        }
        if has_ended {
            self.shown = 0;
        }
    }
}
