//! What the host does while one launch runs.
#![allow(unsafe_code)]

use std::mem::offset_of;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use swingletree_device::abi::{Control, best_value, cause};
use tracing::info_span;

use super::backlog::{Backlog, Tasks};
use super::driver::{Driver, Observer, Steer};
use super::link::{self, HostLink};
use super::summary::Summary;
use super::watch::Watch;
use crate::executor::{Executor, Grid};
use crate::workspace::Fit;
use crate::{Backend, Result};

/// How long the host waits for the launch before it sees to its other duties.
const PATIENCE: Duration = Duration::from_micros(500);
const PATIENCE_WHEN_FED: Duration = Duration::from_micros(20);
/// The most, in a long launch on the CPU that has streamed nothing. There each look takes a worker's core.
const PATIENCE_BESIDE_WORKERS: Duration = Duration::from_millis(3);
/// Tasks fill a stream of fewer slots while the host waits, so it does not wait soon after an output.
const AMPLE_SLOTS: u32 = 512;

pub struct Flight<'a> {
    pub fit: &'a Fit,
    pub observer: &'a mut dyn Observer,
}

/// How far one driver is, since its totals and statistics were last taken.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sample {
    pub tasks: u64,
    pub backlog: u64,
    pub totals: Vec<u8>,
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
pub fn gather(feeds: &mut Vec<Receiver<Tasks>>, outgoing: &mut Backlog) {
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
    pub fn fly(self, driver: &mut Driver<'_>, grid: Grid) -> Result<Summary> {
        let (Self { fit, observer }, graph_info, slice) =
            (self, driver.graph.graph_info, driver.site.slice());
        let (site, fed, seeds) =
            (&mut *driver.site, grid.launch.has_feeders != 0, u64::from(grid.launch.initial_chunks));
        let workspace = &mut site.workspace;
        link::clear(&workspace.link, std::mem::replace(&mut workspace.link_used, true));
        let (span, launched) = (info_span!("run", graph = graph_info.name).entered(), Instant::now());
        // SAFETY: the driver has prepared the memory, which `running` borrows until the launch ends.
        unsafe { site.executor.launch(grid)? };
        let link = HostLink::new(&workspace.link, fit);
        let mut running = Running { executor: &mut *site.executor, link, ended: false };
        let peek = |executor: &mut dyn Executor| {
            Summary::peek(graph_info, fit, |offset, bytes| executor.peek(&workspace.control, offset, bytes))
        };

        let (mut outgoing, mut watch) = (Backlog::new(graph_info), Watch::new(graph_info, fit.workers));
        let (mut streamed, mut chunks) = (None, Vec::new());
        while !running.ended {
            // Whoever wants the device may be the one who holds the outputs back.
            let is_wanted = running.executor.is_wanted();
            let mut streaming = (is_wanted || observer.takes_outputs())
                && running.link.receive(|bytes| observer.output(bytes));
            streamed = streaming.then(Instant::now).or(streamed);
            if fit.link.slots < AMPLE_SLOTS {
                streaming = streamed.is_some_and(|last| last.elapsed() < PATIENCE);
            }
            running.link.request(match observer.steer(true) {
                Steer::Cancel => cause::CANCELLED,
                Steer::Share => cause::PAUSED | cause::STEAL_REQUEST,
                Steer::Go if !is_wanted && slice.is_none_or(|slice| launched.elapsed() < slice) => 0,
                Steer::Go | Steer::Pause => cause::PAUSED,
            });
            if let Some(best) = observer.shared_best() {
                let (offset, mut key) = (fit.control.control + offset_of!(Control, best) as u64, [0]);
                running.executor.peek(&workspace.control, offset, bytemuck::cast_slice_mut(&mut key))?;
                *best = best_value(key[0]).min(*best);
                running.link.offer_best(*best);
            }
            if fed {
                gather(&mut driver.feeds, &mut outgoing);
                outgoing.pack(&fit.layout, u32::MAX, running.link.room(), 1, &mut chunks);
                running.link.send(&chunks, driver.feeds.is_empty() && outgoing.is_empty());
            }
            if observer.wants_sample() {
                let (summary, mut totals) = (peek(running.executor)?, driver.totals.clone());
                summary.totals().for_each(|more| (driver.graph.merge)(&mut totals, more));
                let unseeded =
                    seeds.saturating_sub(summary.initial_taken()) * u64::from(fit.layout.stacks[0].batch);
                let waiting = (0..graph_info.procedures.len()).map(|id| summary.waiting(id));
                observer.sample(Sample {
                    tasks: summary
                        .reports()
                        .map(|report| report.tasks)
                        .fold(driver.stats.tasks, u64::saturating_add),
                    backlog: waiting.fold(driver.backlog.len() + unseeded, u64::saturating_add),
                    totals,
                });
            }
            let onlookers = site.remote.take_onlookers();
            if watch.is_due(&site.alarm) || !onlookers.is_empty() {
                let summary = peek(running.executor)?;
                let untaken =
                    driver.backlog.len() + outgoing.len() + seeds.saturating_sub(summary.initial_taken());
                let snapshot = watch.look(&summary, untaken, &mut site.alarm);
                onlookers.iter().for_each(|onlooker| _ = onlooker.send(snapshot.clone()));
            }
            let patience = match running.executor.device().backend {
                _ if fed => PATIENCE_WHEN_FED,
                Backend::Cpu if streamed.is_none() => {
                    (launched.elapsed() / 16).clamp(PATIENCE, PATIENCE_BESIDE_WORKERS)
                }
                _ => PATIENCE,
            };
            running.ended = running.executor.wait(if streaming { Duration::ZERO } else { patience })?;
        }
        drop(span);

        let _span = info_span!("download").entered();
        let summary = Summary::fetch(graph_info, fit, |offset, bytes| {
            running.executor.download(&workspace.control, offset, bytes)
        })?;
        running.link.receive_rest(summary.emitted(), |bytes| observer.output(bytes));
        let unclaimed = running.link.unclaimed(summary.inbox_claimed());
        driver
            .backlog
            .open(&fit.layout, &unclaimed)
            .for_each(|(label, slots)| driver.backlog.push(&label, slots));
        driver.backlog.append(&mut outgoing);
        drop(running);
        workspace.link_used = fed || summary.emitted() != 0;
        Ok(summary)
    }
}
