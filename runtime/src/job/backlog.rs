//! Tasks in host memory, and their form as chunks of the pool.

use std::collections::VecDeque;
use std::mem::offset_of;
use std::ops::Range;

use bytemuck::Pod;
use swingletree_device::abi::{ChunkHeader, Span};
use swingletree_device::api::{GraphInfo, ProcedureInfo};
use swingletree_device::layout::Layout;

use super::cargo::Slots;
use super::summary::field;
use crate::{Graph, Lists, Order, Procedure};

const HEADER: usize = size_of::<ChunkHeader>();

/// Slots of one procedure, oldest first. They are counted, since a slot may have no bytes.
#[derive(Clone, Default)]
pub struct Tasks {
    id: u32,
    count: usize,
    bytes: VecDeque<u8>,
    /// Whether they are in order of priority instead.
    is_sorted: bool,
}

impl Tasks {
    pub fn single<P: Procedure>(
        payloads: impl IntoIterator<Item = P::Payload>,
        env: &<P::Graph as Graph>::Env,
        phase: u64,
    ) -> Self
    where
        P::Graph: Lists<P>,
    {
        Self::encode::<P>(payloads.into_iter().map(|payload| (payload, 0..1)), env, phase)
    }

    pub fn range<P: Procedure>(
        payload: P::Payload,
        range: Range<u64>,
        env: &<P::Graph as Graph>::Env,
        phase: u64,
    ) -> Self
    where
        P::Graph: Lists<P>,
    {
        Self::encode::<P>((!range.is_empty()).then_some((payload, range)).into_iter(), env, phase)
    }

    fn encode<P: Procedure>(
        tasks: impl Iterator<Item = (P::Payload, Range<u64>)>,
        env: &<P::Graph as Graph>::Env,
        phase: u64,
    ) -> Self
    where
        P::Graph: Lists<P>,
    {
        let (graph_info, id) = (P::Graph::INFO, <P::Graph as Lists<P>>::ID);
        let (info, phase) = (&graph_info.procedures[id as usize], graph_info.next_phase_of(id, phase));
        let (mut bytes, mut count) = (Vec::new(), 0);
        for (payload, range) in tasks {
            let start = bytes.len();
            bytes.resize(start + slot_bytes(info), 0);
            let slot = &mut bytes[start..];
            put(slot, 0, payload);
            if info.is_range() {
                put(slot, 4 * info.span_word as usize, Span { start: range.start, end: range.end });
            }
            if info.has_priority() {
                put(slot, 4 * info.key_word as usize, P::priority(&payload, env, phase));
            }
            count += 1;
        }
        Self { id, count, bytes: bytes.into(), is_sorted: false }
    }

    fn sort_by_priority(&mut self, info: &ProcedureInfo) {
        let mut slots: Vec<_> = self.bytes.make_contiguous().chunks_exact(slot_bytes(info)).collect();
        slots.sort_by_key(|slot| field::<u32>(slot, 4 * info.key_word as usize));
        self.bytes = slots.concat().into();
    }

    /// Moves the `count` slots from `first` on into `chunk`.
    fn fill(&self, info: &ProcedureInfo, first: usize, count: usize, chunk: &mut [u8]) {
        let (start, len) = (first * slot_bytes(info), count * slot_bytes(info));
        let (front, back) = self.bytes.as_slices();
        let in_front = &front[start.min(front.len())..(start + len).min(front.len())];
        let in_back = &back[start.saturating_sub(front.len())..][..len - in_front.len()];
        chunk[HEADER..][..in_front.len()].copy_from_slice(in_front);
        chunk[HEADER + in_front.len()..][..in_back.len()].copy_from_slice(in_back);
        put(chunk, offset_of!(ChunkHeader, procedure), self.id as u16);
        put(chunk, offset_of!(ChunkHeader, first), 0u16);
        put(chunk, offset_of!(ChunkHeader, count), count as u32);
    }

    fn remove(&mut self, info: &ProcedureInfo, slots: Range<usize>) {
        self.count -= slots.len();
        self.bytes.drain(slots.start * slot_bytes(info)..slots.end * slot_bytes(info));
        if self.count == 0 {
            self.bytes = VecDeque::new();
        }
    }
}

