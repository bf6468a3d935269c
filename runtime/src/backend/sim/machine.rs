//! One simulated launch: which block starts when, and which lane runs next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use fastrand::Rng;
use swingletree_device::limits::WARP;
use swingletree_device::print::Printer;

use super::hardware::{CHANGED, NOW, RATE, STEPS};
use crate::backend::executor::Grid;
use crate::backend::fibers::{Answer, Fiber, Request};
use crate::backend::lane;
use crate::backend::memory::Allocation;
use crate::backend::rendezvous::Rendezvous;
use crate::error::{Error, Result};

/// Switches from lane to lane, between two returns to the host.
const SWITCHES_PER_WAIT: u32 = 20_000;
/// Stalls and late starts last at most 2 to this power, in switches.
const LONGEST_DELAY: u32 = 16;
/// With no write for this long, and the host given its turns, nothing will ever move.
const QUIET: u64 = 8 << LONGEST_DELAY;

pub enum State {
    Busy,
    /// No lane can move, or none has changed memory for a long time.
    Quiet,
    Ended,
}

struct Block {
    // The fibers point into the shared memory, so they are dropped first.
    fibers: Vec<Fiber>,
    /// Each fiber's `STEPS`.
    steps: Vec<u32>,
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

pub struct Machine {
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
    pub fn new(grid: Grid, mut random: Rng) -> Self {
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

    #[allow(unsafe_code)]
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
            steps: vec![0; threads as usize],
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

    pub fn has_feeders(&self) -> bool {
        self.grid.launch.has_feeders != 0
    }

    /// Runs lanes until the host is due for a turn.
    pub fn run(&mut self) -> Result<State> {
        let cells = [&NOW, &RATE, &CHANGED];
        cells.iter().zip(self.clock).for_each(|(cell, value)| cell.set(value));
        let state = lane::hosted(&self.printer.clone(), || self.switch_lanes());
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
        let steps = &mut lanes.steps[thread as usize];
        *steps = steps.wrapping_add(1);
        STEPS.set(*steps);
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

    /// What the blocks that have not ended wait for.
    pub fn describe(&self) -> String {
        let blocks = self.numbers.iter().zip(&self.blocks).filter(|(_, block)| block.live != 0);
        blocks
            .map(|(number, block)| format!("block {number}: {}", block.rendezvous.describe()))
            .collect::<Vec<_>>()
            .join("; ")
    }
}
