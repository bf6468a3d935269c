//! A set, a map or a vector in memory: a [`Header`], and then slots of one size.
//!
//! A hash table's slots are a *main table* and a series of *overflow tables*, each four times the last. A key goes to
//! the first free slot of its probe sequence, which tries a run of slots in each table. The host replaces a main table
//! that fills, but only between launches, and the overflow tables take what tasks add until then.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

/// The size of the first overflow table.
const OVERFLOW_SLOTS: u64 = 1024;
/// The longest run in the main table, and in the others. A run ends with its table, so even within its load
/// a main table overflows by a key or two.
const MAIN_PROBES: u64 = 256;
const OVERFLOW_PROBES: u64 = 32;
/// A table counts only a sample of its keys, about this many when it is full, since one address serves few atomics.
const SAMPLES: u64 = 4096;

/// What does not change during a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Shape {
    /// The slots of a vector, or of a main table.
    pub capacity: u64,
    pub slot_bytes: u16,
    /// Zero in a *bare* table, whose slot is just a key of 4, 8 or 16 bytes, and is free while that is zero.
    /// Otherwise the slot starts with a *stamp*: zero while it is free, and then some bits of the key's hash.
    pub key_offset: u8,
    /// A table counts one key in two to this power. See [`with_capacity`](Self::with_capacity).
    pub sample_bits: u8,
    /// Zero for a vector.
    pub key_words: u16,
    pub overflow_tables: u8,
    /// Not zero once its entries must stay in their slots.
    pub is_pinned: u8,
}

/// Only the host writes the shape. Any task updates the rest, with relaxed atomics.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    pub shape: Shape,
    /// A vector's length, or an estimate of a table's keys.
    pub count: u64,
    /// One more than the last slot in use among the overflow tables, or zero.
    pub overflow_end: u64,
    /// Whether a bare table has the key zero, which no slot can hold.
    pub has_zero: u64,
}

/// A container's entry in the page table.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ContainerEntry {
    /// Of the header.
    pub address: u64,
    /// That of its handles.
    pub tag: u32,
    /// Zero if a pause would bring no room.
    pub can_grow: u32,
    pub shape: Shape,
}

/// A launch that runs no task, and copies the keys of a hash table to a larger one.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Rehash {
    /// The addresses of the two headers. Zero in any other launch.
    pub from: u64,
    pub to: u64,
    /// Which half of a bare 16-byte key claims its slot: 0 in a first launch, and 1 in a second, for the keys
    /// whose first half is zero. So a kernel needs no 128-bit atomic for this.
    pub half: u64,
}

#[inline(always)]
const fn mix(value: u64) -> u64 {
    (value ^ value >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// The hash of a key of so many `words`. Checkpoints depend on it.
#[inline(always)]
pub fn hash_key(words: usize, word: impl Fn(usize) -> u32) -> u64 {
    let pair =
        |first| u64::from(word(first)) | if first + 1 < words { u64::from(word(first + 1)) << 32 } else { 0 };
    let hash =
        mix((0..words.div_ceil(2)).fold(0x9e37_79b9_7f4a_7c15, |hash, index| mix(hash ^ pair(2 * index))));
    hash ^ hash >> 32
}

impl Header {
    /// With the padding that keeps the slots out of its cache line.
    pub const BYTES: usize = 128;

    /// The slots from the first to the last that may be in use.
    pub fn used_slots(&self) -> u64 {
        let end =
            if self.shape.is_vector() { self.count } else { self.overflow_end.max(self.shape.capacity) };
        end.min(self.shape.slots())
    }
}

impl Shape {
    /// The most overflow tables.
    pub const MOST_TABLES: u8 = 12;

    /// The same slots, in a vector or a main table of another size.
    #[must_use]
    pub fn with_capacity(self, capacity: u64) -> Self {
        let sample_bits = if self.is_vector() { 0 } else { (capacity / SAMPLES).max(1).ilog2() as u8 };
        Self { capacity, sample_bits, ..self }
    }

    #[inline(always)]
    pub const fn is_vector(&self) -> bool {
        self.key_words == 0
    }

    #[inline(always)]
    pub const fn slots(&self) -> u64 {
        self.capacity + OVERFLOW_SLOTS * (0x5555_5555 & ((1 << (2 * self.overflow_tables)) - 1))
    }

    /// The size of the header and the first `slots`, in whole cache lines.
    #[inline(always)]
    pub const fn bytes(&self, slots: u64) -> u64 {
        (Header::BYTES as u64 + slots * self.slot_bytes as u64).next_multiple_of(128)
    }

    /// The count at which it should grow.
    #[inline(always)]
    pub const fn limit(&self) -> u64 {
        if self.is_vector() { self.capacity / 2 } else { self.capacity / 8 * 5 }
    }

    /// Calls `visit` with each slot of the probe sequence of `hash`, until it gives a value.
    #[inline(always)]
    pub fn probe<T>(&self, mut hash: u64, mut visit: impl FnMut(u64) -> Option<T>) -> Option<T> {
        let found = probe_run(0..self.capacity, hash, MAIN_PROBES, &mut visit);
        if found.is_some() {
            return found;
        }
        // A loop of its own keeps this state out of the registers of the usual one.
        core::hint::cold_path();
        let mut end = self.capacity;
        (0..self.overflow_tables).find_map(|table| {
            let first = end;
            (end, hash) = (first + (OVERFLOW_SLOTS << (2 * table)), mix(hash));
            probe_run(first..end, hash, OVERFLOW_PROBES, &mut visit)
        })
    }
}

/// Visits up to `probes` slots in a row of one `table`.
#[inline(always)]
fn probe_run<T>(table: Range<u64>, hash: u64, probes: u64, visit: impl FnMut(u64) -> Option<T>) -> Option<T> {
    // The high bits choose the slot, so a rehash reads and writes in order.
    let first = table.start + ((u128::from(hash) * u128::from(table.end - table.start)) >> 64) as u64;
    (first..table.end.min(first + probes)).find_map(visit)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One multiplication would put such keys on a lattice, which for some strides has long runs.
    #[test]
    fn keys_with_any_stride_probe_as_little_as_random_ones() {
        let shape = Shape { key_words: 2, overflow_tables: 1, ..Shape::default() }.with_capacity(8192);
        for stride in (1..200u64).chain((8..52).flat_map(|bit| [1 << bit, (1 << bit) + 1])) {
            let (mut is_used, mut probes) = ([false; 10_000], 0);
            for key in (0..4096).map(|index| index * stride) {
                let hash = hash_key(2, |word| (key >> (32 * word)) as u32);
                let visit = |slot| {
                    probes += 1;
                    (!core::mem::replace(&mut is_used[slot as usize], true)).then_some(())
                };
                assert!(shape.probe(hash, visit).is_some());
            }
            assert!(probes < 4096 * 17 / 10, "{probes} probes with a stride of {stride}");
        }
    }
}
