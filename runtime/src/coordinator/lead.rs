//! The first device's side of one round: it heeds the user, the clock and the followers.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::device_list::DeviceList;
use super::results::JobResults;
use crate::checkpoint::Saver;
use crate::cluster::{Donations, Endpoint, Message, Peer, PeerEvent, Report};
use crate::error::{Error, Result};
use crate::launch::{Command, Driver, Sample};
use crate::outcome::{End, Progress, Stats};
use crate::remote::Remote;
use crate::state::{JobImage, Setup, TaskSet};

type ProgressHandler = Box<dyn FnMut(&Progress) + Send>;

/// What a runtime keeps on the host from job to job.
pub struct Host {
    pub devices: DeviceList,
    pub saver: Option<Saver>,
    pub on_progress: Option<ProgressHandler>,
    pub remote: Remote,
    /// The sum over all jobs.
    pub stats: Stats,
}

/// What this job's checkpoints hold.
pub enum Saving {
    /// It writes none.
    Never,
    /// The notes, and for a job of parts this image with the unfinished ones. No device has to stop for that.
    WhileRunning(Option<Box<JobImage>>),
    /// Every task, so the round has to end.
    BetweenRounds,
}

pub struct Lead<'a, 'r> {
    endpoint: &'a Endpoint,
    host: &'a mut Host,
    results: &'a mut JobResults<'r>,
    saving: Saving,
    began: Instant,
    deadline: Option<Instant>,
    command: Command,
    /// Why the job stops. It is `None` if the round ends only for a checkpoint, or for a move to the GPU.
    end: Option<Result<End>>,
    /// By device.
    samples: BTreeMap<u32, Sample>,
    reports: Vec<(u32, Report)>,
    /// Those that were on their way when the round ended.
    late_donations: Vec<TaskSet>,
}

/// Of two reasons to stop, the user hears the one that ranks higher.
fn rank(end: &Result<End>) -> u8 {
    match end {
        Ok(End::TimeLimit) => 0,
        Ok(End::Paused) => 1,
        Ok(End::Complete) => 2,
        Ok(End::Cancelled) => 3,
        // A GPU would never have returned, so another device's failure must not hide it.
        Err(Error::Hang { .. }) => 5,
        Err(_) => 4,
    }
}

impl<'a, 'r> Lead<'a, 'r> {
    pub fn new(
        endpoint: &'a Endpoint,
        host: &'a mut Host,
        results: &'a mut JobResults<'r>,
        saving: Saving,
    ) -> Self {
        Self {
            endpoint,
            host,
            results,
            saving,
            began: Instant::now(),
            deadline: None,
            command: Command::Run,
            end: None,
            samples: BTreeMap::new(),
            reports: Vec::new(),
            late_donations: Vec::new(),
        }
    }

    /// Runs a round for at most `limit`, with the followers if there is an `image` to send them. Afterwards
    /// `driver` has all that is left of the job, and `spent` has the counts of all devices.
    pub fn run(
        mut self,
        driver: &mut Driver<'_>,
        image: Option<JobImage>,
        limit: Option<Duration>,
        spent: &mut Stats,
    ) -> Option<Result<End>> {
        let (endpoint, setup) = (self.endpoint, image.as_ref().map(|image| Arc::clone(&image.setup)));
        let (_guard, has_followers) = (endpoint.panic_guard(), image.is_some());
        if let Some(image) = image {
            let (per_device, graph) = (&driver.settings().per_device, Some(driver.graph()));
            endpoint.begin_round();
            endpoint.send_to_followers(|| Message::Begin {
                image: Box::new(image.clone()),
                per_device: per_device.clone(),
                graph,
            });
        }
        let donations = match driver.prepare() {
            Ok(weight) => self.work(driver, setup, weight, limit, spent),
            Err(error) => {
                self.stop(Err(error));
                Donations::default()
            }
        };
        if has_followers {
            self.halt_followers(donations);
        }
        // A handler may have cancelled at the last outputs.
        self.update_command();
        let (totals, stats) = (Some(driver.take_totals()), driver.take_stats());
        spent.profiling = stats.profiling;
        self.reports.push((0, Report { totals, stats, donations, ..Report::default() }));
        self.collect(driver, spent);
        self.end
    }

