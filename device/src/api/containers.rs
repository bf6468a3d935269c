//! What tasks do with the sets, maps and vectors that they share.

use core::marker::PhantomData;
use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::payload::{Bits, Payload};
use crate::containers::{Slots, Table, vector_shape};
use crate::memory::Cells;

/// A [`Set`](crate::Set), as a task sees it. Its operations order no other memory.
#[derive(Clone, Copy)]
pub struct SetView<'a, K: Payload, Grow>(Table<'a, Bits<K>, (), Grow>);

impl<'a, K: Payload, Grow: Fn()> SetView<'a, K, Grow> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn new((slots, grow): (Slots<'a>, Grow)) -> Self {
        Self(Table::new(slots, grow))
    }

    /// Adds `key`. Of all calls with one key, exactly one returns true.
    ///
    /// # Panics
    /// If the set is full.
    #[inline(always)]
    #[track_caller]
    pub fn insert(&self, key: K) -> bool {
        self.0.insert(key.to_bits(), ()).1
    }

    /// Whether `key` has been added.
    #[inline(always)]
    pub fn contains(&self, key: K) -> bool {
        self.0.find(key.to_bits()).is_some()
    }

    /// The key in a slot, if it has one. `Runtime::pin` gives the number of slots.
    ///
    /// # Panics
    /// If the set is not pinned.
    #[inline(always)]
    #[track_caller]
    pub fn slot(&self, index: u64) -> Option<K> {
        self.0.key_at(index).map(|(key, _)| K::from_bits(key))
    }
}

/// A [`Map`](crate::Map), as a task sees it. A thread that finds a key sees what the thread that added it wrote before.
#[derive(Clone, Copy)]
pub struct MapView<'a, K: Payload, V: Payload, Grow>(Table<'a, Bits<K>, Bits<V>, Grow>);

impl<'a, K: Payload, V: Payload, Grow: Fn()> MapView<'a, K, V, Grow> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn new((slots, grow): (Slots<'a>, Grow)) -> Self {
        const { assert!(size_of::<Bits<V>>() != 0, "a `Map` needs values; use a `Set`") };
        Self(Table::new(slots, grow))
    }

    /// Adds `key` with `value`. Of all calls with one key, exactly one returns true, and its value stays.
    ///
    /// # Panics
    /// If the map is full.
    #[inline(always)]
    #[track_caller]
    pub fn insert(&self, key: K, value: V) -> bool {
        self.0.insert(key.to_bits(), value.to_bits()).1
    }

    /// The value of `key`, if that has been added.
    #[inline(always)]
    pub fn get(&self, key: K) -> Option<V> {
        self.0.find(key.to_bits()).map(|slot| V::from_bits(self.0.value(slot).get(0)))
    }

    /// The value of `key` as one cell, for atomics. A new key starts with zeros.
    ///
    /// # Panics
    /// If the map is full.
    #[inline(always)]
    #[track_caller]
    pub fn entry(&self, key: K) -> Cells<'a, V>
    where
        V: Pod,
    {
        self.0.value(self.0.insert(key.to_bits(), Zeroable::zeroed()).0).cast()
    }

    /// The key and the value in a slot, if it has them. `Runtime::pin` gives the number of slots.
    ///
    /// # Panics
    /// If the map is not pinned.
    #[inline(always)]
    #[track_caller]
    pub fn slot(&self, index: u64) -> Option<(K, V)> {
        self.0.key_at(index).map(|(key, slot)| (K::from_bits(key), V::from_bits(self.0.value(slot).get(0))))
    }
}

/// A [`Vector`](crate::Vector), as a task sees it.
#[derive(Clone, Copy)]
pub struct VectorView<'a, T, Grow> {
    slots: Slots<'a>,
    grow: Grow,
    item: PhantomData<T>,
}

impl<'a, T: Payload, Grow: Fn()> VectorView<'a, T, Grow> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn new((slots, grow): (Slots<'a>, Grow)) -> Self {
        Self { slots: slots.of_shape(const { vector_shape::<Bits<T>>() }), grow, item: PhantomData }
    }

    /// Appends `item`, and returns its index. Like any write, it is seen by this thread's later children, and in later phases.
    ///
    /// # Panics
    /// If the vector is full.
    #[inline(always)]
    #[track_caller]
    pub fn push(&self, item: T) -> usize {
        // A GPU's assembler makes one atomic of a warp's.
        let index = self.slots.count().fetch_add(0, 1);
        self.check_room(index + 1);
        self.slots.cell(index, 0).set(0, item.to_bits());
        index as usize
    }

    /// Appends `items` side by side, and returns their indices. A loop of pushes would wait for an atomic for
    /// each, and mix them with other threads' items.
    ///
    /// # Panics
    /// If the vector is full.
    #[inline(always)]
    #[track_caller]
    pub fn extend(&self, items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> Range<usize> {
        let items = items.into_iter();
        let len = items.len() as u64;
        let first = self.slots.count().fetch_add_together(0, len);
        self.check_room(first.saturating_add(len));
        (first..first + len)
            .zip(items)
            .for_each(|(index, item)| self.slots.cell(index, 0).set(0, item.to_bits()));
        first as usize..(first + len) as usize
    }

    #[inline(always)]
    #[track_caller]
    fn check_room(&self, len: u64) {
        if len > self.slots.shape().limit() {
            assert!(
                len <= self.slots.shape().capacity,
                "this vector is full: it grows only between batches, and within `Options::memory`; make it with the \
                 number of items to expect, or raise that limit"
            );
            (self.grow)();
        }
    }

    /// The item at `index`.
    ///
    /// # Panics
    /// If no push has returned that index.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, index: usize) -> T {
        // The length only grows, so a cached copy settles most checks.
        assert!((index as u64) < self.slots.count().get(0) || index < self.len(), "index out of bounds");
        T::from_bits(self.slots.cell(index as u64, 0).get(0))
    }

    /// How many pushes have begun.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.slots.count().load(0) as usize
    }

    /// Whether no push has begun.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
