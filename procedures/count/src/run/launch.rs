//! Runs passes over trees: as many in one launch as the memory can describe.

use bytemuck::Zeroable;
use swingletree::{Backend, Buffer, Input, Runtime};

use super::batch::{Batch, Order};
use crate::graph::{Arithmetic, Forest, Request, Tables, Visit, Wide, ZERO_BYTES};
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
        let this = Self { runtime, memory, room, rows: 0.0, computed_rows: 0.0 };
        let zeros = [Wide::ZERO; ZERO_BYTES as usize / size_of::<Wide>()];
        this.runtime.write(memory.slice(0..zeros.len()), &zeros)?;
        Ok(this)
    }

    /// The value of the root in each pass of each order.
    pub fn run<'a, G: Tables>(
        &mut self,
        orders: impl Iterator<Item = Order<'a>>,
    ) -> Result<Vec<Value<G>>, Halt> {
        let (mut values, mut batch) = (Vec::new(), Batch::default());
        for order in orders.filter(|order| !order.moduli.is_empty()) {
            if self.runtime.should_stop() {
                return Err(Halt::Stopped);
            }
            batch.add(&order, size_of::<Value<G>>(), self.room, self.runtime.backend());
            // An arena that grows needs room to spare.
            if batch.bytes() >= self.runtime.memory_limit() / 16 {
                values.extend(self.launch::<G>(std::mem::take(&mut batch))?);
            }
        }
        if !batch.passes.is_empty() {
            values.extend(self.launch::<G>(batch)?);
        }
        Ok(values)
    }

    fn launch<G: Tables>(&mut self, mut batch: Batch) -> Result<Vec<Value<G>>, Halt> {
        let first = batch.share(self.room);
        let mut uploads = Uploads { runtime: self.runtime, inputs: Vec::new() };
        let forest = Forest {
            passes: uploads.add(&batch.passes)?,
            bags: uploads.add(&batch.bags)?,
            places: uploads.add(&batch.places)?,
            parts: uploads.add(&batch.parts)?,
            terms: uploads.add(&batch.terms)?,
            weights: uploads.add(&batch.weights)?,
            memory: self.memory,
        };
        let job = uploads.runtime.job::<G>(forest).estimate(|filled| filled.work as f64 / batch.work);
        let outcome =
            job.spawn::<Visit<G>>(first.into_iter().map(|pass| Request::root(pass, &batch.passes))).run()?;
        if !outcome.is_complete() {
            return Err(Halt::Stopped);
        }
        self.rows += batch.rows;
        self.computed_rows += outcome.totals.rows as f64;
        let mut values = vec![Zeroable::zeroed(); batch.passes.len()];
        for root in outcome.outputs {
            let entry = &bytemuck::bytes_of(&root.words)[..size_of::<Value<G>>()];
            values[root.pass as usize] = bytemuck::pod_read_unaligned(entry);
        }
        Ok(values)
    }
}

impl Drop for Launcher<'_> {
    fn drop(&mut self) {
        self.runtime.free_buffer(self.memory);
    }
}

/// Inputs that are freed however the launch ends.
struct Uploads<'r> {
    runtime: &'r mut Runtime,
    inputs: Vec<Box<Release>>,
}

type Release = dyn FnOnce(&mut Runtime);

impl Uploads<'_> {
    fn add<T: bytemuck::Pod>(&mut self, values: &[T]) -> swingletree::Result<Input<T>> {
        let input = self.runtime.input(values)?;
        self.inputs.push(Box::new(move |runtime| runtime.free_input(input)));
        Ok(input)
    }
}

impl Drop for Uploads<'_> {
    fn drop(&mut self) {
        self.inputs.drain(..).for_each(|free| free(self.runtime));
    }
}
