//! What a block's shared memory holds, and what keeps more blocks from being resident.

use swingletree::profile::{GraphProfile, Residency};
use swingletree::{Description, ProcedureDescription};

use crate::figures::{Code, Graph, Limit, Part};
use crate::units::{as_written, bytes};

pub fn describe(graph: &GraphProfile) -> Graph {
    let (description, residency) = (&graph.description, &graph.residency);
    let block_warps = description.block_threads / 32;
    let limit = limit(residency, block_warps);
    Graph {
        name: description.name.to_owned(),
        seconds: graph.nanos as f64 / 1e9,
        warps: f64::from(residency.warps).min(f64::from(residency.launched) / f64::from(residency.tracks)),
        most_warps: residency.most_warps,
        limit,
        limited_by: limited_by(graph, limit).map(|procedure| as_written(procedure.name)),
        registers: residency.registers,
        block_warps,
        shared_bytes: description.shared_bytes,
        shared_memory: parts(description, block_warps),
        code: graph.code.as_ref().map(|code| Code {
            local_bytes: code.local_bytes,
            spilled_bytes: code.spilled_bytes,
            bytes: code.bytes,
        }),
    }
}

/// How much each procedure needs of what `limit` names.
pub fn needs(graph: &GraphProfile, limit: Limit) -> Vec<u32> {
    let need = |(id, procedure): (usize, &ProcedureDescription)| match limit {
        Limit::BlockSize if procedure.threads > 32 => procedure.threads,
        _ if graph.procedures[id].is_cold => 0,
        Limit::Registers => graph.code.as_ref().map_or(0, |code| code.procedures[id].registers),
        Limit::SharedMemory => {
            let stack = procedure.stack_offset.map_or(0, |_| procedure.capacity * procedure.slot_bytes);
            let scratch = procedure.scratch_bytes.unwrap_or(0) * procedure.tasks_per_block;
            stack * graph.description.block_threads / 32 + scratch
        }
        _ => 0,
    };
    graph.description.procedures.iter().enumerate().map(need).collect()
}

/// The procedure that needs the most. Of equals, the one that ran most.
fn limited_by(graph: &GraphProfile, limit: Limit) -> Option<&ProcedureDescription> {
    let needs = needs(graph, limit);
    let id = (0..needs.len())
        .filter(|id| needs[*id] != 0)
        .max_by_key(|id| (needs[*id], graph.procedures[*id].ticks))?;
    Some(&graph.description.procedures[id])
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
        procedure: Some(as_written(name)),
        ..part("stacks", warps * (end - start))
    }));
    parts.extend([
        part("team words", description.team_bytes),
        part("scratch", warps * description.scratch_bytes),
    ]);
    parts.retain(|part| part.bytes != 0);
    parts
}

/// The graph that ran longest.
pub fn main_graph(graphs: &[Graph]) -> Option<&Graph> {
    graphs.iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds))
}

/// Such as "32 of 64 warps on each SM, limited by registers (64 a thread; `Walk` needs the most)".
pub fn residency(graph: &Graph) -> String {
    let (cause, amount) = match graph.limit {
        Limit::Nothing => return "all that fit".to_owned(),
        Limit::Registers => ("registers", format!("{} a thread", graph.registers)),
        Limit::SharedMemory => ("shared memory", format!("{} a block", bytes(graph.shared_bytes))),
        Limit::BlockSize => ("the block size", format!("{} warps", graph.block_warps)),
        Limit::Launch => ("the launch", "fewer blocks than fit".to_owned()),
    };
    let who = graph.limited_by.as_ref().map_or(String::new(), |name| format!("; `{name}` needs the most"));
    let warps = (graph.warps * 100.0).round() / 100.0;
    format!("{warps} of {} warps on each SM, limited by {cause} ({amount}{who})", graph.most_warps)
}
