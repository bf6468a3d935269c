//! The handle with which other threads stop a running job.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use crate::snapshot::Snapshot;

/// Stops a runtime's jobs from any thread. All its methods but
/// [`snapshot`](Self::snapshot) may be called in a signal handler.
#[derive(Clone, Debug, Default)]
pub struct Remote(Arc<Requests>);

/// Any thread sets these. The job that acts on `cancel` or `checkpoint` clears it.
#[derive(Debug, Default)]
struct Requests {
    pause: AtomicBool,
    cancel: AtomicBool,
    checkpoint: AtomicBool,
    /// Those who wait for a snapshot.
    snapshots: Mutex<Vec<mpsc::Sender<Snapshot>>>,
}

impl Remote {
    /// Makes every job return with [`End::Paused`](crate::End::Paused), until [`unpause`](Self::unpause).
    pub fn pause(&self) {
        self.0.pause.store(true, Relaxed);
    }

    /// Lets jobs run again.
    pub fn unpause(&self) {
        self.0.pause.store(false, Relaxed);
    }

    /// Makes the running job, or the next, return with [`End::Cancelled`](crate::End::Cancelled).
    pub fn cancel(&self) {
        self.0.cancel.store(true, Relaxed);
    }

    /// Takes back a [`cancel`](Self::cancel) that came too late for its job, so that the next may run.
    /// False if none waits.
    pub fn uncancel(&self) -> bool {
        self.0.cancel.swap(false, Relaxed)
    }

    /// Makes the running job, or the next, write a [checkpoint](crate::Options::checkpoint) and go on.
    pub fn checkpoint(&self) {
        self.0.checkpoint.store(true, Relaxed);
    }

    /// Where the workers of the running job are, or `None` if no job runs within `timeout`.
    pub fn snapshot(&self, timeout: Duration) -> Option<Snapshot> {
        let (sender, receiver) = mpsc::channel();
        self.snapshot_requests().push(sender);
        receiver.recv_timeout(timeout).ok()
    }

    fn snapshot_requests(&self) -> MutexGuard<'_, Vec<mpsc::Sender<Snapshot>>> {
        self.0.snapshots.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn is_snapshot_wanted(&self) -> bool {
        !self.snapshot_requests().is_empty()
    }

    pub(crate) fn send_snapshot(&self, snapshot: &Snapshot) {
        self.snapshot_requests().drain(..).for_each(|request| _ = request.send(snapshot.clone()));
    }

    pub(crate) fn pause_pending(&self) -> bool {
        self.0.pause.load(Relaxed)
    }

    pub(crate) fn take_checkpoint(&self) -> bool {
        self.0.checkpoint.swap(false, Relaxed)
    }
}