    /// The first device's own work.
    fn work(
        &mut self,
        driver: &mut Driver<'_>,
        setup: Option<Arc<Setup>>,
        weight: u32,
        limit: Option<Duration>,
        spent: &mut Stats,
    ) -> Donations {
        let limit = limit.and_then(|limit| Instant::now().checked_add(limit));
        self.deadline = driver.context().options().deadline.into_iter().chain(limit).min();
        let mut peer = Peer::new(self.endpoint, driver, setup, weight);
        spent.start = self.began.elapsed();
        loop {
            self.update_command();
            let (is_starting, event) = (peer.awaits_followers(), peer.poll(self.command, true));
            if is_starting {
                spent.start = self.began.elapsed();
            }
            match event {
                PeerEvent::Nothing => {}
                PeerEvent::Message(from, message) => self.handle(from, message),
                PeerEvent::Stopped(end) => {
                    end.transpose().into_iter().for_each(|end| self.stop(end));
                    return peer.finish();
                }
            }
        }
    }

    fn stop(&mut self, end: Result<End>) {
        if self.end.as_ref().is_none_or(|earlier| rank(earlier) < rank(&end)) {
            self.command =
                if matches!(end, Err(_) | Ok(End::Cancelled)) { Command::Cancel } else { Command::Pause };
            self.end = Some(end);
        }
    }

    fn update_command(&mut self) {
        if self.host.remote.uncancel() || self.results.handler_has_broken() {
            self.stop(Ok(End::Cancelled));
        } else if self.command != Command::Run {
        } else if self.host.remote.pause_pending() {
            self.stop(Ok(End::Paused));
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            self.stop(Ok(End::TimeLimit));
        } else if self.host.devices.is_gpu_ready() {
            self.command = Command::Pause;
        } else {
            self.save_if_due();
        }
    }

    fn save_if_due(&mut self) {
        let Some(saver) = self.host.saver.as_mut().filter(|_| !matches!(self.saving, Saving::Never)) else {
            return;
        };
        match &self.saving {
            _ if !saver.is_due(&self.host.remote) => {}
            Saving::WhileRunning(image) => {
                let job = self.results.save(saver, image.as_deref().cloned());
                saver.write_in_background(job);
            }
            _ => self.command = Command::Pause,
        }
    }

    fn handle(&mut self, from: u32, message: Message) {
        match message {
            Message::Outputs(outputs) => {
                self.results.add_outputs(outputs);
                if from != 0 {
                    self.endpoint.send(from, Message::OutputsTaken);
                }
            }
            Message::Sample(sample) => {
                self.samples.insert(from, sample);
                if let Some(handler) = self.host.on_progress.as_mut().filter(|_| from == 0) {
                    handler(&self.results.progress(self.samples.values(), self.began.elapsed()));
                }
            }
            Message::FinishedPart(part) => {
                // The sample's totals were those of this part.
                self.samples.entry(from).and_modify(|sample| sample.totals = self.results.empty_totals());
                self.results.finish_part(part);
            }
            Message::Report(mut report) => {
                if let Some(end) = report.end.take() {
                    self.stop(end.map_err(|failure| failure.error));
                }
                self.reports.push((from, *report));
            }
            Message::Donation(tasks) => self.late_donations.push(tasks),
            _ => {}
        }
    }

    /// Waits for the followers' reports, and for every donation that was on its way.
    fn halt_followers(&mut self, own: Donations) {
        self.endpoint.send_to_followers(|| Message::Halt { keep: self.command != Command::Cancel });
        loop {
            let counts = || self.reports.iter().map(|(_, report)| report.donations).chain([own]);
            let sent: u64 = counts().map(|donations| donations.sent).sum();
            let received: u64 = counts().map(|donations| donations.received).sum();
            if counts().count() == self.endpoint.devices() as usize
                && sent == received + self.late_donations.len() as u64
            {
                return;
            }
            let (from, message) = self.endpoint.wait();
            self.handle(from, message);
        }
    }

    fn collect(&mut self, driver: &mut Driver<'_>, spent: &mut Stats) {
        self.late_donations.drain(..).for_each(|tasks| driver.queue().add_set(tasks));
        for (number, report) in self.reports.drain(..) {
            report.totals.inspect(|totals| self.results.add_totals(totals));
            driver.lower_best(report.best.unwrap_or(i64::MAX));
            driver.queue().add_set(report.tasks);
            self.host.devices.record(number, &report.stats, report.donations.received);
            // Times do not add up, since the devices work at once.
            let (start, run, profiling) = Default::default();
            spent.add(&Stats { start, run, profiling, ..report.stats });
            let graph_info = driver.graph().info();
            if let Some((profile, contribution)) = driver.context().profile_mut().zip(report.profile) {
                contribution.add_to(profile, number, graph_info);
            }
        }
    }
}
