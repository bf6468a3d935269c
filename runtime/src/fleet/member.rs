//! What every device does in a round: run its tasks, give some away, and ask for more.

use std::mem::take;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::balance::Balance;
use super::message::{Finished, Gifts, Message};
use super::post::Post;
use crate::job::{Cargo, Driver, Observer, Outputs, Sample, Setup, Slots, Steer};
use crate::{AnyGraph, End, Error, Result};

/// The longest that an idle device waits for a message before it asks its role what to do.
const PATIENCE: Duration = Duration::from_millis(1);
const SAMPLE_INTERVAL: Duration = Duration::from_millis(200);

/// What the lead and a follower do differently.
pub trait Role {
    /// Never [`Steer::Share`]. Once it is not [`Steer::Go`], it stays so.
    fn steer(&mut self) -> Steer;
    fn output(&mut self, bytes: &[u8]);
    fn takes_outputs(&self) -> bool;
    fn finished(&mut self, finished: Finished);
    fn takes_samples(&self) -> bool;
    /// `None` from a device that is idle.
    fn sample(&mut self, sample: Option<Sample>);
    /// Any message that is not about sharing work.
    fn hear(&mut self, from: u32, message: Message);
}

/// A device's work, besides what its driver has.
#[derive(Default)]
pub struct Hold {
    /// The job's parts.
    pub parts: Arc<Vec<Slots>>,
    /// The arrays that all devices began this round with, if there are several.
    pub copies: Option<Arc<Setup>>,
    pub reserve: Cargo,
    pub running: Option<RunningPart>,
}

/// The part that the driver has. What it finds counts only once it is finished.
pub struct RunningPart {
    number: u32,
    outputs: Outputs,
    best_before: i64,
}

impl Hold {
    /// Forgets the part that is running. The lead knows which are unfinished.
    pub fn abandon_part(&mut self, driver: &mut Driver<'_>) {
        if let Some(part) = self.running.take() {
            driver.discard();
            driver.best = part.best_before;
        }
    }

    /// Gives the driver the tasks that need no unpacking.
    pub fn hand_slots_to(&mut self, driver: &mut Driver<'_>) {
        self.reserve.slots.drain(..).for_each(|slots| driver.backlog.add(slots.into()));
    }
}

pub struct Member<'a> {
    post: &'a Post,
    /// Of the round: 1 if the job stays on the lead.
    devices: u32,
    role: &'a mut dyn Role,
    hold: &'a mut Hold,
    graph: AnyGraph,
    balance: Balance,
    /// On the lead, the followers that are not ready yet.
    absent: u32,
    /// Whether the driver is pausing, or has paused, for the askers.
    is_sharing: bool,
    /// The best value that is known here, and the best that the neighbours know of.
    best: i64,
    told: i64,
    began: Instant,
    sampled: Instant,
    pub gifts: Gifts,
}

impl<'a> Member<'a> {
    /// `weight` says how strong the device is.
    pub fn new(
        post: &'a Post,
        devices: u32,
        role: &'a mut dyn Role,
        hold: &'a mut Hold,
        driver: &Driver<'_>,
        weight: u32,
    ) -> Self {
        let began = Instant::now();
        Self {
            post,
            devices,
            role,
            hold,
            graph: driver.graph,
            balance: Balance::new(post.me, devices, weight, driver.site.options.seed ^ post.round.get()),
            absent: if post.me == 0 { devices - 1 } else { 0 },
            is_sharing: false,
            best: driver.best,
            told: driver.best,
            began,
            sampled: began,
            gifts: Gifts::default(),
        }
    }

    /// On the lead: waits until the followers have the job, so that the first of them can be given its share.
    pub fn await_followers(&mut self) {
        while self.absent != 0 && self.role.steer() == Steer::Go {
            self.read_mail(PATIENCE);
        }
        self.is_sharing = self.devices > 1;
    }

    /// Works until all devices are done, which only the lead learns, or a task here stops the job.
    /// `None` if the role stops it first.
    pub fn work(&mut self, driver: &mut Driver<'_>) -> Result<Option<End>> {
        loop {
            if self.hold.running.is_none() {
                self.best = self.best.min(driver.best);
            }
            self.read_mail(Duration::ZERO);
            self.hold.hand_slots_to(driver);
            driver.best = driver.best.min(self.best);
            let (steer, is_idle) = (self.role.steer(), driver.is_dry() && self.hold.reserve.is_empty());
            if steer != Steer::Cancel
                && is_idle
                && self.absent == 0
                && self.balance.rest(self.began.elapsed())
            {
                return Ok(Some(End::Complete));
            }
            if steer != Steer::Go {
                return Ok(None);
            }
            if is_idle {
                self.idle();
                continue;
            }
            if take(&mut self.is_sharing) && self.balance.has_askers() {
                self.share(driver)?;
            }
            if driver.is_dry() {
                self.load(driver)?;
            }
            let end = driver.run(self)?;
            if self.post.me != 0 && self.has_written(driver)? {
                return Err(Error::LostWrite { device: self.post.me });
            }
            match end {
                None => {}
                Some(End::Complete) => self.finish_part(driver),
                end => return Ok(end),
            }
        }
    }

    fn idle(&mut self) {
        self.is_sharing = false;
        if self.wants_sample() {
            self.role.sample(None);
        }
        let until_ask = self.balance.next_ask().map(|time| time.saturating_sub(self.began.elapsed()));
        self.read_mail(until_ask.unwrap_or(PATIENCE).min(PATIENCE));
    }

