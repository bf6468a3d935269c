//! An author's own spans and counters, which only a profile records.

use core::marker::PhantomData;

use crate::limits::MAX_PROBES;

macro_rules! probe {
    ($(#[$doc:meta])* $name:ident, $too_many:literal) => {
        $(#[$doc])*
        pub struct $name<G> {
            index: usize,
            graph: PhantomData<G>,
        }

        impl<G> $name<G> {
            #[doc(hidden)]
            pub const fn new(index: usize) -> Self {
                assert!(index < MAX_PROBES, $too_many);
                Self { index, graph: PhantomData }
            }

            #[inline(always)]
            pub(crate) fn index(self) -> usize {
                self.index
            }
        }
    };
}

probe! {
    /// One of the `spans` of the graph `G`, for [`Task::span`](crate::Task::span).
    SpanId, "a graph has at most 8 spans"
}

probe! {
    /// One of the `counters` of the graph `G`, for [`Task::add_to_counter`](crate::Task::add_to_counter).
    CounterId, "a graph has at most 8 counters"
}
