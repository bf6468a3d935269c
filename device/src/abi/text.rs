//! Text that a task leaves for the host.

use core::cell::Cell;
use core::fmt::{self, Arguments, Write};
use core::sync::atomic::AtomicU64;

/// The lines that a launch prints. One more says that the rest are dropped.
pub const MOST_LINES: u64 = 4096;

/// A line on its way from a GPU. The console is one more than [`MOST_LINES`] of them, in host memory.
#[repr(C)]
pub struct ConsoleSlot {
    /// Set with release by the lane that took this slot's number, and cleared by the host.
    pub is_written: AtomicU64,
    pub text: Text,
}

/// Text of a bounded length. What does not fit is dropped.
#[repr(C)]
pub struct Text {
    pub len: Cell<u32>,
    pub bytes: [Cell<u8>; Self::CAPACITY],
}

impl Text {
    pub const CAPACITY: usize = 252;

    /// The `number`th line of a launch, unless it is dropped.
    pub fn of_line(number: u64, arguments: Arguments<'_>) -> Option<Self> {
        if number > MOST_LINES {
            return None;
        }
        let text = Self::default();
        if number == MOST_LINES {
            text.push(b"(later lines of this launch are dropped)");
        } else {
            _ = (&text).write_fmt(arguments);
        }
        Some(text)
    }

    /// It cannot panic, since the panic handler calls it.
    #[inline(never)]
    pub fn push(&self, bytes: &[u8]) {
        let room = self.bytes.get(self.len.get() as usize..).unwrap_or_default();
        for (cell, byte) in room.iter().zip(bytes) {
            cell.set(*byte);
        }
        self.len.set(self.len.get().wrapping_add(bytes.len().min(room.len()) as u32));
    }
}

impl Default for Text {
    fn default() -> Self {
        Self { len: Cell::new(0), bytes: [const { Cell::new(0) }; _] }
    }
}

impl Write for &Text {
    /// An error ends the formatting once the text is full.
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes());
        if (self.len.get() as usize) < Text::CAPACITY { Ok(()) } else { Err(fmt::Error) }
    }
}