    fn load(&mut self, driver: &mut Driver<'_>) -> Result<()> {
        if !self.hold.reserve.parcels.is_empty() {
            driver.unpack(&mut self.hold.reserve.parcels)?;
        } else if let Some(number) = self.hold.reserve.parts.pop() {
            driver.backlog.add(self.hold.parts[number as usize].clone().into());
            self.hold.running =
                Some(RunningPart { number, outputs: Outputs::default(), best_before: driver.best });
        }
        Ok(())
    }

    fn finish_part(&mut self, driver: &mut Driver<'_>) {
        if let Some(RunningPart { number, outputs, .. }) = self.hold.running.take() {
            self.role.finished(Finished { part: number, totals: driver.take_totals(), outputs });
            driver.discard();
        }
    }

    /// Deals the tasks of a paused driver out among it and the askers.
    fn share(&mut self, driver: &mut Driver<'_>) -> Result<()> {
        driver.collect_parked()?;
        // A task may lose work by being packed, so one that is alone is left in peace.
        let is_alone = driver.packs() && driver.backlog.len() == 1 && !driver.backlog.has_ranges();
        let has_unloaded = self.hold.running.is_none() && !is_alone && self.unload(driver)?;
        self.deal_reserve(!driver.is_dry());
        self.hold.hand_slots_to(driver);
        if has_unloaded && driver.packs() {
            driver.unpack(&mut self.hold.reserve.parcels)?;
        }
        Ok(())
    }

    fn has_written(&self, driver: &mut Driver<'_>) -> Result<bool> {
        self.hold.copies.as_ref().map_or(Ok(false), |copies| driver.has_written(copies))
    }

    /// Moves the driver's tasks to the reserve, unless they would miss something on another device.
    fn unload(&mut self, driver: &mut Driver<'_>) -> Result<bool> {
        if self.post.me == 0 && driver.stats.launches != 0 && self.has_written(driver)? {
            driver.warn_once(
                "the tasks stay on the first device, since one has written to a `Buffer` that is neither `Job::local` nor `Job::per_device`",
            );
            return Ok(false);
        }
        match driver.unload() {
            Err(reason @ Error::Unpackable { .. }) => {
                driver.warn_once(reason);
                Ok(false)
            }
            cargo => cargo.map(|cargo| self.hold.reserve.append(cargo)).map(|()| true),
        }
    }

    fn deal_reserve(&mut self, has_more: bool) {
        let hands =
            take(&mut self.hold.reserve).deal(self.graph.graph_info, &self.balance.weights(), has_more);
        let mut hands = hands.into_iter();
        self.hold.reserve = hands.next().unwrap_or_default();
        self.balance.answer(|asker| {
            let Some(hand) = hands.next().filter(|hand| !hand.is_empty()) else { return false };
            self.post.send(asker, Message::Gift(hand));
            self.gifts.sent += 1;
            true
        });
        self.send_mail();
    }

    /// Reads a bounded number of messages, so that a flood of outputs does not keep the device waiting.
    fn read_mail(&mut self, mut patience: Duration) {
        if self.devices == 1 {
            return;
        }
        self.send_mail();
        for _ in 0..256 {
            let Some((from, message)) = self.post.receive(take(&mut patience)) else { break };
            match message {
                Message::Signal(signal) => self.balance.hear(from, signal, self.began.elapsed()),
                Message::Gift(cargo) => {
                    self.balance.receive_gift(from, self.began.elapsed());
                    self.hold.reserve.append(cargo);
                    self.gifts.received += 1;
                }
                Message::Ready { weight } => {
                    self.balance.enrol(from, weight);
                    self.absent -= 1;
                }
                Message::Best(best) => self.best = self.best.min(best),
                message => {
                    // What follows a halt is of the next round.
                    let is_halt = matches!(message, Message::Halt { .. });
                    self.role.hear(from, message);
                    if is_halt {
                        self.devices = 1;
                        return;
                    }
                }
            }
        }
        self.send_mail();
    }

    /// A better value spreads along a binary tree of the devices.
    fn send_mail(&mut self) {
        self.balance.outbox.drain(..).for_each(|(to, signal)| self.post.send(to, Message::Signal(signal)));
        if std::mem::replace(&mut self.told, self.best) > self.best {
            let me = self.post.me;
            let neighbours =
                me.checked_sub(1).map(|before| before / 2).into_iter().chain([2 * me + 1, 2 * me + 2]);
            neighbours
                .filter(|other| *other < self.devices)
                .for_each(|other| self.post.send(other, Message::Best(self.best)));
        }
    }
}

impl Observer for Member<'_> {
    fn steer(&mut self, flying: bool) -> Steer {
        self.read_mail(Duration::ZERO);
        let steer = self.role.steer();
        if self.devices > 1 && flying && !self.is_sharing && steer == Steer::Go {
            let now = self.began.elapsed();
            self.balance.resume(now);
            if self.balance.has_askers() && (self.hold.running.is_some() || !self.hold.reserve.is_empty()) {
                self.deal_reserve(true);
            }
            self.is_sharing = self.balance.wants_pause(now);
        }
        if steer == Steer::Go && self.is_sharing { Steer::Share } else { steer }
    }

    fn output(&mut self, bytes: &[u8]) {
        match &mut self.hold.running {
            Some(part) => part.outputs.push(bytes),
            None => self.role.output(bytes),
        }
    }

    fn takes_outputs(&self) -> bool {
        self.role.takes_outputs()
    }

    fn shared_best(&mut self) -> Option<&mut i64> {
        (self.devices > 1 && self.hold.running.is_none()).then_some(&mut self.best)
    }

    fn wants_sample(&mut self) -> bool {
        let is_due = self.role.takes_samples() && self.sampled.elapsed() >= SAMPLE_INTERVAL;
        if is_due {
            self.sampled = Instant::now();
        }
        is_due
    }

    fn sample(&mut self, sample: Sample) {
        self.role.sample(Some(sample));
    }
}
