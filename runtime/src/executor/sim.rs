//! The simulator: the GPU's scheduler with a fiber for each lane, interleaved by a seed.
//!
//! The seed also decides how many blocks there are, how many fit at once, in what order and how late
//! they start, how many workers share a shard, how fast the clock runs, and where a lane stalls.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::panic::Location;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::Duration;

use fastrand::Rng;
use swingletree_device::abi::SHARD_WORKERS;
use swingletree_device::abi::trace::TraceBuffer;
use swingletree_device::hardware::{Atomics, Hardware, Lanes, Purpose, Scope, Update};
use swingletree_device::layout::{Layout, Target};
use swingletree_device::limits::WARP;
use swingletree_device::memory::{Address, Extent, Hooks, Simulator};
use swingletree_device::print::Printer;

use super::fibers::{Answer, Fiber, Fibers, Request, suspend};
use super::rendezvous::Rendezvous;
use super::{Allocation, Device, Executor, Grid, Program, Sanitizer, lane, usable_memory};
use crate::arena::new_tag;
use crate::{Backend, Error, Result};

/// Switches between two returns to the host.
const SWITCHES_PER_WAIT: u32 = 20_000;
/// Stalls and late starts last at most 2 to this power, in switches.
const LONGEST_DELAY: u32 = 16;
/// With no write for this long, and the host given its turns, nothing will ever move.
const QUIET: u64 = 8 << LONGEST_DELAY;
/// The workers of a shard, by seed. A wide one has many takers for a gift; narrow ones must all be told of a stop.
const SHARD_WIDTHS: [u32; 4] = [SHARD_WORKERS, SHARD_WORKERS, 2, 3];

thread_local! {
    /// Switches so far, the clock's ticks for each, and when memory last changed.
    static NOW: Cell<u64> = const { Cell::new(0) };
    static RATE: Cell<u64> = const { Cell::new(1) };
    static CHANGED: Cell<u64> = const { Cell::new(0) };
    /// Of the launch whose lanes are running.
    static SHARD_WIDTH: Cell<u32> = const { Cell::new(SHARD_WORKERS) };
    static SANITIZER: RefCell<Sanitizer> = RefCell::default();
    static FOLDS_VOTES: Cell<bool> = const { Cell::new(false) };
    /// The launches that this thread has begun and not ended, the innermost last. Fibers cannot
    /// move between threads, and a job waits for its launch on the thread that began it.
    static MACHINES: RefCell<Vec<Machine>> = const { RefCell::new(Vec::new()) };
}

pub struct Sim {
    device: Device,
    seed: u64,
    random: Rng,
    running: bool,
    sanitizer: Sanitizer,
}

impl Sim {
    /// Devices of one runtime differ by their `number`, and all name the `seed` that replays it.
    pub fn new(seed: u64, number: u32) -> Self {
        let own_seed = seed.wrapping_add(u64::from(number) << 32);
        let (name, target) = (format!("simulator, seed {seed}"), Target::SM_90.with_tiny_stacks());
        let (memory, shard_workers) =
            (usable_memory() / 2, SHARD_WIDTHS[own_seed as usize % SHARD_WIDTHS.len()]);
        let device = Device { backend: Backend::Sim, name, target, memory, watchdog: false, shard_workers };
        Self {
            device,
            seed,
            random: Rng::with_seed(own_seed),
            running: false,
            sanitizer: Sanitizer::default(),
        }
    }
}

impl Executor for Sim {
    fn device(&self) -> &Device {
        &self.device
    }

    fn load(&mut self, _: &Program, layout: &Layout) -> Result<u32> {
        Ok(self.random.u32(1..=(WARP / layout.block.warps).clamp(2, 4)))
    }

    unsafe fn launch(&mut self, grid: Grid) -> Result<()> {
        MACHINES.with_borrow_mut(|machines| machines.push(Machine::new(grid, self.random.fork())));
        self.running = true;
        Ok(())
    }

    fn sanitizer(&mut self) -> Option<&mut Sanitizer> {
        Some(&mut self.sanitizer)
    }

