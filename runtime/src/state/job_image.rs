//! A whole job, for a checkpoint or for another device.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use swingletree_device::abi::HEAP_UNIT;
use swingletree_device::api::GraphInfo;
use swingletree_device::limits::MAX_PROCEDURES;

use super::allocator_image::{AllocatorImage, MOST_HEAP_BYTES};
use super::array::{Array, HEAP_OFFSET};
use super::fingerprint::Fingerprint;
use super::records::Records;
use super::tasks::{PackedTask, TaskSet, Tasks, slot_bytes};

/// What the user has set for a job.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    pub env: Vec<u8>,
    pub scratch_lens: [usize; MAX_PROCEDURES],
    pub heap_bytes: u64,
    /// The offsets of the buffers that were given to `Job::local`, and of those given to `Job::per_device`.
    pub local: Vec<u64>,
    #[serde(skip)]
    pub per_device: Vec<u64>,
}

/// What a device needs in order to run any of a job's tasks.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub fingerprint: Fingerprint,
    pub settings: Settings,
    pub inputs: Vec<Array>,
    pub buffers: Vec<Array>,
    pub parts: Arc<Vec<Tasks>>,
}

/// All that a device holds of a job. `Driver::capture` makes one, and `Driver::restore` goes on from it.
#[derive(Clone, Serialize, Deserialize)]
pub struct JobImage {
    pub setup: Arc<Setup>,
    pub tasks: TaskSet,
    /// `None` if no task depends on the frames or the heap.
    pub allocators: Option<AllocatorImage>,
    pub phase: u64,
    pub best: i64,
}

/// The job of a checkpoint: its image, and its results so far.
#[derive(Clone, Serialize, Deserialize)]
pub struct SavedJob {
    pub image: JobImage,
    pub totals: Vec<u8>,
    /// Those that no handler has taken.
    pub outputs: Records,
    pub tasks_run: u64,
    pub run_time: Duration,
}

impl JobImage {
    /// Whether a job of this graph could have left it.
    fn is_valid(&self, graph_info: &GraphInfo) -> bool {
        let (Setup { settings, inputs, buffers, parts, .. }, tasks) = (&*self.setup, &self.tasks);
        let size_at = |offset| buffers.iter().find(|array| array.offset() == offset).map(|array| array.bytes);
        let is_packed = |task: &PackedTask| {
            let info = graph_info.procedures.get(task.procedure as usize);
            info.is_some_and(|info| {
                info.self_contained && !info.is_range() && slot_bytes(info) == task.slot.len()
            })
        };
        let are_valid = |image: &AllocatorImage| {
            let room = match image.heap_offset {
                None => Some(0),
                Some(HEAP_OFFSET) => Some(MOST_HEAP_BYTES),
                Some(offset) => size_at(offset).filter(|bytes| *bytes != 0),
            };
            room.is_some_and(|room| image.is_valid(graph_info.frame_words(), room))
        };
        settings.env.len() == graph_info.env_bytes as usize
            && settings.heap_bytes <= MOST_HEAP_BYTES
            && settings.heap_bytes.is_multiple_of(HEAP_UNIT)
            && Array::segments(inputs).and(Array::segments(buffers)).is_some()
            && settings.local.iter().all(|offset| size_at(*offset).is_some())
            && tasks.plain.iter().chain(parts.iter()).all(|tasks| tasks.are_valid(graph_info))
            && tasks.packed.iter().all(is_packed)
            && tasks.parts.iter().all(|part| (*part as usize) < parts.len())
            && self.allocators.as_ref().is_none_or(are_valid)
    }
}

impl SavedJob {
    /// Why this graph cannot resume the job, if it cannot. A right checksum does not prove that we wrote it.
    pub fn mismatch(&self, graph_info: &GraphInfo) -> Option<String> {
        self.image.setup.fingerprint.mismatch(graph_info).or_else(|| {
            let is_valid = self.image.is_valid(graph_info)
                && self.totals.len() == graph_info.totals_bytes as usize
                && self.outputs.have_size(graph_info.output_bytes as usize)
                && self.image.phase.max(self.tasks_run).max(self.run_time.as_secs()) < 1 << 62;
            (!is_valid).then(|| "its job contradicts itself".to_owned())
        })
    }
}
