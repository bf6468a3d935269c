//! Buckets, which order the tasks of all workers.

use swingletree::{Procedure, Task, graph, procedure};

use super::{Ids, Setup, hash, mark};

/// The buckets of the tasks are spread over the `knob` highest that there are, or over all if it is zero.
pub fn bucket_of(id: u32, setup: &Setup) -> u32 {
    !(hash(id, setup.seed).checked_rem(setup.knob).unwrap_or(hash(id, setup.seed)))
}

/// Leaves the ids after the first to tasks of every kind, whose buckets may be lower than its own.
fn branch<P: Procedure<Graph = Buckets>>(ids: Ids, task: &impl Task<P>) {
    mark(task, ids.first);
    for ids in ids.subtrees(task.env().seed).filter(|_| task.lane() == 0) {
        match hash(task.env().seed, ids.first) % 16 {
            0 => task.spawn::<Crew>(ids),
            1 => task.spawn::<NextPhase>(ids),
            2 if ids.len() < 64 => task.spawn_range::<Sweep>(ids.first, ids.first.into()..ids.end.into()),
            _ => task.spawn::<Solo>(ids),
        }
    }
}

#[procedure(Buckets, bucket = |ids, setup| bucket_of(ids.first, setup))]
pub fn solo(ids: Ids, task: &impl Task) {
    branch(ids, task);
}

#[procedure(Buckets, threads = preferably(64), bucket = |ids, setup| bucket_of(ids.first, setup))]
pub fn crew(ids: Ids, task: &impl Task) {
    branch(ids, task);
}

#[procedure(Buckets)]
pub fn next_phase(ids: Ids, task: &impl Task) {
    branch(ids, task);
}

#[procedure(Buckets, kind = Range, threads = preferably(5), bucket = |first, setup| bucket_of(*first, setup))]
pub fn sweep(_first: u32, task: &impl Task) {
    mark(task, task.index() as u32);
}

/// The cell in which [`Hold`] says that it has ended. It counts in the next.
const HAS_ENDED: usize = 0;
/// The lowest bucket that must wait for bucket 0.
const FAR: u32 = 4;

/// In bucket 0, it hands tasks of `FAR` to so many idle workers, and gives them time to run. There, it checks
/// that it has not run too soon.
#[procedure(Buckets, bucket = |[bucket, _]| *bucket)]
pub fn hold(payload: [u32; 2], task: &impl Task) {
    let (cells, [bucket, workers]) = (task.cells(task.env().cells), payload);
    if bucket == FAR {
        return assert!(cells.load(HAS_ENDED) == 1, "a task ran ahead of the lowest bucket");
    }
    for step in 0..workers * task.env().knob {
        cells.fetch_add(HAS_ENDED + 1, 1);
        if step % task.env().knob == 0 {
            task.hand_over::<Hold>([FAR, 0]);
        }
    }
    assert!(cells.fetch_add(HAS_ENDED, 1) == 0);
}

graph! {
    pub Buckets {
        env: Setup,
        procedures: [Solo, Crew, NextPhase, Sweep, Hold],
        phases: [[Solo, Crew, Sweep, Hold], [NextPhase, Sweep]],
    }
}