impl From<Slots> for Tasks {
    fn from(Slots { procedure, count, bytes }: Slots) -> Self {
        Self { id: procedure, count, bytes: bytes.into(), is_sorted: false }
    }
}

impl From<Tasks> for Slots {
    fn from(Tasks { id, count, bytes, .. }: Tasks) -> Self {
        Self { procedure: id, count, bytes: bytes.into() }
    }
}

pub fn slot_bytes(info: &ProcedureInfo) -> usize {
    4 * info.slot_words as usize
}

pub fn put<T: Pod>(bytes: &mut [u8], offset: usize, value: T) {
    bytes[offset..offset + size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
}

/// What a chunk's header says of its tasks.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    /// When it was filled.
    pub age: u64,
    procedure: u16,
    count: u32,
}

/// A job's tasks that are not on the device.
pub struct Backlog {
    graph_info: &'static GraphInfo,
    queues: Vec<Tasks>,
}

impl Backlog {
    pub fn new(graph_info: &'static GraphInfo) -> Self {
        Self {
            graph_info,
            queues: (0..graph_info.procedures.len() as u32)
                .map(|id| Tasks { id, ..Tasks::default() })
                .collect(),
        }
    }

    pub fn add(&mut self, mut tasks: Tasks) {
        let queue = &mut self.queues[tasks.id as usize];
        queue.count += tasks.count;
        queue.is_sorted = false;
        if queue.bytes.is_empty() {
            queue.bytes = tasks.bytes;
        } else {
            queue.bytes.append(&mut tasks.bytes);
        }
    }

    pub fn append(&mut self, other: &mut Self) {
        std::mem::replace(other, Self::new(self.graph_info))
            .queues
            .into_iter()
            .for_each(|tasks| self.add(tasks));
    }

    /// Takes out the tasks of the procedures that are `wanted`.
    pub fn take(&mut self, wanted: impl Fn(&ProcedureInfo) -> bool) -> Vec<Slots> {
        let queues = self.queues.iter_mut().zip(self.graph_info.procedures);
        queues
            .filter(|(queue, info)| queue.count != 0 && wanted(info))
            .map(|(queue, _)| std::mem::replace(queue, Tasks { id: queue.id, ..Tasks::default() }).into())
            .collect()
    }

    /// A copy of all the tasks.
    pub fn slots(&self) -> Vec<Slots> {
        self.queues.iter().filter(|queue| queue.count != 0).map(|queue| queue.clone().into()).collect()
    }

    pub fn len(&self) -> u64 {
        self.queues.iter().map(|queue| queue.count as u64).sum()
    }

