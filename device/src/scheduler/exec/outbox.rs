//! The children that a task keeps in registers.

use core::cell::Cell;

use crate::api::{Payload, blank};

/// Like an `Option`, but a missing child is still a value. An undefined one would cost registers and moves.
pub struct Held<T> {
    pub child: Cell<T>,
    pub is_full: Cell<bool>,
}

impl<T: Payload> Held<T> {
    #[inline(always)]
    pub fn empty() -> Self {
        Self { child: Cell::new(blank()), is_full: Cell::new(false) }
    }

    /// False if it is already full.
    #[inline(always)]
    pub fn put(&self, child: T) -> bool {
        let was_empty = !self.is_full.replace(true);
        if was_empty {
            self.child.set(child);
        }
        was_empty
    }
}

/// The first two children that a task spawns of its own procedure, if that
/// [runs in registers](crate::api::ProcedureInfo::runs_in_registers). Any more are *extra*, and go to the stack.
pub struct Outbox<T> {
    pub first: Held<T>,
    pub second: Held<T>,
    pub has_extra: Cell<bool>,
    /// What to add to the stack's counter, which counts only the extra children, to get the slot of the next.
    pub extra_base: Cell<u32>,
}

impl<T: Payload> Outbox<T> {
    /// How many it holds, for each of which the stack keeps a slot free. The rest of an [`Each`](crate::Each)
    /// has taken the slot of the second.
    pub const HELD: u32 = if T::IS_EACH { 1 } else { 2 };
}
