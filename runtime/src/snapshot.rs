//! Where the workers of a running job are, for one that seems stuck.

use std::fmt;
use std::time::Duration;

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
    /// About how many of its tasks the workers held when each last polled.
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