    fn wait(&mut self, patience: Duration) -> Result<bool> {
        let Some(mut machine) = self.running.then(|| MACHINES.with_borrow_mut(Vec::pop)).flatten() else {
            return Ok(true);
        };
        self.running = false;
        SHARD_WIDTH.set(self.device.shard_workers);
        FOLDS_VOTES.set(self.seed / 2 % 2 == 0);
        SANITIZER.set(std::mem::take(&mut self.sanitizer));
        let state = lane::hosted(&machine.printer.clone(), || machine.run());
        self.sanitizer = SANITIZER.take();
        match state? {
            State::Ended => return Ok(true),
            State::Quiet if machine.grid.launch.has_feeders != 0 => std::thread::sleep(patience),
            State::Quiet => return Err(Error::Hang { seed: self.seed, detail: machine.describe() }),
            State::Busy => {}
        }
        self.running = true;
        MACHINES.with_borrow_mut(|machines| machines.push(machine));
        Ok(false)
    }
}

enum State {
    Busy,
    Quiet,
    Ended,
}

struct Block {
    // The fibers point into the shared memory, so they are dropped first.
    fibers: Vec<Fiber>,
    rendezvous: Rendezvous,
    live: u32,
    _shared: Allocation,
}

/// A lane that can run, with the result of the operation that it waited in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ready {
    block: usize,
    thread: u32,
    result: u32,
}

struct Machine {
    /// In the order in which they started.
    blocks: Vec<Block>,
    /// The numbers that the blocks have in the grid, in that order.
    numbers: Vec<u32>,
    grid: Rc<Grid>,
    printer: Printer,
    random: Rng,
    ready: Vec<Ready>,
    /// Lanes that sleep or stall, by when they go on.
    delayed: BinaryHeap<Reverse<(u64, Ready)>>,
    /// How many more blocks fit.
    room: u32,
    next_start: u64,
    /// Whether a block starts as soon as it fits, as on a GPU that is free.
    start_together: bool,
    /// One atomic operation in so many stalls.
    stall_odds: u32,
    /// This launch's `NOW`, `RATE` and `CHANGED`, while the host has the thread.
    clock: [u64; 3],
}

impl Machine {
    fn new(grid: Grid, mut random: Rng) -> Self {
        let room = if random.bool() { grid.blocks } else { random.u32(1..=grid.blocks) };
        let start_together = random.bool();
        let (stall_odds, rate) = (1 << random.u32(4..12), 1 << random.u32(0..7));
        let (ready, delayed) = (Vec::new(), BinaryHeap::new());
        let mut numbers: Vec<_> = (0..grid.blocks).collect();
        random.shuffle(&mut numbers);
        Self {
            blocks: Vec::new(),
            numbers,
            grid: Rc::new(grid),
            printer: Printer::default(),
            random,
            ready,
            delayed,
            room,
            next_start: 0,
            start_together,
            stall_odds,
            clock: [0, rate, 0],
        }
    }

    fn delay(&mut self) -> u64 {
        let scale = self.random.u32(0..=LONGEST_DELAY);
        NOW.get() + self.random.u64(0..1 << scale)
    }

    fn can_start(&self) -> bool {
        self.room > 0 && self.blocks.len() < self.grid.blocks as usize
    }

    fn start_block(&mut self) -> Result<()> {
        let (started, threads) = (self.blocks.len(), self.grid.launch.block.warps * WARP);
        let number = self.numbers[started];
        let shared = lane::new_block(&self.grid, WARP)?;
        let fiber = |thread| {
            let (grid, shared) = (Rc::clone(&self.grid), shared.host_range(0, 0));
            // SAFETY: the launch's caller vouches for the grid, and the block outlives its fibers.
            unsafe { Fiber::new(thread, move || (grid.program.on_sim)(&grid, shared, number, thread / WARP)) }
        };
        let fibers = (0..threads).map(fiber).collect::<std::io::Result<_>>();
        let fibers = fibers.map_err(|_| Error::TooManyLanes { lanes: self.grid.blocks * threads })?;
        self.blocks.push(Block {
            fibers,
            rendezvous: Rendezvous::new(threads),
            live: threads,
            _shared: shared,
        });
        self.collect(started);
        self.room -= 1;
        self.next_start = if self.start_together { NOW.get() } else { self.delay() };
        Ok(())
    }

