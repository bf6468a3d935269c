//! A hash table that any number of threads add to at once. Nothing is ever removed, so all threads that look
//! for one key see the same full slots before it, and agree on its slot.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::slots::Slots;
use crate::abi::{Shape, hash_key};
use crate::const_fn::max;
use crate::memory::Cells;

/// A stamp's low bits. The thread that claims a slot sets the first, writes the key and the value, and releases the second.
const CLAIMED: u32 = 1;
const WRITTEN: u32 = 2;

/// Where the key `K` and the value `V` are in a slot.
pub struct SlotLayout<K, V>(PhantomData<(K, V)>);

impl<K: Pod, V: Pod> SlotLayout<K, V> {
    const IS_BARE: bool = size_of::<V>() == 0 && size_of::<K>() <= 16;
    const KEY_BYTES: usize = if Self::IS_BARE {
        max(size_of::<K>() as u32, 4).next_power_of_two() as usize
    } else {
        size_of::<K>().next_multiple_of(4)
    };
    const KEY_OFFSET: usize = if Self::IS_BARE { 0 } else { 4usize.next_multiple_of(align_of::<K>()) };
    const VALUE_OFFSET: usize = (Self::KEY_OFFSET + Self::KEY_BYTES).next_multiple_of(align_of::<V>());

    /// Without its sizes.
    pub const SHAPE: Shape = {
        assert!(matches!(size_of::<K>(), 1..=1024), "a key has 1 to 1024 bytes");
        assert!(size_of::<V>() <= 1024, "a value has at most 1024 bytes");
        assert!(align_of::<(K, V)>() <= 16, "keys and values have an alignment of at most 16");
        Shape {
            slot_bytes: (Self::VALUE_OFFSET + size_of::<V>()).next_multiple_of(align_of::<(u32, K, V)>())
                as u16,
            key_offset: Self::KEY_OFFSET as u8,
            key_words: (Self::KEY_BYTES / 4) as u16,
            ..bytemuck::zeroed()
        }
    };

    /// A word of the key, which is padded with zeros.
    #[inline(always)]
    fn word(key: &K, index: usize) -> u32 {
        let bytes = bytemuck::bytes_of(key);
        match bytes.get(4 * index..4 * index + 4) {
            Some(whole) => bytemuck::pod_read_unaligned(whole),
            None => u32::from_ne_bytes(core::array::from_fn(|byte| {
                bytes.get(4 * index + byte).copied().unwrap_or(0)
            })),
        }
    }

    #[inline(always)]
    pub fn hash(key: &K) -> u64 {
        hash_key(Self::KEY_BYTES / 4, |index| Self::word(key, index))
    }

    #[inline(always)]
    fn has_words(key: &K, word: impl Fn(usize) -> u32) -> bool {
        (0..Self::KEY_BYTES / 4).fold(0, |bits, index| bits | Self::word(key, index) ^ word(index)) == 0
    }

    /// The key and the value in the bytes of a slot, unless it is free.
    pub fn decode(slot: &[u8]) -> Option<(K, V)> {
        let mark = &slot[..if Self::IS_BARE { Self::KEY_BYTES } else { 4 }];
        mark.iter().any(|byte| *byte != 0).then(|| {
            let (key, value) = (&slot[Self::KEY_OFFSET..], &slot[Self::VALUE_OFFSET..]);
            (
                bytemuck::pod_read_unaligned(&key[..size_of::<K>()]),
                bytemuck::pod_read_unaligned(&value[..size_of::<V>()]),
            )
        })
    }
}

/// `grow` asks the host for a larger table.
#[derive(Clone, Copy)]
pub struct Table<'a, K, V, Grow> {
    slots: Slots<'a>,
    grow: Grow,
    types: PhantomData<(K, V)>,
}

impl<'a, K: Pod, V: Pod, Grow: Fn()> Table<'a, K, V, Grow> {
    #[inline(always)]
    #[track_caller]
    pub fn new(slots: Slots<'a>, grow: Grow) -> Self {
        Self { slots: slots.of_shape(SlotLayout::<K, V>::SHAPE), grow, types: PhantomData }
    }

