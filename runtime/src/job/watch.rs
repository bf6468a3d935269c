//! Lets a launch that seems stuck say where its workers are.

use std::fmt;
use std::time::{Duration, Instant};

use swingletree_device::api::GraphInfo;

use super::summary::Summary;

/// The longest between two looks at a launch.
const INTERVAL: Duration = Duration::from_millis(250);

/// Where the workers of a running job are. It prints as a small table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snapshot {
    /// The graph's name.
    pub graph: &'static str,
    /// How long no task has been seen to finish.
    pub quiet: Duration,
    /// The workers that are in no procedure.
    pub idle: u32,
    /// The tasks that no worker has taken yet, at least.
    pub untaken: u64,
    /// In the graph's order.
    pub procedures: Vec<ProcedureSnapshot>,
}

/// One procedure of a [`Snapshot`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProcedureSnapshot {
    /// As the graph lists it.
    pub name: &'static str,
    /// The workers that are in it.
    pub workers: u32,
    /// About how many of its tasks the workers held when each last looked up from its tasks.
    pub waiting: u64,
}

impl fmt::Display for Snapshot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.quiet.as_secs() {
            0 => writeln!(out, "`{}` is running:", self.graph)?,
            seconds => writeln!(out, "no task of `{}` has finished for {seconds} s:", self.graph)?,
        }
        let width = self.procedures.iter().map(|procedure| procedure.name.len()).fold(9, usize::max);
        writeln!(out, "  {:width$}  workers  waiting tasks", "procedure")?;
        for ProcedureSnapshot { name, workers, waiting } in &self.procedures {
            writeln!(out, "  {name:width$}  {workers:7}  {waiting:13}")?;
        }
        write!(out, "  {:width$}  {:7}", "(idle)", self.idle)?;
        if self.untaken != 0 {
            write!(out, "\n  at least {} more tasks wait for a worker", self.untaken)?;
        }
        if self.quiet.as_secs() != 0 {
            write!(out, "\n  a long task can be stopped only if it asks `pause_wanted`, and then returns")?;
        }
        Ok(())
    }
}

/// Who hears of a launch in which no task finishes, and after how long.
pub struct Alarm {
    pub after: Duration,
    pub handler: Box<dyn FnMut(&Snapshot) + Send>,
}

impl Default for Alarm {
    fn default() -> Self {
        Self { after: Duration::from_secs(5), handler: Box::new(|snapshot| tracing::warn!("{snapshot}")) }
    }
}

/// Follows one launch.
pub struct Watch {
    graph_info: &'static GraphInfo,
    workers: u32,
    looked: Instant,
    changed: Instant,
    /// What only changes when a task ends, or is seen to get on.
    signs: Vec<u64>,
    raised: bool,
}

impl Watch {
    pub fn new(graph_info: &'static GraphInfo, workers: u32) -> Self {
        let now = Instant::now();
        Self { graph_info, workers, looked: now, changed: now, signs: Vec::new(), raised: false }
    }

    pub fn is_due(&self, alarm: &Alarm) -> bool {
        self.looked.elapsed() >= INTERVAL.min(alarm.after / 4)
    }

    /// Raises the alarm once for each stretch of quiet. Workers that all wait for the host are not stuck.
    pub fn look(&mut self, summary: &Summary, untaken: u64, alarm: &mut Alarm) -> Snapshot {
        self.looked = Instant::now();
        let procedures: Vec<_> = (self.graph_info.procedures.iter().enumerate())
            .map(|(id, info)| ProcedureSnapshot {
                name: info.name,
                workers: summary.reports().filter(|report| report.procedure == id as u64).count() as u32,
                waiting: summary.waiting(id),
            })
            .collect();
        let busy: u32 = procedures.iter().map(|procedure| procedure.workers).sum();
        let reports = summary.reports().flat_map(|report| [report.tasks, report.procedure]);
        let signs: Vec<_> =
            reports.chain([summary.phase(), summary.emitted(), summary.inbox_claimed()]).collect();
        if signs != self.signs || busy == 0 {
            (self.signs, self.changed, self.raised) = (signs, self.looked, false);
        }
        let (quiet, idle) = (self.looked - self.changed, self.workers.saturating_sub(busy));
        let snapshot = Snapshot { graph: self.graph_info.name, quiet, idle, untaken, procedures };
        if quiet >= alarm.after && !std::mem::replace(&mut self.raised, true) {
            (alarm.handler)(&snapshot);
        }
        snapshot
    }
}
