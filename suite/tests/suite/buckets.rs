//! `Order::Buckets`: no task is lost while it is deferred, and none runs far ahead.

use swingletree_suite::graph::Ids;
use swingletree_suite::graph::buckets::{Buckets, Hold, Solo, bucket_of};
use swingletree_suite::graph::orders::{Banded, Priorities};

use crate::machine::Machine;
use crate::marks::complete;

everywhere! {
    tasks_of_every_kind_run_once_in_dense_and_in_sparse_buckets,
    one_worker_keeps_within_four_buckets,
    idle_workers_wait_for_the_lowest_bucket,
}

fn tasks_of_every_kind_run_once_in_dense_and_in_sparse_buckets(machine: &Machine) {
    let mut runtime = machine.start();
    // With a bucket for each task, only one runs at a time.
    for (buckets, tasks) in [(1, machine.scale(100)), (12, machine.scale(300)), (0, 150)] {
        let setup = machine.setup(&mut runtime, tasks, 0, buckets);
        complete::<Buckets>(&mut runtime, setup, |job| job.spawn::<Solo>([Ids::below(tasks)]));
    }
}

fn one_worker_keeps_within_four_buckets(machine: &Machine) {
    let (mut runtime, buckets) = (machine.start_alone(), 40);
    let setup = machine.setup(&mut runtime, 0, 0, buckets);
    // The parent is in the lowest bucket, since that is what its worker knows of until the next scan.
    let tasks = (600..).find(|id| bucket_of(*id, &setup) == !(buckets - 1)).unwrap();
    let setup = machine.setup(&mut runtime, tasks + 1, tasks + 2, buckets);
    complete::<Priorities>(&mut runtime, setup, |job| job.spawn::<Banded>([[tasks, tasks]]));
    let (turns, mut ids) = (runtime.read(setup.cells).unwrap(), Vec::from_iter(0..tasks));
    ids.sort_by_key(|id| turns[*id as usize]);
    let mut lowest_left = u32::MAX;
    for bucket in ids.into_iter().rev().map(|id| bucket_of(id, &setup)) {
        lowest_left = lowest_left.min(bucket);
        assert!(bucket - lowest_left < 4, "bucket {bucket} ran before {lowest_left}");
    }
}

fn idle_workers_wait_for_the_lowest_bucket(machine: &Machine) {
    let mut runtime = machine.start();
    let setup = machine.setup(&mut runtime, 0, 2, machine.scale(16));
    let outcome = complete::<Buckets>(&mut runtime, setup, |job| job.spawn::<Hold>([[0, 8]]));
    assert_eq!(outcome.stats.tasks, 9);
}
