//! Joins and their frames.

use swingletree::{Error, Options, Reply, Runtime, Stats};
use swingletree_suite::graph::Ids;
use swingletree_suite::graph::joins::{CHAIN, Call, Joins, Miscount, Scatter, Sum};

use crate::machine::Machine;
use crate::marks::complete;

everywhere! {
    nested_joins_see_their_descendants_writes,
    joins_of_many_fields_from_groups,
    frames_are_reused,
    frames_grow_for_a_deep_recursion,
    a_recursion_past_the_memory_limit_fails,
    an_unanswered_join_fails,
    a_reply_too_many_fails,
}

fn root(tasks: u32) -> [Call; 1] {
    [Call { ids: Ids::below(tasks), sum: Reply::NONE }]
}

#[track_caller]
fn sum(machine: &Machine, runtime: &mut Runtime, tasks: u32, shape: u32) -> Stats {
    let setup = machine.setup(runtime, 2 * tasks, tasks, shape);
    let outcome = complete::<Joins>(runtime, setup, |job| job.spawn::<Sum>(root(tasks)));
    assert_eq!(outcome.totals, Ids::below(tasks).sum());
    outcome.stats
}

/// One worker, whose pools start as small as they can be.
fn cramped(options: &mut Options) {
    (options.threads, options.blocks, options.block_threads) = (Some(1), Some(1), Some(32));
    (options.pool, options.slice) = (Some(0), None);
}

fn nested_joins_see_their_descendants_writes(machine: &Machine) {
    sum(machine, &mut machine.start(), machine.scale(3000), 0);
}

fn joins_of_many_fields_from_groups(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start(), machine.scale(30));
    let setup = machine.setup(&mut runtime, tasks * Scatter::JOINS, 0, 0);
    complete::<Joins>(&mut runtime, setup, |job| job.spawn::<Scatter>(0..tasks));
}

/// A frame has 128 bytes, so the joins of this job would fill the memory limit if all were kept.
fn frames_are_reused(machine: &Machine) {
    let mut runtime = machine.start_with(|options| {
        cramped(options);
        options.memory = Some(2 << 20);
    });
    sum(machine, &mut runtime, 17_000, 0);
}

fn frames_grow_for_a_deep_recursion(machine: &Machine) {
    assert!(sum(machine, &mut machine.start_with(cramped), 1500, CHAIN).launches > 1);
}

fn a_recursion_past_the_memory_limit_fails(machine: &Machine) {
    let mut runtime = machine.start_with(|options| {
        cramped(options);
        options.memory = Some(1 << 20);
    });
    let setup = machine.setup(&mut runtime, 20_000, 10_000, CHAIN);
    let error = runtime.job::<Joins>(setup).spawn::<Sum>(root(10_000)).run().unwrap_err();
    assert!(matches!(error, Error::TooManyJoins { procedure: "Sum", .. }), "{error}");
    assert!(error.to_string().contains("--memory"));
    sum(machine, &mut runtime, 100, 0);
}

fn an_unanswered_join_fails(machine: &Machine) {
    let mut runtime = machine.start();
    let setup = machine.setup(&mut runtime, 1, 0, 0);
    let error = runtime.job::<Joins>(setup).spawn::<Miscount>([0, 1, 2, 1]).run().unwrap_err();
    assert!(matches!(error, Error::UnansweredJoins { count: 3 }), "{error}");
    sum(machine, &mut runtime, 100, 0);
}

fn a_reply_too_many_fails(machine: &Machine) {
    let mut runtime = machine.start();
    let setup = machine.setup(&mut runtime, 1, 0, 0);
    let error = runtime.job::<Joins>(setup).spawn::<Miscount>([3]).run().unwrap_err();
    assert!(
        matches!(&error, Error::Panic { procedure: "Miscount", message, .. } if message.contains("already answered"))
    );
    sum(machine, &mut runtime, 100, 0);
}
