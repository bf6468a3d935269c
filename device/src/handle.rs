//! Names for device memory. They are offsets, so they may travel in payloads and survive a pause.

use core::fmt;
use core::marker::PhantomData;
use core::ops::Range;

use bytemuck::{Pod, Zeroable};

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Pod, Zeroable, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name<T>([u64; 2], PhantomData<T>);

        impl<T> $name<T> {
            /// No elements.
            pub const EMPTY: Self = Self::at(0, 0);

            #[doc(hidden)]
            #[inline(always)]
            pub const fn at(offset: u64, len: usize) -> Self {
                Self([offset, len as u64], PhantomData)
            }

            #[doc(hidden)]
            #[inline(always)]
            pub const fn offset(&self) -> u64 {
                self.0[0]
            }

            /// The number of elements.
            #[inline(always)]
            pub const fn len(&self) -> usize {
                self.0[1] as usize
            }

            /// Whether there are no elements.
            #[inline(always)]
            pub const fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// A handle to some of the elements.
            ///
            /// # Panics
            /// If `range` reaches past the end.
            #[inline(always)]
            #[track_caller]
            #[must_use]
            pub fn slice(&self, range: Range<usize>) -> Self {
                assert!(range.start <= range.end && range.end <= self.len(), "range out of bounds");
                let skipped = (range.start as u64).wrapping_mul(size_of::<T>() as u64);
                Self::at(self.offset().wrapping_add(skipped), range.end - range.start)
            }

            /// Whether the elements are aligned, and lie within an arena of `bytes` bytes.
            #[doc(hidden)]
            #[inline(always)]
            pub fn fits(&self, bytes: u64) -> bool {
                const { assert!(size_of::<T>() > 0 && align_of::<T>() <= 16, "elements need a size, and an alignment of at most 16") };
                self.offset().is_multiple_of(align_of::<T>() as u64)
                    && self.offset() <= bytes
                    && self.0[1] <= (bytes - self.offset()) / size_of::<T>() as u64
            }
        }

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(out, "{}({} at {})", stringify!($name), self.len(), self.offset())
            }
        }
    };
}

handle! {
    /// An array that tasks only read, through [`Task::read`](crate::Task::read).
    Input
}

handle! {
    /// An array that tasks read, write and update atomically, through
    /// [`Task::cells`](crate::Task::cells).
    Buffer
}
