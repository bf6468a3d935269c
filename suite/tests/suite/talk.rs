//! Talking to a running job: outputs, feeders, the best value and cancelling.

use std::ops::ControlFlow;
use std::thread;
use std::time::Duration;

use swingletree::{Backend, End, Error};
use swingletree_suite::graph::Ids;
use swingletree_suite::graph::talk::{Offer, Poll, Speak, Talk};
use swingletree_suite::graph::travel::{Roam, Travel, Visit};

use crate::machine::Machine;
use crate::marks::{assert_each_ran_once, complete, count_ran};

everywhere! {
    every_output_arrives_once,
    a_slow_reader_loses_nothing,
    a_reader_cancels,
    a_reader_cancels_during_a_pause,
    a_task_cancels,
    another_thread_cancels,
    a_cancel_stops_one_job_unless_it_is_taken_back,
    each_best_value_has_one_finder,
    the_best_value_reaches_all_and_no_procedure_starves,
    feeders_add_tasks_from_other_threads,
    a_reader_feeds_the_job,
}

const NEVER: u32 = u32::MAX;

/// Enough outputs to fill the stream: a tiny one has 4 to 256 slots, and another 32,768.
fn many(machine: &Machine) -> u32 {
    if machine.is_tiny() { 600 } else { 80_000 }
}

#[track_caller]
fn assert_all_spoke(mut outputs: Vec<[u32; 3]>, tasks: u32) {
    outputs.sort_unstable();
    assert_eq!(outputs.len(), tasks as usize);
    assert!(outputs.into_iter().eq((0..tasks).map(|id| [id, 0, !id])));
}

fn every_output_arrives_once(machine: &Machine) {
    let mut runtime = machine.start();
    for tasks in [many(machine), 3] {
        let setup = machine.setup(&mut runtime, tasks, 0, NEVER);
        let outcome = complete::<Talk>(&mut runtime, setup, |job| job.spawn::<Speak>([Ids::below(tasks)]));
        assert_all_spoke(outcome.outputs, tasks);
    }
}

fn a_slow_reader_loses_nothing(machine: &Machine) {
    let (mut runtime, tasks, mut outputs) = (machine.start(), many(machine), Vec::new());
    let setup = machine.setup(&mut runtime, tasks, 0, NEVER);
    let reader = |output| {
        if outputs.len() % (tasks as usize / 3) == 0 {
            thread::sleep(Duration::from_millis(10));
        }
        outputs.push(output);
        ControlFlow::Continue(())
    };
    let outcome =
        runtime.job::<Talk>(setup).spawn::<Speak>([Ids::below(tasks)]).on_output(reader).run().unwrap();
    assert!(outcome.is_complete() && outcome.outputs.is_empty());
    assert_each_ran_once(&mut runtime, setup);
    assert_all_spoke(outputs, tasks);
}

fn a_reader_cancels(machine: &Machine) {
    let (mut runtime, tasks, mut calls) = (machine.start(), 2_000_000, 0);
    let setup = machine.setup(&mut runtime, tasks, 0, NEVER);
    let reader = |_| {
        calls += 1;
        if calls == 50 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let outcome =
        runtime.job::<Talk>(setup).spawn::<Speak>([Ids::below(tasks)]).on_output(reader).run().unwrap();
    assert_eq!((outcome.end, calls), (End::Cancelled, 50));
    assert!(count_ran(&mut runtime, setup) < tasks);
    let setup = machine.setup(&mut runtime, 20, 0, NEVER);
    assert_all_spoke(
        complete::<Talk>(&mut runtime, setup, |job| job.spawn::<Speak>([Ids::below(20)])).outputs,
        20,
    );
}

/// Lanes in several shards are still waiting to emit, and all must hear of the second request too.
fn a_reader_cancels_during_a_pause(machine: &Machine) {
    let mut runtime = machine.start_with(|options| {
        options.blocks = options.blocks.or(machine.is(Backend::Sim).then_some(40));
        (options.tiny_stacks, options.slice) = (true, None);
    });
    let (setup, remote, mut calls) = (machine.setup(&mut runtime, 0, 0, NEVER), runtime.remote(), 0);
    let reader = |_| {
        calls += 1;
        if calls == 200 {
            remote.pause();
        }
        if calls == 300 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let roots = (0..20_000).map(|root| Ids { first: 100 * root, end: 100 * (root + 1) });
    let end = runtime.job::<Travel>(setup).spawn::<Roam>(roots).on_output(reader).run().unwrap().end;
    // Few lanes may have paused before the reader has heard so much.
    assert_eq!(end, if calls < 300 { End::Paused } else { End::Cancelled });
}

fn a_task_cancels(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start(), 2_000_000);
    let setup = machine.setup(&mut runtime, tasks, 0, 4);
    let mut job = runtime.job::<Talk>(setup).spawn::<Speak>([Ids::below(tasks)]);
    let outcome = job.run().unwrap();
    assert_eq!(outcome.end, End::Cancelled);
    assert!(outcome.outputs.contains(&[4, 0, !4]));
    assert!(matches!(job.run(), Err(Error::JobOver)));
    drop(job);
    let ran = count_ran(&mut runtime, setup);
    assert!(ran < tasks && u64::from(ran) == outcome.stats.tasks);
}

fn another_thread_cancels(machine: &Machine) {
    let mut runtime = machine.start();
    let (setup, remote) = (machine.setup(&mut runtime, 0, 0, 0), runtime.remote());
    thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(Duration::from_millis(30));
            remote.cancel();
        });
        // Without task 0, these poll for ever.
        let outcome = runtime.job::<Talk>(setup).spawn::<Poll>((1..100).map(|id| [id, 0])).run().unwrap();
        assert_eq!(outcome.end, End::Cancelled);
    });
}