    fn collect(&mut self, block: usize) {
        let ready = self.blocks[block].rendezvous.ready.drain(..);
        self.ready.extend(ready.map(|(thread, result)| Ready { block, thread, result }));
    }

    fn run(&mut self) -> Result<State> {
        let cells = [&NOW, &RATE, &CHANGED];
        cells.iter().zip(self.clock).for_each(|(cell, value)| cell.set(value));
        let state = self.switch_lanes();
        self.clock = cells.map(|cell| cell.get());
        state
    }

    fn switch_lanes(&mut self) -> Result<State> {
        let began = NOW.get();
        for _ in 0..SWITCHES_PER_WAIT {
            NOW.set(NOW.get() + 1);
            if self.ready.is_empty() {
                let wakes = self.delayed.peek().map(|Reverse((time, _))| *time);
                match wakes.into_iter().chain(self.can_start().then_some(self.next_start)).min() {
                    Some(time) => NOW.set(time.max(NOW.get())),
                    None if self.blocks.iter().all(|block| block.live == 0) => return Ok(State::Ended),
                    None if self.evict_diverged() => continue,
                    None => return Ok(State::Quiet),
                }
            }
            if self.can_start() && NOW.get() >= self.next_start {
                self.start_block()?;
            }
            while let Some(Reverse((_, lane))) =
                self.delayed.peek().filter(|Reverse((time, _))| *time <= NOW.get())
            {
                self.ready.push(*lane);
                self.delayed.pop();
            }
            if !self.ready.is_empty() {
                let lane = self.ready.swap_remove(self.random.usize(..self.ready.len()));
                self.resume(lane.block, lane.thread, Ok(lane.result));
            }
        }
        let quiet = CHANGED.get() + QUIET < began && !self.evict_diverged();
        Ok(if quiet { State::Quiet } else { State::Busy })
    }

    fn resume(&mut self, block: usize, thread: u32, answer: Answer) {
        let (lane, lanes) = (Ready { block, thread, result: 0 }, &mut self.blocks[block]);
        match lanes.fibers[thread as usize].resume(answer) {
            Some(Request::Meet(call)) => {
                lanes.rendezvous.arrive(thread, call);
                CHANGED.set(NOW.get());
            }
            Some(Request::Yield) if self.random.u32(..self.stall_odds) != 0 => self.ready.push(lane),
            Some(Request::Yield) => {
                let until = self.delay();
                self.delayed.push(Reverse((until, lane)));
            }
            Some(Request::Sleep(attempt)) => {
                self.delayed.push(Reverse((NOW.get() + (16 << attempt.min(7)), lane)))
            }
            None => {
                lanes.rendezvous.exit(thread);
                lanes.live -= 1;
                self.room += u32::from(lanes.live == 0);
                CHANGED.set(NOW.get());
            }
        }
        self.collect(block);
    }

    /// Fails a task whose threads wait for each other in different operations, if there is one.
    fn evict_diverged(&mut self) -> bool {
        let mut blocks = self.blocks.iter_mut().enumerate();
        let evicted = blocks.find_map(|(number, block)| Some((number, block.rendezvous.evict_diverged()?)));
        evicted.map(|(block, (thread, answer))| self.resume(block, thread, answer)).is_some()
    }

    fn describe(&self) -> String {
        let blocks = self.numbers.iter().zip(&self.blocks).filter(|(_, block)| block.live != 0);
        blocks
            .map(|(number, block)| format!("block {number}: {}", block.rendezvous.describe()))
            .collect::<Vec<_>>()
            .join("; ")
    }
}

/// A simulated GPU, as the scheduler sees it.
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

    fn exit() -> ! {
        lane::exit()
    }

    /// Half of the seeds take the shortcuts of the GPU's compiler, in each batch whose lanes allow it.
    fn never(flag: bool) -> bool {
        FOLDS_VOTES.get() && Self::ballot(u32::MAX, flag, Purpose::Scheduler) == 0
    }
}
