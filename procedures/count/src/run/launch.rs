//! Runs passes over trees: as many in one launch as there is memory for their arrays.

use std::cell::RefCell;
use std::mem::take;
use std::ops::ControlFlow;

use swingletree::{Backend, Buffer, Runtime};

use super::batch::{Batch, TreePasses};
use super::finished::Finished;
use crate::compile::{BagTree, Layout, memory_for_tables};
use crate::graph::{Arithmetic, ExtFloat, Fills, RootValue, Tables, Visit, ZERO_BYTES};

/// Memory beyond what a tree needs lets more run at once, and up to this much is taken. The host gets little,
/// since each new page costs it a fault.
fn preferred_memory(backend: Backend) -> u64 {
    if backend == Backend::Cuda { 8 << 30 } else { 64 << 20 }
}

/// Memory for more passes over each tree than this would seldom be used.
const CONCURRENT_PASSES: u64 = 32;

/// A job's [parts](swingletree::Job::part) are groups of passes. Each runs whole on one device.
const PARTS_PER_DEVICE: f64 = 4.0;
/// A part's time if checkpoints are kept. A resumed run repeats about this much, or else the longest case.
const PART_SECONDS: f64 = 2.0;

/// Why there is no result.
pub(super) enum Halt {
    Stopped,
    /// Stopped, and a resumable job has written the checkpoint. One of the notes alone would drop that job.
    Saved,
    Failed(swingletree::Error),
}

impl From<swingletree::Error> for Halt {
    fn from(error: swingletree::Error) -> Self {
        Self::Failed(error)
    }
}

type Value<G> = <<G as Fills>::Numbers as Arithmetic>::Value;

pub(super) struct Launcher<'r> {
    runtime: &'r mut Runtime,
    memory: Buffer<ExtFloat>,
    /// The bytes of it that are for tables.
    capacity: u64,
    /// It is set if checkpoints should keep the finished passes.
    seconds_per_work: Option<f64>,
    finished: RefCell<&'r mut Finished>,
    stage: usize,
    /// Over all passes so far.
    rows: f64,
    computed_rows: f64,
}

impl<'r> Launcher<'r> {
    /// Takes memory for the tables of `trees`: no more than `most` bytes, unless one of them needs it.
    pub fn new(
        runtime: &'r mut Runtime,
        trees: &[BagTree],
        most: u64,
        finished: &'r mut Finished,
    ) -> swingletree::Result<Self> {
        let (mut least, mut useful) = (0, 0u64);
        for layout in trees.iter().map(|tree| Layout::new(tree.bags(), size_of::<ExtFloat>())) {
            least = layout.least_bytes().max(least);
            useful = useful.saturating_add(layout.useful_bytes().saturating_mul(CONCURRENT_PASSES));
        }
        let wanted = preferred_memory(runtime.backend()).max(least + least / 4).min(useful);
        let capacity = wanted.min(most).min(memory_for_tables(runtime.memory_limit())).max(least);
        let memory = runtime.unfilled_buffer((ZERO_BYTES + capacity) as usize / size_of::<ExtFloat>())?;
        let zeros = [ExtFloat::ZERO; ZERO_BYTES as usize / size_of::<ExtFloat>()];
        runtime.write(memory.slice(0..zeros.len()), &zeros)?;
        Ok(Self {
            runtime,
            memory,
            capacity,
            seconds_per_work: None,
            finished: RefCell::new(finished),
            stage: 0,
            rows: 0.0,
            computed_rows: 0.0,
        })
    }

    /// Puts the finished passes in the runtime's checkpoints, if it keeps any.
    pub fn keep_checkpoints(&mut self, seconds_per_work: f64) {
        self.seconds_per_work = self.runtime.keeps_checkpoints().then_some(seconds_per_work);
    }

    /// The result of each pass, in order. Each call is the next stage of [`Finished`].
    pub fn run<'a, G: Tables>(
        &mut self,
        requests: impl Iterator<Item = TreePasses<'a>>,
    ) -> Result<Vec<Value<G>>, Halt> {
        let (stage, mut batch, mut numbers, mut passes) = (self.stage, Batch::default(), Vec::new(), 0);
        self.stage += 1;
        for mut request in requests {
            let finished = self.finished.get_mut();
            request.moduli.retain(|_| {
                let is_missing = !finished.has(stage, passes);
                numbers.extend(is_missing.then_some(passes));
                passes += 1;
                is_missing
            });
            if request.moduli.is_empty() {
                continue;
            }
            if self.runtime.should_stop() {
                return Err(Halt::Stopped);
            }
            batch.add(&request, size_of::<Value<G>>(), self.capacity, self.runtime.backend());
            // The arrays get an eighth of the memory. Half of that is left for the runtime's arena to grow.
            if batch.bytes() >= self.runtime.memory_limit() / 16 {
                self.launch::<G>(take(&mut batch), stage, &take(&mut numbers))?;
            }
        }
        if !numbers.is_empty() {
            self.launch::<G>(batch, stage, &numbers)?;
        }
        Ok(self.finished.get_mut().values(stage))
    }

    /// The share of all rows so far that were known to be zero, and so not computed.
    pub fn skipped_share(&self) -> f64 {
        (self.rows - self.computed_rows) / self.rows.max(1.0)
    }

    /// One part is the fastest, but only parts can go to other devices, or be kept in a checkpoint once finished.
    fn parts_wanted(&self, batch: &Batch) -> f64 {
        let devices = self.runtime.devices().len() as f64;
        let to_keep = self.seconds_per_work.map_or(1.0, |seconds| batch.work() * seconds / PART_SECONDS);
        to_keep.max(if devices > 1.0 { PARTS_PER_DEVICE * devices } else { 1.0 })
    }

    /// `numbers` has the number, within the stage, of each of the batch's passes.
    fn launch<G: Tables>(&mut self, mut batch: Batch, stage: usize, numbers: &[usize]) -> Result<(), Halt> {
        let groups = batch.groups(self.parts_wanted(&batch));
        let firsts: Vec<_> =
            groups.into_iter().map(|group| batch.assign_memory(group, self.capacity)).collect();
        let (memory, finished, is_kept) = (self.memory, &self.finished, self.seconds_per_work.is_some());
        let outcome = self.runtime.scoped(|runtime| {
            let forest = batch.upload(runtime, memory)?;
            let job = firsts.iter().fold(runtime.job::<G>(forest).local(memory), |job, first| {
                job.part::<Visit<G>>(first.iter().map(|&pass| batch.request(pass)))
            });
            let keep = |root: RootValue| {
                finished.borrow_mut().insert(stage, numbers[root.pass as usize], root.words);
                ControlFlow::Continue(())
            };
            let mut job = job.on_output(keep);
            if is_kept {
                job = job.note(Finished::NOTE, || finished.borrow().clone());
            }
            job.estimate(|filled| filled.work as f64 / batch.work()).run()
        })?;
        if !outcome.is_complete() {
            return Err(Halt::Stopped);
        }
        self.rows += batch.rows();
        self.computed_rows += outcome.totals.rows as f64;
        Ok(())
    }
}
