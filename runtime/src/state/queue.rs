//! The tasks that wait on the host for one device.

use std::mem::take;
use std::ops::Range;
use std::sync::mpsc::{Receiver, TryRecvError};

use bytesize::ByteSize;
use swingletree_device::Order;
use swingletree_device::api::{GraphInfo, ProcedureInfo};
use swingletree_device::layout::Layout;

use super::bytes::field;
use super::chunks::{read_log, write_chunk};
use super::records::Records;
use super::tasks::{PackedTask, TaskSet, Tasks};
use crate::error::{Error, Result};

/// *Ready* tasks can go to the kernel as they are. *Deferred* work, packed tasks and parts, needs the heap to
/// itself, so it starts only when the device has run out of ready tasks.
pub struct HostQueue {
    graph_info: &'static GraphInfo,
    /// By procedure.
    ready: Vec<ReadyTasks>,
    packed: Vec<PackedTask>,
    parts: Vec<u32>,
    /// The channels of the job's `Feeder`s.
    feeds: Vec<Receiver<Tasks>>,
}

/// The slots of one procedure, oldest first.
#[derive(Clone, Default)]
struct ReadyTasks {
    slots: Records,
    /// The slots at the front that are gone. They are removed in bulk, since that moves all the others.
    taken: usize,
    /// Whether they are in order of priority instead.
    is_sorted: bool,
}

impl ReadyTasks {
    fn len(&self) -> usize {
        self.slots.len() - self.taken
    }

    fn bytes(&self) -> &[u8] {
        self.slots.bytes(self.taken..self.slots.len())
    }

    fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.slots.iter().skip(self.taken)
    }

    fn into_slots(mut self) -> Records {
        self.slots.remove(0..self.taken);
        self.slots
    }

    /// The slots of the `count` tasks that the procedure's order runs first.
    fn next(&mut self, info: &ProcedureInfo, count: usize) -> Range<usize> {
        if info.has_priority() && !self.is_sorted {
            let mut slots: Vec<_> = self.iter().collect();
            slots.sort_by_key(|slot| field::<u32>(slot, 4 * info.key_word as usize));
            *self = Self { slots: Records::new(slots.len(), slots.concat()), taken: 0, is_sorted: true };
        }
        let start = if info.order == Order::NewestFirst { self.slots.len() - count } else { self.taken };
        start..start + count
    }

    /// `slots` are from [`next`](Self::next).
    fn remove(&mut self, slots: Range<usize>) {
        if slots.len() == self.len() {
            *self = Self::default();
        } else if slots.start != self.taken {
            self.slots.remove(slots);
        } else if slots.end > self.slots.len() / 4 {
            self.slots.remove(0..slots.end);
            self.taken = 0;
        } else {
            self.taken = slots.end;
        }
    }
}

impl HostQueue {
    pub fn new(graph_info: &'static GraphInfo) -> Self {
        let ready = vec![ReadyTasks::default(); graph_info.procedures.len()];
        Self { graph_info, ready, packed: Vec::new(), parts: Vec::new(), feeds: Vec::new() }
    }

    pub fn add(&mut self, tasks: Tasks) {
        let ready = &mut self.ready[tasks.procedure as usize];
        ready.slots.append(tasks.slots);
        ready.is_sorted = false;
    }

    /// Adds the tasks of an evicted chunk of an overflow log.
    pub fn add_log(&mut self, chunk: &[u8]) {
        for (procedure, slot) in read_log(self.graph_info, chunk) {
            let ready = &mut self.ready[procedure as usize];
            ready.slots.push(slot);
            ready.is_sorted = false;
        }
    }

    pub fn add_set(&mut self, set: TaskSet) {
        set.plain.into_iter().for_each(|tasks| self.add(tasks));
        self.packed.extend(set.packed);
        self.parts.extend(set.parts);
    }

    /// Takes out the ready tasks of the procedures that are `wanted`.
    pub fn take_ready(&mut self, wanted: impl Fn(&ProcedureInfo) -> bool) -> Vec<Tasks> {
        let all = (0..).zip(&mut self.ready).zip(self.graph_info.procedures);
        all.filter(|((_, ready), info)| ready.len() != 0 && wanted(info))
            .map(|((procedure, ready), _)| Tasks { procedure, slots: take(ready).into_slots() })
            .collect()
    }

    pub fn copy_ready(&self) -> Vec<Tasks> {
        let filled = (0..).zip(&self.ready).filter(|(_, ready)| ready.len() != 0);
        filled.map(|(procedure, ready)| Tasks { procedure, slots: ready.clone().into_slots() }).collect()
    }

    pub fn has_deferred(&self) -> bool {
        !self.packed.is_empty() || !self.parts.is_empty()
    }

    pub fn take_deferred(&mut self) -> TaskSet {
        TaskSet { plain: Vec::new(), packed: take(&mut self.packed), parts: take(&mut self.parts) }
    }

    /// The last is unpacked first.
    pub fn packed(&mut self) -> &mut Vec<PackedTask> {
        &mut self.packed
    }

    /// The last is started first.
    pub fn parts(&mut self) -> &mut Vec<u32> {
        &mut self.parts
    }

