//! Lanes as fibers of one thread, which suspend at every collective operation.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::{io, ptr, thread};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use swingletree_device::hardware::{Lanes, Purpose};
use swingletree_device::limits::WARP;

use super::lane::{self, Diverged};

pub const STACK_BYTES: usize = 1 << 20;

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

impl Call {
    /// What a destructor gets from a group operation while its lane unwinds: the result if all lanes did
    /// as this one. The others may never come, and to unwind out of the destructor would abort.
    fn result_alone(self) -> Option<u32> {
        (self.purpose != Purpose::Scheduler).then_some(match self.operation {
            Operation::Ballot if self.value != 0 => self.mask,
            _ => self.value,
        })
    }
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

/// `None` tells a fiber to exit.
type Input = Option<Answer>;

thread_local! {
    /// The running fiber's way back, and its lane.
    static CURRENT: Cell<(*const Yielder<Input, Request>, u32)> = const { Cell::new((ptr::null(), 0)) };
    /// Whether the thread was panicking when that fiber was resumed. If not, a panic is the fiber's own.
    static WAS_PANICKING: Cell<bool> = const { Cell::new(false) };
    static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Dropping a fiber that has not ended unwinds it.
pub struct Fiber(Option<Coroutine<Input, Request, ()>>);

/// Puts back the thread's view of the running fiber, also when the one that was resumed panics.
struct Outer((*const Yielder<Input, Request>, u32), bool);

impl Drop for Outer {
    fn drop(&mut self) {
        CURRENT.set(self.0);
        WAS_PANICKING.set(self.1);
    }
}

impl Fiber {
    /// # Safety
    /// The fiber is dropped before anything that `body` borrows.
    pub unsafe fn new(lane: u32, body: impl FnOnce()) -> io::Result<Self> {
        let stack = STACKS.with_borrow_mut(Vec::pop).map_or_else(|| DefaultStack::new(STACK_BYTES), Ok)?;
        let start = move |yielder: &Yielder<Input, Request>, input: Input| {
            CURRENT.set((yielder, lane));
            if input.is_some() {
                body();
            }
        };
        // SAFETY: the caller's promise.
        Ok(Self(Some(unsafe { Coroutine::with_stack_unchecked(stack, start) })))
    }

    /// Runs the fiber until it suspends, or to its end.
    pub fn resume(&mut self, answer: Answer) -> Option<Request> {
        self.switch(Some(answer))
    }

    fn switch(&mut self, input: Input) -> Option<Request> {
        let _outer = Outer(CURRENT.get(), WAS_PANICKING.replace(thread::panicking()));
        match self.0.as_mut()?.resume(input) {
            CoroutineResult::Yield(request) => Some(request),
            CoroutineResult::Return(()) => None,
        }
    }

    /// Makes the fiber exit, which runs the destructors on its stack. They may suspend it again.
    #[cold]
    fn unwind(&mut self) {
        let mut input = None;
        while let Ok(Some(request)) = panic::catch_unwind(AssertUnwindSafe(|| self.switch(input.take()))) {
            input = match request {
                Request::Meet(call) => call.result_alone().map(Ok),
                Request::Yield | Request::Sleep(_) => Some(Ok(0)),
            };
        }
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        if self.0.as_ref().is_some_and(|coroutine| !coroutine.done()) {
            self.unwind();
        }
        if let Some(stack) = self.0.take().map(Coroutine::into_stack) {
            _ = STACKS.try_with(|stacks| stacks.borrow_mut().push(stack));
        }
    }
}

/// Suspends the running fiber.
pub fn suspend(request: Request) -> u32 {
    let current = CURRENT.get();
    // SAFETY: the pointer is the running fiber's own, which lives as long as the fiber.
    let input = unsafe { current.0.as_ref() }.expect("only a fiber suspends").suspend(request);
    CURRENT.set(current);
    input.unwrap_or_else(|| lane::exit()).unwrap_or_else(|diverged| panic::resume_unwind(diverged))
}

/// The lanes of a warp, as fibers.
pub struct Fibers;

fn meet(operation: Operation, purpose: Purpose, mask: u32, value: u32, from: u32) -> u32 {
    let call = Call { operation, purpose, mask, value, from };
    let is_unwinding = thread::panicking() && !WAS_PANICKING.get();
    call.result_alone().filter(|_| is_unwinding).unwrap_or_else(|| suspend(Request::Meet(call)))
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

    fn barrier(id: u32, warps: u32, vote: bool, purpose: Purpose) -> u32 {
        meet(Operation::Barrier { id, warps }, purpose, u32::MAX, vote.into(), 0)
    }
}
