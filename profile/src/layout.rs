//! What a block's shared memory holds, and what keeps more blocks from being resident.

use swingletree::Description;
use swingletree::profile::{GraphProfile, Residency};

use crate::summary::{Graph, Limit, Part};

pub fn describe(graph: &GraphProfile) -> Graph {
    let (description, residency) = (&graph.description, &graph.residency);
    let block_warps = description.block_threads / 32;
    Graph {
        name: description.name.to_owned(),
        seconds: graph.nanos as f64 / 1e9,
        warps: f64::from(residency.warps).min(f64::from(residency.launched) / f64::from(residency.tracks)),
        most_warps: residency.most_warps,
        limit: limit(residency, block_warps),
        registers: residency.registers,
        block_warps,
        shared_bytes: description.shared_bytes,
        shared_memory: parts(description, block_warps),
    }
}

fn limit(residency: &Residency, block_warps: u32) -> Limit {
    let one_more = residency.warps + block_warps;
    match () {
        () if residency.launched < residency.warps * residency.tracks => Limit::Launch,
        () if residency.warps >= residency.most_warps => Limit::Nothing,
        () if one_more > residency.most_warps => Limit::BlockSize,
        () if residency.by_shared_memory < one_more.min(residency.by_registers) => Limit::SharedMemory,
        () if residency.by_registers < one_more => Limit::Registers,
        () => Limit::BlockSize,
    }
}

fn parts(description: &Description, warps: u32) -> Vec<Part> {
    let part = |purpose: &str, bytes| Part { purpose: purpose.to_owned(), procedure: None, bytes };
    let stacks: Vec<_> = description
        .procedures
        .iter()
        .filter_map(|procedure| Some((procedure.name, procedure.stack_offset?)))
        .collect();
    let mut ends = stacks.iter().map(|(_, offset)| *offset).chain([description.warp_bytes]);
    let mut parts =
        vec![part("scheduler state", description.header_bytes + warps * ends.next().unwrap_or(0))];
    parts.extend(stacks.iter().zip(ends).map(|((name, start), end)| Part {
        procedure: Some((*name).to_owned()),
        ..part("stacks", warps * (end - start))
    }));
    parts.extend([
        part("team words", description.team_bytes),
        part("scratch", warps * description.scratch_bytes),
    ]);
    parts.retain(|part| part.bytes != 0);
    parts
}

impl Graph {
    /// Such as "32 of 64 warps on each SM, limited by registers (64 a thread)".
    pub(crate) fn residency(&self) -> String {
        let cause = match self.limit {
            Limit::Nothing => return "all that fit".to_owned(),
            Limit::Registers => format!("registers ({} a thread)", self.registers),
            Limit::SharedMemory => {
                format!("shared memory ({} a block)", bytesize::ByteSize(self.shared_bytes.into()))
            }
            Limit::BlockSize => format!("the block size ({} warps)", self.block_warps),
            Limit::Launch => "the number of blocks launched".to_owned(),
        };
        format!(
            "{} of {} warps on each SM, limited by {cause}",
            (self.warps * 100.0).round() / 100.0,
            self.most_warps
        )
    }
}
