//! How messages travel. Those from one device to another arrive in order.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use super::message::{Envelope, Message};

/// One device's end.
pub struct Post {
    pub me: u32,
    /// One for each device.
    routes: Arc<[Sender<Envelope>]>,
    inbox: Receiver<Envelope>,
    pub round: Cell<u64>,
}

impl Post {
    pub fn new(me: u32, routes: Arc<[Sender<Envelope>]>, inbox: Receiver<Envelope>) -> Self {
        Self { me, routes, inbox, round: Cell::new(0) }
    }

    /// The ends for `devices` devices in this process.
    pub fn within_process(devices: usize) -> Vec<Self> {
        let (routes, inboxes): (Vec<_>, Vec<_>) = (0..devices).map(|_| mpsc::channel()).unzip();
        let routes = Arc::<[_]>::from(routes);
        (0..).zip(inboxes).map(|(me, inbox)| Self::new(me, Arc::clone(&routes), inbox)).collect()
    }

    pub fn devices(&self) -> u32 {
        self.routes.len() as u32
    }

    /// A device that has gone has told the lead why, so a message to it is dropped.
    pub fn send(&self, to: u32, message: Message) {
        _ = self.routes[to as usize].send(Envelope { from: self.me, to, round: self.round.get(), message });
    }

    /// Sends no more. Whatever carries the messages ends once it has sent the last.
    pub fn hang_up(&mut self) {
        self.routes = Arc::new([]);
    }

    pub fn send_to_followers(&self, message: impl Fn() -> Message) {
        (1..self.devices()).for_each(|follower| self.send(follower, message()));
    }

    /// The next message and its sender, if one comes within `patience`. What is left over from an
    /// earlier round is skipped.
    pub fn receive(&self, patience: Duration) -> Option<(u32, Message)> {
        let mut since = None;
        loop {
            let Envelope { from, round, message, .. } = self.inbox.try_recv().ok().or_else(|| {
                let left = patience.checked_sub(since.get_or_insert_with(Instant::now).elapsed())?;
                self.inbox.recv_timeout(left).ok()
            })?;
            assert!(!matches!(message, Message::Lost), "the thread of device {from} has panicked");
            if round >= self.round.get() {
                self.round.set(round);
                return Some((from, message));
            }
        }
    }

    pub fn wait(&self) -> (u32, Message) {
        loop {
            if let Some(letter) = self.receive(Duration::from_secs(60)) {
                return letter;
            }
        }
    }
}
