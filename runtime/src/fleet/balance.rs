//! Who asks whom for work, and how the end is found. It knows nothing of tasks or of how signals travel.
//!
//! **Stealing.** An idle device asks a random other. A busy one pauses for all who have asked, but works
//! several times as long as a pause costs it before the next, and longer for askers much weaker than it.
//!
//! **Ending**, after Dijkstra and Scholten. Every gift is answered with one release. A device that was
//! unattached holds that release back, and so hangs under its giver, until it is idle and its own gifts
//! are released. Device 0 is the root: when that holds for it, no device has work and no gift is on its way.

use std::time::Duration;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

/// A device works at least this many times as long as its last pause took.
const WORK_PER_PAUSE: u32 = 4;
/// What a pause is taken to cost before one is measured, and at least.
const LEAST_PAUSE: Duration = Duration::from_micros(250);
/// The longest that a device keeps an asker waiting for its next pause, and that a refused one waits.
const LONGEST_HOLD: Duration = Duration::from_millis(20);
const LONGEST_RETRY: Duration = Duration::from_millis(4);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Signal {
    /// The weight says how strong the asker is.
    Ask {
        weight: u32,
    },
    Refusal,
    Release,
}

/// Times are from any start.
pub struct Balance {
    me: u32,
    devices: u32,
    weight: u32,
    random: Rng,
    /// The giver whose release is held back.
    parent: Option<u32>,
    /// This device's gifts that are not yet released.
    unreleased: u64,
    /// When to ask next. `None` while an answer is owed.
    next_ask: Option<Duration>,
    refusals: u32,
    /// Who waits for an answer, and their weights.
    askers: Vec<(u32, u32)>,
    paused: Option<Duration>,
    resumed: Duration,
    pause_cost: Duration,
    /// How many pauses in a row found nothing to give.
    fruitless: u32,
    /// What is to be sent, and to whom.
    pub outbox: Vec<(u32, Signal)>,
}

impl Balance {
    /// Every device but 0 starts as one that has asked device 0, which [enrols](Self::enrol) it.
    pub fn new(me: u32, devices: u32, weight: u32, seed: u64) -> Self {
        Self {
            me,
            devices,
            weight,
            random: Rng::with_seed(seed ^ u64::from(me) << 32),
            parent: None,
            unreleased: 0,
            next_ask: (me == 0).then_some(Duration::ZERO),
            refusals: 0,
            askers: Vec::new(),
            paused: None,
            resumed: Duration::ZERO,
            pause_cost: LEAST_PAUSE,
            fruitless: 0,
            outbox: Vec::new(),
        }
    }

    pub fn enrol(&mut self, asker: u32, weight: u32) {
        self.askers.push((asker, weight));
    }

    pub fn hear(&mut self, from: u32, signal: Signal, now: Duration) {
        match signal {
            Signal::Ask { weight } => {
                self.enrol(from, weight);
                if self.next_pause() > now + LONGEST_HOLD {
                    self.askers.pop();
                    self.outbox.push((from, Signal::Refusal));
                }
            }
            Signal::Refusal => {
                self.next_ask = Some(now + (LEAST_PAUSE * (1 << self.refusals.min(8))).min(LONGEST_RETRY));
                self.refusals += 1;
            }
            Signal::Release => self.unreleased -= 1,
        }
    }

    pub fn receive_gift(&mut self, from: u32, now: Duration) {
        if self.me == 0 || self.parent.is_some() {
            self.outbox.push((from, Signal::Release));
        } else {
            self.parent = Some(from);
        }
        (self.next_ask, self.refusals, self.fruitless) = (Some(now), 0, 0);
        self.paused = Some(now);
    }

    fn next_pause(&self) -> Duration {
        let asking: u64 = self.askers.iter().map(|(_, weight)| u64::from(*weight)).sum();
        let odds = (u64::from(self.weight) / asking.max(1)) as u32;
        self.resumed + self.pause_cost * odds.max(WORK_PER_PAUSE << self.fruitless.min(6))
    }

    pub fn has_askers(&self) -> bool {
        !self.askers.is_empty()
    }

    /// Whether a working device should pause for its askers now. After a yes, it must [`answer`](Self::answer).
    pub fn wants_pause(&mut self, now: Duration) -> bool {
        let is_due = self.has_askers() && self.paused.is_none() && now >= self.next_pause();
        self.paused = self.paused.or(is_due.then_some(now));
        is_due
    }

    /// The device is at work again, after a pause or a gift.
    pub fn resume(&mut self, now: Duration) {
        if let Some(paused) = self.paused.take() {
            (self.resumed, self.pause_cost) = (now, (now - paused).max(LEAST_PAUSE));
        }
    }

    /// The weight of this device, and then that of each asker.
    pub fn weights(&self) -> Vec<u32> {
        [self.weight].into_iter().chain(self.askers.iter().map(|(_, weight)| *weight)).collect()
    }

    /// Answers all askers. `give` is called for each in turn, and says whether it sent a gift.
    pub fn answer(&mut self, mut give: impl FnMut(u32) -> bool) {
        let before = self.unreleased;
        for (asker, _) in self.askers.drain(..) {
            if give(asker) {
                self.unreleased += 1;
            } else {
                self.outbox.push((asker, Signal::Refusal));
            }
        }
        self.fruitless = if self.unreleased == before { self.fruitless + 1 } else { 0 };
    }

    /// For an idle device, after anything that it hears and at [`next_ask`](Self::next_ask). True on
    /// device 0 once all work is done.
    pub fn rest(&mut self, now: Duration) -> bool {
        self.outbox.extend(self.askers.drain(..).map(|(asker, _)| (asker, Signal::Refusal)));
        (self.paused, self.pause_cost, self.fruitless) = (None, LEAST_PAUSE, 0);
        if self.unreleased == 0 {
            if self.me == 0 {
                return true;
            }
            self.outbox.extend(self.parent.take().map(|parent| (parent, Signal::Release)));
        }
        if self.next_ask.take_if(|time| *time <= now).is_some() {
            let other = (self.me + self.random.u32(1..self.devices)) % self.devices;
            self.outbox.push((other, Signal::Ask { weight: self.weight }));
        }
        false
    }

    pub fn next_ask(&self) -> Option<Duration> {
        self.next_ask
    }
}
