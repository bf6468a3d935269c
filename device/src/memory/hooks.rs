//! What the simulator is told of an author's use of memory. On other machines these calls compile to nothing.

use super::handle::{Address, Extent};

/// One word, since every [`Cells`](crate::Cells) on the host holds it.
pub type Hooks = &'static &'static dyn Simulator;

/// The checks panic at the author's line, which fails the job in the name of the running procedure.
pub trait Simulator {
    /// Lets other lanes run before an atomic operation.
    fn preempt(&self);

    /// Records a new block of the heap, and returns its start under a new tag.
    fn allocate(&self, offset: u64, bytes: u64) -> Address;

    /// Checks that `block` is a whole, live block of the heap, and records that it is freed.
    #[track_caller]
    fn free(&self, block: Extent);

    /// Checks that `input` is live.
    #[track_caller]
    fn check_input(&self, input: Extent);

    /// Checks that `buffer` is live. If it is in the heap, returns a number for
    /// [`check_block`](Self::check_block), and otherwise zero.
    #[track_caller]
    fn check_buffer(&self, buffer: Extent) -> u32;

    /// Checks that a block of the heap is still live.
    #[track_caller]
    fn check_block(&self, block: u32);

    /// Delays the reuse of a freed join frame, so that a stale `Reply` finds it free. Returns the frame to
    /// free in its place, if the quarantine is full.
    fn quarantine(&self, frame: u32) -> Option<u32>;

    /// Takes a frame out of the quarantine.
    fn end_quarantine(&self) -> Option<u32>;
}
