//! A simulated GPU, as the scheduler sees it. Each atomic operation lets other lanes run first.

use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use swingletree_device::abi::SHARD_WORKERS;
use swingletree_device::abi::trace::TraceBuffer;
use swingletree_device::hardware::{Atomics, Hardware, Lanes, Purpose, Scope, Update};
use swingletree_device::limits::WARP;
use swingletree_device::memory::{Address, Extent, Hooks, Simulator};

use crate::backend::fibers::{Fibers, Request, suspend};
use crate::backend::lane;
use crate::backend::sanitizer::Sanitizer;
use crate::state::new_tag;

thread_local! {
    /// The switches from lane to lane so far, the clock's ticks for each, and when memory last changed.
    pub static NOW: Cell<u64> = const { Cell::new(0) };
    pub static RATE: Cell<u64> = const { Cell::new(1) };
    pub static CHANGED: Cell<u64> = const { Cell::new(0) };
    /// How often the running lane has been switched to.
    pub static STEPS: Cell<u32> = const { Cell::new(0) };
    /// Of the launch whose lanes are running.
    pub static SHARD_WIDTH: Cell<u32> = const { Cell::new(SHARD_WORKERS) };
    pub static SANITIZER: RefCell<Sanitizer> = RefCell::default();
    pub static FOLDS_VOTES: Cell<bool> = const { Cell::new(false) };
}

#[derive(Clone, Copy)]
pub struct Simulated;

fn let_others_run() {
    suspend(Request::Yield);
}

/// Runs an author's atomic operation. It may be a step of a long computation, so it is progress.
fn preempt() {
    CHANGED.set(NOW.get());
    let_others_run();
}

#[track_caller]
fn or_panic<T>(check: std::result::Result<T, String>) -> T {
    match check {
        Ok(value) => value,
        Err(message) => panic!("{message}"),
    }
}

impl Simulator for Simulated {
    fn preempt(&self) {
        preempt();
    }

    fn allocate(&self, offset: u64, bytes: u64) -> Address {
        let start = Address::new(new_tag(), offset);
        SANITIZER.with_borrow_mut(|sanitizer| sanitizer.record(Extent { start, bytes }));
        start
    }

    fn free(&self, block: Extent) {
        let caller = Location::caller();
        or_panic(SANITIZER.with_borrow_mut(|sanitizer| sanitizer.free(block, caller)));
    }

    fn check_input(&self, input: Extent) {
        or_panic(SANITIZER.with_borrow(|sanitizer| sanitizer.check_input(input)));
    }

    fn check_buffer(&self, buffer: Extent) -> u32 {
        or_panic(SANITIZER.with_borrow(|sanitizer| sanitizer.check_buffer(buffer)))
    }

    fn check_block(&self, block: u32) {
        if block != 0 {
            or_panic(SANITIZER.with_borrow(|sanitizer| sanitizer.check_block(block)));
        }
    }

    fn quarantine(&self, frame: u32) -> Option<u32> {
        SANITIZER.with_borrow_mut(|sanitizer| sanitizer.quarantine(frame))
    }

    fn end_quarantine(&self) -> Option<u32> {
        SANITIZER.with_borrow_mut(Sanitizer::end_quarantine)
    }
}

impl Atomics for Simulated {
    fn load(cell: &AtomicU64, _: Ordering, _: Scope) -> u64 {
        let_others_run();
        cell.load(Ordering::SeqCst)
    }

    fn store(cell: &AtomicU64, value: u64, _: Ordering, _: Scope) {
        preempt();
        cell.store(value, Ordering::SeqCst);
    }

    fn update(cell: &AtomicU64, update: Update, _: Ordering, _: Scope) -> u64 {
        let_others_run();
        let before = lane::update(cell, update, Ordering::SeqCst);
        if update.apply(before) != before {
            CHANGED.set(NOW.get());
        }
        before
    }

    fn add_u32(cell: &AtomicU32, value: u32, _: Ordering) -> u32 {
        preempt();
        cell.fetch_add(value, Ordering::SeqCst)
    }

    fn release() {}

    fn acquire() {}

    fn sleep(attempt: u32) {
        suspend(Request::Sleep(attempt));
    }

    fn shard_workers() -> u32 {
        SHARD_WIDTH.get()
    }
}

impl Lanes for Simulated {
    fn lane() -> u32 {
        Fibers::lane()
    }

    fn ballot(mask: u32, vote: bool, purpose: Purpose) -> u32 {
        Fibers::ballot(mask, vote, purpose)
    }

    fn shuffle(mask: u32, value: u32, from: u32, purpose: Purpose) -> u32 {
        Fibers::shuffle(mask, value, from, purpose)
    }

    fn sync(mask: u32, purpose: Purpose) {
        Fibers::sync(mask, purpose);
    }

    fn barrier(id: u32, warps: u32, vote: bool, purpose: Purpose) -> u32 {
        Fibers::barrier(id, warps, vote, purpose)
    }
}

impl Hardware for Simulated {
    const LANES: u32 = WARP;
    const STRIDE: u32 = 32;
    const HOOKS: Option<Hooks> = Some(&(&Self as &dyn Simulator));
    type Fibers = Self;
    type Shared = *mut u8;

    #[inline(always)]
    fn address(shared: *mut u8) -> *mut u8 {
        shared
    }

    /// Not a constant, so that each graph is compiled for the simulator only once.
    fn traces(trace: &TraceBuffer) -> bool {
        trace.address != 0
    }

    fn increment(counter: &Cell<u32>) -> u32 {
        preempt();
        counter.replace(counter.get().wrapping_add(1))
    }

    fn clock() -> u32 {
        (NOW.get() * RATE.get()) as u32
    }

    fn nanos() -> u64 {
        NOW.get() * RATE.get() / 2
    }

    fn steps() -> u32 {
        STEPS.get()
    }

    fn exit() -> ! {
        lane::exit()
    }

    /// Half of the seeds take the shortcuts of the GPU's compiler, in each batch whose lanes allow it.
    fn never(flag: bool) -> bool {
        FOLDS_VOTES.get() && Self::ballot(u32::MAX, flag, Purpose::Scheduler) == 0
    }
}