    pub fn has_ranges(&self) -> bool {
        self.queues
            .iter()
            .zip(self.graph_info.procedures)
            .any(|(queue, info)| queue.count != 0 && info.is_range())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn bytes(&self) -> u64 {
        self.queues.iter().map(|queue| queue.bytes.len() as u64).sum()
    }

    /// The procedure whose tasks take the most memory, and their number.
    pub fn largest(&self) -> (&'static str, u64) {
        let queue =
            self.queues.iter().max_by_key(|queue| queue.bytes.len()).expect("a graph has a procedure");
        (self.graph_info.procedures[queue.id as usize].name, queue.count as u64)
    }

    /// One bit for each procedure that has tasks.
    pub fn waiting(&self) -> u32 {
        self.queues.iter().fold(0, |waiting, queue| waiting | u32::from(queue.count != 0) << queue.id)
    }

    pub fn payloads<T: Pod>(&mut self, id: u32) -> Vec<T> {
        let (queue, slot_bytes) =
            (&mut self.queues[id as usize], slot_bytes(&self.graph_info.procedures[id as usize]));
        let bytes = queue.bytes.make_contiguous();
        (0..queue.count).map(|index| field(bytes, index * slot_bytes)).collect()
    }

    /// The payloads and indices of a range procedure's tasks.
    pub fn ranges<T: Pod>(&mut self, id: u32) -> Vec<(T, Range<u64>)> {
        let (payloads, info) = (self.payloads(id), &self.graph_info.procedures[id as usize]);
        let bytes = self.queues[id as usize].bytes.make_contiguous();
        let spans = bytes.chunks_exact(slot_bytes(info)).map(|slot| field(slot, 4 * info.span_word as usize));
        payloads.into_iter().zip(spans.map(|Span { start, end }| start..end)).collect()
    }

    /// How many full chunks all the tasks make.
    pub fn chunks(&self, layout: &Layout) -> u64 {
        self.queues
            .iter()
            .zip(&layout.stacks)
            .map(|(queue, stack)| queue.count.div_ceil(stack.per_chunk as usize) as u64)
            .sum()
    }

    /// Refills `chunks`, with at most `room`, from the procedures in `active`: the tasks that their
    /// order runs first. Few tasks are spread over many chunks, so that all `workers` get some.
    /// The first chunks are one of each procedure, so that none starves behind another's.
    pub fn pack(&mut self, layout: &Layout, active: u32, room: u64, workers: u32, chunks: &mut Vec<u8>) {
        let chunk_bytes = layout.block.chunk_bytes as usize;
        chunks.clear();
        let roomy = self.chunks(layout) + u64::from(workers) * self.queues.len() as u64 <= room / 2;
        let mut queues: Vec<_> =
            self.queues.iter_mut().filter(|queue| active >> queue.id & 1 != 0 && queue.count != 0).collect();
        queues.sort_by_key(|queue| queue.count.div_ceil(layout.stacks[queue.id as usize].per_chunk as usize));
        let procedures = queues.len();
        for (place, queue) in queues.into_iter().enumerate() {
            let (info, stack) =
                (&self.graph_info.procedures[queue.id as usize], &layout.stacks[queue.id as usize]);
            let most = stack.per_chunk as usize;
            let least = if info.is_range() { 1 } else { most.min(stack.batch as usize) };
            let per_chunk = if roomy {
                (queue.count / (4 * workers as usize) / least * least).clamp(least, most)
            } else {
                most
            };
            let share = (room as usize - chunks.len() / chunk_bytes).div_ceil(procedures - place);
            let count = queue.count.min(share.saturating_mul(per_chunk));
            if info.has_priority() && !std::mem::replace(&mut queue.is_sorted, true) {
                queue.sort_by_priority(info);
            }
            let slots =
                if info.order == Order::NewestFirst { queue.count - count..queue.count } else { 0..count };
            let earlier = chunks.len();
            for first in slots.clone().step_by(per_chunk) {
                let start = chunks.len();
                chunks.resize(start + chunk_bytes, 0);
                queue.fill(info, first, per_chunk.min(slots.end - first), &mut chunks[start..]);
            }
            if let Some(overtaken) = chunks.get_mut(place * chunk_bytes..earlier + chunk_bytes) {
                overtaken.rotate_right(chunk_bytes);
            }
            queue.remove(info, slots);
        }
    }

    /// The label and the slots of each of `chunks` that has tasks.
    pub fn open<'c>(
        &self,
        layout: &Layout,
        chunks: &'c [u8],
    ) -> impl Iterator<Item = (Label, &'c [u8])> + Clone + use<'c> {
        let procedures = self.graph_info.procedures;
        chunks.chunks_exact(layout.block.chunk_bytes as usize).filter_map(move |chunk| {
            let label = Label {
                age: field(chunk, offset_of!(ChunkHeader, key)),
                procedure: field(chunk, offset_of!(ChunkHeader, procedure)),
                count: Some(field(chunk, offset_of!(ChunkHeader, count))).filter(|count| *count != 0)?,
            };
            let slot_bytes = slot_bytes(&procedures[usize::from(label.procedure)]);
            let first = usize::from(field::<u16>(chunk, offset_of!(ChunkHeader, first)));
            let slots = &chunk[HEADER + first * slot_bytes..][..label.count as usize * slot_bytes];
            Some((label, slots))
        })
    }

    /// Takes in the tasks of a chunk that was [opened](Self::open).
    pub fn push(&mut self, label: &Label, slots: &[u8]) {
        let queue = &mut self.queues[usize::from(label.procedure)];
        queue.count += label.count as usize;
        queue.is_sorted = false;
        queue.bytes.extend(slots);
    }
}
