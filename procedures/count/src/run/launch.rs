//! Runs passes over trees: as many in one launch as the memory can describe.

use std::cell::RefCell;
use std::mem::take;
use std::ops::ControlFlow;

use swingletree::{Backend, Buffer, Runtime};

use super::batch::{Batch, Order};
use super::{COUNTED, Counted, Entry};
use crate::graph::{Arithmetic, Forest, Request, RootValue, Tables, Visit, Wide, ZERO_BYTES};
use crate::plan::{Layout, Plan};

/// Of the runtime's memory, the tables get five eighths and the description of their bags one.
pub(crate) fn memory_for_tables(limit: u64) -> u64 {
    limit / 8 * 5
}

/// Up to this much is spent on running more at once. Fresh pages are slow on the host.
fn comfortable_memory(backend: Backend) -> u64 {
    if backend == Backend::Cuda { 8 << 30 } else { 64 << 20 }
}

/// As many passes over each tree may want to run at once.
const CONCURRENT_PASSES: u64 = 32;

const PARTS_PER_DEVICE: f64 = 4.0;
/// About the most work that a checkpoint loses, beside that of the longest case.
const PART_SECONDS: f64 = 2.0;

/// Why there is no result.
pub(super) enum Halt {
    Stopped,
    Failed(swingletree::Error),
}

impl From<swingletree::Error> for Halt {
    fn from(error: swingletree::Error) -> Self {
        Self::Failed(error)
    }
}

type Value<G> = <<G as Tables>::Numbers as Arithmetic>::Value;

pub(super) struct Launcher<'r> {
    runtime: &'r mut Runtime,
    memory: Buffer<Wide>,
    /// The bytes of it that are for tables.
    room: u64,
    seconds_per_work: f64,
    counted: RefCell<Counted>,
    stage: usize,
    /// Over all passes so far.
    pub rows: f64,
    pub computed_rows: f64,
}

impl<'r> Launcher<'r> {
    pub fn new(runtime: &'r mut Runtime, plan: &Plan) -> swingletree::Result<Self> {
        let ample = plan.trees.iter().map(|tree| Layout::new(&tree.bags, size_of::<Wide>()).ample());
        let useful = ample.fold(0, u64::saturating_add).saturating_mul(CONCURRENT_PASSES);
        let least = plan.estimate.peak_bytes;
        let wanted = comfortable_memory(runtime.backend()).max(least + least / 4).min(useful);
        let room = wanted.min(plan.memory).min(memory_for_tables(runtime.memory_limit())).max(least);
        let memory = runtime.unfilled_buffer((ZERO_BYTES + room) as usize / size_of::<Wide>())?;
        let zeros = [Wide::ZERO; ZERO_BYTES as usize / size_of::<Wide>()];
        runtime.write(memory.slice(0..zeros.len()), &zeros)?;
        Ok(Self {
            runtime,
            memory,
            room,
            seconds_per_work: plan.estimate.seconds / plan.estimate.rows.max(1.0),
            counted: RefCell::new(plan.counted.clone()),
            stage: 0,
            rows: 0.0,
            computed_rows: 0.0,
        })
    }

    /// The value of the root in each pass of each order. Each call is the next stage of [`Counted`].
    pub fn run<'a, G: Tables>(
        &mut self,
        orders: impl Iterator<Item = Order<'a>>,
    ) -> Result<Vec<Value<G>>, Halt> {
        let (stage, mut batch, mut places, mut passes) = (self.stage, Batch::default(), Vec::new(), 0);
        self.stage += 1;
        for mut order in orders {
            let counted = self.counted.get_mut();
            counted.resize(counted.len().max(stage + 1), Vec::new());
            let known = &mut counted[stage];
            known.resize(known.len().max(passes + order.moduli.len()), None);
            order.moduli.retain(|_| {
                passes += 1;
                places.extend(known[passes - 1].is_none().then_some(passes - 1));
                known[passes - 1].is_none()
            });
            if order.moduli.is_empty() {
                continue;
            }
            if self.runtime.should_stop() {
                return Err(Halt::Stopped);
            }
            batch.add(&order, size_of::<Value<G>>(), self.room, self.runtime.backend());
            // An arena that grows needs room to spare.
            if batch.bytes() >= self.runtime.memory_limit() / 16 {
                self.launch::<G>(take(&mut batch), stage, &take(&mut places))?;
            }
        }
        if !batch.passes.is_empty() {
            self.launch::<G>(batch, stage, &places)?;
        }
        let entries = self.counted.get_mut().get(stage).into_iter().flatten().flatten();
        let value = |words| {
            bytemuck::pod_read_unaligned(&bytemuck::bytes_of::<Entry>(words)[..size_of::<Value<G>>()])
        };
        Ok(entries.map(value).collect())
    }

    /// One part is the fastest, but only parts can be shared out or kept in a checkpoint.
    fn parts_wanted(&self, batch: &Batch) -> f64 {
        let (devices, seconds) = (self.runtime.devices().len() as f64, batch.work * self.seconds_per_work);
        let to_keep = if self.runtime.keeps_checkpoints() { seconds / PART_SECONDS } else { 1.0 };
        to_keep.max(if devices > 1.0 { PARTS_PER_DEVICE * devices } else { 1.0 })
    }

    /// `places` says where each pass is in its stage.
    fn launch<G: Tables>(&mut self, mut batch: Batch, stage: usize, places: &[usize]) -> Result<(), Halt> {
        let groups = batch.groups(self.parts_wanted(&batch));
        let firsts: Vec<_> = groups.into_iter().map(|group| batch.share(group, self.room)).collect();
        let (memory, counted) = (self.memory, &self.counted);
        let outcome = self.runtime.scoped(|runtime| {
            let forest = Forest {
                passes: runtime.input(&batch.passes)?,
                bags: runtime.input(&batch.bags)?,
                places: runtime.input(&batch.places)?,
                parts: runtime.input(&batch.parts)?,
                terms: runtime.input(&batch.terms)?,
                weights: runtime.input(&batch.weights)?,
                memory,
            };
            let job = firsts.iter().fold(runtime.job::<G>(forest).local(memory), |job, first| {
                job.part::<Visit<G>>(first.iter().map(|pass| Request::root(*pass, &batch.passes)))
            });
            let keep = |root: RootValue| {
                counted.borrow_mut()[stage][places[root.pass as usize]] = Some(root.words);
                ControlFlow::Continue(())
            };
            let job = job.on_output(keep).note(COUNTED, || counted.borrow().clone());
            job.estimate(|filled| filled.work as f64 / batch.work).run()
        })?;
        if !outcome.is_complete() {
            return Err(Halt::Stopped);
        }
        self.rows += batch.rows;
        self.computed_rows += outcome.totals.rows as f64;
        Ok(())
    }

    /// Writes a checkpoint, for a stop that came between two launches.
    pub fn save(&mut self) -> swingletree::Result<()> {
        self.runtime.note(COUNTED, self.counted.get_mut());
        self.runtime.save_notes()
    }
}
