//! One device's end of the channels between devices. Messages from one to another arrive in order.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use super::message::{Envelope, Message};

pub struct Endpoint {
    number: u32,
    /// One for each device.
    routes: Arc<[Sender<Envelope>]>,
    inbox: Receiver<Envelope>,
    round: Cell<u64>,
}

/// Calls its function if it is dropped by a panic.
struct OnPanic<F: Fn()>(F);

impl<F: Fn()> Drop for OnPanic<F> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0();
        }
    }
}

impl Endpoint {
    pub fn new(number: u32, routes: Arc<[Sender<Envelope>]>, inbox: Receiver<Envelope>) -> Self {
        Self { number, routes, inbox, round: Cell::new(0) }
    }

    /// The ends for `devices` devices in this process.
    pub fn within_process(devices: usize) -> Vec<Self> {
        let (routes, inboxes): (Vec<_>, Vec<_>) = (0..devices).map(|_| mpsc::channel()).unzip();
        let routes = Arc::<[_]>::from(routes);
        (0..).zip(inboxes).map(|(number, inbox)| Self::new(number, Arc::clone(&routes), inbox)).collect()
    }

    pub fn number(&self) -> u32 {
        self.number
    }

    pub fn devices(&self) -> u32 {
        self.routes.len() as u32
    }

    pub fn round(&self) -> u64 {
        self.round.get()
    }

    /// On the lead. A follower learns of a round from its first message.
    pub fn begin_round(&self) {
        self.round.set(self.round() + 1);
    }

    /// A device that has gone has told the lead why, so a message to it is dropped.
    pub fn send(&self, to: u32, message: Message) {
        _ = self.routes[to as usize].send(Envelope { from: self.number, to, round: self.round(), message });
    }

    pub fn send_to_followers(&self, message: impl Fn() -> Message) {
        (1..self.devices()).for_each(|follower| self.send(follower, message()));
    }

    /// Until the result is dropped, a panic of this thread is told to those who would wait for it for ever.
    pub fn panic_guard(&self) -> impl Sized {
        OnPanic(|| match self.number {
            0 => self.send_to_followers(|| Message::Halt { keep: false }),
            _ => self.send(0, Message::Panicked),
        })
    }

    /// Sends no more. Whatever carries the messages ends once it has sent the last.
    pub fn close(&mut self) {
        self.routes = Arc::new([]);
    }

    /// The next message and its sender, if one comes within `timeout`. What is left over from an earlier
    /// round is skipped.
    pub fn receive(&self, timeout: Duration) -> Option<(u32, Message)> {
        let mut since = None;
        loop {
            let Envelope { from, round, message, .. } = self.inbox.try_recv().ok().or_else(|| {
                let left = timeout.checked_sub(since.get_or_insert_with(Instant::now).elapsed())?;
                self.inbox.recv_timeout(left).ok()
            })?;
            assert!(!matches!(message, Message::Panicked), "the thread of device {from} has panicked");
            if round >= self.round() {
                self.round.set(round);
                return Some((from, message));
            }
        }
    }

    pub fn wait(&self) -> (u32, Message) {
        loop {
            if let Some(received) = self.receive(Duration::from_secs(60)) {
                return received;
            }
        }
    }
}
