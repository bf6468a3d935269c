//! Pausing and going on: by request, by time limits and in slices.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use swingletree::{End, Reply};
use swingletree_suite::graph::Ids;
use swingletree_suite::graph::joins::{Call, Joins, Sum};
use swingletree_suite::graph::talk::{Poll, Speak, Talk};
use swingletree_suite::graph::trees::{Node, Trees};

use crate::machine::Machine;
use crate::marks::{assert_each_ran_once, count_ran};

everywhere! {
    a_paused_job_goes_on_with_every_output,
    the_pending_tasks_are_exactly_what_has_not_run,
    joins_survive_time_limits,
    slices_are_separate_launches,
    a_deadline_stops_every_job,
    progress_is_reported,
}

/// The limit passes while the tasks move to the device, and while they move back.
#[test]
fn a_backlog_of_many_pieces_survives_short_time_limits() {
    crate::machine::on_cpu(many_pieces);
}

fn many_pieces(machine: &Machine) {
    let (mut runtime, tasks) =
        (machine.start_with(|options| (options.tiny_stacks, options.slice) = (false, None)), 1_200_000);
    let setup = machine.setup(&mut runtime, tasks, 0, 1);
    let leaves = (0..tasks).map(|id| Ids { first: id, end: id + 1 });
    let mut job = runtime.job::<Trees>(setup).spawn::<Node>(leaves).time_limit(Duration::from_millis(1));
    let ran = job.run().unwrap().stats.tasks;
    assert_eq!(job.pending::<Node>().unwrap().len() as u64 + ran, u64::from(tasks));
    job.run().unwrap();
    job = job.time_limit(Duration::MAX);
    assert!(job.run().unwrap().is_complete());
    drop(job);
    assert_each_ran_once(&mut runtime, setup);
}

fn a_paused_job_goes_on_with_every_output(machine: &Machine) {
    let (mut runtime, tasks, mut heard) = (machine.start(), if machine.is_tiny() { 600 } else { 100_000 }, 0);
    let (setup, remote) = (machine.setup(&mut runtime, tasks, 0, u32::MAX), runtime.remote());
    let mut job = runtime.job::<Talk>(setup).spawn::<Speak>([Ids::below(tasks)]).on_output(|_| {
        heard += 1;
        if heard % (tasks / 4) == 1 {
            remote.pause();
        }
        ControlFlow::Continue(())
    });
    remote.pause();
    assert_eq!(job.run().unwrap().stats.launches, 0);
    let mut end = End::Paused;
    while end == End::Paused {
        remote.unpause();
        end = job.run().unwrap().end;
    }
    drop(job);
    assert_eq!((end, heard), (End::Complete, tasks));
    assert_each_ran_once(&mut runtime, setup);
}

fn the_pending_tasks_are_exactly_what_has_not_run(machine: &Machine) {
    // Chains, which take long even on a GPU.
    let (mut runtime, length) = (machine.start(), 100_000);
    let setup = machine.setup(&mut runtime, 40 * length, 0, 1);
    let chains = (0..40).map(|chain| Ids { first: chain * length, end: (chain + 1) * length });
    let mut job = runtime.job::<Trees>(setup).spawn::<Node>(chains).time_limit(Duration::from_millis(1));
    let outcome = job.run().unwrap();
    let pending = job.pending::<Node>().unwrap();
    drop(job);
    assert_eq!(outcome.is_complete(), pending.is_empty());
    assert_eq!(
        outcome.totals + pending.iter().map(|ids| ids.sum()).sum::<u64>(),
        Ids::below(40 * length).sum()
    );
    assert_eq!(u64::from(count_ran(&mut runtime, setup)), outcome.stats.tasks);
    let mut marks = runtime.read(setup.marks).unwrap();
    pending.iter().flat_map(|ids| ids.first..ids.end).for_each(|id| marks[id as usize] += 1);
    assert!(marks.iter().all(|runs| *runs == 1));
}

fn joins_survive_time_limits(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start(), machine.scale(3000));
    let setup = machine.setup(&mut runtime, 2 * tasks, tasks, 0);
    let root = Call { ids: Ids::below(tasks), sum: Reply::NONE };
    let mut job = runtime.job::<Joins>(setup).spawn::<Sum>([root]).time_limit(Duration::from_millis(1));
    let outcome =
        std::iter::repeat_with(|| job.run().unwrap()).find(|outcome| outcome.end != End::TimeLimit).unwrap();
    drop(job);
    assert_eq!((outcome.end, outcome.totals), (End::Complete, Ids::below(tasks).sum()));
    assert_each_ran_once(&mut runtime, setup);
}

fn slices_are_separate_launches(machine: &Machine) {
    let mut runtime = machine.start_with(|options| options.slice = Some(Duration::from_millis(1)));
    let setup = machine.setup(&mut runtime, 0, 0, 0);
    let mut job = runtime.job::<Talk>(setup).spawn::<Poll>([[1, 0]]).time_limit(Duration::from_millis(200));
    // Without slices, each run would be one launch.
    assert!((1..20).any(|runs| job.run().unwrap().stats.launches > runs));
    assert_eq!(job.pending::<Poll>().unwrap().len(), 1);
}

fn a_deadline_stops_every_job(machine: &Machine) {
    let deadline = Instant::now() + Duration::from_millis(30);
    let mut runtime = machine.start_with(|options| options.deadline = Some(deadline));
    let setup = machine.setup(&mut runtime, 0, 0, 0);
    for _ in 0..2 {
        assert_eq!(runtime.job::<Talk>(setup).spawn::<Poll>([[1, 0]]).run().unwrap().end, End::TimeLimit);
        assert!(runtime.should_stop() && Instant::now() >= deadline);
    }
}

/// The job ends only if the handler hears of its tasks, however short its launches are.
fn progress_is_reported(machine: &Machine) {
    let mut runtime = machine.start();
    let (setup, remote) = (machine.setup(&mut runtime, 0, 0, 0), runtime.remote());
    runtime.on_progress(move |progress| {
        if progress.tasks != 0 && progress.done == Some(0.5) {
            remote.cancel();
        }
    });
    let job = runtime.job::<Talk>(setup).spawn::<Poll>([[1, 0]]).estimate(|()| 0.5);
    assert_eq!(job.time_limit(Duration::from_secs(20)).run().unwrap().end, End::Cancelled);
}
