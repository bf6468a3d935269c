//! Long tasks, which make way when they are asked to and hand work over while they run.

use std::time::Duration;

use swingletree::{Backend, End, Lists, Procedure};
use swingletree_suite::graph::long::{Long, Release, Spin, Walk};
use swingletree_suite::graph::{Exactly, Ids, Preferably};

use crate::machine::Machine;
use crate::marks::{assert_each_ran_once, complete};

everywhere! {
    long_tasks_hand_over_halves,
    a_long_task_makes_way_for_one_behind_it,
    the_hosts_tasks_do_not_starve_behind_each_other,
    long_tasks_stop_at_a_time_limit_and_go_on,
}

fn long_tasks_hand_over_halves(machine: &Machine) {
    fn check<P: Procedure<Graph = Long, Payload = Ids>>(machine: &Machine, tasks: u32)
    where
        Long: Lists<P>,
    {
        let (mut runtime, tasks) = (machine.start(), machine.scale(tasks));
        let setup = machine.setup(&mut runtime, tasks, 0, 0);
        let outcome = complete::<Long>(&mut runtime, setup, |job| job.spawn::<P>([Ids::below(tasks)]));
        // Elsewhere the other workers may not have started yet.
        assert!(outcome.totals != 0 || !machine.is(Backend::Cuda));
    }
    check::<Walk<Exactly<1>>>(machine, 10_000);
    check::<Walk<Exactly<8>>>(machine, 2000);
    check::<Walk<Preferably<64>>>(machine, 400);
}

fn a_long_task_makes_way_for_one_behind_it(machine: &Machine) {
    fn check<P: Procedure<Graph = Long, Payload = u32>>(machine: &Machine)
    where
        Long: Lists<P>,
    {
        let mut runtime = if machine.seed() % 2 == 1 { machine.start_alone() } else { machine.start() };
        let setup = machine.setup(&mut runtime, 1, 2, 0);
        complete::<Long>(&mut runtime, setup, |job| job.spawn::<P>([0]));
    }
    check::<Spin<Exactly<1>>>(machine);
    check::<Spin<Preferably<32>>>(machine);
    check::<Spin<Preferably<64>>>(machine);
}

fn the_hosts_tasks_do_not_starve_behind_each_other(machine: &Machine) {
    let mut runtime = machine.start_alone();
    let setup = machine.setup(&mut runtime, 40, 2, u32::MAX);
    complete::<Long>(&mut runtime, setup, |job| {
        job.spawn::<Spin<Exactly<1>>>(0..20).spawn::<Spin<Preferably<32>>>(20..40).spawn::<Release>([(); 50])
    });
}

fn long_tasks_stop_at_a_time_limit_and_go_on(machine: &Machine) {
    let (mut runtime, each) = (machine.start(), machine.scale(10));
    let setup = machine.setup(&mut runtime, 3 * each, 2, u32::MAX);
    let mut job = runtime
        .job::<Long>(setup)
        .spawn::<Spin<Exactly<1>>>(0..each)
        .spawn::<Spin<Preferably<32>>>(each..2 * each)
        .spawn::<Spin<Preferably<64>>>(2 * each..3 * each)
        .time_limit(Duration::from_millis(20));
    assert_eq!(job.run().unwrap().end, End::TimeLimit);
    let mut pending = job.pending::<Spin<Exactly<1>>>().unwrap();
    pending.extend(job.pending::<Spin<Preferably<32>>>().unwrap());
    pending.extend(job.pending::<Spin<Preferably<64>>>().unwrap());
    pending.sort_unstable();
    assert!(pending.into_iter().eq(0..3 * each));

    let mut job = job.spawn::<Release>([()]).time_limit(Duration::MAX);
    assert!(job.run().unwrap().is_complete());
    drop(job);
    assert_each_ran_once(&mut runtime, setup);
}
