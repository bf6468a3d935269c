//! Lanes that do no work while their warp is busy.

use swingletree::profile::ProcedureProfile;

use super::run::{Loss, Run};
use crate::figures::FindingKind::*;
use crate::figures::Procedure;
use crate::units::{count, percent, ratio, share};

pub fn find(run: &Run<'_>) -> Vec<Loss> {
    if !run.terms().has_warps {
        return Vec::new();
    }
    let mut losses = run.in_each_procedure(|procedure, recorded| Some(spawn_loop(run, procedure, recorded)));
    for loss in [short_queue, narrow_batch, divergence] {
        losses.extend(run.in_each_procedure(|procedure, _| Some(loss(run, procedure))));
    }
    losses
}

fn short_queue(run: &Run<'_>, procedure: &Procedure) -> Loss {
    let Procedure { name, filled, most_lanes, mean_depth, .. } = procedure;
    Loss {
        cost: run.weight(procedure) * (most_lanes - filled).max(0.0),
        kind: ShortQueue,
        text: format!(
            "`{name}` fills {:.0} of 32 lanes. On average a warp holds {:.1} of its tasks, and all warps together {}.",
            32.0 * filled,
            ratio(*mean_depth, run.workers().into()),
            count(mean_depth.round() as u64)
        ),
        advice: "A warp runs only its own tasks. Spawn more of them at once, or give each more threads with \
                 `Threads::preferably`.",
    }
}

fn narrow_batch(run: &Run<'_>, procedure: &Procedure) -> Loss {
    let Procedure { name, most_lanes, threads, .. } = procedure;
    let (cause, advice) = if (32.0 * most_lanes).round() as u32 + threads <= 32 {
        (
            "the scratch of more tasks does not fit".to_owned(),
            "Shrink its scratch, or give each task more threads.",
        )
    } else {
        (format!("its {threads} threads do not divide a warp"), "Give it 1, 2, 4, 8, 16 or 32 threads.")
    };
    Loss {
        cost: run.weight(procedure) * (1.0 - most_lanes),
        kind: NarrowBatch,
        text: format!("`{name}` can fill only {:.0} of 32 lanes: {cause}.", 32.0 * most_lanes),
        advice,
    }
}

fn divergence(run: &Run<'_>, procedure: &Procedure) -> Loss {
    let (name, waiting) = (&procedure.name, percent(procedure.divergence.unwrap_or(0.0)));
    let (longest, advice) = match procedure.threads {
        1 => (
            "task of their batch",
            "Bound the work of a task: let it take a few turns of its loop and spawn the rest, and give a rare, \
             costly branch a procedure of its own.",
        ),
        _ => (
            "thread of their warp",
            "Spread a task's work evenly over its threads, or give it fewer. Keep the tasks of one procedure alike in length.",
        ),
    };
    Loss {
        cost: run.weight(procedure) * (procedure.filled - procedure.lanes),
        kind: Divergence,
        text: format!(
            "`{name}` diverges: for {waiting} of their time, its lanes wait for the longest {longest}."
        ),
        advice,
    }
}

fn spawn_loop(run: &Run<'_>, procedure: &Procedure, recorded: &ProcedureProfile) -> Loss {
    let late_children = recorded.late_children as f64;
    // One lane with a third child holds up its whole batch, which then takes about twice as long.
    let slowed = share(late_children, procedure.batches.0 as f64);
    Loss {
        cost: run.weight(procedure) * slowed / 2.0,
        kind: SpawnLoop,
        text: format!(
            "`{}` spawns in a loop: {} of its tasks were a third or later child, and only two stay in registers.",
            procedure.name,
            percent(share(late_children, procedure.tasks.0 as f64))
        ),
        advice: "Give the children as an iterator to `spawn_each`, which makes one at a time.",
    }
}
