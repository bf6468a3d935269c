//! The job's heap: blocks of 16 bytes times a power of two, with a free list for each size class.
//!
//! Blocks are split when a class runs out, and never merged. Any lane may use it.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::free_list::FreeList;
use super::pool::free_list;
use crate::abi::{HEAP_CLASSES, HEAP_UNIT};
use crate::hardware::Scope::Device;
use crate::hardware::{Hardware, Update};
use crate::scheduler::sync::Warp;

/// From this class on (64 KiB), a block is worth a search of every stripe before fresh memory is used.
const LARGE: u32 = 12;

#[inline(always)]
fn class_of(bytes: u64) -> u32 {
    u64::BITS - (bytes.div_ceil(HEAP_UNIT).max(1) - 1).leading_zeros()
}

/// A block's number is that of its first unit, counted from 1.
#[inline(always)]
fn free_blocks<'a, H: Hardware>(
    warp: Warp<'a, H>,
    class: u32,
) -> FreeList<'a, H, impl Fn(u32) -> Option<&'a AtomicU64>, true> {
    free_list(warp, &warp.allocators().free_heap[class as usize % HEAP_CLASSES], move |unit| {
        warp.heap_link(unit)
    })
}

/// The offset among the buffers of `bytes` free bytes.
#[inline(never)]
pub fn allocate<H: Hardware>(warp: Warp<'_, H>, bytes: u64) -> Option<u64> {
    let (heap, class) = (&warp.launch().heap, class_of(bytes));
    if class as usize >= HEAP_CLASSES {
        return None;
    }
    let unit = free_blocks(warp, class)
        .pop(class >= LARGE)
        .or_else(|| take_fresh(warp, class))
        .or_else(|| split(warp, class))?;
    Some(heap.address + u64::from(unit - 1) * HEAP_UNIT)
}

#[inline(always)]
fn take_fresh<H: Hardware>(warp: Warp<'_, H>, class: u32) -> Option<u32> {
    let (used, units) = (&warp.allocators().fresh_heap.0, warp.launch().heap.bytes / HEAP_UNIT);
    let size = 1 << class;
    if H::load(used, Relaxed, Device) + size > units {
        return None;
    }
    let mut start = H::update(used, Update::Add(size), Relaxed, Device);
    if start + size <= units {
        return Some(start as u32 + 1);
    }
    // Another lane came between the test and the addition. The end of the heap goes to the free lists.
    while start < units {
        let class = (units - start).ilog2();
        free_blocks(warp, class).push(start as u32 + 1);
        start += 1 << class;
    }
    None
}

/// Takes the smallest free block that is large enough, and frees what is not needed of it.
#[inline(always)]
fn split<H: Hardware>(warp: Warp<'_, H>, class: u32) -> Option<u32> {
    let largest = class_of(warp.launch().heap.bytes).min(HEAP_CLASSES as u32 - 1);
    let (found, unit) =
        (class..largest + 1).find_map(|found| Some((found, free_blocks(warp, found).pop(true)?)))?;
    for half in class..found {
        free_blocks(warp, half).push(unit.wrapping_add(1 << half));
    }
    Some(unit)
}

/// False if the block is not in the heap.
#[inline(never)]
pub fn free<H: Hardware>(warp: Warp<'_, H>, offset: u64, bytes: u64) -> bool {
    let (heap, class) = (&warp.launch().heap, class_of(bytes));
    let start = offset.wrapping_sub(heap.address);
    let is_block = (class as usize) < HEAP_CLASSES
        && start < heap.bytes
        && HEAP_UNIT << class <= heap.bytes - start
        && start.is_multiple_of(HEAP_UNIT);
    if is_block {
        free_blocks(warp, class).push((start / HEAP_UNIT) as u32 + 1);
    }
    is_block
}
