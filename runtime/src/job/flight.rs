//! What the host does while one launch runs.
#![allow(unsafe_code)]

use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use swingletree_device::abi::cause;
use tracing::info_span;

use super::backlog::{Backlog, Tasks};
use super::driver::{Driver, Observer};
use super::link::{self, HostLink};
use super::summary::Summary;
use super::watch::Watch;
use crate::executor::{Executor, Grid};
use crate::workspace::Fit;
use crate::{Progress, Result};

/// How long the host waits for the launch before it sees to its other duties.
const PATIENCE: Duration = Duration::from_micros(500);
const PATIENCE_WHEN_FED: Duration = Duration::from_micros(20);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

pub struct Flight<'a> {
    pub fit: &'a Fit,
    pub deadline: Option<Instant>,
    /// When the job would have begun had it never paused, and its tasks before this launch.
    pub began: Instant,
    pub tasks_before: u64,
}

pub struct Landing {
    pub summary: Summary,
    /// The host cancelled the job, though the launch may have ended before it heard.
    pub cancelled: bool,
}

/// A running launch. Dropping it ends the launch, so that a handler's panic frees no memory in use.
struct Running<'a> {
    executor: &'a mut dyn Executor,
    link: HostLink<'a>,
    ended: bool,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        if !self.ended {
            self.link.request(cause::CANCELLED);
            while let Ok(false) = self.executor.wait(PATIENCE) {}
        }
    }
}

/// Moves what the feeders have sent to `outgoing`, and forgets those that are gone.
fn gather(feeds: &mut Vec<Receiver<Tasks>>, outgoing: &mut Backlog) {
    feeds.retain(|feed| {
        // Bounded, so that a feeder that never rests does not keep the host here.
        for _ in 0..4096 {
            match feed.try_recv() {
                Ok(tasks) => outgoing.add(tasks),
                Err(error) => return error == TryRecvError::Empty,
            }
        }
        true
    });
}

impl Flight<'_> {
    pub fn fly(self, driver: &mut Driver<'_>, grid: Grid, observer: &mut dyn Observer) -> Result<Landing> {
        let (fit, outline, slice) = (self.fit, driver.program.outline, driver.runtime.slice());
        let (runtime, fed, seeds) = (&mut *driver.runtime, grid.launch.fed != 0, grid.launch.seeds);
        let workspace = &mut runtime.workspace;
        link::clear(&workspace.link, std::mem::replace(&mut workspace.link_used, true));
        let (span, launched) = (info_span!("run", graph = outline.name).entered(), Instant::now());
        // SAFETY: the driver has prepared the memory, which `running` borrows until the launch ends.
        unsafe { runtime.executor.launch(grid)? };
        let mut running = Running {
            executor: &mut *runtime.executor,
            link: HostLink::new(&workspace.link, fit),
            ended: false,
        };

        let pause_at =
            self.deadline.into_iter().chain(slice.and_then(|slice| launched.checked_add(slice))).min();
        let (mut outgoing, mut cancelled) = (Backlog::new(outline), false);
        let reported = driver.reported.get_or_insert(launched);
        let deliver = |observer: &mut dyn Observer, refused: &mut bool, bytes: &[u8]| {
            *refused = *refused || observer.output(bytes).is_break();
        };
        let (mut refused, mut watch) = (false, Watch::new(outline, fit.workers));
        while !running.ended {
            let streaming = running.link.receive(|bytes| deliver(observer, &mut refused, bytes));
            cancelled |= refused || runtime.remote.take_cancel();
            if cancelled {
                running.link.request(cause::CANCELLED);
            } else if runtime.remote.pause_pending() || pause_at.is_some_and(|time| Instant::now() >= time) {
                running.link.request(cause::PAUSED);
            }
            if fed {
                gather(&mut driver.feeds, &mut outgoing);
                let chunks = outgoing.pack(&fit.layout, u32::MAX, running.link.room(), 1);
                running.link.send(&chunks, driver.feeds.is_empty() && outgoing.is_empty());
            }
            if let Some(handler) =
                runtime.on_progress.as_mut().filter(|_| reported.elapsed() >= PROGRESS_INTERVAL)
            {
                let summary = Summary::fetch(outline, fit, |offset, bytes| {
                    running.executor.peek(&workspace.control, offset, bytes)
                })?;
                let unseeded = u64::from(seeds).saturating_sub(summary.seeds_taken())
                    * u64::from(fit.layout.stacks[0].batch);
                handler(&Progress {
                    elapsed: self.began.elapsed(),
                    tasks: summary
                        .reports()
                        .map(|report| report.tasks)
                        .fold(self.tasks_before, u64::saturating_add),
                    backlog: (0..outline.shapes.len())
                        .map(|id| summary.waiting(id))
                        .fold(driver.backlog.len() + unseeded, u64::saturating_add),
                    done: observer.estimate(&mut summary.totals()),
                });
                *reported = Instant::now();
            }
            let onlookers = runtime.remote.take_onlookers();
            if watch.is_due(&runtime.alarm) || !onlookers.is_empty() {
                let summary = Summary::fetch(outline, fit, |offset, bytes| {
                    running.executor.peek(&workspace.control, offset, bytes)
                })?;
                let unseeded = u64::from(seeds).saturating_sub(summary.seeds_taken());
                let untaken = driver.backlog.len() + outgoing.len() + unseeded;
                let snapshot = watch.look(&summary, untaken, &mut runtime.alarm);
                onlookers.iter().for_each(|onlooker| _ = onlooker.send(snapshot.clone()));
            }
            let patience = if streaming {
                Duration::ZERO
            } else if fed {
                PATIENCE_WHEN_FED
            } else {
                PATIENCE
            };
            running.ended = running.executor.wait(patience)?;
        }
        drop(span);

        let _span = info_span!("download").entered();
        let summary = Summary::fetch(outline, fit, |offset, bytes| {
            running.executor.download(&workspace.control, offset, bytes)
        })?;
        running.link.receive_rest(summary.emitted(), |bytes| deliver(observer, &mut refused, bytes));
        driver.backlog.unpack(&fit.layout, &running.link.unclaimed(summary.inbox_claimed()));
        driver.backlog.append(&mut outgoing);
        drop(running);
        workspace.link_used = fed || summary.emitted() != 0;
        Ok(Landing { summary, cancelled: cancelled || refused })
    }
}
