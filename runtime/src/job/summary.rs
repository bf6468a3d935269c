//! A copy of a launch's control memory and reports, and what it says.

use std::mem::offset_of;

use bytemuck::Pod;
use swingletree_device::abi::{Control, Failure, Report, Text};
use swingletree_device::api::GraphInfo;

use crate::Result;
use crate::workspace::Fit;

/// The reports that the first copy brings. A small job has no more.
const FIRST_REPORTS: u32 = 32;

pub fn field<T: Pod>(bytes: &[u8], offset: usize) -> T {
    bytemuck::pod_read_unaligned(&bytes[offset..offset + size_of::<T>()])
}

pub struct Summary {
    graph_info: &'static GraphInfo,
    pub bytes: Vec<u8>,
}

/// The first failure of a launch.
pub struct FailureRecord {
    pub fault: u32,
    pub procedure: &'static str,
    pub file: String,
    pub line: u32,
    pub message: String,
}

macro_rules! control_words {
    ($($name:ident),*) => {$(
        pub fn $name(&self) -> u64 {
            field(&self.bytes, offset_of!(Control, $name))
        }
    )*};
}

impl Summary {
    /// `read` copies from an offset of the control memory.
    pub fn fetch(
        graph_info: &'static GraphInfo,
        fit: &Fit,
        mut read: impl FnMut(u64, &mut [u8]) -> Result<()>,
    ) -> Result<Self> {
        let size = |reports: u32| {
            size_of::<Control>() + reports.min(fit.workers) as usize * graph_info.report_bytes() as usize
        };
        let mut summary = Self { graph_info, bytes: vec![0; size(FIRST_REPORTS)] };
        read(fit.control.control, &mut summary.bytes)?;
        let (have, need) = (summary.bytes.len(), size(summary.reporters() as u32));
        summary.bytes.resize(need, 0);
        if need > have {
            read(fit.control.control + have as u64, &mut summary.bytes[have..])?;
        }
        Ok(summary)
    }

    /// Like [`fetch`](Self::fetch) while the launch runs, without the failure that a lane may be writing.
    pub fn peek(
        graph_info: &'static GraphInfo,
        fit: &Fit,
        mut read: impl FnMut(u64, &mut [u8]) -> Result<()>,
    ) -> Result<Self> {
        Self::fetch(graph_info, fit, |offset, bytes| {
            if offset != fit.control.control {
                return read(offset, bytes);
            }
            read(offset, &mut bytes[..offset_of!(Control, failure)])?;
            read(fit.control.reports, &mut bytes[size_of::<Control>()..])
        })
    }

    control_words!(causes, phase, best, reporters, fresh_chunks, emitted, inbox_claimed, initial_taken);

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

    pub fn failure(&self) -> FailureRecord {
        let failure = &self.bytes[offset_of!(Control, failure)..];
        let text = |offset| {
            let (len, start) =
                (field::<u32>(failure, offset + offset_of!(Text, len)), offset + offset_of!(Text, bytes));
            String::from_utf8_lossy(&failure[start..start + len as usize]).into_owned()
        };
        let procedure =
            self.graph_info.procedures.get(field::<u32>(failure, offset_of!(Failure, procedure)) as usize);
        FailureRecord {
            fault: field(failure, offset_of!(Failure, fault)),
            procedure: procedure.map_or(self.graph_info.name, |info| info.name),
            file: text(offset_of!(Failure, file)),
            line: field(failure, offset_of!(Failure, line)),
            message: text(offset_of!(Failure, message)),
        }
    }
}
