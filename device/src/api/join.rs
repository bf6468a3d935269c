//! Handles to a continuation that waits for its children.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::Procedure;

/// A continuation that waits for replies, from [`Task::join`](crate::Task::join).
pub struct Join<C> {
    /// The first word of the frame, or 0 if there is nothing to wait for.
    pub(crate) frame: u32,
    pub(crate) continuation: PhantomData<C>,
}

impl<C: Procedure> Join<C> {
    /// A reply that fills one field of the continuation's payload, as in
    /// `join.field(|sum| &sum.left)`.
    ///
    /// # Panics
    /// If `select` returns anything but a part of its argument that is aligned to four bytes.
    #[inline(always)]
    #[track_caller]
    pub fn field<T: Pod>(&self, select: impl FnOnce(&C::Payload) -> &T) -> Reply<T> {
        let payload = C::Payload::zeroed();
        let offset = core::ptr::from_ref(select(&payload)).addr().wrapping_sub((&raw const payload).addr());
        let inside = offset <= size_of::<C::Payload>() && size_of::<T>() <= size_of::<C::Payload>() - offset;
        assert!(
            inside && offset.is_multiple_of(4),
            "a reply must name a field of the payload, aligned to 4 bytes"
        );
        Reply(if self.frame == 0 { 0 } else { self.frame + offset as u32 / 4 }, PhantomData)
    }

    /// A reply that carries no value.
    #[inline(always)]
    pub fn done(&self) -> Reply<()> {
        Reply(self.frame, PhantomData)
    }
}

/// Where a child's result goes. Put it in the child's payload; the child, or any task that it is
/// passed on to, answers it exactly once with [`Task::reply`](crate::Task::reply).
#[derive(Clone, Copy, Debug, Pod, Zeroable, PartialEq, Eq)]
#[repr(transparent)]
pub struct Reply<T>(pub(crate) u32, PhantomData<T>);

impl<T> Reply<T> {
    /// Nobody waits, as for the root of a recursion. Answering it does nothing.
    pub const NONE: Self = Self(0, PhantomData);

    /// Whether this is [`NONE`](Self::NONE).
    #[inline(always)]
    pub const fn is_none(&self) -> bool {
        self.0 == 0
    }

    /// The same reply, for an answer that leaves the field as it is.
    #[inline(always)]
    pub const fn done(&self) -> Reply<()> {
        Reply(self.0, PhantomData)
    }
}
