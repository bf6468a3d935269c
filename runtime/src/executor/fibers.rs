//! Lanes as fibers of one thread, which suspend at every collective operation.

use std::cell::{Cell, RefCell};
use std::{io, ptr};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use swingletree_device::hardware::{Lanes, Purpose};
use swingletree_device::layout::WARP;

use super::lane::Diverged;

const STACK_BYTES: usize = 1 << 20;

/// What a collective operation computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Ballot,
    Shuffle,
    Sync,
    Barrier { id: u32, warps: u32 },
}

/// One lane's part in a collective operation.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub operation: Operation,
    pub purpose: Purpose,
    pub mask: u32,
    pub value: u32,
    pub from: u32,
}

/// Why a fiber suspended.
#[derive(Clone, Copy)]
pub enum Request {
    /// Another lane may run first.
    Yield,
    /// It polls, for the given time.
    Sleep(u32),
    Meet(Call),
}

/// A collective operation's result, or why the fiber must unwind.
pub type Answer = Result<u32, Box<Diverged>>;

thread_local! {
    /// The running fiber's way back, and its lane.
    static CURRENT: Cell<(*const Yielder<Answer, Request>, u32)> = const { Cell::new((ptr::null(), 0)) };
    static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

pub struct Fiber(Option<Coroutine<Answer, Request, ()>>);

impl Fiber {
    /// # Safety
    /// The fiber is dropped before anything that `body` borrows.
    pub unsafe fn new(lane: u32, body: impl FnOnce()) -> io::Result<Self> {
        let stack = STACKS.with_borrow_mut(Vec::pop).map_or_else(|| DefaultStack::new(STACK_BYTES), Ok)?;
        let start = move |yielder: &Yielder<Answer, Request>, _| {
            CURRENT.set((yielder, lane));
            body();
        };
        // SAFETY: the caller's promise.
        Ok(Self(Some(unsafe { Coroutine::with_stack_unchecked(stack, start) })))
    }

    /// Runs the fiber until it suspends, or to its end.
    pub fn resume(&mut self, answer: Answer) -> Option<Request> {
        let outer = CURRENT.get();
        let result = self.0.as_mut()?.resume(answer);
        CURRENT.set(outer);
        match result {
            CoroutineResult::Yield(request) => Some(request),
            CoroutineResult::Return(()) => None,
        }
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        if let Some(mut coroutine) = self.0.take() {
            // SAFETY: a lane's stack holds nothing that others point to, so it may be forgotten.
            // Unwinding it would run the scheduler's failure path, which suspends again.
            unsafe { coroutine.force_reset() };
            let stack = coroutine.into_stack();
            _ = STACKS.try_with(|stacks| stacks.borrow_mut().push(stack));
        }
    }
}

/// Suspends the running fiber.
pub fn suspend(request: Request) -> u32 {
    let current = CURRENT.get();
    // SAFETY: the pointer is the running fiber's own, which lives as long as the fiber.
    let answer = unsafe { current.0.as_ref() }.expect("only a fiber suspends").suspend(request);
    CURRENT.set(current);
    answer.unwrap_or_else(|diverged| std::panic::resume_unwind(diverged))
}

/// The lanes of a warp, as fibers.
pub struct Fibers;

fn meet(operation: Operation, purpose: Purpose, mask: u32, value: u32, from: u32) -> u32 {
    suspend(Request::Meet(Call { operation, purpose, mask, value, from }))
}

impl Lanes for Fibers {
    fn lane() -> u32 {
        CURRENT.get().1 % WARP
    }

    fn ballot(mask: u32, vote: bool, purpose: Purpose) -> u32 {
        meet(Operation::Ballot, purpose, mask, vote.into(), 0)
    }

    fn shuffle(mask: u32, value: u32, from: u32, purpose: Purpose) -> u32 {
        meet(Operation::Shuffle, purpose, mask, value, from % WARP)
    }

    fn sync(mask: u32, purpose: Purpose) {
        meet(Operation::Sync, purpose, mask, 0, 0);
    }

    fn barrier(id: u32, warps: u32, poison: bool, purpose: Purpose) -> bool {
        meet(Operation::Barrier { id, warps }, purpose, u32::MAX, poison.into(), 0) != 0
    }
}