fn a_cancel_stops_one_job_unless_it_is_taken_back(machine: &Machine) {
    let mut runtime = machine.start();
    let (setup, remote) = (machine.setup(&mut runtime, 0, 0, NEVER), runtime.remote());
    let mut end = |reader: &dyn Fn(Visit) -> ControlFlow<()>| {
        runtime.job::<Travel>(setup).spawn::<Roam>([Ids::below(1)]).on_output(reader).run().unwrap().end
    };
    let listen = |_| ControlFlow::Continue(());
    remote.cancel();
    assert_eq!([end(&listen), end(&listen)], [End::Cancelled, End::Complete]);
    remote.cancel();
    assert_eq!([remote.uncancel(), remote.uncancel()], [true, false]);
    assert_eq!(end(&listen), End::Complete);
    let cancel_both_ways = |_| {
        remote.cancel();
        ControlFlow::Break(())
    };
    assert_eq!([end(&cancel_both_ways), end(&listen)], [End::Cancelled, End::Complete]);
}

fn each_best_value_has_one_finder(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start(), machine.scale(2000));
    for (values, start) in [(1, i64::MAX), (1000, i64::MAX), (1000, -10), (1000, i64::MIN)] {
        let setup = machine.setup(&mut runtime, tasks, 0, values);
        let outcome = complete::<Talk>(&mut runtime, setup, |job| {
            job.best(start).spawn_range::<Offer>((), 0..tasks.into())
        });
        let least = (0..tasks).map(|id| i64::from(Offer::value(id, &setup))).min().unwrap();
        assert_eq!(outcome.best, least.min(start));
        let mut found: Vec<_> = outcome.outputs.iter().map(|[value, ..]| i64::from(*value as i32)).collect();
        found.sort_unstable();
        assert_eq!(found.first(), (least < start).then_some(&least));
        assert!(found.is_sorted_by(|a, b| a < b) && found.iter().all(|value| *value < start), "{found:?}");
    }
}

fn the_best_value_reaches_all_and_no_procedure_starves(machine: &Machine) {
    // All wait for task 0, which must not be buried in a stack: there is a lane for each.
    let many = if machine.is(Backend::Cpu) { 1 } else { machine.scale(32) };
    for (mut runtime, pollers) in [(machine.start_alone(), 1), (machine.start(), many)] {
        let setup = machine.setup(&mut runtime, pollers + 1, 0, 1);
        complete::<Talk>(&mut runtime, setup, |job| job.spawn::<Poll>((0..pollers).map(|id| [id, 0])));
    }
}

fn feeders_add_tasks_from_other_threads(machine: &Machine) {
    let (mut runtime, each) = (machine.start(), machine.scale(3000).min(100_000));
    let setup = machine.setup(&mut runtime, 3 * each, 0, 1000);
    let mut job = runtime.job::<Talk>(setup);
    let (singles, ranges) = (job.feeder(), job.feeder());
    thread::scope(|scope| {
        scope.spawn(move || {
            for id in 0..u64::from(each) {
                assert!(singles.spawn_range::<Offer>((), id..id + 1));
            }
        });
        scope.spawn(move || {
            for part in 1..3 {
                thread::sleep(Duration::from_millis(10));
                assert!(
                    ranges.spawn_range::<Offer>((), u64::from(part * each)..u64::from((part + 1) * each))
                );
            }
        });
        assert!(job.run().unwrap().is_complete());
    });
    drop(job);
    assert_each_ran_once(&mut runtime, setup);
}

/// Each task is sent only when the one before it has spoken, so the job runs dry each time.
fn a_reader_feeds_the_job(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start(), 70);
    let setup = machine.setup(&mut runtime, tasks, 0, NEVER);
    let mut job = runtime.job::<Talk>(setup).spawn::<Speak>([Ids::only(0)]);
    let mut feeder = Some(job.feeder());
    let mut job = job.on_output(move |[id, ..]| {
        feeder = feeder.take().filter(|feeder| id + 1 < tasks && feeder.spawn::<Speak>([Ids::only(id + 1)]));
        ControlFlow::Continue(())
    });
    assert!(job.run().unwrap().is_complete());
    drop(job);
    assert_each_ran_once(&mut runtime, setup);
}
