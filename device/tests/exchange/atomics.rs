//! Lets the real protocol run on loom: each of its cells stands for a loom atomic.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ptr;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use swingletree_device::hardware::{Atomics, Scope, Update};

type Shadow = Rc<loom::sync::atomic::AtomicU64>;

thread_local! {
    /// By address. Loom runs all the threads of a model on one real thread.
    static SHADOWS: RefCell<HashMap<usize, Shadow>> = RefCell::default();
    static STATION_WIDTH: Cell<u32> = const { Cell::new(1) };
}

pub struct Loom;

impl Loom {
    /// Begins an execution, in which only `cells` may be used.
    pub fn begin<'a>(cells: impl Iterator<Item = &'a AtomicU64>, station_workers: u32) {
        STATION_WIDTH.set(station_workers);
        SHADOWS.set(cells.map(|cell| (ptr::from_ref(cell).addr(), Shadow::default())).collect());
    }
}

fn shadow(cell: &AtomicU64) -> Shadow {
    SHADOWS.with_borrow(|shadows| Rc::clone(&shadows[&ptr::from_ref(cell).addr()]))
}

impl Atomics for Loom {
    fn load(cell: &AtomicU64, order: Ordering, _: Scope) -> u64 {
        shadow(cell).load(order)
    }

    fn store(cell: &AtomicU64, value: u64, order: Ordering, _: Scope) {
        shadow(cell).store(value, order);
    }

    fn update(cell: &AtomicU64, update: Update, order: Ordering, _: Scope) -> u64 {
        let cell = shadow(cell);
        match update {
            Update::Add(value) => cell.fetch_add(value, order),
            Update::And(value) => cell.fetch_and(value, order),
            Update::Or(value) => cell.fetch_or(value, order),
            Update::Max(value) => cell.fetch_max(value, order),
            Update::Exchange { old, new } => {
                cell.compare_exchange(old, new, order, Ordering::Relaxed).unwrap_or_else(|found| found)
            }
        }
    }

    fn release() {
        loom::sync::atomic::fence(Ordering::Release);
    }

    fn sleep(_: u32) {
        loom::thread::yield_now();
    }

    fn station_workers() -> u32 {
        STATION_WIDTH.get()
    }
}
