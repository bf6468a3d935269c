//! The CPU: each thread is a worker of one lane.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering, fence};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use swingletree_device::abi::SHARD_WORKERS;
use swingletree_device::abi::trace::TraceBuffer;
use swingletree_device::hardware::{Atomics, Hardware, Lanes, Purpose, Scope, Update};
use swingletree_device::layout::{Layout, Target};
use swingletree_device::print::Printer;

use super::fibers::{self, Fiber, Fibers, Request};
use super::rendezvous::Rendezvous;
use super::{Device, Executor, Grid, Program, lane, limits, usable_memory};
use crate::{Backend, Error, Result};

const STACK_BYTES: usize = 16 << 20;
/// The address space that glibc reserves for a thread's allocations.
const MALLOC_ARENA_BYTES: usize = 64 << 20;

pub struct Cpu {
    device: Device,
    threads: u32,
    /// The workers of the running launch, and a channel that closes when all have ended.
    running: Option<(Vec<JoinHandle<()>>, Receiver<()>)>,
}

/// The threads that the host can run at once.
pub fn cores() -> u32 {
    thread::available_parallelism().map_or(1, |cores| cores.get() as u32)
}

/// How many workers the process's limits have room for, if each runs tasks of up to `width` threads.
fn most_workers(width: u32) -> u32 {
    let fibers = if width > 1 { width } else { 0 };
    let bytes = STACK_BYTES + MALLOC_ARENA_BYTES + fibers as usize * fibers::STACK_BYTES;
    limits::most_threads(bytes as u64, 1 + fibers)
}

fn most_workers_of(program: &Program) -> u32 {
    most_workers(program.graph_info.procedures.iter().filter_map(|info| info.width()).max().unwrap_or(1))
}

impl Cpu {
    pub fn new(threads: Option<u32>) -> Self {
        let threads = threads.unwrap_or_else(cores).clamp(1, most_workers(1));
        let name = format!("CPU, {threads} thread{}", if threads == 1 { "" } else { "s" });
        let device = Device {
            backend: Backend::Cpu,
            name,
            target: Target::CPU,
            memory: usable_memory() / 2,
            watchdog: false,
            shard_workers: SHARD_WORKERS,
        };
        Self { device, threads, running: None }
    }
}

impl Executor for Cpu {
    fn device(&self) -> &Device {
        &self.device
    }

    fn load(&mut self, program: &Program, _: &Layout) -> Result<u32> {
        Ok(self.threads.min(most_workers_of(program)))
    }

    unsafe fn launch(&mut self, grid: Grid) -> Result<()> {
        // A worker that never starts holds no task, so the others finish without it.
        let blocks = 0..grid.blocks.min(most_workers_of(&grid.program));
        let blocks = blocks.map(|_| lane::new_block(&grid, 1)).collect::<Result<Vec<_>>>()?;
        let (grid, (alive, ended)) = (Arc::new(grid), mpsc::channel());
        let printer = Printer::default();
        let spawn = |(block, shared): (u32, super::Allocation)| {
            let (grid, alive, printer) = (Arc::clone(&grid), alive.clone(), printer.clone());
            thread::Builder::new().name(format!("swingletree-{block}")).stack_size(STACK_BYTES).spawn(
                move || {
                    // SAFETY: the caller's promise holds until `wait` has joined this thread.
                    lane::hosted(&printer, || unsafe {
                        (grid.program.on_cpu)(&grid, shared.host_range(0, 0), block, 0)
                    });
                    drop(alive);
                },
            )
        };
        let workers: Vec<_> = (0..).zip(blocks).map(spawn).map_while(std::io::Result::ok).collect();
        if workers.is_empty() {
            return Err(Error::Allocation { needed: ByteSize(STACK_BYTES as u64) });
        }
        self.running = Some((workers, ended));
        Ok(())
    }

    fn wait(&mut self, patience: Duration) -> Result<bool> {
        let has_ended = |(_, ended): &mut (_, Receiver<()>)| {
            ended.recv_timeout(patience) != Err(RecvTimeoutError::Timeout)
        };
        for worker in self.running.take_if(has_ended).into_iter().flat_map(|(workers, _)| workers) {
            worker.join().expect("a lane catches its panics");
        }
        Ok(self.running.is_none())
    }
}

/// A CPU thread, as the scheduler sees it.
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

    #[inline(always)]
    fn release() {
        fence(Ordering::Release);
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
