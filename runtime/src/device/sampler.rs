//! Samples what the threads of a profiled launch on the CPU are doing.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use swingletree_device::abi::trace::{TraceLayout, activity, total};
use swingletree_device::limits::MAX_PROBES;

use crate::backend::Allocation;

/// A sample takes a few microseconds from one core.
const INTERVAL: Duration = Duration::from_micros(150);

/// A thread that owns the trace buffer while the launch runs. Dropping this ends it, and frees the buffer.
pub struct Sampler {
    running: Sender<()>,
    thread: JoinHandle<Allocation>,
}

impl Sampler {
    pub fn start(memory: Allocation, layout: TraceLayout) -> io::Result<Self> {
        let (running, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name("swingletree-sampler".to_owned()).spawn(move || {
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                (0..layout.workers).for_each(|worker| sample(&memory, layout, worker));
            }
            memory
        })?;
        Ok(Self { running, thread })
    }

    pub fn stop(self) -> Allocation {
        drop(self.running);
        self.thread.join().expect("the sampler does not panic")
    }
}

/// A sample counts as one tick of the worker's clock, on the first track.
fn sample(memory: &Allocation, layout: TraceLayout, worker: u32) {
    let word = |index: u32| memory.atomic(8 * u64::from(index));
    let read = |offset| word(layout.activity(worker) + offset).load(Relaxed);
    let Some(id) = read(activity::PROCEDURE).checked_sub(1) else { return };
    let tick =
        |total, is_so: bool| word(layout.procedure(0, id as u32) + total).fetch_add(is_so.into(), Relaxed);
    tick(total::SCHEDULING_TICKS, read(activity::IN_TASK) == 0);
    for span in 0..MAX_PROBES as u32 {
        tick(total::SPAN_TICKS + span, read(activity::OPEN_SPANS + span) != 0);
    }
    tick(total::TICKS, true);
}
