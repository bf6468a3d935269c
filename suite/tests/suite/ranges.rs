//! Range spawns.

use std::time::Duration;

use swingletree::{Backend, End, Kind, Lists, Procedure, Reply, Runtime};
use swingletree_suite::graph::Ids;
use swingletree_suite::graph::ranges::{
    BASE, Divide, Grouped, Newest, Oldest, Pile, Ranges, Ranked, Seek, Teamed,
};

use crate::machine::Machine;
use crate::marks::complete;

everywhere! {
    ranges_from_the_host,
    tiny_ranges_under_joins,
    long_ranges_under_joins,
    a_long_range_above_a_short_one_is_shared,
    middling_ranges_above_a_short_one_are_shared,
    a_huge_range_ends_at_a_cancel,
    a_huge_range_pauses_and_goes_on,
}

fn ranges_from_the_host(machine: &Machine) {
    fn check<P: Procedure<Graph = Ranges, Payload = Reply<u64>>>(
        machine: &Machine,
        runtime: &mut Runtime,
        most: u32,
    ) where
        Ranges: Lists<P>,
    {
        assert_eq!(P::KIND, Kind::Range);
        for len in [0, 1, 33, machine.scale(most) + 7] {
            let setup = machine.setup(runtime, len, len, 0);
            let range = BASE..BASE + u64::from(len);
            complete::<Ranges>(runtime, setup, |job| job.spawn_range::<P>(Reply::NONE, range));
        }
    }
    let runtime = &mut machine.start();
    check::<Newest>(machine, runtime, 3000);
    check::<Oldest>(machine, runtime, 2000);
    check::<Ranked>(machine, runtime, 500);
    check::<Grouped>(machine, runtime, 300);
    check::<Teamed>(machine, runtime, 60);
}

#[track_caller]
fn divide(machine: &Machine, tasks: u32, longest: u32) {
    let mut runtime = machine.start();
    let setup = machine.setup(&mut runtime, tasks, tasks, longest);
    let outcome = complete::<Ranges>(&mut runtime, setup, |job| job.spawn::<Divide>([Ids::below(tasks)]));
    assert_eq!(outcome.totals, tasks.into());
}

fn tiny_ranges_under_joins(machine: &Machine) {
    divide(machine, machine.scale(500), 6);
}

fn long_ranges_under_joins(machine: &Machine) {
    divide(machine, machine.scale(1500), machine.scale(300));
}

fn a_long_range_above_a_short_one_is_shared(machine: &Machine) {
    let (mut runtime, len) = (machine.start_with(|options| options.slice = None), machine.scale(40_000));
    let setup = machine.setup(&mut runtime, 0, 0, 0);
    let outcome = runtime.job::<Ranges>(setup).spawn::<Pile>([[1, len]]).run().unwrap();
    assert_eq!(outcome.totals, u64::from(len) + 1);
    // The CPU's other threads may not have started in time.
    assert!(machine.is(Backend::Cpu) || outcome.stats.hand_overs > 0);
}

/// None is long enough to be cut, and they are too few to fill a batch if each were as short as the first.
fn middling_ranges_above_a_short_one_are_shared(machine: &Machine) {
    let mut runtime = machine.start_with(|options| options.slice = None);
    let setup = machine.setup(&mut runtime, 0, 0, 0);
    let outcome = runtime.job::<Ranges>(setup).spawn::<Pile>([[30, 60]]).run().unwrap();
    assert_eq!(outcome.totals, 30 * 60 + 1);
    // Only in virtual time are others sure to be idle before it is done.
    assert!(!machine.is(Backend::Sim) || outcome.stats.hand_overs > 0);
}

fn a_huge_range_ends_at_a_cancel(machine: &Machine) {
    let (mut runtime, odds) = (machine.start(), machine.scale(4000));
    for range in [0..1 << 63, 1 << 63..u64::MAX] {
        let setup = machine.setup(&mut runtime, 0, 0, odds);
        let outcome = runtime.job::<Ranges>(setup).spawn_range::<Seek>((), range.clone()).run().unwrap();
        assert_eq!(outcome.end, End::Cancelled);
        assert!(!outcome.outputs.is_empty());
        assert!(outcome.outputs.iter().all(|index| range.contains(index) && Seek::finds(*index, odds)));
        assert_eq!(outcome.totals, outcome.stats.tasks);
    }
}

fn a_huge_range_pauses_and_goes_on(machine: &Machine) {
    let mut runtime = machine.start();
    let setup = machine.setup(&mut runtime, 0, 0, 0);
    let mut job =
        runtime.job::<Ranges>(setup).spawn_range::<Seek>((), 0..1 << 63).time_limit(Duration::from_millis(5));
    let mut counts = vec![0];
    while counts.len() < 3 {
        let outcome = job.run().unwrap();
        assert_eq!((outcome.end, outcome.totals), (End::TimeLimit, outcome.stats.tasks));
        assert!(!job.pending::<Seek>().unwrap().is_empty());
        counts.push(outcome.totals);
        counts.dedup();
    }
    assert!(counts.is_sorted());
}
