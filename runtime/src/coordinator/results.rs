//! What the devices of a job have given back, and the user's handlers for it. Totals and outputs are bytes here.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::Duration;

use crate::any_graph::AnyGraph;
use crate::checkpoint::Saver;
use crate::cluster::FinishedPart;
use crate::launch::Sample;
use crate::outcome::{Progress, Stats};
use crate::state::{JobImage, Records, SavedJob};

type OutputHandler<'r> = Box<dyn FnMut(&[u8]) -> ControlFlow<()> + 'r>;
type Estimator<'r> = Box<dyn Fn(&[u8]) -> f64 + 'r>;
type NoteSource<'r> = Box<dyn FnMut() -> Vec<u8> + 'r>;

pub struct JobResults<'r> {
    graph: AnyGraph,
    totals: Vec<u8>,
    /// Of this run, if there is no handler.
    outputs: Records,
    stats: Stats,
    unfinished_parts: BTreeSet<u32>,
    on_output: Option<OutputHandler<'r>>,
    handler_has_broken: bool,
    estimate: Option<Estimator<'r>>,
    notes: Vec<(String, NoteSource<'r>)>,
}

impl<'r> JobResults<'r> {
    pub fn new(graph: AnyGraph) -> Self {
        Self {
            graph,
            totals: graph.empty_totals(),
            outputs: Records::default(),
            stats: Stats::default(),
            unfinished_parts: BTreeSet::new(),
            on_output: None,
            handler_has_broken: false,
            estimate: None,
            notes: Vec::new(),
        }
    }

    pub fn on_output(&mut self, handler: OutputHandler<'r>) {
        self.on_output = Some(handler);
    }

    pub fn estimate_with(&mut self, estimate: Estimator<'r>) {
        self.estimate = Some(estimate);
    }

    pub fn add_note(&mut self, name: &str, source: NoteSource<'r>) {
        self.notes.push((name.to_owned(), source));
    }

    pub fn has_notes(&self) -> bool {
        !self.notes.is_empty()
    }

    pub fn empty_totals(&self) -> Vec<u8> {
        self.graph.empty_totals()
    }

    pub fn totals(&self) -> &[u8] {
        &self.totals
    }

    pub fn add_totals(&mut self, totals: &[u8]) {
        self.graph.merge(&mut self.totals, totals);
    }

    pub fn stats(&mut self) -> &mut Stats {
        &mut self.stats
    }

    pub fn add_outputs(&mut self, outputs: Records) {
        let Some(handler) = &mut self.on_output else { return self.outputs.append(outputs) };
        self.handler_has_broken = self.handler_has_broken || outputs.iter().try_for_each(handler).is_break();
    }

    pub fn take_outputs(&mut self) -> Records {
        std::mem::take(&mut self.outputs)
    }

    pub fn handler_has_broken(&self) -> bool {
        self.handler_has_broken
    }

    pub fn add_part(&mut self, number: u32) {
        self.unfinished_parts.insert(number);
    }

    pub fn finish_part(&mut self, part: FinishedPart) {
        self.unfinished_parts.remove(&part.number);
        self.add_totals(&part.totals);
        self.add_outputs(part.outputs);
    }

    /// The first part is last, as a queue wants them.
    pub fn unfinished_parts(&self) -> Vec<u32> {
        self.unfinished_parts.iter().rev().copied().collect()
    }

    /// These results, and what the devices have in their latest `samples` of a round that began `elapsed` ago.
    pub fn progress<'s>(&self, samples: impl Iterator<Item = &'s Sample>, elapsed: Duration) -> Progress {
        let (mut totals, mut tasks, mut backlog) = (self.totals.clone(), self.stats.tasks, 0u64);
        for sample in samples {
            self.graph.merge(&mut totals, &sample.totals);
            (tasks, backlog) = (tasks.saturating_add(sample.tasks), backlog.saturating_add(sample.backlog));
        }
        let done = self.estimate.as_ref().map(|estimate| estimate(&totals).clamp(0.0, 1.0));
        Progress { elapsed: self.stats.run + elapsed, tasks, backlog, done }
    }

    /// Brings the saver's notes up to date, and adds these results to the job's image, if it is saved too.
    pub fn save(&mut self, saver: &mut Saver, image: Option<JobImage>) -> Option<SavedJob> {
        self.notes.iter_mut().for_each(|(name, source)| saver.note(name, source()));
        let (mut image, totals, outputs) = (image?, self.totals.clone(), self.outputs.clone());
        image.tasks.parts = self.unfinished_parts();
        Some(SavedJob { image, totals, outputs, tasks_run: self.stats.tasks, run_time: self.stats.run })
    }

    pub fn restore(&mut self, job: &SavedJob) {
        (self.totals, self.outputs) = (job.totals.clone(), job.outputs.clone());
        (self.stats.tasks, self.stats.run) = (job.tasks_run, job.run_time);
        self.unfinished_parts = job.image.tasks.parts.iter().copied().collect();
    }
}
