//! Runs a program's searches. The thread that owns the runtime supervises each: it gives the device a search
//! of its own or the tables that the host's threads ask for, and sees to progress, checkpoints and the stop.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use swingletree::{Backend, Runtime};
use tracing::warn;

use super::batch::Weighing;
use super::finished::Finished;
use super::launch::{Halt, Launcher};
use super::passes::{floats, integers};
use super::race::{Race, SavedRace, TICK};
use crate::compile::{BagTree, Packed, memory_for_tables};
use crate::formula::Formula;
use crate::number::Number;
use crate::prepare::{Options, Subplan};
use crate::program::{Precision, Program};
use crate::search::{Agenda, PlannedTables, Pool, Progress, Resources, search};

/// The name of the searches' agendas in a checkpoint.
pub(super) const NOTE: &str = "count.searched";

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);
/// What a thread loses to compiling tables and waiting for their launch, however small they are.
const LAUNCH_SECONDS: f64 = 2e-3;

/// Tables are nearly within reach up to this many times [`Options::table_limit`].
const NEARLY_IN_REACH: f64 = 4.0;

/// A thread waits for the counts of these trees.
struct Request {
    trees: Vec<BagTree>,
    counts: Sender<Vec<Number>>,
}

pub(super) struct Searcher<'a> {
    program: &'a Program,
    options: &'a Options,
    on_progress: &'a mut dyn FnMut(&Progress),
    agendas: Vec<Agenda>,
    saved_race: Option<SavedRace>,
    /// Of the searches that this process has finished.
    progress: Progress,
    last_report: Instant,
}

impl<'a> Searcher<'a> {
    pub fn new(
        program: &'a Program,
        mut agendas: Vec<Agenda>,
        saved_race: Option<SavedRace>,
        options: &'a Options,
        on_progress: &'a mut dyn FnMut(&Progress),
    ) -> Self {
        agendas.extend(program.searches.iter().skip(agendas.len()).map(Agenda::new));
        let (progress, last_report) = (Progress::default(), Instant::now());
        Self { program, options, on_progress, agendas, saved_race, progress, last_report }
    }

    pub fn agendas(&self) -> &[Agenda] {
        &self.agendas
    }

    pub fn progress(&self) -> Progress {
        self.progress
    }

    /// Runs each search to its end, while the formula `may_have_model`. After a stop, the runtime's notes have what is left.
    pub fn finish(
        &mut self,
        runtime: &mut Runtime,
        may_have_model: impl Fn(&[Agenda]) -> bool,
    ) -> Result<(), Halt> {
        let mut is_open = self.agendas.is_empty() || may_have_model(&self.agendas);
        let outcome = (0..self.program.searches.len()).try_for_each(|number| {
            if is_open {
                self.run(number, self.options.threads, runtime)?;
                // Without threads, the device may have given up.
                self.run(number, 1, runtime)?;
                is_open = self.agendas[number].has_model() || may_have_model(&self.agendas);
            }
            Ok(())
        });
        runtime.note(NOTE, &self.agendas);
        outcome
    }

    /// Does nothing if the count is known.
    fn run(&mut self, number: usize, threads: usize, runtime: &mut Runtime) -> Result<(), Halt> {
        if self.agendas[number].count().is_some() {
            return Ok(());
        }
        let (program, mut agenda) = (self.program, self.agendas[number].clone());
        let memory = program.memory.min(memory_for_tables(runtime.memory_limit()));
        let (formula, options) =
            (&program.searches[number], Options { memory, threads, ..self.options.clone() });
        let packed = self.packed_for_race(formula, &options, runtime.backend());
        if packed.is_none() && self.saved_race.take_if(|saved| saved.is_of(number)).is_some() {
            warn!(
                "the checkpoint holds a GPU's part of the search, which is dropped here; the host's goes on"
            );
        }
        // Cleared by this thread when the race is over, and read by the searching ones.
        let is_racing = AtomicBool::new(packed.is_some());
        let (requests, received) = mpsc::channel();
        let planner = |formula| {
            let subplan =
                (!is_racing.load(Relaxed)).then(|| Subplan::new(formula, program.precision, &options))?;
            planned_tables(subplan?, &options, &requests)
        };
        let resources =
            Resources { threads: options.threads, cache_bytes: options.cache, planner: Some(&planner) };
        let outcome = search(formula, &mut agenda, resources, |pool| {
            let raced = packed.map_or(Ok(()), |packed| self.race(number, &packed, pool, memory, runtime));
            is_racing.store(false, Relaxed);
            // Dropping `received` ends the wait of each thread that has asked for tables.
            let outcome = match options.threads {
                0 => raced,
                _ => raced.and_then(|()| self.supervise(number, pool, received, memory, runtime)),
            };
            self.progress = total(self.progress, pool.progress(), number, self.agendas.len());
            outcome
        });
        self.agendas[number] = agenda;
        outcome
    }

