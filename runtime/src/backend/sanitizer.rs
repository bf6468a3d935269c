//! The simulator's record of which memory is live, against which it checks an author's handles.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::panic::Location;

use swingletree_device::memory::{Address, Extent};

/// It lasts as long as its job stays on the device.
#[derive(Default)]
pub struct Sanitizer {
    inputs: Vec<Extent>,
    buffers: Vec<Extent>,
    /// As offsets into the buffers.
    heap: Range<u64>,
    /// Every heap block so far, and the index of each by its start.
    blocks: Vec<Block>,
    by_start: BTreeMap<Address, usize>,
    /// Whether the heap came with blocks that were allocated elsewhere, and so are not recorded.
    has_unknown_blocks: bool,
    /// Freed join frames that are not reused yet, oldest first.
    quarantine: VecDeque<u32>,
    quarantine_limit: usize,
}

struct Block {
    extent: Extent,
    freed_at: Option<&'static Location<'static>>,
}

/// `arrays` are in the order of their offsets.
fn check_array(arrays: &[Extent], part: Extent, kind: &str) -> Result<(), String> {
    let after = arrays.partition_point(|array| array.start.offset() <= part.start.offset());
    let is_live = part.bytes == 0 || arrays[..after].last().is_some_and(|array| array.contains(part));
    is_live
        .then_some(())
        .ok_or_else(|| format!("this `{kind}` does not belong to the runtime, or has been freed"))
}

impl Sanitizer {
    /// Takes note of the live arrays, in the order of their offsets, and of where the heap is.
    pub fn begin_launch(
        &mut self,
        [inputs, buffers]: [Vec<Extent>; 2],
        heap: Range<u64>,
        quarantine_limit: usize,
    ) {
        (self.inputs, self.buffers, self.heap) = (inputs, buffers, heap);
        (self.quarantine, self.quarantine_limit) = (VecDeque::new(), quarantine_limit);
    }

    /// The heap now holds blocks from a checkpoint or from another device.
    pub fn replace_heap(&mut self) {
        *self = Self { has_unknown_blocks: true, ..Self::default() };
    }

    pub fn record(&mut self, block: Extent) -> usize {
        self.by_start.insert(block.start, self.blocks.len());
        self.blocks.push(Block { extent: block, freed_at: None });
        self.blocks.len() - 1
    }

    /// The index of the heap block that holds `part`, if that was allocated here.
    fn find(&self, part: Extent) -> Result<Option<usize>, String> {
        let same_tag = self.by_start.range(Address::new(part.start.tag(), 0)..=part.start);
        // Tags come round again, so of the blocks that match, the newest is meant.
        let holders =
            same_tag.map(|(_, index)| *index).filter(|index| self.blocks[*index].extent.contains(part));
        match holders.max() {
            None if !self.has_unknown_blocks => {
                Err("this `Buffer` is not a block of this job's heap".to_owned())
            }
            index => Ok(index),
        }
    }

    pub fn free(&mut self, block: Extent, caller: &'static Location<'static>) -> Result<(), String> {
        // The heap itself refuses a handle that points elsewhere.
        if block.bytes == 0 || !self.heap.contains(&block.start.offset()) {
            return Ok(());
        }
        let index = self.find(block)?.unwrap_or_else(|| self.record(block));
        match &mut self.blocks[index] {
            Block { freed_at: Some(place), .. } => {
                Err(format!("double free: this block was freed at {place}"))
            }
            Block { extent, .. } if *extent != block => Err(format!(
                "only a whole block can be freed, and this is a slice of {} of its {} bytes",
                block.bytes, extent.bytes
            )),
            Block { freed_at, .. } => {
                *freed_at = Some(caller);
                Ok(())
            }
        }
    }

    pub fn check_input(&self, input: Extent) -> Result<(), String> {
        check_array(&self.inputs, input, "Input")
    }

    /// One more than the index of the heap block that holds `buffer`, or zero.
    pub fn check_buffer(&self, buffer: Extent) -> Result<u32, String> {
        if buffer.bytes == 0 || !self.heap.contains(&buffer.start.offset()) {
            return check_array(&self.buffers, buffer, "Buffer").map(|()| 0);
        }
        let block = self.find(buffer)?.map_or(0, |index| index as u32 + 1);
        self.check_block(block).map(|()| block)
    }

    /// `block` is from [`check_buffer`](Self::check_buffer).
    pub fn check_block(&self, block: u32) -> Result<(), String> {
        match block.checked_sub(1).and_then(|index| self.blocks[index as usize].freed_at) {
            Some(place) => Err(format!("use after free: this block was freed at {place}")),
            None => Ok(()),
        }
    }

    /// Returns the oldest frame, if there are too many now.
    pub fn quarantine(&mut self, frame: u32) -> Option<u32> {
        self.quarantine.push_back(frame);
        (self.quarantine.len() > self.quarantine_limit).then(|| self.quarantine.pop_front())?
    }

    pub fn end_quarantine(&mut self) -> Option<u32> {
        self.quarantine.pop_front()
    }
}
