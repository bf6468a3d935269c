//! The children of a loop, as one waiting slot.

use super::encoding::{Both, get, put};
use super::{Bits, Payload};

/// The payload of a procedure whose tasks are made by [`spawn_each`](crate::Task::spawn_each): a `T` that they
/// share, and an iterator with an item for each.
///
/// The scheduler runs a task for the first item, and keeps the rest waiting. It calls `next` on copies of the
/// iterator, which must therefore give the same items each time. Each step frees only one item for another lane,
/// so it suits the children of a node, and a [range](crate::Kind::Range) suits thousands.
#[derive(Clone, Copy, Debug)]
pub struct Each<T, I> {
    shared: T,
    items: I,
}

impl<T: Payload, I: Payload + Iterator> Each<T, I> {
    /// `None` if there are no items. Either way it can be given to a job's `spawn`.
    #[inline(always)]
    pub fn new(shared: T, items: I) -> Option<Self> {
        let each = Self { shared, items };
        each.has_items().then_some(each)
    }

    /// What the running task is for. The scheduler sees to the other items.
    #[inline(always)]
    pub fn first(mut self) -> Option<(T, I::Item)> {
        Some((self.shared, self.items.next()?))
    }
}

/// Names the parts of an [`Each`].
#[diagnostic::on_unimplemented(
    message = "`spawn_each` makes tasks of a procedure whose payload is an `Each`, and this one's is `{Self}`",
    note = "give the procedure the option `each = TheIterator`, and a last parameter for the item"
)]
pub trait EachOf: Payload {
    type Shared;
    type Items;

    /// It may be empty.
    fn of(shared: Self::Shared, items: Self::Items) -> Self;
}

impl<T: Payload, I: Payload + Iterator> EachOf for Each<T, I> {
    type Shared = T;
    type Items = I;

    #[inline(always)]
    fn of(shared: T, items: I) -> Self {
        Self { shared, items }
    }
}

/// It names no heap blocks, since a block that travelled would have one owner for all the items.
#[diagnostic::do_not_recommend]
impl<T: Payload, I: Payload + Iterator> Payload for Each<T, I> {
    type Bits = Both<Bits<T>, Bits<I>>;

    const IS_EACH: bool = true;
    const HAS_ARRAY: bool = true;

    #[inline(always)]
    fn to_bits(self) -> Self::Bits {
        let mut bits = bytemuck::Zeroable::zeroed();
        put(&mut bits, 0, self.shared.to_bits());
        put(&mut bits, size_of::<Bits<T>>(), self.items.to_bits());
        bits
    }

    #[inline(always)]
    fn from_bits(bits: Self::Bits) -> Self {
        let (shared, items) = (get(&bits, 0), get(&bits, size_of::<Bits<T>>()));
        Self { shared: T::from_bits(shared), items: I::from_bits(items) }
    }

    #[inline(always)]
    fn has_items(mut self) -> bool {
        self.items.next().is_some()
    }

    #[inline(always)]
    fn without_first(mut self) -> Self {
        self.items.next();
        self
    }
}
