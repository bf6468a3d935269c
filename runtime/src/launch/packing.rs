//! Moves self-contained tasks off a device and onto one, with the heap blocks that `Procedure::pack` names.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use bytesize::ByteSize;
use swingletree_device::abi::Region;
use swingletree_device::memory::Address;

use crate::any_graph::AnyGraph;
use crate::device::{Area, DeviceContext};
use crate::error::{Error, Result};
use crate::state::{Allocator, Blocks, PackedTask, Records, TaskSet, Tasks, block_size, field};

/// A copy of this many bytes from a GPU takes little longer than one of a single word.
const PAGE_BYTES: u64 = 16 << 10;
/// `Procedure::pack` is called twice. The first call sets the `n`th named handle to `PLACEHOLDER - n`, which is
/// outside any heap. The second reads `n` back from the handles that the task has kept.
const PLACEHOLDER: u64 = Address::MOST_BYTES - 1;

pub struct Packing<'a> {
    graph: AnyGraph,
    env: &'a [u8],
    heap: Region,
    /// The pages of the heap that were downloaded, so that many small blocks take few copies.
    pages: HashMap<u64, Vec<u8>>,
    /// The start in the heap and the size of each block that was named, and the handles that they had.
    named: Vec<(u64, u64)>,
    handles: HashSet<(u64, u64)>,
}

/// The pairs of words in a slot that could be handles: an offset, and a number of elements.
fn possible_handles(slot: &[u8]) -> impl Iterator<Item = (u64, u64)> {
    slot.windows(16).step_by(4).map(|words| (Address(field(words, 0)).offset(), field(words, 8)))
}

impl<'a> Packing<'a> {
    pub fn new(graph: AnyGraph, env: &'a [u8], heap: Region) -> Self {
        Self { graph, env, heap, pages: HashMap::new(), named: Vec::new(), handles: HashSet::new() }
    }

    /// Gives each task copies of its blocks. `state` describes the device's allocators, unless the heap is empty.
    ///
    /// The named blocks must be all the live ones, and have one handle each. Otherwise a task would arrive with a
    /// handle to memory that stayed behind, and the result is [`Error::Unpackable`].
    pub fn pack(
        mut self,
        context: &mut DeviceContext,
        all: Vec<Tasks>,
        state: Option<&[u8]>,
    ) -> Result<TaskSet> {
        let graph_info = self.graph.info();
        let info = |tasks: &Tasks| &graph_info.procedures[tasks.procedure as usize];
        let names = all
            .iter()
            .map(|tasks| info(tasks).name.to_owned())
            .reduce(|names, name| names + "` and `" + &name);
        let refusal = |reason| {
            Err(Error::Unpackable { procedures: names.unwrap_or(graph_info.name.to_owned()), reason })
        };
        // A range is cut into pieces that share its payload, so it can own nothing.
        let (plain, owners): (Vec<_>, Vec<_>) = all.into_iter().partition(|tasks| info(tasks).is_range());
        let slots = owners.iter().flat_map(|tasks| tasks.slots.iter().map(|slot| (tasks.procedure, slot)));
        let packed =
            slots.map(|(procedure, slot)| self.name_blocks(procedure, slot)).collect::<Result<_>>()?;
        let mut set = TaskSet { plain, packed, parts: Vec::new() };
        if self.has_aliases(&set) {
            return refusal("they have two handles to one heap block".to_owned());
        }
        let named: u64 = self.named.iter().map(|(_, bytes)| block_size(*bytes)).sum();
        let capacity = self.heap.bytes;
        let word_at = |at| Ok(field(&self.read(context, at as u64, 8)?, 0));
        let live = state.map_or(Ok(0), |state| Allocator::HEAP.live_bytes(state, capacity, word_at))?;
        if named != live {
            return refusal(format!("`pack` names {named} bytes of the heap, and {live} are in use"));
        }
        set.packed.iter_mut().try_for_each(|task| self.copy_blocks(context, task))?;
        Ok(set)
    }

