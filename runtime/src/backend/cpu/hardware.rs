//! A CPU thread, as the scheduler sees it. A task of several threads runs as fibers.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering, fence};
use std::thread;
use std::time::{Duration, Instant};

use swingletree_device::abi::trace::TraceBuffer;
use swingletree_device::hardware::{Atomics, Hardware, Lanes, Purpose, Scope, Update};

use crate::backend::fibers::{Fiber, Fibers, Request};
use crate::backend::lane;
use crate::backend::rendezvous::Rendezvous;

#[derive(Clone, Copy)]
pub struct Thread<const PROFILE: bool>;

impl<const PROFILE: bool> Atomics for Thread<PROFILE> {
    #[inline(always)]
    fn load(cell: &AtomicU64, order: Ordering, _: Scope) -> u64 {
        cell.load(order)
    }

    #[inline(always)]
    fn store(cell: &AtomicU64, value: u64, order: Ordering, _: Scope) {
        cell.store(value, order);
    }

    #[inline(always)]
    fn update(cell: &AtomicU64, update: Update, order: Ordering, _: Scope) -> u64 {
        lane::update(cell, update, order)
    }

    #[inline(always)]
    fn add_u32(cell: &AtomicU32, value: u32, order: Ordering) -> u32 {
        cell.fetch_add(value, order)
    }

    /// A locked instruction takes as long as a small task, and the last thread needs none.
    #[inline(always)]
    fn count_down(cell: &AtomicU32, is_last: impl Fn(u32) -> bool) -> u32 {
        let before = cell.load(Ordering::Acquire);
        if !is_last(before) {
            return cell.fetch_sub(1, Ordering::AcqRel);
        }
        cell.store(before - 1, Ordering::Relaxed);
        before
    }

    #[inline(always)]
    fn release() {
        fence(Ordering::Release);
    }

    fn acquire() {
        fence(Ordering::Acquire);
    }

    fn sleep(attempt: u32) {
        match attempt {
            ..200 => std::hint::spin_loop(),
            200..600 => thread::yield_now(),
            _ => thread::sleep(Duration::from_micros(u64::from(attempt - 600).min(500))),
        }
    }
}

impl<const PROFILE: bool> Lanes for Thread<PROFILE> {
    #[inline(always)]
    fn lane() -> u32 {
        0
    }

    #[inline(always)]
    fn ballot(_: u32, vote: bool, _: Purpose) -> u32 {
        vote.into()
    }

    #[inline(always)]
    fn shuffle(_: u32, value: u32, _: u32, _: Purpose) -> u32 {
        value
    }

    #[inline(always)]
    fn sync(_: u32, _: Purpose) {}

    fn barrier(_: u32, _: u32, vote: bool, _: Purpose) -> u32 {
        vote.into()
    }
}

impl<const PROFILE: bool> Hardware for Thread<PROFILE> {
    const LANES: u32 = 1;
    const STRIDE: u32 = 256;
    type Fibers = Fibers;
    type Shared = *mut u8;

    #[inline(always)]
    fn address(shared: *mut u8) -> *mut u8 {
        shared
    }

    #[inline(always)]
    fn traces(_: &TraceBuffer) -> bool {
        PROFILE
    }

    #[allow(unsafe_code)]
    fn fork(threads: u32, body: &dyn Fn(u32)) {
        // SAFETY: the fibers are dropped before this returns or unwinds.
        let fibers = (0..threads).map(|thread| unsafe { Fiber::new(thread, move || body(thread)) });
        let mut fibers = fibers.collect::<std::io::Result<Vec<_>>>().expect("no memory for a fiber's stack");
        let mut block = Rendezvous::new(threads);
        while let Some((thread, answer)) =
            block.ready.pop().map(|(thread, value)| (thread, Ok(value))).or_else(|| block.evict_diverged())
        {
            match fibers[thread as usize].resume(answer) {
                Some(Request::Meet(call)) => block.arrive(thread, call),
                Some(Request::Yield | Request::Sleep(_)) => block.ready.push((thread, 0)),
                // A thread that has returned is still waited for, so that a disagreement shows.
                None => {}
            }
        }
    }

    #[inline(always)]
    fn increment(counter: &Cell<u32>) -> u32 {
        counter.replace(counter.get().wrapping_add(1))
    }

    #[inline(always)]
    fn clock() -> u32 {
        (2 * Self::nanos()) as u32
    }

    fn nanos() -> u64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_nanos() as u64
    }

    fn exit() -> ! {
        lane::exit()
    }
}
