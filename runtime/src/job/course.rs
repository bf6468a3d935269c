//! A job from its start to its end, in rounds. Between two, the first device has all that is left of it.

use std::collections::BTreeMap;
use std::mem::{replace, take};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::books::Books;
use super::cargo::Slots;
use super::driver::{Driver, Settings};
use super::lead::{Lead, Saving, Stop};
use super::saved::{SavedJob, Setup};
use crate::fleet::{Gifts, Hold, Member, Message, Post, Report, Role};
use crate::host::Host;
use crate::{AnyGraph, Checkpoint, End, Error, Result, Runtime, Stats};

pub struct Course<'r> {
    pub driver: Driver<'r>,
    pub hold: Hold,
    pub books: Books<'r>,
    host: &'r mut Host,
    pub time_limit: Option<Duration>,
    pub is_resumable: bool,
    /// Whether a device holds anything that depends on the settings.
    pub has_begun: bool,
    is_over: bool,
}

/// Ends the followers' round if a handler panics on the lead.
struct Halter<'a>(&'a Post);

impl Drop for Halter<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.send_to_followers(|| Message::Halt { keep: false });
        }
    }
}

impl<'r> Course<'r> {
    pub fn new(Runtime { site, host }: &'r mut Runtime, graph: AnyGraph, settings: Settings) -> Self {
        Self {
            driver: Driver::new(site, graph, settings),
            hold: Hold::default(),
            books: Books { totals: (graph.empty_totals)(), ..Books::default() },
            host,
            time_limit: None,
            is_resumable: false,
            has_begun: false,
            is_over: false,
        }
    }

    pub fn resume(runtime: &'r mut Runtime, graph: AnyGraph, checkpoint: &Checkpoint) -> Result<Self> {
        let (job, site) = (checkpoint.job()?, &mut runtime.site);
        if let Some(objection) = job.objection(graph) {
            return Err(checkpoint.refuse(objection));
        }
        assert!(
            site.inputs.is_empty() && site.buffers.is_empty(),
            "a job resumes on a runtime without arrays"
        );
        site.replace_arrays(&job.setup.inputs, &job.setup.buffers)?;
        let mut course = Self::new(runtime, graph, job.setup.settings.clone());
        let Self { driver, hold, books, .. } = &mut course;
        driver.take_up(job.ties.clone());
        (driver.phase, driver.best) = (job.phase, job.best);
        (hold.parts, hold.reserve) = (Arc::clone(&job.setup.parts), job.cargo.clone());
        hold.hand_slots_to(driver);
        (books.totals, books.outputs) = (job.totals.clone(), job.outputs.clone());
        (books.stats.tasks, books.stats.run) = (job.tasks, job.run);
        books.unfinished_parts = job.cargo.parts.iter().copied().collect();
        (course.is_resumable, course.has_begun) = (true, job.ties.is_some());
        Ok(course)
    }

    pub fn add_part(&mut self, tasks: Slots) {
        let number = self.hold.parts.len() as u32;
        Arc::make_mut(&mut self.hold.parts).push(tasks);
        self.books.unfinished_parts.insert(number);
    }

    pub fn run(&mut self) -> Result<End> {
        if replace(&mut self.is_over, true) {
            return Err(Error::JobOver);
        }
        let has_tasks = !self.driver.is_dry() || !self.hold.reserve.parcels.is_empty();
        assert!(self.hold.parts.is_empty() || !has_tasks, "a job has either parts or other tasks");
        self.has_begun = true;
        let mut limit = self.time_limit;
        loop {
            let mut spent = Stats::default();
            let stop = self.round(&mut limit, &mut spent);
            self.books.stats.add(&spent);
            self.driver.site.stats.add(&spent);
            let between = Instant::now();
            match stop? {
                Stop::Checkpoint(since) => self.write_checkpoint(Some(since))?,
                Stop::GpuReady => self.move_to_gpu()?,
                Stop::Failed(reason @ Error::NoGpu { .. }) if self.host.may_fall_back(self.driver.site) => {
                    self.move_to_cpu(reason)?
                }
                Stop::Failed(error) => return Err(error),
                Stop::End(End::Cancelled) => return Ok(End::Cancelled),
                Stop::End(end) => {
                    self.is_over = false;
                    if end != End::Complete {
                        self.write_checkpoint(None)?;
                    }
                    return Ok(end);
                }
            }
            let stood = Stats { run: between.elapsed(), ..Stats::default() };
            limit = limit.map(|limit| limit.saturating_sub(stood.run));
            self.books.stats.add(&stood);
            self.driver.site.stats.add(&stood);
        }
    }

