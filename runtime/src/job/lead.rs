//! The first device's side of a round: it hears the user, the clock and the followers.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::books::Books;
use super::cargo::Cargo;
use super::driver::Steer;
use super::flight::Sample;
use super::saved::{SavedJob, Setup};
use crate::checkpoint::Saver;
use crate::fleet::{Finished, Message, Post, Report, Role};
use crate::host::{ProgressHandler, Starting};
use crate::{AnyGraph, End, Error, Progress, Remote};

/// Why the lead ends a round.
pub enum Stop {
    /// A checkpoint has been due since then.
    Checkpoint(Instant),
    GpuReady,
    End(End),
    Failed(Error),
}

impl Stop {
    /// Of two reasons, the graver counts.
    fn gravity(&self) -> u8 {
        match self {
            Self::Checkpoint(_) | Self::GpuReady => 0,
            Self::End(End::TimeLimit) => 1,
            Self::End(End::Paused) => 2,
            Self::End(End::Complete) => 3,
            Self::End(End::Cancelled) => 4,
            // A GPU would never have returned, so another device's failure must not hide it.
            Self::Failed(Error::Hang { .. }) => 6,
            Self::Failed(_) => 5,
        }
    }
}

/// What a checkpoint of this job holds, besides the notes.
#[derive(Clone)]
pub enum Saving {
    Nothing,
    /// The parts that are not finished. No device has to stop for that.
    Parts(Arc<Setup>),
    /// Every task, so the round has to end.
    Tasks,
}

pub struct Lead<'a, 'r> {
    pub post: &'a Post,
    pub graph: AnyGraph,
    pub books: &'a mut Books<'r>,
    pub remote: Remote,
    pub deadline: Option<Instant>,
    /// If this job writes checkpoints.
    pub saver: Option<(&'a mut Saver, Saving)>,
    pub starting: &'a Starting,
    pub on_progress: Option<&'a mut ProgressHandler>,
    /// When the job would have begun had it never stopped.
    pub began: Instant,
    /// The best value when the round began. A later one may be ahead of the outputs of its part.
    pub best: i64,
    pub samples: BTreeMap<u32, Sample>,
    pub reports: Vec<(u32, Report)>,
    pub strays: Vec<Cargo>,
    pub stop: Option<Stop>,
}

impl Books<'_> {
    /// Brings the job's notes up to date, and adds what these books know to a job's state.
    pub fn save(
        &mut self,
        saver: &mut Saver,
        job: Option<(Arc<Setup>, Cargo)>,
        best: i64,
    ) -> Option<SavedJob> {
        self.notes.iter_mut().for_each(|(name, note)| saver.note(name, note()));
        let (setup, mut cargo) = job?;
        cargo.parts = self.unfinished_parts.iter().rev().copied().collect();
        let (totals, outputs, tasks, run) =
            (self.totals.clone(), self.outputs.clone(), self.stats.tasks, self.stats.run);
        Some(SavedJob { setup, cargo, ties: None, phase: 0, best, totals, outputs, tasks, run })
    }
}

impl Lead<'_, '_> {
    pub fn stop_for(&mut self, stop: Stop) {
        if self.stop.as_ref().is_none_or(|earlier| earlier.gravity() < stop.gravity()) {
            self.stop = Some(stop);
        }
    }

    pub fn keeps_tasks(&self) -> bool {
        !matches!(self.stop, Some(Stop::Failed(_) | Stop::End(End::Cancelled)))
    }

    fn see_to_checkpoint(&mut self) {
        let Some((saver, saving)) = &mut self.saver else { return };
        let Some(since) = saver.due_since(&self.remote) else { return };
        let job = match saving {
            Saving::Tasks => return self.stop_for(Stop::Checkpoint(since)),
            Saving::Parts(setup) => Some((Arc::clone(setup), Cargo::default())),
            Saving::Nothing => None,
        };
        let job = self.books.save(saver, job, self.best);
        saver.write_behind(job, since);
    }
}

impl Role for Lead<'_, '_> {
    fn steer(&mut self) -> Steer {
        if self.remote.uncancel() || self.books.refused {
            self.stop_for(Stop::End(End::Cancelled));
        } else if self.stop.is_some() {
        } else if self.remote.pause_pending() {
            self.stop_for(Stop::End(End::Paused));
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            self.stop_for(Stop::End(End::TimeLimit));
        } else if self.starting.is_done() {
            self.stop_for(Stop::GpuReady);
        } else {
            self.see_to_checkpoint();
        }
        match self.stop {
            None => Steer::Go,
            Some(_) if self.keeps_tasks() => Steer::Pause,
            Some(_) => Steer::Cancel,
        }
    }

    fn output(&mut self, bytes: &[u8]) {
        self.books.output(bytes);
    }

    fn takes_outputs(&self) -> bool {
        true
    }

    fn finished(&mut self, Finished { part, totals, outputs }: Finished) {
        self.books.unfinished_parts.remove(&part);
        (self.graph.merge)(&mut self.books.totals, &totals);
        outputs.iter().for_each(|bytes| self.books.output(bytes));
    }

    fn takes_samples(&self) -> bool {
        self.on_progress.is_some()
    }

    fn sample(&mut self, sample: Option<Sample>) {
        self.samples.extend(sample.map(|sample| (0, sample)));
        let (mut totals, samples) = (self.books.totals.clone(), self.samples.values());
        samples.clone().for_each(|sample| (self.graph.merge)(&mut totals, &sample.totals));
        let progress = Progress {
            elapsed: self.began.elapsed(),
            tasks: samples
                .clone()
                .map(|sample| sample.tasks)
                .fold(self.books.stats.tasks, u64::saturating_add),
            backlog: samples.map(|sample| sample.backlog).fold(0, u64::saturating_add),
            done: self.books.estimate.as_ref().map(|estimate| estimate(&totals).clamp(0.0, 1.0)),
        };
        if let Some(handler) = &mut self.on_progress {
            handler(&progress);
        }
    }

    fn hear(&mut self, from: u32, message: Message) {
        match message {
            Message::Outputs(outputs) => {
                outputs.iter().for_each(|bytes| self.books.output(bytes));
                self.post.send(from, Message::Heard);
            }
            Message::Sample(sample) => _ = self.samples.insert(from, sample),
            Message::Finished(finished) => {
                self.samples.entry(from).and_modify(|sample| sample.totals = (self.graph.empty_totals)());
                self.finished(finished);
            }
            Message::Report(mut report) => {
                match report.stop.take() {
                    Some(Ok(end)) => self.stop_for(Stop::End(end)),
                    Some(Err(failure)) => self.stop_for(Stop::Failed(failure.error)),
                    None => {}
                }
                self.reports.push((from, *report));
            }
            Message::Gift(cargo) | Message::Stray(cargo) => self.strays.push(cargo),
            _ => {}
        }
    }
}
