//! The timer by which the host inspects a running job, and the warning when it seems stuck.

use std::time::{Duration, Instant};

use super::summary::Summary;
use crate::device::LaunchConfig;
use crate::remote::Remote;
use crate::snapshot::{ProcedureSnapshot, Snapshot};

/// The longest between two ticks. Each also gives a sample of the job's progress.
const INTERVAL: Duration = Duration::from_millis(200);

pub struct Watchdog {
    /// Through this, other threads ask for snapshots.
    remote: Remote,
    /// Who hears of a launch in which no task finishes, and after how long.
    on_stall: Box<dyn FnMut(&Snapshot) + Send>,
    stall_after: Duration,
    /// The time in jobs since the last tick, up to `last_poll`.
    since_tick: Duration,
    last_poll: Instant,
    /// Counters that change only when a task ends or is seen to get on, and when they last did.
    counters: Vec<u64>,
    last_change: Instant,
    has_warned: bool,
}

impl Watchdog {
    pub fn new(remote: Remote) -> Self {
        Self {
            remote,
            on_stall: Box::new(|snapshot| tracing::warn!("{snapshot}")),
            stall_after: Duration::from_secs(5),
            since_tick: Duration::ZERO,
            last_poll: Instant::now(),
            counters: Vec::new(),
            last_change: Instant::now(),
            has_warned: false,
        }
    }

    pub fn on_stall(&mut self, after: Duration, handler: impl FnMut(&Snapshot) + Send + 'static) {
        (self.stall_after, self.on_stall) = (after, Box::new(handler));
    }

    /// The time between jobs does not count. That of earlier jobs does, so that a series of short ones has ticks too.
    pub fn resume_timer(&mut self) {
        self.last_poll = Instant::now();
    }

    /// True once in each interval.
    pub fn tick(&mut self) -> bool {
        let now = Instant::now();
        self.since_tick += now - std::mem::replace(&mut self.last_poll, now);
        let is_due = self.since_tick >= INTERVAL.min(self.stall_after / 4);
        if is_due {
            self.since_tick = Duration::ZERO;
        }
        is_due
    }

    pub fn is_snapshot_wanted(&self) -> bool {
        self.remote.is_snapshot_wanted()
    }

    /// A launch that has ended was not stuck.
    pub fn begin_launch(&mut self) {
        self.counters.clear();
    }

    /// Answers those who want a snapshot, and warns once for each stall. Workers that all wait for the host
    /// are not stuck.
    pub fn inspect(&mut self, config: &LaunchConfig, summary: &Summary, untaken: u64) {
        let graph_info = config.program.graph_info;
        let procedures: Vec<_> = (graph_info.procedures.iter().enumerate())
            .map(|(id, info)| ProcedureSnapshot {
                name: info.name,
                workers: summary.reports().filter(|report| report.procedure == id as u64).count() as u32,
                waiting: summary.waiting(id),
            })
            .collect();
        let busy: u32 = procedures.iter().map(|procedure| procedure.workers).sum();
        let reports = summary.reports().flat_map(|report| [report.tasks, report.procedure]);
        let counters: Vec<_> = reports
            .chain([summary.phase(), summary.emitted(), summary.evicted(), summary.inbox_claimed()])
            .collect();
        if counters != self.counters || busy == 0 {
            (self.counters, self.last_change, self.has_warned) = (counters, Instant::now(), false);
        }
        let (quiet, idle) = (self.last_change.elapsed(), config.workers.saturating_sub(busy));
        let snapshot = Snapshot { graph: graph_info.name, quiet, idle, untaken, procedures };
        if quiet >= self.stall_after && !std::mem::replace(&mut self.has_warned, true) {
            (self.on_stall)(&snapshot);
        }
        self.remote.send_snapshot(&snapshot);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_jobs_add_up_to_a_tick() {
        let mut watchdog = Watchdog::new(Remote::default());
        let short_job = |_| {
            watchdog.resume_timer();
            std::thread::sleep(INTERVAL / 10);
            watchdog.tick()
        };
        assert!((0..10).any(short_job));
    }
}