    /// The slot of `key`, and whether this call has added it, with `value`. A bare table's key zero has no true slot.
    #[inline(always)]
    #[track_caller]
    pub fn insert(&self, key: K, value: V) -> (u64, bool) {
        let hash = SlotLayout::<K, V>::hash(&key);
        if Self::is_bare_zero(&key) {
            return (0, self.slots.has_zero().load(0) == 0 && self.slots.has_zero().swap(0, 1) == 0);
        }
        let visit = |slot| self.visit(slot, hash, &key, Some(value)).map(|was_free| (slot, was_free));
        let Some((slot, is_new)) = self.slots.shape().probe(hash, visit) else {
            panic!(
                "this set or map is full: it grows only between batches, and within `Options::memory`; make it \
                 with the number of keys to expect, or raise that limit"
            )
        };
        if is_new {
            self.slots.note_used(slot);
            self.count(hash);
        }
        (slot, is_new)
    }

    #[inline(always)]
    pub fn find(&self, key: K) -> Option<u64> {
        let hash = SlotLayout::<K, V>::hash(&key);
        if Self::is_bare_zero(&key) {
            return (self.slots.has_zero().load(0) != 0).then_some(0);
        }
        self.slots.shape().probe(hash, |slot| {
            self.visit(slot, hash, &key, None).map(|is_free| (!is_free).then_some(slot))
        })?
    }

