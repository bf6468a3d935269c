//! For workloads whose preparation is long, and tells whether the GPU is worth starting.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use swingletree::{Backend, Runtime};

use super::{Session, heed_signals};
use crate::exit::note;
use crate::options::Common;

/// Under `auto`, the GPU is started once preparation has taken this long. A driver that is starting
/// cannot be left, so any sooner would make small jobs wait for it.
const GRACE: Duration = Duration::from_millis(100);
const POLL: Duration = Duration::from_millis(2);

impl Session {
    /// Like [`start`](Self::start), but a time limit or a signal abandons `prepare`, which gives `None`.
    /// Under `auto`, a job that is quickly prepared and `is_small` runs on the CPU.
    pub fn start_when_needed<T: Send + 'static>(
        workload: &'static str,
        common: &Common,
        began: Instant,
        prepare: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
        is_small: impl FnOnce(&T) -> bool,
    ) -> anyhow::Result<(Self, Option<T>)> {
        let options = common.runtime_options(began)?;
        let mut on_cpu = options.clone();
        on_cpu.backend = Some(Backend::Cpu);
        let standby = Runtime::with(on_cpu)?;
        let running = heed_signals()?;
        *running.lock().expect("no thread panics with the lock") = Some(standby.remote());

        let start = || {
            let options = options.clone();
            thread::spawn(move || Runtime::with(options))
        };
        let (preparing, mut starting) = (Instant::now(), options.backend.map(|_| start()));
        let prepared = unless_stopped(prepare, || {
            if preparing.elapsed() >= GRACE {
                starting.get_or_insert_with(start);
            }
            standby.should_stop()
        });
        let prepare = preparing.elapsed();
        if let Ok(Some(job)) = &prepared
            && starting.is_none()
        {
            if !is_small(job) {
                starting = Some(start());
            } else if !common.json {
                note("note: using the CPU, because it needs less time than a GPU takes to start");
            }
        }
        let started = starting.map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        let (prepared, runtime) = (prepared?, started.unwrap_or(Ok(standby))?);
        match &mut *running.lock().expect("no thread panics with the lock") {
            Some(remote) => *remote = runtime.remote(),
            None => runtime.remote().pause(),
        }
        Ok((Self::on(runtime, workload, common, began, prepare), prepared))
    }

    /// More preparation, once the runtime is known. A time limit or a signal abandons it.
    pub fn prepare<T: Send + 'static>(
        &mut self,
        prepare: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<Option<T>> {
        let preparing = Instant::now();
        let prepared = unless_stopped(prepare, || self.runtime.should_stop());
        self.prepare += preparing.elapsed();
        prepared
    }
}

/// Runs `work` on another thread, which is left to end with the process if `should_stop`.
fn unless_stopped<T: Send + 'static>(
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
    mut should_stop: impl FnMut() -> bool,
) -> anyhow::Result<Option<T>> {
    let (alive, ended) = mpsc::channel::<()>();
    let worker = thread::spawn(move || {
        let _alive = alive;
        work()
    });
    while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
        if should_stop() {
            return Ok(None);
        }
    }
    worker.join().unwrap_or_else(|panic| resume_unwind(panic)).map(Some)
}