    /// `limit` is the time that is left.
    fn round(&mut self, limit: &mut Option<Duration>, spent: &mut Stats) -> Result<Stop> {
        let (started, has_parts, saves) = (Instant::now(), !self.hold.parts.is_empty(), self.saves());
        let Self { driver, hold, books, host, .. } = self;
        hold.reserve.parts = books.unfinished_parts.iter().rev().copied().collect();
        let Host { fleet, devices, saver, on_progress, starting, .. } = &mut **host;
        let post = &fleet.post;
        let spreads = fleet.size() > 1 && (has_parts || driver.can_share());
        let needs_setup = spreads || saves && has_parts && self.is_resumable;
        let setup = needs_setup.then(|| driver.setup(&hold.parts, false).map(Arc::new)).transpose()?;
        let saving = match &setup {
            _ if !self.is_resumable => Saving::Nothing,
            Some(setup) if has_parts => Saving::Parts(Arc::clone(setup)),
            _ => Saving::Tasks,
        };
        let mut lead = Lead {
            post,
            graph: driver.graph,
            began: started.checked_sub(books.stats.run).unwrap_or(started),
            books,
            remote: driver.site.remote.clone(),
            deadline: driver.site.options.deadline,
            saver: saver.as_mut().filter(|_| saves).map(|saver| (saver, saving)),
            starting,
            on_progress: on_progress.as_mut(),
            best: driver.best,
            samples: BTreeMap::new(),
            reports: Vec::new(),
            strays: Vec::new(),
            stop: None,
        };

        let _halter = Halter(post);
        hold.copies = setup.filter(|_| spreads);
        let size = hold.copies.as_ref().map_or(1, |setup| begin(post, driver, setup));
        let (ending, gifts) = work(&mut lead, size, hold, driver, *limit, spent);
        match ending {
            Ok(Some(end)) => lead.stop_for(Stop::End(end)),
            Ok(None) => {}
            Err(error) => lead.stop_for(Stop::Failed(error)),
        }
        recall(&mut lead, size, gifts);
        lead.steer();
        hold.copies = None;

        let own = Report { stats: take(&mut driver.stats), gifts, ..Report::default() };
        spent.profiling = own.stats.profiling;
        hold.abandon_part(driver);
        (driver.graph.merge)(&mut lead.books.totals, &driver.take_totals());
        lead.strays.drain(..).for_each(|cargo| hold.reserve.append(cargo));
        for (number, report) in lead.reports.drain(..).chain([(0, own)]) {
            report.totals.inspect(|totals| (driver.graph.merge)(&mut lead.books.totals, totals));
            driver.best = driver.best.min(report.best.unwrap_or(i64::MAX));
            hold.reserve.append(report.cargo);
            devices[number as usize].add(&report.stats, report.gifts.received);
            let (start, run, profiling) = Default::default();
            spent.add(&Stats { start, run, profiling, ..report.stats });
            if let Some((recorder, contribution)) = driver.site.recorder.as_mut().zip(report.profile) {
                recorder.profile.include(number, driver.graph.graph_info, contribution);
            }
        }
        hold.hand_slots_to(driver);
        spent.run = started.elapsed().saturating_sub(spent.start + spent.profiling);
        *limit = limit.map(|limit| limit.saturating_sub(spent.run));
        Ok(lead.stop.expect("a round ends for a reason"))
    }