    /// The key at `index` of a pinned table, where 0 stands for a bare table's key zero, and its slot.
    #[inline(always)]
    #[track_caller]
    pub fn key_at(&self, index: u64) -> Option<(K, u64)> {
        assert!(self.slots.shape().is_pinned != 0, "slots have numbers only after `Runtime::pin`");
        assert!(index <= self.slots.shape().slots(), "slot out of bounds");
        let Some(slot) = index.checked_sub(1) else {
            return (self.slots.has_zero().load(0) != 0).then(|| (K::zeroed(), 0));
        };
        if SlotLayout::<K, V>::IS_BARE {
            let bits = self.read_bare(slot);
            let key = bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<K>()]);
            return (bits != 0).then_some((key, slot));
        }
        (self.slots.cell::<u32>(slot, 0).load_acquire(0) & WRITTEN != 0)
            .then(|| (self.key(slot).get(0), slot))
    }

    /// `V` has a size.
    #[inline(always)]
    pub fn value(&self, slot: u64) -> Cells<'a, V> {
        self.slots.cell(slot, SlotLayout::<K, V>::VALUE_OFFSET)
    }

    #[inline(always)]
    fn key(&self, slot: u64) -> Cells<'a, K> {
        self.slots.cell(slot, SlotLayout::<K, V>::KEY_OFFSET)
    }

    #[inline(always)]
    fn key_word(&self, slot: u64, index: usize) -> Cells<'a, u32> {
        self.slots.cell(slot, SlotLayout::<K, V>::KEY_OFFSET + 4 * index)
    }

    /// A key of bytes moves in words, here and in [`has_key`](Self::has_key).
    #[inline(always)]
    fn write_key(&self, slot: u64, key: &K) {
        if align_of::<K>() >= 4 {
            return self.key(slot).set(0, *key);
        }
        for index in 0..SlotLayout::<K, V>::KEY_BYTES / 4 {
            self.key_word(slot, index).set(0, SlotLayout::<K, V>::word(key, index));
        }
    }

    #[inline(always)]
    fn has_key(&self, slot: u64, key: &K) -> bool {
        if align_of::<K>() >= 4 {
            let other = self.key(slot).get(0);
            return SlotLayout::<K, V>::has_words(key, |index| SlotLayout::<K, V>::word(&other, index));
        }
        SlotLayout::<K, V>::has_words(key, |index| self.key_word(slot, index).get(0))
    }

    #[inline(always)]
    fn is_bare_zero(key: &K) -> bool {
        SlotLayout::<K, V>::IS_BARE && SlotLayout::<K, V>::has_words(key, |_| 0)
    }

    /// `None` if the slot has another key. Otherwise whether it was free; given a `value`, it has then taken the key.
    #[inline(always)]
    fn visit(&self, slot: u64, hash: u64, key: &K, value: Option<V>) -> Option<bool> {
        if SlotLayout::<K, V>::IS_BARE {
            let own = (0..4).fold(0, |bits, index| {
                bits | u128::from(SlotLayout::<K, V>::word(key, index)) << (32 * index)
            });
            let found = if value.is_some() { self.claim_bare(slot, own) } else { self.read_bare(slot) };
            return (found == 0 || found == own).then_some(found == 0);
        }
        let (stamp, own) = (self.slots.cell::<u32>(slot, 0), hash as u32 & !WRITTEN | CLAIMED);
        let mut found = stamp.load_acquire(0);
        if found == 0 {
            let Some(value) = value else { return Some(true) };
            let Err(other) = stamp.compare_exchange(0, 0, own) else {
                self.write_key(slot, key);
                if size_of::<V>() != 0 {
                    self.value(slot).set(0, value);
                }
                stamp.store_release(0, own | WRITTEN);
                return Some(true);
            };
            // The exchange has acquired nothing.
            found = other & !WRITTEN;
        }
        if found & !WRITTEN != own {
            return None;
        }
        while found & WRITTEN == 0 {
            core::hint::spin_loop();
            found = stamp.load_acquire(0);
        }
        self.has_key(slot, key).then_some(false)
    }

    #[inline(always)]
    fn read_bare(&self, slot: u64) -> u128 {
        match SlotLayout::<K, V>::KEY_BYTES {
            4 => self.slots.cell::<u32>(slot, 0).load(0).into(),
            8 => self.slots.cell::<u64>(slot, 0).load(0).into(),
            _ => {
                // Each half changes once, from zero. So the two can be from different times only if one is zero.
                let cell = self.slots.cell::<u128>(slot, 0);
                let [low, high] = [0, 1].map(|half| cell.cast::<u64>().load(half));
                if (low == 0) == (high == 0) {
                    u128::from(low) | u128::from(high) << 64
                } else {
                    cell.compare_exchange(0, 0, 0).unwrap_or_else(|found| found)
                }
            }
        }
    }

    /// Puts `key` in the slot if that is free. Returns what it held.
    #[inline(always)]
    fn claim_bare(&self, slot: u64, key: u128) -> u128 {
        // Most searches meet a key many times, and a load is cheaper than an exchange that fails.
        // On a GPU it may come from the first-level cache: a key never changes, and the exchange corrects a stale zero.
        let found = match SlotLayout::<K, V>::KEY_BYTES {
            4 if cfg!(target_arch = "nvptx64") => self.slots.cell::<u32>(slot, 0).get(0).into(),
            8 if cfg!(target_arch = "nvptx64") => self.slots.cell::<u64>(slot, 0).get(0).into(),
            _ => self.read_bare(slot),
        };
        match SlotLayout::<K, V>::KEY_BYTES {
            _ if found != 0 => found,
            4 => self
                .slots
                .cell(slot, 0)
                .compare_exchange(0, 0, key as u32)
                .unwrap_or_else(|found| found)
                .into(),
            8 => self
                .slots
                .cell(slot, 0)
                .compare_exchange(0, 0, key as u64)
                .unwrap_or_else(|found| found)
                .into(),
            _ => self.slots.cell(slot, 0).compare_exchange(0, 0, key).unwrap_or_else(|found| found),
        }
    }

    #[inline(always)]
    fn count(&self, hash: u64) {
        let shape = self.slots.shape();
        let weight = 1u32.wrapping_shl(shape.sample_bits.into());
        if hash as u32 & (weight - 1) == 0
            && self.slots.count().fetch_add(0, weight.into()) + u64::from(weight) > shape.limit()
        {
            (self.grow)();
        }
    }
}
