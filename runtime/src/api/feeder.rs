//! The handle with which other threads add tasks to a running job.

use std::ops::Range;
use std::sync::mpsc;

use swingletree_device::api::Needs;
use swingletree_device::{Graph, Lists, Procedure};

use crate::state::Tasks;

/// Adds tasks to a running job, from [`Job::feeder`](crate::Job::feeder).
pub struct Feeder<G: Graph> {
    sender: mpsc::Sender<Tasks>,
    env: G::Env,
}

impl<G: Graph> Clone for Feeder<G> {
    fn clone(&self) -> Self {
        Self { sender: self.sender.clone(), ..*self }
    }
}

impl<G: Graph> Feeder<G> {
    pub(super) fn new(sender: mpsc::Sender<Tasks>, env: G::Env) -> Self {
        Self { sender, env }
    }

    /// Adds a task of `P` for each payload. False if the job is gone.
    pub fn spawn<P: Procedure<Graph = G>>(&self, payloads: impl IntoIterator<Item = P::Payload>) -> bool
    where
        G: Lists<P>,
    {
        () = Needs::<P>::NO_RANGE;
        self.sender.send(Tasks::new::<G, P>(payloads, 0..1, &self.env, 0)).is_ok()
    }

    /// Adds a task of `P` for each index of `range`. False if the job is gone.
    pub fn spawn_range<P: Procedure<Graph = G>>(&self, payload: P::Payload, range: Range<u64>) -> bool
    where
        G: Lists<P>,
    {
        () = Needs::<P>::RANGE;
        self.sender.send(Tasks::new::<G, P>([payload], range, &self.env, 0)).is_ok()
    }
}
