//! What the compiler and the layout cost.

use super::run::{Loss, Run};
use crate::figures::FindingKind::*;
use crate::figures::{Limit, Procedure};
use crate::layout;
use crate::units::{bytes, ratio};

/// Spills up to so many bytes for each register are mostly the scheduler's, around its rare calls.
const USUAL_SPILLS: u32 = 8;
/// A procedure with less of the time may run several times slower, and the run still gain.
const RARE: f64 = 0.05;

pub fn find(run: &Run<'_>) -> Vec<Loss> {
    run.in_each_procedure(|procedure, _| local_memory(run, procedure))
        .into_iter()
        .chain(residency(run))
        .collect()
}

fn residency(run: &Run<'_>) -> Option<Loss> {
    let graph = run.main_graph()?;
    let advice = match graph.limit {
        Limit::Nothing => return None,
        Limit::Registers | Limit::SharedMemory if has_rare_cause(run, graph.limit) => {
            "That procedure has little of the time. Mark it `cold`, so that it alone pays for what it needs."
        }
        Limit::Registers => "If its tasks wait for memory, lower `registers:` in its `graph!`.",
        Limit::SharedMemory => "Shrink the largest scratch, or move its procedure to a graph of its own.",
        Limit::BlockSize => "Choose task widths that divide a smaller block.",
        Limit::Launch => "Leave `--blocks` out, or raise `--memory`.",
    };
    // Half of the warps hide most latency, and more are no use while some are idle.
    let missing = 1.0 - 2.0 * ratio(graph.warps, graph.most_warps.into());
    let text = format!("`{}` has {}.", graph.name, layout::residency(graph));
    Some(Loss { cost: missing * (1.0 - run.scheduler.idle), kind: Residency, text, advice })
}

/// Whether the procedures of the main graph that need about the most of what `limit` names have little of its time.
fn has_rare_cause(run: &Run<'_>, limit: Limit) -> bool {
    run.profile.graphs.iter().max_by_key(|graph| graph.nanos).is_some_and(|graph| {
        let needs = layout::needs(graph, limit);
        let most = needs.iter().copied().max().unwrap_or(0);
        let ticks = |least| -> u64 {
            graph
                .procedures
                .iter()
                .zip(&needs)
                .filter(|(_, need)| **need >= least)
                .map(|(own, _)| own.ticks)
                .sum()
        };
        ratio(ticks(most - most / 4) as f64, ticks(0) as f64) < RARE
    })
}

fn local_memory(run: &Run<'_>, procedure: &Procedure) -> Option<Loss> {
    let (name, code) = (&procedure.name, procedure.code.as_ref()?);
    let graph = run.graphs.iter().find(|graph| graph.name == procedure.graph)?;
    let spilled = graph.code.as_ref()?.spilled_bytes.unwrap_or(0);
    let (text, advice) = if code.frame_bytes != 0 {
        (
            format!("`{name}` has a stack frame of {} in local memory.", bytes(code.frame_bytes)),
            "An array has a variable index, or a call takes a reference. Use constant indices, an integer's bits, \
             or the task's scratch.",
        )
    } else if code.registers > graph.registers && spilled > USUAL_SPILLS * graph.registers {
        let (needed, given, spilled) = (code.registers, graph.registers, bytes(spilled));
        (
            format!("`{name}` needs about {needed} registers and has {given}; its kernel spills {spilled}."),
            "Keep fewer values alive in it, split it, or try more `registers:` in its `graph!`.",
        )
    } else {
        return None;
    };
    // How often that code runs is not known, so only a procedure with much of the time is named.
    Some(Loss { cost: run.weight(procedure) / 4.0, kind: LocalMemory, text, advice })
}
