//! Who asks whom for work, and how the end is found. It knows nothing of tasks or of how signals travel.
//!
//! **Stealing.** An idle device, a *thief*, asks a random other for tasks. A busy one pauses for all who have asked, but works
//! several times as long as a pause costs it before the next, and longer for thieves much weaker than it.
//!
//! **Termination**, after Dijkstra and Scholten. Every donation is acknowledged once. A device that has no
//! parent takes the donor as its parent, and holds that acknowledgement back until it is idle and its own
//! donations are acknowledged. Device 0 is the root: when that holds for it, no work is left, nor on its way.

use std::time::Duration;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

/// A device works at least this many times as long as its last pause took.
const WORK_PER_PAUSE: u32 = 4;
/// What a pause is taken to cost before one is measured, and at least.
const LEAST_PAUSE: Duration = Duration::from_micros(250);
/// A thief is refused if the next pause is further off than this.
const LONGEST_HOLD: Duration = Duration::from_millis(20);
/// The longest that a refused thief waits before it asks again.
const LONGEST_RETRY: Duration = Duration::from_millis(4);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Signal {
    /// The weight is the thief's number of workers.
    Steal {
        weight: u32,
    },
    Refusal,
    Ack,
}

/// Times are from any start.
pub struct Balance {
    number: u32,
    devices: u32,
    weight: u32,
    random: Rng,
    /// The donor whose acknowledgement is held back.
    parent: Option<u32>,
    /// This device's donations that are not yet acknowledged.
    unacknowledged: u64,
    /// When to ask next. `None` while an answer is owed.
    next_steal: Option<Duration>,
    refusals: u32,
    /// Who waits for an answer, and their weights.
    thieves: Vec<(u32, u32)>,
    paused: Option<Duration>,
    resumed: Duration,
    pause_cost: Duration,
    /// How many pauses in a row found nothing to give.
    empty_pauses: u32,
    /// What is to be sent, and to whom.
    outbox: Vec<(u32, Signal)>,
}

impl Balance {
    /// Every device but 0 starts as one that has asked device 0, which calls [`add_thief`](Self::add_thief) for it.
    pub fn new(number: u32, devices: u32, weight: u32, seed: u64) -> Self {
        Self {
            number,
            devices,
            weight,
            random: Rng::with_seed(seed ^ u64::from(number) << 32),
            parent: None,
            unacknowledged: 0,
            next_steal: (number == 0).then_some(Duration::ZERO),
            refusals: 0,
            thieves: Vec::new(),
            paused: None,
            resumed: Duration::ZERO,
            pause_cost: LEAST_PAUSE,
            empty_pauses: 0,
            outbox: Vec::new(),
        }
    }

    pub fn add_thief(&mut self, thief: u32, weight: u32) {
        self.thieves.push((thief, weight));
    }

    pub fn receive(&mut self, from: u32, signal: Signal, now: Duration) {
        match signal {
            Signal::Steal { weight } => {
                self.add_thief(from, weight);
                if self.next_pause() > now + LONGEST_HOLD {
                    self.thieves.pop();
                    self.outbox.push((from, Signal::Refusal));
                }
            }
            Signal::Refusal => {
                self.next_steal = Some(now + (LEAST_PAUSE * (1 << self.refusals.min(8))).min(LONGEST_RETRY));
                self.refusals += 1;
            }
            Signal::Ack => self.unacknowledged -= 1,
        }
    }

    pub fn receive_donation(&mut self, from: u32, now: Duration) {
        if self.number == 0 || self.parent.is_some() {
            self.outbox.push((from, Signal::Ack));
        } else {
            self.parent = Some(from);
        }
        (self.next_steal, self.refusals, self.empty_pauses) = (Some(now), 0, 0);
        self.paused = Some(now);
    }

    fn next_pause(&self) -> Duration {
        let asking: u64 = self.thieves.iter().map(|(_, weight)| u64::from(*weight)).sum();
        let odds = (u64::from(self.weight) / asking.max(1)) as u32;
        self.resumed + self.pause_cost * odds.max(WORK_PER_PAUSE << self.empty_pauses.min(6))
    }

    pub fn has_thieves(&self) -> bool {
        !self.thieves.is_empty()
    }

    /// Whether a working device should pause for its thieves now. After a yes, it must [`answer`](Self::answer).
    pub fn wants_pause(&mut self, now: Duration) -> bool {
        let is_due = self.has_thieves() && self.paused.is_none() && now >= self.next_pause();
        self.paused = self.paused.or(is_due.then_some(now));
        is_due
    }

    /// The device is at work again, after a pause or a donation.
    pub fn resume(&mut self, now: Duration) {
        if let Some(paused) = self.paused.take() {
            (self.resumed, self.pause_cost) = (now, (now - paused).max(LEAST_PAUSE));
        }
    }

    /// The weight of this device, and then that of each thief.
    pub fn weights(&self) -> Vec<u32> {
        [self.weight].into_iter().chain(self.thieves.iter().map(|(_, weight)| *weight)).collect()
    }

    /// Answers all thieves. `give` is called for each in turn, and says whether it sent a donation.
    pub fn answer(&mut self, mut give: impl FnMut(u32) -> bool) {
        let before = self.unacknowledged;
        for (thief, _) in self.thieves.drain(..) {
            if give(thief) {
                self.unacknowledged += 1;
            } else {
                self.outbox.push((thief, Signal::Refusal));
            }
        }
        self.empty_pauses = if self.unacknowledged == before { self.empty_pauses + 1 } else { 0 };
    }

    /// For an idle device, after any signal and at [`next_steal`](Self::next_steal). True on
    /// device 0 once all work is done.
    pub fn idle(&mut self, now: Duration) -> bool {
        self.outbox.extend(self.thieves.drain(..).map(|(thief, _)| (thief, Signal::Refusal)));
        (self.paused, self.pause_cost, self.empty_pauses) = (None, LEAST_PAUSE, 0);
        if self.unacknowledged == 0 {
            if self.number == 0 {
                return true;
            }
            self.outbox.extend(self.parent.take().map(|parent| (parent, Signal::Ack)));
        }
        if self.next_steal.take_if(|time| *time <= now).is_some() {
            let other = (self.number + self.random.u32(1..self.devices)) % self.devices;
            self.outbox.push((other, Signal::Steal { weight: self.weight }));
        }
        false
    }

    pub fn take_signals(&mut self) -> Vec<(u32, Signal)> {
        std::mem::take(&mut self.outbox)
    }

    pub fn next_steal(&self) -> Option<Duration> {
        self.next_steal
    }
}
