//! Starts the runtime on another thread, while the input is prepared.

use std::mem;
use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use swingletree::{Backend, Cluster, Options, Runtime};

use crate::exit::{before_the_run, skip_cleanup};

/// About how long a GPU takes to start.
const GPU_START: Duration = Duration::from_millis(250);

/// A runtime that is starting, or will be.
pub struct Startup {
    options: Options,
    cluster: Option<Cluster>,
    created: Instant,
    /// Whether the command line has fixed the device.
    is_decided: bool,
    /// With the time at which it began.
    thread: Option<(JoinHandle<swingletree::Result<Runtime>>, Instant)>,
}

impl Startup {
    /// Starts at once. With a head start, jobs run on the CPU until the GPU is ready.
    pub fn immediate(options: Options, cluster: Option<Cluster>) -> Self {
        let mut startup = Self { options, cluster, created: Instant::now(), is_decided: true, thread: None };
        startup.begin();
        startup
    }

    /// In place of a head start under `auto`, it waits for [`begin`](Self::begin), since the job may turn out to
    /// need no GPU.
    pub fn deferred(mut options: Options, cluster: Option<Cluster>) -> Self {
        let is_decided =
            !mem::take(&mut options.head_start) || options.backend.is_some() || cluster.is_some();
        let mut startup = Self { options, cluster, created: Instant::now(), is_decided, thread: None };
        if is_decided {
            startup.begin();
        }
        startup
    }

    pub fn elapsed(&self) -> Duration {
        self.created.elapsed()
    }

    /// Takes the CPU if that may be, and a job of so many `seconds` there would end before the GPU is ready.
    pub fn try_choose_cpu(&mut self, seconds: f64) -> bool {
        let wait = match &self.thread {
            None => GPU_START,
            // The runtime that is starting holds the checkpoint's lock.
            Some((thread, _))
                if self.is_decided || thread.is_finished() || self.options.checkpoint.is_some() =>
            {
                return false;
            }
            Some((_, began)) => GPU_START.saturating_sub(began.elapsed()),
        };
        if seconds > wait.as_secs_f64() {
            return false;
        }
        // A driver that is still starting does not survive the usual exit.
        if self.thread.take().is_some() {
            skip_cleanup();
        }
        self.options.backend = Some(Backend::Cpu);
        true
    }

    pub fn begin(&mut self) {
        if self.thread.is_none() {
            let (options, cluster) = (self.options.clone(), self.cluster.take());
            let start = move || match cluster {
                Some(cluster) => cluster.lead(options),
                None => Runtime::with(options),
            };
            self.thread = Some((thread::spawn(start), Instant::now()));
        }
    }

    pub fn wait(mut self) -> anyhow::Result<Runtime> {
        self.begin();
        let (thread, _) = self.thread.expect("it has begun");
        thread.join().unwrap_or_else(|panic| resume_unwind(panic)).map_err(before_the_run)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{self, Sender};

    use super::*;

    /// The simulator stands in for a GPU, which starts once the sender is dropped.
    fn starting(checkpoint: Option<&str>) -> (Startup, Sender<()>) {
        let (mut options, (sender, receiver)) = (Options::default(), mpsc::channel());
        (options.head_start, options.checkpoint) = (true, checkpoint.map(Into::into));
        let gpu = thread::spawn(move || {
            receiver.recv().ok();
            Runtime::with(Options::on(Backend::Sim))
        });
        (Startup { thread: Some((gpu, Instant::now())), ..Startup::deferred(options, None) }, sender)
    }

    #[test]
    fn a_small_job_does_not_wait_for_a_gpu_that_has_begun_to_start() {
        let (mut startup, _still_starting) = starting(None);
        assert!(startup.try_choose_cpu(0.0));
        assert_eq!(startup.wait().unwrap().backend(), Backend::Cpu);
    }

    #[test]
    fn a_large_job_waits_and_so_does_one_with_a_checkpoint() {
        for (seconds, checkpoint) in [(1.0, None), (0.0, Some("unused"))] {
            let (mut startup, still_starting) = starting(checkpoint);
            assert!(!startup.try_choose_cpu(seconds));
            drop(still_starting);
            assert_eq!(startup.wait().unwrap().backend(), Backend::Sim);
        }
    }
}