    fn saves(&self) -> bool {
        self.host.saver.is_some() && (self.is_resumable || !self.books.notes.is_empty())
    }

    /// Behind the job's back if it has stood still `since` some time, and is to go on.
    fn write_checkpoint(&mut self, since: Option<Instant>) -> Result<()> {
        let (saves, driver) = (self.saves(), &mut self.driver);
        let Some(saver) = self.host.saver.as_mut().filter(|_| saves) else { return Ok(()) };
        let (mut state, mut ties) = (None, None);
        if self.is_resumable {
            let mut cargo;
            (cargo, ties) = driver.copy_out()?;
            cargo.parcels.extend_from_slice(&self.hold.reserve.parcels);
            state = Some((Arc::new(driver.setup(&self.hold.parts, ties.is_some())?), cargo));
        }
        let job = self.books.save(saver, state, driver.best).map(|job| SavedJob {
            ties,
            phase: driver.phase,
            ..job
        });
        match since {
            Some(since) => saver.write_behind(job, since),
            None => saver.write(job)?,
        }
        Ok(())
    }

    fn move_to_cpu(&mut self, reason: Error) -> Result<()> {
        let (options, driver, reserve) =
            (self.driver.site.options.clone(), &mut self.driver, &mut self.hold.reserve);
        self.host.fall_back(reason, options, |cpu| {
            driver.move_to(cpu).map(|parcels| reserve.parcels.extend(parcels))
        })
    }

    fn move_to_gpu(&mut self) -> Result<()> {
        let (driver, reserve) = (&mut self.driver, &mut self.hold.reserve);
        self.host.end_head_start(|gpu| driver.move_to(gpu).map(|parcels| reserve.parcels.extend(parcels)))
    }
}

/// Sends the job to the followers, and returns the number of devices.
fn begin(post: &Post, driver: &Driver<'_>, setup: &Arc<Setup>) -> u32 {
    post.round.set(post.round.get() + 1);
    let (best, graph) = (driver.best, Some(driver.graph));
    post.send_to_followers(|| Message::Begin {
        setup: Arc::clone(setup),
        best,
        per_device: driver.per_device.clone(),
        graph,
    });
    post.devices()
}

/// The first device's own part in a round of `size` devices.
fn work(
    lead: &mut Lead<'_, '_>,
    size: u32,
    hold: &mut Hold,
    driver: &mut Driver<'_>,
    limit: Option<Duration>,
    spent: &mut Stats,
) -> (Result<Option<End>>, Gifts) {
    let started = Instant::now();
    let weight = match driver.prepare() {
        Ok(weight) => weight,
        Err(error) => return (Err(error), Gifts::default()),
    };
    let limit = limit.and_then(|limit| Instant::now().checked_add(limit));
    lead.deadline = lead.deadline.into_iter().chain(limit).min();
    let mut member = Member::new(lead.post, size, lead, hold, driver, weight);
    member.await_followers();
    spent.start = started.elapsed();
    (member.work(driver), member.gifts)
}

/// Halts the followers, and waits for their reports and for every gift that was on its way.
fn recall(lead: &mut Lead<'_, '_>, size: u32, own: Gifts) {
    if size == 1 {
        return;
    }
    lead.post.send_to_followers(|| Message::Halt { keep: lead.keeps_tasks() });
    while lead.reports.len() + 1 < size as usize || {
        let gifts = lead.reports.iter().map(|(_, report)| report.gifts).chain([own]);
        let (sent, received) = gifts.fold((0, 0), |sum, gifts| (sum.0 + gifts.sent, sum.1 + gifts.received));
        sent != received + lead.strays.len() as u64
    } {
        let (from, message) = lead.post.wait();
        lead.hear(from, message);
    }
}
