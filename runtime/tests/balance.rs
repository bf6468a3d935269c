//! The real [`Balance`] on simulated devices, in virtual time. `docs/figures.md` states the results.

use std::collections::BTreeMap;
use std::time::Duration;

use balance::{Balance, Signal};
use fastrand::Rng;

#[path = "../src/cluster/balance.rs"]
mod balance;

/// From sending a signal until the other device's host thread has read it.
const LATENCY: Duration = Duration::from_millis(1);
/// How long a device does no work in order to pause, download, split and upload.
const PAUSE: Duration = Duration::from_millis(25);
/// How long a donation travels, and how long its receiver then needs until it works.
const TRANSFER: Duration = Duration::from_millis(10);
const LAUNCH: Duration = Duration::from_millis(10);
/// No less work than this is split off.
const GRAIN: Duration = Duration::from_millis(1);

enum Event {
    Signal(u32, Signal),
    Donation(u32, Duration),
    Poll,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Idle,
    /// Until then. A pause ends with the split.
    Standing {
        until: Duration,
        splits: bool,
    },
    Working {
        since: Duration,
    },
}

struct Device {
    balance: Balance,
    state: State,
    work: Duration,
    /// When its next [`Event::Poll`] is.
    poll: Option<Duration>,
}

struct Simulation {
    devices: Vec<Device>,
    events: BTreeMap<(Duration, u64), (u32, Event)>,
    serial: u64,
    now: Duration,
    done: Duration,
    random: Rng,
}

impl Simulation {
    /// The share of the time that the devices worked, when device 0 starts with all of the work.
    fn busy_share(count: u32, work_each: Duration, seed: u64) -> f64 {
        let device = |number| Device {
            balance: Balance::new(number, count, 1, seed),
            state: State::Idle,
            work: Duration::ZERO,
            poll: None,
        };
        let (devices, events) = ((0..count).map(device).collect(), BTreeMap::new());
        let (now, done) = Default::default();
        let mut this = Self { devices, events, serial: 0, now, done, random: Rng::with_seed(seed) };
        // The work is one task at first, so the followers' first requests are refused.
        let lead = &mut this.devices[0];
        (1..count).for_each(|follower| lead.balance.add_thief(follower, 1));
        lead.balance.answer(|_| false);
        (lead.work, lead.state) = (work_each * count, State::Standing { until: LAUNCH, splits: false });
        this.schedule(Duration::ZERO, 0, Event::Poll);
        while !this.step() {}
        assert_eq!(this.done, work_each * count, "the end was declared while there was work");
        work_each.div_duration_f64(this.now)
    }

    fn schedule(&mut self, delay: Duration, device: u32, event: Event) {
        self.serial += 1;
        self.events.insert((self.now + delay, self.serial), (device, event));
    }

    /// True once device 0 has found the end.
    fn step(&mut self) -> bool {
        let ((now, _), (number, event)) = self.events.pop_first().expect("the end is found");
        let device = &mut self.devices[number as usize];
        self.now = now;
        match event {
            Event::Signal(from, signal) => device.balance.receive(from, signal, now),
            Event::Donation(from, work) => {
                assert!(device.state == State::Idle, "only an idle device asks");
                device.balance.receive_donation(from, now);
                (device.work, device.state) = (work, State::Standing { until: now + LAUNCH, splits: false });
            }
            Event::Poll if device.poll.is_some_and(|time| time != now) => return false,
            Event::Poll => device.poll = None,
        }
        self.advance(number);
        let device = &mut self.devices[number as usize];
        if device.state == State::Idle && device.balance.idle(now) {
            return true;
        }
        let next = match device.state {
            State::Idle => device.balance.next_steal(),
            State::Standing { until, .. } => Some(until),
            State::Working { .. } if device.balance.has_thieves() => Some(now + device.work.min(LATENCY)),
            State::Working { .. } => Some(now + device.work),
        };
        let signals = device.balance.take_signals();
        if let Some(next) = next.filter(|next| device.poll.is_none_or(|poll| *next < poll)) {
            device.poll = Some(next);
            self.schedule(next - now, number, Event::Poll);
        }
        signals
            .into_iter()
            .for_each(|(to, signal)| self.schedule(LATENCY, to, Event::Signal(number, signal)));
        false
    }

    fn advance(&mut self, number: u32) {
        let now = self.now;
        if let State::Standing { until, splits } = self.devices[number as usize].state
            && until <= now
        {
            if splits {
                self.split(number);
            }
            let device = &mut self.devices[number as usize];
            device.balance.resume(now);
            device.state = State::Working { since: now };
        }
        let device = &mut self.devices[number as usize];
        if let State::Working { since } = device.state {
            let worked = device.work.min(now - since);
            (device.work, self.done) = (device.work - worked, self.done + worked);
            device.state = match () {
                () if device.work.is_zero() => State::Idle,
                () if device.balance.wants_pause(now) => State::Standing { until: now + PAUSE, splits: true },
                () => State::Working { since: now },
            };
        }
    }

    /// Nobody knows how large a subtree is, so shares that were meant to be equal differ widely.
    fn split(&mut self, number: u32) {
        let device = &mut self.devices[number as usize];
        let luck: Vec<_> =
            device.balance.weights().iter().map(|_| self.random.f64().max(1e-9).ln().powi(2)).collect();
        let (whole, total, mut donations) = (device.work, luck.iter().sum::<f64>(), Vec::new());
        let mut shares = luck[1..].iter().map(|luck| whole.mul_f64(luck / total));
        device.balance.answer(|thief| {
            let share = shares.next().filter(|share| *share >= GRAIN && *share < device.work);
            share.inspect(|share| device.work -= *share).map(|share| donations.push((thief, share))).is_some()
        });
        donations
            .into_iter()
            .for_each(|(thief, share)| self.schedule(TRANSFER, thief, Event::Donation(number, share)));
    }
}

#[test]
fn a_thousand_devices_stay_busy() {
    for (seconds, least) in [(3600, 0.99), (60, 0.9)] {
        let busy = Simulation::busy_share(1024, Duration::from_secs(seconds), seconds);
        println!("{seconds} s of work for each of 1024 devices: {:.2}% busy", 100.0 * busy);
        assert!(busy >= least, "{busy}");
    }
}

#[test]
fn the_end_is_found_and_never_too_soon() {
    for seed in 0..300 {
        Simulation::busy_share(1 + seed % 23, Duration::from_millis(1 << (seed % 11)), seed.into());
    }
}
