//! The children that a task keeps in registers.

use core::cell::Cell;

use bytemuck::Pod;

/// The first two children that a task spawns of its own procedure, if that
/// [runs in registers](crate::api::ProcedureInfo::runs_in_registers).
///
/// A child that is missing is still a value. An `Option` would be undefined there, which costs registers and moves.
pub struct Outbox<T> {
    children: [Cell<T>; 2],
    is_full: [Cell<bool>; 2],
    has_extra: Cell<bool>,
    /// What to add to the stack's counter, which counts only the extra children, to get the slot of the next.
    extra_base: u32,
}

impl<T: Pod> Outbox<T> {
    /// `filler` stands in for missing children. The task's own payload is best, since it is in registers already.
    #[inline(always)]
    pub fn new(filler: T, extra_base: u32) -> Self {
        let (children, is_full) = ([Cell::new(filler), Cell::new(filler)], Default::default());
        Self { children, is_full, has_extra: Cell::new(false), extra_base }
    }

    #[inline(always)]
    fn put_at(&self, index: usize, child: T) -> bool {
        let was_empty = !self.is_full[index].replace(true);
        if was_empty {
            self.children[index].set(child);
        }
        was_empty
    }

    /// Keeps `child`. If it is full, returns the base for the child's slot instead.
    #[inline(always)]
    pub fn put(&self, child: T) -> Result<(), u32> {
        if self.put_at(0, child) || self.put_at(1, child) {
            return Ok(());
        }
        self.has_extra.set(true);
        Err(self.extra_base)
    }

    /// The first or the second child, and whether it was spawned.
    #[inline(always)]
    pub fn child(&self, index: usize) -> (T, bool) {
        (self.children[index].get(), self.is_full[index].get())
    }

    /// Whether there were more than two.
    #[inline(always)]
    pub fn has_extra(&self) -> bool {
        self.has_extra.get()
    }
}
