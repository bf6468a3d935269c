//! The heap: blocks of 16 bytes times a power of two, with a free list for each size.
//!
//! Blocks are split when a size runs out, and never merged. Any lane may use it.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::free_list::FreeList;
use super::memory::Warp;
use crate::abi::HEAP_CLASSES;
use crate::hardware::Scope::Device;
use crate::hardware::{Hardware, Update};

const UNIT: u64 = 16;
/// From this class on (64 KiB), a block is worth a search of every list before fresh memory.
const LARGE: u32 = 12;

#[inline(always)]
fn class_of(bytes: u64) -> u32 {
    u64::BITS - (bytes.div_ceil(UNIT).max(1) - 1).leading_zeros()
}

#[inline(always)]
fn list<'a, H: Hardware>(
    warp: Warp<'a, H>,
    class: u32,
) -> FreeList<'a, H, impl Fn(u32) -> Option<&'a AtomicU64>> {
    let shards = &warp.durable().free_heap[class as usize % HEAP_CLASSES];
    FreeList { warp, shards, link: move |unit| warp.heap_link(unit) }
}

/// The offset among the buffers of `bytes` free bytes.
#[inline(never)]
pub fn allocate<H: Hardware>(warp: Warp<'_, H>, bytes: u64) -> Option<u64> {
    let (heap, class) = (&warp.launch().heap, class_of(bytes));
    if class as usize >= HEAP_CLASSES {
        return None;
    }
    let unit = list(warp, class)
        .pop(class >= LARGE)
        .or_else(|| fresh(warp, class))
        .or_else(|| split(warp, class))?;
    Some(heap.address + u64::from(unit - 1) * UNIT)
}

#[inline(always)]
fn fresh<H: Hardware>(warp: Warp<'_, H>, class: u32) -> Option<u32> {
    let (used, units, size) = (&warp.durable().fresh_heap.0, warp.launch().heap.bytes / UNIT, 1 << class);
    if H::load(used, Relaxed, Device) + size > units {
        return None;
    }
    let mut start = H::update(used, Update::Add(size), Relaxed, Device);
    if start + size <= units {
        return Some(start as u32 + 1);
    }
    // Another lane came between the test and the addition. What is left must not be lost.
    while start < units {
        let class = (units - start).ilog2();
        list(warp, class).push(start as u32 + 1);
        start += 1 << class;
    }
    None
}

/// Takes the smallest free block that is large enough, and frees what is not needed of it.
#[inline(always)]
fn split<H: Hardware>(warp: Warp<'_, H>, class: u32) -> Option<u32> {
    let largest = class_of(warp.launch().heap.bytes).min(HEAP_CLASSES as u32 - 1);
    let (found, unit) = (class..largest + 1).find_map(|found| Some((found, list(warp, found).pop(true)?)))?;
    for half in class..found {
        list(warp, half).push(unit.wrapping_add(1 << half));
    }
    Some(unit)
}

/// Frees a block. False if it is not in the heap.
#[inline(never)]
pub fn release<H: Hardware>(warp: Warp<'_, H>, offset: u64, bytes: u64) -> bool {
    let (heap, class) = (&warp.launch().heap, class_of(bytes));
    let start = offset.wrapping_sub(heap.address);
    let inside = (class as usize) < HEAP_CLASSES && start < heap.bytes && UNIT << class <= heap.bytes - start;
    if inside && start.is_multiple_of(UNIT) {
        list(warp, class).push((start / UNIT) as u32 + 1);
        return true;
    }
    false
}