    pub fn add_feed(&mut self, feed: Receiver<Tasks>) {
        self.feeds.push(feed);
    }

    /// Whether a feeder may still send tasks.
    pub fn is_fed(&self) -> bool {
        !self.feeds.is_empty()
    }

    /// Moves the feeds to an empty queue, so that a running launch is sent only the tasks that are new.
    pub fn split_off_feeds(&mut self) -> Self {
        Self { feeds: take(&mut self.feeds), ..Self::new(self.graph_info) }
    }

    /// Takes over the ready tasks and the feeds of `other`.
    pub fn merge(&mut self, mut other: Self) {
        other.take_ready(|_| true).into_iter().for_each(|tasks| self.add(tasks));
        self.feeds.extend(other.feeds);
    }

    /// Adds what the feeders have sent, and forgets those that are gone.
    pub fn receive_fed(&mut self) {
        for feed in take(&mut self.feeds) {
            // Bounded, so that a feeder that never rests does not keep the host here.
            let last = (0..4096).try_for_each(|_| feed.try_recv().map(|tasks| self.add(tasks)));
            self.feeds.extend((last != Err(TryRecvError::Disconnected)).then_some(feed));
        }
    }

    /// The slots of one procedure's tasks, ready or packed.
    pub fn slots(&self, procedure: u32) -> impl Iterator<Item = &[u8]> {
        let packed = self.packed.iter().filter(move |task| task.procedure == procedure);
        self.ready[procedure as usize].iter().chain(packed.map(|task| &task.slot[..]))
    }

    /// The number of ready tasks. A range counts once.
    pub fn ready_count(&self) -> u64 {
        self.ready.iter().map(|ready| ready.len() as u64).sum()
    }

    pub fn ready_bytes(&self) -> u64 {
        self.ready.iter().map(|ready| ready.bytes().len() as u64).sum()
    }

    /// One bit for each procedure that has ready tasks.
    pub fn ready_procedures(&self) -> u32 {
        (0..).zip(&self.ready).fold(0, |bits, (id, ready)| bits | u32::from(ready.len() != 0) << id)
    }

    /// How many full chunks the ready tasks make.
    pub fn ready_chunks(&self, layout: &Layout) -> u64 {
        let all = self.ready.iter().zip(&layout.stacks);
        all.map(|(ready, stack)| ready.len().div_ceil(stack.per_chunk as usize) as u64).sum()
    }

    /// Checks the ready tasks, with `elsewhere` bytes of others, against the host's `limit`.
    pub fn check_limit(&self, elsewhere: u64, limit: u64) -> Result<()> {
        let all = self.graph_info.procedures.iter().zip(&self.ready);
        match all.max_by_key(|(_, ready)| ready.bytes().len()) {
            Some((info, ready)) if self.ready_bytes() + elsewhere > limit => Err(Error::Backlog {
                procedure: info.name,
                order: info.order,
                waiting: ready.len() as u64,
                limit: ByteSize(limit),
            }),
            _ => Ok(()),
        }
    }

    /// Takes out at most `room` chunks of the procedures whose bits are in `active`: the tasks that run first.
    ///
    /// Few tasks are spread over many chunks, so that all `workers` get some. The first chunks are one of
    /// each procedure, so that none starves behind another's.
    pub fn take_chunks(&mut self, layout: &Layout, active: u32, room: u64, workers: u32) -> Vec<u8> {
        let (chunk_bytes, mut chunks) = (layout.block.chunk_bytes as usize, Vec::new());
        let has_room = self.ready_chunks(layout) + u64::from(workers) * self.ready.len() as u64 <= room / 2;
        let wanted = active & self.ready_procedures();
        let mut ids: Vec<_> = (0..self.ready.len()).filter(|id| wanted >> id & 1 != 0).collect();
        // The smallest go first, so that the others can have the room that those leave.
        ids.sort_by_key(|&id| self.ready[id].len().div_ceil(layout.stacks[id].per_chunk as usize));
        for (place, &id) in ids.iter().enumerate() {
            let (ready, info, stack) =
                (&mut self.ready[id], &self.graph_info.procedures[id], &layout.stacks[id]);
            let most = stack.per_chunk as usize;
            let least = if info.is_range() { 1 } else { most.min(stack.batch as usize) };
            let spread = (ready.len() / (4 * workers as usize) / least * least).clamp(least, most);
            let per_chunk = if has_room { spread } else { most };
            let share = (room as usize - chunks.len() / chunk_bytes).div_ceil(ids.len() - place);
            let slots = ready.next(info, ready.len().min(share.saturating_mul(per_chunk)));
            let start = chunks.len();
            chunks.resize(start + slots.len().div_ceil(per_chunk) * chunk_bytes, 0);
            for (chunk, first) in
                chunks[start..].chunks_exact_mut(chunk_bytes).zip(slots.clone().step_by(per_chunk))
            {
                let end = slots.end.min(first + per_chunk);
                write_chunk(chunk, id, end - first, ready.slots.bytes(first..end));
            }
            if let Some(overtaken) = chunks.get_mut(place * chunk_bytes..start + chunk_bytes) {
                overtaken.rotate_right(chunk_bytes);
            }
            ready.remove(slots);
        }
        chunks
    }
}