    /// The formula for the device's search, if that is the better use of the device. The CPU's cores are the
    /// host's, and tables that are nearly within reach will do more for a search.
    fn packed_for_race(&self, formula: &Formula, options: &Options, backend: Backend) -> Option<Packed> {
        let precision = self.program.precision;
        if backend == Backend::Cpu || precision != Precision::Rounded && formula.is_weighted() {
            return None;
        }
        let is_near =
            |subplan: Subplan| subplan.seconds() < NEARLY_IN_REACH * options.table_limit.as_secs_f64();
        Packed::new(formula)
            .filter(|_| !Subplan::new(formula.clone(), precision, options).is_some_and(is_near))
    }

    fn race(
        &mut self,
        number: usize,
        packed: &Packed,
        pool: &Pool,
        memory: u64,
        runtime: &mut Runtime,
    ) -> Result<(), Halt> {
        let saved = self.saved_race.take_if(|saved| saved.is_of(number));
        let race = Race { search: number, saved, packed, pool, memory: memory / 2 };
        let (agendas, mut decisions) = (&self.agendas, 0);
        let report = |device: Progress| {
            let mut both = pool.progress();
            (both.done, both.decisions) = (both.done.max(device.done), both.decisions + device.decisions);
            decisions = device.decisions;
            (self.on_progress)(&total(self.progress, both, number, agendas.len()));
        };
        let note = || [&agendas[..number], &[pool.snapshot()], &agendas[number + 1..]].concat();
        let outcome = race.run(runtime, report, (NOTE, note));
        self.progress.decisions += decisions;
        outcome
    }

    fn supervise(
        &mut self,
        number: usize,
        pool: &Pool,
        requests: Receiver<Request>,
        memory: u64,
        runtime: &mut Runtime,
    ) -> Result<(), Halt> {
        while !pool.is_stopped() {
            if runtime.should_stop() {
                return Err(Halt::Stopped);
            }
            if let Ok(first) = requests.recv_timeout(TICK) {
                let batch = [first].into_iter().chain(requests.try_iter()).collect();
                fill_tables(batch, self.program.precision, memory, runtime)?;
            }
            if self.last_report.elapsed() >= PROGRESS_INTERVAL {
                (self.on_progress)(&total(self.progress, pool.progress(), number, self.agendas.len()));
                self.last_report = Instant::now();
            }
            if runtime.is_checkpoint_due()
                && let Some(agenda) = pool.try_snapshot()
            {
                self.agendas[number] = agenda;
                runtime.note(NOTE, &self.agendas);
                runtime.save_notes_in_background();
            }
        }
        Ok(())
    }
}

/// The progress of all `searches`, while the one with this `number` runs.
fn total(before: Progress, now: Progress, number: usize, searches: usize) -> Progress {
    Progress {
        done: (number as f64 + now.done) / searches as f64,
        decisions: before.decisions + now.decisions,
        tables: before.tables + now.tables,
        conflicts: before.conflicts + now.conflicts,
    }
}

/// All threads share the runtime, so each must reckon with a part of it.
fn planned_tables<'a>(
    subplan: Subplan,
    options: &Options,
    requests: &'a Sender<Request>,
) -> Option<PlannedTables<'a>> {
    let seconds = LAUNCH_SECONDS + subplan.seconds() * options.threads.div_ceil(2) as f64;
    let count = move || {
        let ((factor, trees), (counts, received)) = (subplan.compile(), mpsc::channel());
        requests.send(Request { trees, counts }).ok()?;
        Some(received.recv().ok()?.into_iter().chain([factor]).product())
    };
    Some(PlannedTables { break_even: Duration::try_from_secs_f64(seconds).ok()?, count: Box::new(count) })
}

fn fill_tables(
    mut batch: Vec<Request>,
    precision: Precision,
    memory: u64,
    runtime: &mut Runtime,
) -> Result<(), Halt> {
    let lengths: Vec<usize> = batch.iter().map(|request| request.trees.len()).collect();
    let trees: Vec<BagTree> = batch.iter_mut().flat_map(|request| request.trees.drain(..)).collect();
    let counts = runtime.scoped(|runtime| {
        let mut finished = Finished::default();
        let mut launcher = Launcher::new(runtime, &trees, memory, &mut finished)?;
        let magnitudes = floats(&mut launcher, &trees, Weighing::Magnitudes)?;
        match precision {
            Precision::Rounded => Ok(magnitudes.into_iter().map(Number::Float).collect()),
            Precision::Checked | Precision::Exact => integers(&mut launcher, &trees, &magnitudes),
        }
    });
    let mut counts = counts?.into_iter();
    for (request, length) in batch.into_iter().zip(lengths) {
        request.counts.send(counts.by_ref().take(length).collect()).ok();
    }
    Ok(())
}