    fn name_blocks(&mut self, procedure: u32, original: &[u8]) -> Result<PackedTask> {
        let (heap, mut slot, mut is_in_heap) = (self.heap, original.to_vec(), true);
        self.graph.pack(procedure, &mut slot, self.env, |offset, bytes| {
            let start = offset.wrapping_sub(heap.address);
            is_in_heap &= start < heap.bytes && bytes <= heap.bytes - start;
            self.handles.extend(
                possible_handles(original).filter(|&(at, len)| at == offset && bytes.is_multiple_of(len)),
            );
            self.named.push((start, bytes));
            PLACEHOLDER - (self.named.len() - 1) as u64
        });
        if !is_in_heap {
            return Err(Error::Luggage { procedure: self.graph.info().procedures[procedure as usize].name });
        }
        Ok(PackedTask { procedure, slot, blocks: Vec::new() })
    }

    /// Whether a block was named twice, or some payload still has the handle of one that was named.
    fn has_aliases(&self, set: &TaskSet) -> bool {
        let mut blocks = self.named.clone();
        blocks.sort_unstable();
        let ranges = set.plain.iter().flat_map(|tasks| tasks.slots.iter());
        let slots = ranges.chain(set.packed.iter().map(|task| &task.slot[..]));
        blocks.windows(2).any(|pair| pair[0].0 + block_size(pair[0].1) > pair[1].0)
            || slots.flat_map(possible_handles).any(|handle| self.handles.contains(&handle))
    }

    /// A second call of `pack` finds the handles that the first has kept. The blocks of the others are dropped.
    fn copy_blocks(&mut self, context: &mut DeviceContext, task: &mut PackedTask) -> Result<()> {
        let mut kept = Vec::new();
        self.graph.pack(task.procedure, &mut task.slot, self.env, |offset, _| {
            kept.extend(self.named.get((PLACEHOLDER - offset) as usize).copied());
            0
        });
        for (start, bytes) in kept {
            task.blocks.push(self.read(context, start, bytes)?.into());
        }
        Ok(())
    }

    fn read(&mut self, context: &mut DeviceContext, start: u64, len: u64) -> Result<Vec<u8>> {
        let (heap, page) = (self.heap, start / PAGE_BYTES * PAGE_BYTES);
        let mut download = |start, len: u64| context.read(Area::Buffers, heap.address + start, len as usize);
        let bytes = match self.pages.entry(page) {
            _ if start + len > page + PAGE_BYTES => return download(start, len),
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(download(page, PAGE_BYTES.min(heap.bytes - page))?),
        };
        Ok(bytes[(start - page) as usize..][..len as usize].to_vec())
    }

    /// Takes the last of the `packed` tasks, and more while their blocks and reserved bytes fit in half of the
    /// free heap. Puts their blocks in `heap`, and returns them in their order.
    pub fn unpack(self, packed: &mut Vec<PackedTask>, heap: &mut Blocks) -> Result<Vec<Tasks>> {
        let (room, mut needed, mut arrived) = ((self.heap.bytes - heap.live_bytes()) / 2, 0u64, Vec::new());
        while let Some(PackedTask { procedure, slot, blocks }) = packed.last() {
            let (procedure, mut slot) = (*procedure, slot.clone());
            let reserved = self.graph.pack(procedure, &mut slot.clone(), self.env, |_, _| 0);
            let sizes = blocks.iter().map(|block| block_size(block.len() as u64));
            needed = sizes.chain([reserved]).fold(needed, u64::saturating_add);
            if !arrived.is_empty() && needed > room {
                break;
            }
            let starts =
                blocks.iter().map(|block| heap.allocate(block, self.heap.bytes)).collect::<Option<Vec<_>>>();
            let name = self.graph.info().procedures[procedure as usize].name;
            let starts =
                starts.ok_or(Error::HeapFull { procedure: name, heap: ByteSize(self.heap.bytes) })?;
            let mut copies = blocks.iter().zip(starts);
            // A handle without its block points nowhere, so the task that uses it fails.
            self.graph.pack(procedure, &mut slot, self.env, |_, bytes| {
                let copy = copies.next().filter(|(block, _)| block.len() as u64 == bytes);
                copy.map_or(u64::MAX, |(_, start)| self.heap.address + start)
            });
            arrived.push(Tasks { procedure, slots: Records::new(1, slot) });
            packed.pop();
        }
        arrived.reverse();
        Ok(arrived)
    }
}
