//! Joins whose frames are as small as can be.

use swingletree::{Error, Reply, Runtime, Stats};
use swingletree_suite::graph::Ids;
use swingletree_suite::graph::joins::CHAIN;
use swingletree_suite::graph::pairs::{Halve, Misanswer, Pairs, Part};

use crate::machine::Machine;
use crate::marks::complete;

everywhere! {
    small_joins_of_any_count_get_all_their_answers,
    a_deep_recursion_keeps_many_joins_open,
    small_frames_are_reused_between_workers,
    a_missing_or_third_answer_fails,
}

#[track_caller]
fn sum(machine: &Machine, runtime: &mut Runtime, tasks: u32, shape: u32) -> Stats {
    let (setup, root) =
        (machine.setup(runtime, tasks, 0, shape), Part { ids: Ids::below(tasks), sum: Reply::NONE });
    let outcome = complete::<Pairs>(runtime, setup, |job| job.spawn::<Halve>([root]));
    assert_eq!(outcome.totals, u64::from(Ids::below(tasks).sum() as u32));
    outcome.stats
}

fn small_joins_of_any_count_get_all_their_answers(machine: &Machine) {
    let mut runtime = machine.start();
    for tasks in [machine.scale(8000), 100] {
        sum(machine, &mut runtime, tasks, 0);
    }
}

fn a_deep_recursion_keeps_many_joins_open(machine: &Machine) {
    sum(machine, &mut machine.start(), 1500, CHAIN);
}

/// The frames start with room for a fifth of the joins, and the job would pause to grow them.
fn small_frames_are_reused_between_workers(machine: &Machine) {
    let mut runtime = machine.start_with(|options| {
        (options.threads, options.blocks, options.block_threads) = (Some(2), Some(1), Some(64));
        (options.pool, options.slice) = (Some(256 << 10), None);
    });
    assert_eq!(sum(machine, &mut runtime, 40_000, 0).launches, 1);
}

fn a_missing_or_third_answer_fails(machine: &Machine) {
    let mut runtime = machine.start_alone();
    let mut misanswer = |answers| {
        let setup = machine.setup(&mut runtime, 0, 0, answers);
        runtime.job::<Pairs>(setup).spawn::<Misanswer>([300]).run().map(|outcome| outcome.stats.tasks)
    };
    let (missing, third) = (misanswer(1), misanswer(3));
    assert!(matches!(missing, Err(Error::UnansweredJoins { count: 1 })), "{missing:?}");
    assert!(
        matches!(&third, Err(Error::Panic { procedure: "Misanswer", message, .. }) if message.contains("already answered")),
        "{third:?}"
    );
    assert_eq!(misanswer(2).unwrap(), 602);
}
