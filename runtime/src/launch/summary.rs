//! What a kernel reports: a copy of its `Control`, and of the `Report` of each worker that has had a task.

use std::mem::offset_of;

use bytesize::ByteSize;
use swingletree_device::abi::{Control, Failure, Fault, Report, Text, best_value};
use swingletree_device::api::GraphInfo;

use crate::device::{Area, DeviceContext, LaunchConfig};
use crate::error::{Error, Result};
use crate::state::field;

/// The reports that the first copy brings. A small job has no more.
const FIRST_REPORTS: u32 = 32;

pub struct Summary {
    graph_info: &'static GraphInfo,
    bytes: Vec<u8>,
}

macro_rules! control_words {
    ($($name:ident),*) => {$(
        pub fn $name(&self) -> u64 {
            field(&self.bytes, offset_of!(Control, $name))
        }
    )*};
}

impl Summary {
    /// After the launch.
    pub fn download(context: &mut DeviceContext, config: &LaunchConfig) -> Result<Self> {
        Self::read(config, |offset, bytes| context.download(Area::Control, offset, bytes))
    }

    /// While the launch runs. It leaves out the failure, which a lane may be writing.
    pub fn peek(context: &mut DeviceContext, config: &LaunchConfig) -> Result<Self> {
        Self::read(config, |offset, bytes| {
            if offset != config.control.control {
                return context.peek(offset, bytes);
            }
            context.peek(offset, &mut bytes[..offset_of!(Control, failure)])?;
            context.peek(config.control.reports, &mut bytes[size_of::<Control>()..])
        })
    }

    pub fn peek_best(context: &mut DeviceContext, config: &LaunchConfig) -> Result<i64> {
        let mut key = [0; 8];
        context.peek(config.control.control + offset_of!(Control, best) as u64, &mut key)?;
        Ok(best_value(u64::from_ne_bytes(key)))
    }

    /// `copy` reads from an offset of the control memory.
    fn read(config: &LaunchConfig, mut copy: impl FnMut(u64, &mut [u8]) -> Result<()>) -> Result<Self> {
        let graph_info = config.program.graph_info;
        let size = |reports: u32| {
            size_of::<Control>() + reports.min(config.workers) as usize * graph_info.report_bytes() as usize
        };
        let mut summary = Self { graph_info, bytes: vec![0; size(FIRST_REPORTS)] };
        copy(config.control.control, &mut summary.bytes)?;
        let (have, need) = (summary.bytes.len(), size(summary.reporters() as u32));
        summary.bytes.resize(need, 0);
        if need > have {
            copy(config.control.control + have as u64, &mut summary.bytes[have..])?;
        }
        Ok(summary)
    }

    control_words!(causes, phase, best, reporters, fresh_chunks, inbox_claimed, initial_taken);

    /// How many outputs were begun, and how many evictions.
    pub fn emitted(&self) -> u64 {
        field(&self.bytes, offset_of!(Control, outputs.begun))
    }

    pub fn evicted(&self) -> u64 {
        field(&self.bytes, offset_of!(Control, evictions.begun))
    }

    /// Whether the launch has any of these `cause` bits.
    pub fn has(&self, causes: u64) -> bool {
        self.causes() & causes != 0
    }

    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn records(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes[size_of::<Control>()..].chunks_exact(self.graph_info.report_bytes() as usize)
    }

    pub fn reports(&self) -> impl Iterator<Item = Report> {
        self.records().map(|record| field(record, 0))
    }

    /// About how many slots of the procedure `id` wait in the workers.
    pub fn waiting(&self, id: usize) -> u64 {
        self.records()
            .map(|record| field::<u64>(record, size_of::<Report>() + 8 * id))
            .fold(0, u64::saturating_add)
    }

    /// The totals of each worker that has written some. Until then they are zeros, not empty.
    pub fn totals(&self) -> impl Iterator<Item = &[u8]> {
        let start = self.graph_info.report_totals_offset() as usize;
        let written = self.records().filter(|record| field::<Report>(record, 0).written != 0);
        written.map(move |record| &record[start..start + self.graph_info.totals_bytes as usize])
    }

    /// The first failure of a launch that has failed.
    pub fn error(&self, config: &LaunchConfig, heap_bytes: u64) -> Error {
        let failure = &self.bytes[offset_of!(Control, failure)..];
        let text = |offset| {
            let (len, start) =
                (field::<u32>(failure, offset + offset_of!(Text, len)), offset + offset_of!(Text, bytes));
            String::from_utf8_lossy(&failure[start..start + len as usize]).into_owned()
        };
        let word = |offset| field::<u32>(failure, offset);
        let (graph, info) = (
            self.graph_info.name,
            self.graph_info.procedures.get(word(offset_of!(Failure, procedure)) as usize),
        );
        let (procedure, message) = (info.map_or(graph, |info| info.name), text(offset_of!(Failure, message)));
        let is = |fault: Fault| word(offset_of!(Failure, fault)) == fault as u32;
        match () {
            () if is(Fault::PoolFull) => Error::PoolFull { procedure, pool: ByteSize(config.pool_bytes()) },
            () if is(Fault::FramesFull) => {
                Error::TooManyJoins { procedure, frames: ByteSize(config.frame_bytes()) }
            }
            () if is(Fault::HeapFull) => Error::HeapFull { procedure, heap: ByteSize(heap_bytes) },
            () if is(Fault::Mismatch) => Error::KernelMismatch { graph },
            () if is(Fault::Diverged) && message.is_empty() => {
                Error::Diverged { procedure, detail: "some returned while the others were in one".to_owned() }
            }
            () if is(Fault::Diverged) => Error::Diverged { procedure, detail: message },
            () => {
                let (file, line) = (text(offset_of!(Failure, file)), word(offset_of!(Failure, line)));
                Error::Panic { procedure, file, line, message }
            }
        }
    }
}
