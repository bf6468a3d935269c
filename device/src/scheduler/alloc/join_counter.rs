//! The last word of a join's frame: the continuation's procedure, and the replies that it still awaits.

use core::marker::PhantomData;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::hardware::Atomics;

const PROCEDURE_SHIFT: u32 = 27;
/// The bit between the two fields means nothing. A checkpoint of format 1 may have it set.
const AWAITED: u32 = (1 << 26) - 1;

/// Any lane that holds an unanswered reply to the join may write it.
pub struct JoinCounter<'a, A>(&'a AtomicU32, PhantomData<A>);

impl<'a, A: Atomics> JoinCounter<'a, A> {
    /// The counter of a new join.
    #[inline(always)]
    #[track_caller]
    pub fn initial(procedure: u32, replies: u32) -> u32 {
        assert!(replies <= AWAITED, "a join waits for at most 2^26 - 1 replies");
        procedure << PROCEDURE_SHIFT | replies
    }

    #[inline(always)]
    pub fn new(word: &'a AtomicU32) -> Self {
        Self(word, PhantomData)
    }

    /// Counts one reply. The last gets the continuation's procedure, and owns the frame. Each releases what
    /// its thread has written, and the last acquires all of that.
    #[inline(always)]
    #[track_caller]
    pub fn count_down(&self) -> Option<u32> {
        let before = A::count_down(self.0, |counter| counter & AWAITED == 1);
        assert!(before & AWAITED != 0, "this reply was already answered");
        (before & AWAITED == 1).then_some(before >> PROCEDURE_SHIFT)
    }

    /// Awaits `more` further replies. It needs no ordering: the caller's own reply keeps the count above zero.
    #[inline(always)]
    #[track_caller]
    pub fn await_more(&self, more: u32) {
        let awaited = A::add_u32(self.0, more, Relaxed) & AWAITED;
        assert!(awaited != 0, "this reply was already answered");
        assert!(more <= AWAITED - awaited, "a join waits for at most 2^26 - 1 replies");
    }
}
