//! Text that a task leaves for the host.

use core::cell::Cell;
use core::fmt;

/// Text of a bounded length. What does not fit is dropped.
#[repr(C)]
pub struct Text {
    pub len: Cell<u32>,
    pub bytes: [Cell<u8>; Self::CAPACITY],
}

impl Text {
    pub const CAPACITY: usize = 252;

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

impl fmt::Write for &Text {
    /// An error ends the formatting once the text is full.
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes());
        if (self.len.get() as usize) < Text::CAPACITY { Ok(()) } else { Err(fmt::Error) }
    }
}
