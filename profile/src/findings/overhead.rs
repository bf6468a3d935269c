//! Time that goes to the scheduler, to the host or to the system, and not to tasks.

use swingletree::Backend;

use super::run::{Loss, NOTABLE, Run};
use crate::figures::FindingKind::*;
use crate::units::{bytes, count, duration, percent, ratio, share};

/// In less time than this, cold caches and first page faults decide every share.
const LEAST_SECONDS: f64 = 1e-3;

pub fn short_run(run: &Run<'_>) -> Option<Loss> {
    let has_tasks = run.procedures.iter().any(|procedure| procedure.tasks.0 != 0);
    (has_tasks && run.backend != Backend::Sim && run.seconds.kernel < LEAST_SECONDS).then(|| Loss {
        cost: NOTABLE,
        kind: ShortRun,
        text: format!(
            "The {} ran for only {}, so starting and stopping decide every share.",
            run.terms().workers,
            duration(run.seconds.kernel)
        ),
        advice: "Profile a problem that takes some milliseconds at least.",
    })
}

pub fn oversubscribed(run: &Run<'_>) -> Option<Loss> {
    let (threads, cores) = (run.workers() as usize, run.cores);
    (run.backend == Backend::Cpu && threads > cores).then(|| Loss {
        cost: (1.0 - cores as f64 / threads as f64).max(NOTABLE),
        kind: Oversubscribed,
        text: format!(
            "{threads} threads take turns on {cores} core{}. Their waits for one count as busy or idle time, and \
             draw out the ramp-up, the tail and each hand-over.",
            if cores == 1 { "" } else { "s" }
        ),
        advice: "Leave `--threads` (`Options::threads`) out.",
    })
}

pub fn host(run: &Run<'_>) -> Option<Loss> {
    let (scheduler, outside) = (run.scheduler, run.seconds.run - run.seconds.kernel);
    let cost = share(outside, run.seconds.run);
    (run.backend != Backend::Sim && outside >= LEAST_SECONDS).then(|| Loss {
        cost,
        kind: Host,
        text: format!(
            "{} of the run's {} pass before, between and after its launches (launches: {}; copied: {}).",
            percent(cost),
            duration(run.seconds.run),
            count(scheduler.launches.0),
            bytes(scheduler.bytes_copied.0)
        ),
        advice: if scheduler.overflow_bytes.0 != 0 {
            "Tasks overflowed the pool. Raise `--memory`, or have fewer wait at once."
        } else {
            "Do more in each job: phases and joins can take the place of further jobs."
        },
    })
}

pub fn between_slices(run: &Run<'_>) -> [Loss; 2] {
    let (scheduler, workers) = (run.scheduler, run.terms().workers);
    let takes = |share| format!("{} of the {workers}' time", percent(share));
    [
        Loss {
            cost: scheduler.queue_work,
            kind: QueueWork,
            text: format!(
                "Queue work takes {} (spills: {}).",
                takes(scheduler.queue_work),
                count(scheduler.spills.0)
            ),
            advice: "Do more in each task, merge procedures that take turns, or shrink the payloads.",
        },
        Loss {
            cost: scheduler.hand_over,
            kind: HandOver,
            text: format!(
                "Hand-overs take {} ({} in all).",
                takes(scheduler.hand_over),
                count(scheduler.hand_overs.0)
            ),
            advice: "The tasks that are handed over end too soon. Make them larger, or use fewer workers.",
        },
    ]
}

pub fn small_tasks(run: &Run<'_>) -> Vec<Loss> {
    run.in_each_procedure(|procedure, recorded| {
        let scheduling = procedure.scheduling?;
        // The time is the first device's, and the count of batches is that of all.
        let each = ratio(procedure.seconds, recorded.batches as f64) * (1.0 - scheduling);
        let unit = if run.terms().has_warps { "batch" } else { "task" };
        let length = match run.profile.other_devices.is_empty() {
            true => format!(", and its own code {} a {unit}", duration(each)),
            false => String::new(),
        };
        Some(Loss {
            // Larger tasks still have to be scheduled, so not all of it can be saved.
            cost: procedure.share * run.scheduler.procedures * scheduling / 2.0,
            kind: SmallTasks,
            text: format!(
                "The tasks of `{}` are small: scheduling takes {} of its time{length}.",
                procedure.name,
                percent(scheduling)
            ),
            advice: "Do more in each task: finish small subproblems in a loop, and sum with `accumulate` in place of \
                     a join for each.",
        })
    })
}
