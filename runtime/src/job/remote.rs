//! Handles with which other threads reach a running job.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use swingletree_device::api::Needs;

use super::backlog::Tasks;
use crate::{Graph, Lists, Procedure, Snapshot};

/// Stops a runtime's jobs from any thread. All its methods but
/// [`snapshot`](Self::snapshot) may be called in a signal handler.
#[derive(Clone, Debug, Default)]
pub struct Remote(Arc<Requests>);

/// Any thread sets these. The job that heeds `cancel` or `checkpoint` clears it.
#[derive(Debug, Default)]
struct Requests {
    pause: AtomicBool,
    cancel: AtomicBool,
    checkpoint: AtomicBool,
    /// Those who wait for a snapshot.
    onlookers: Mutex<Vec<mpsc::Sender<Snapshot>>>,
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

    /// Where the workers of the running job are, or `None` if no job runs within `patience`.
    pub fn snapshot(&self, patience: Duration) -> Option<Snapshot> {
        let (sender, receiver) = mpsc::channel();
        self.0.onlookers.lock().unwrap_or_else(PoisonError::into_inner).push(sender);
        receiver.recv_timeout(patience).ok()
    }

    pub(super) fn take_onlookers(&self) -> Vec<mpsc::Sender<Snapshot>> {
        std::mem::take(&mut self.0.onlookers.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn pause_pending(&self) -> bool {
        self.0.pause.load(Relaxed)
    }

    pub(crate) fn take_checkpoint(&self) -> bool {
        self.0.checkpoint.swap(false, Relaxed)
    }
}

/// Adds tasks to a running job, from [`Job::feeder`](crate::Job::feeder).
pub struct Feeder<G: Graph> {
    pub(super) sender: mpsc::Sender<Tasks>,
    pub(super) env: G::Env,
    pub(super) graph: PhantomData<fn() -> G>,
}

impl<G: Graph> Clone for Feeder<G> {
    fn clone(&self) -> Self {
        Self { sender: self.sender.clone(), ..*self }
    }
}

impl<G: Graph> Feeder<G> {
    /// Adds a task of `P` for each payload. False if the job is gone.
    pub fn spawn<P: Procedure<Graph = G>>(&self, payloads: impl IntoIterator<Item = P::Payload>) -> bool
    where
        G: Lists<P>,
    {
        () = Needs::<P>::NO_RANGE;
        self.sender.send(Tasks::single::<P>(payloads, &self.env, 0)).is_ok()
    }

    /// Adds a task of `P` for each index of `range`. False if the job is gone.
    pub fn spawn_range<P: Procedure<Graph = G>>(&self, payload: P::Payload, range: Range<u64>) -> bool
    where
        G: Lists<P>,
    {
        () = Needs::<P>::RANGE;
        self.sender.send(Tasks::range::<P>(payload, range, &self.env, 0)).is_ok()
    }
}
