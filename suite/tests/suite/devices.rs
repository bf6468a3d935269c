//! Several devices on one job.

use std::ops::ControlFlow;
use std::time::Duration;

use swingletree::{Buffer, Device, End, Error, Graph, Job, Options, Outcome, Reply, Runtime, Shared};
use swingletree_suite::graph::joins::{Call, Joins, Sum};
use swingletree_suite::graph::travel::{
    Anchor, Borrowed, Caravan, Carry, Keep, Keeping, Kept, Laden, Lend, Linger, Publish, Roam, Stamp, Sweep,
    Travel, Visit, Writing,
};
use swingletree_suite::graph::{Ids, Setup};

use crate::machine::Machine;
use crate::marks::{assert_each_visited_once, complete};

everywhere! {
    trees_and_ranges_spread,
    heap_blocks_travel_with_their_tasks,
    shared_blocks_travel_as_copies_and_buffers_stay_as_they_are,
    tasks_whose_blocks_are_not_named_stay_where_they_are,
    another_device_that_cannot_pack_its_tasks_fails_the_job,
    a_write_on_another_device_fails_the_job,
    a_task_reads_what_its_parent_wrote,
    a_range_that_a_join_awaits_stays_with_it,
    a_job_with_joins_stays_on_the_first_device,
    parts_run_whole_on_any_device,
    a_best_value_reaches_every_device,
    a_task_on_any_device_stops_them_all,
    a_panic_on_any_device_fails_the_job_and_no_other,
    a_stopped_job_has_all_its_tasks_back,
    the_output_handler_can_cancel_or_panic,
    a_runtime_comes_and_goes_while_another_waits_for_it,
}

/// No task has this id.
const NONE: u32 = u32::MAX;

#[track_caller]
fn visit_all<G: Graph<Env = Setup, Totals = u64, Output = Visit>>(
    mut job: Job<'_, G>,
    tasks: u32,
) -> Outcome<G> {
    let outcome = job.run().unwrap();
    assert_eq!((outcome.end, outcome.totals), (End::Complete, Ids::below(tasks).sum()));
    assert_each_visited_once(&outcome.outputs, tasks);
    outcome
}

fn devices_visited(visits: &[Visit]) -> usize {
    visits.iter().map(|visit| visit.device).collect::<std::collections::BTreeSet<_>>().len()
}

/// Enough roots that each device is dealt some before the first launch.
fn forest(tasks: u32) -> impl Iterator<Item = Ids> {
    let bound = move |tree: u32| (u64::from(tasks) * u64::from(tree) / 500) as u32;
    (0..500).map(move |tree| Ids { first: bound(tree), end: bound(tree + 1) })
}

fn trees_and_ranges_spread(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start_several(), machine.scale_outputs(1000));
    let setup = machine.setup(&mut runtime, 0, 0, NONE);
    visit_all(runtime.job::<Travel>(setup).spawn::<Roam>([Ids::below(tasks)]), tasks);
    let outcome = visit_all(runtime.job::<Travel>(setup).spawn::<Roam>(forest(tasks)), tasks);
    assert!(devices_visited(&outcome.outputs) > 1);
    let outcome = visit_all(runtime.job::<Travel>(setup).spawn_range::<Sweep>((), 0..tasks.into()), tasks);
    assert!(devices_visited(&outcome.outputs) > 1);

    let shares: Vec<_> = runtime.devices().iter().map(|device| device.tasks).collect();
    assert_eq!([shares.iter().sum(), runtime.stats().tasks], [3 * u64::from(tasks); 2], "{shares:?}");
}

fn heap_blocks_travel_with_their_tasks(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start_several(), machine.scale_outputs(1000));
    let heap = 256 * u64::from(tasks);
    // With the second reserve, a device takes in three tasks at a time.
    for reserve in [0, heap as u32 / 7] {
        let setup = machine.setup(&mut runtime, 0, 0, reserve);
        let roots = forest(tasks).map(|ids| Laden { table: Buffer::EMPTY, ids });
        let outcome = visit_all(runtime.job::<Caravan>(setup).heap(heap).spawn::<Carry>(roots), tasks);
        assert!(devices_visited(&outcome.outputs) > 1);
    }
}

/// The lone root starts on the first device, so each task that runs elsewhere has brought a shared block.
fn shared_blocks_travel_as_copies_and_buffers_stay_as_they_are(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start_several(), machine.scale_outputs(1000));
    let (setup, buffer) = (machine.setup(&mut runtime, 0, 0, 0), runtime.buffer_from(&[77]).unwrap());
    // A device works for a millisecond before it shares, in which a GPU may finish. So each try is longer.
    let spreads = |tasks| {
        let root = Borrowed { table: Shared::EMPTY, buffer, ids: Ids::below(tasks) };
        devices_visited(&visit_all(runtime.job::<Caravan>(setup).spawn::<Lend>([root]), tasks).outputs) > 1
    };
    assert!((0..9).map(|doublings| tasks << doublings).any(spreads));
}

/// Runs a job of [`Keep`] until some blocks are filled, and pauses it.
pub fn fill_blocks(job: Job<'_, Keeping>) -> swingletree::Result<Job<'_, Keeping>> {
    let mut job = job.time_limit(Duration::from_millis(30));
    while job.run()?.outputs.is_empty() {}
    Ok(job.time_limit(Duration::MAX))
}

/// The first task is alone, so it starts on the first device. The others ask for what it spawns.
fn tasks_whose_blocks_are_not_named_stay_where_they_are(machine: &Machine) {
    let mut runtime = machine.start_several();
    for (habit, readers) in [(Kept::SHARED, 2), (Kept::IN_RANGE, 1), (Kept::LENT_TO_RANGE, 2)] {
        let job = runtime.job::<Keeping>(()).spawn::<Keep>([Kept::new(habit, 1, 0)]);
        assert_eq!(fill_blocks(job).unwrap().best(0).run().unwrap().totals, 77 * readers, "{habit}");
    }
    assert_eq!(runtime.devices()[0].tasks, runtime.stats().tasks);
}

fn another_device_that_cannot_pack_its_tasks_fails_the_job(machine: &Machine) {
    let mut runtime = machine.start_several();
    for habit in [Kept::NAMED, Kept::DROPPED, Kept::UNNAMED, Kept::HALF_NAMED] {
        let job = runtime.job::<Keeping>(()).heap(1 << 16).spawn::<Keep>([Kept::new(habit, 1, 1); 40]);
        match fill_blocks(job).map_err(|error| error.to_string()) {
            Ok(_) => assert!(habit <= Kept::DROPPED, "{habit}"),
            Err(error) => {
                assert!(habit > Kept::DROPPED && error.contains("`Keep`") && error.contains("pack"))
            }
        }
    }
}

fn a_write_on_another_device_fails_the_job(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start_several(), machine.scale_outputs(500));
    let setup = machine.setup(&mut runtime, tasks, 1, 0);
    let is_explained = |error: Error| error.to_string().contains("`Job::local`");
    let stamp = |job: Job<'_, Writing>, device| job.spawn_range::<Stamp>(device, 0..tasks.into()).run();
    assert!(stamp(runtime.job(setup), u32::MAX).is_err_and(is_explained));
    let parts = (1..40).fold(runtime.job::<Writing>(setup), |job, value| job.part::<Publish>([value]));
    assert!({ parts }.run().is_err_and(is_explained));

    // The first device may write, and any may write to a buffer that is declared so.
    let setup = machine.setup(&mut runtime, tasks, 0, 0);
    let visits = stamp(runtime.job(setup), 0).unwrap().outputs;
    let marks = runtime.read(setup.marks).unwrap();
    assert!(visits.iter().all(|visit| marks[visit.id as usize] == u32::from(visit.device == 0)));
    assert!(devices_visited(&stamp(runtime.job(setup).local(setup.marks), u32::MAX).unwrap().outputs) > 1);
    assert!(
        devices_visited(&stamp(runtime.job(setup).per_device(setup.marks), u32::MAX).unwrap().outputs) > 1
    );
}

fn a_task_reads_what_its_parent_wrote(machine: &Machine) {
    let (mut runtime, mut readers) = (machine.start_several(), machine.scale_outputs(250));
    let mut publish = |value, readers| {
        let setup = machine.setup(&mut runtime, 0, 1, readers);
        let visits = runtime.job::<Writing>(setup).spawn::<Publish>([value]).run().unwrap().outputs;
        assert!(visits.len() == readers as usize && visits.iter().all(|visit| visit.id == value));
        devices_visited(&visits)
    };
    // A job that only reads is shared, once it lasts long enough.
    while publish(0, readers) == 1 {
        readers *= 2;
        assert!(readers < 1 << 24);
    }
    assert_eq!(publish(77, 2 * readers), 1);
}

fn a_range_that_a_join_awaits_stays_with_it(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start_several(), machine.scale_outputs(1000));
    let setup = machine.setup(&mut runtime, 0, 0, NONE);
    let outcome = visit_all(runtime.job::<Travel>(setup).spawn::<Anchor>([[0, tasks]]), tasks);
    assert!(outcome.outputs.iter().all(|visit| visit.id >= tasks / 2 || visit.device == 0));
}

fn a_job_with_joins_stays_on_the_first_device(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start_several(), machine.scale(300));
    let setup = machine.setup(&mut runtime, 2 * tasks, tasks, 0);
    complete::<Joins>(&mut runtime, setup, |job| {
        job.spawn::<Sum>([Call { ids: Ids::below(tasks), sum: Reply::NONE }])
    });
    assert_eq!(runtime.devices()[0].tasks, runtime.stats().tasks);
}

fn parts_run_whole_on_any_device(machine: &Machine) {
    let (mut runtime, each) = (machine.start_several(), machine.scale(40));
    let setup = machine.setup(&mut runtime, 2 * 24 * each, 24 * each, 0);
    let call =
        |part: u32| [Call { ids: Ids { first: part * each, end: (part + 1) * each }, sum: Reply::NONE }];
    let mut job = (0..24)
        .fold(runtime.job::<Joins>(setup).local(setup.marks).local(setup.cells), |job, part| {
            job.part::<Sum>(call(part))
        });
    // A part that is stopped begins again, so the limit grows.
    let mut limit = Duration::from_micros(200);
    let outcome = loop {
        limit *= 2;
        job = job.time_limit(limit);
        match job.run().unwrap() {
            outcome if outcome.end != End::TimeLimit => break outcome,
            outcome => assert!(outcome.totals <= Ids::below(24 * each).sum()),
        }
    };
    drop(job);
    assert_eq!((outcome.end, outcome.totals), (End::Complete, Ids::below(24 * each).sum()));
    assert!(runtime.devices()[1].tasks != 0);
}

/// Only the tasks on the knob's device act, and the others go on until they hear of it.
fn linger(machine: &Machine, runtime: &mut Runtime, device: u32, action: u32) -> Outcome<Travel> {
    let setup = machine.setup(runtime, 0, 0, device);
    runtime.job::<Travel>(setup).spawn::<Linger>([action; 40]).run().unwrap()
}

fn a_best_value_reaches_every_device(machine: &Machine) {
    let mut runtime = machine.start_several();
    for device in 0..2 {
        let outcome = linger(machine, &mut runtime, device, Linger::IMPROVE);
        assert_eq!((outcome.end, outcome.best, outcome.totals), (End::Complete, 0, 40));
    }
}

fn a_task_on_any_device_stops_them_all(machine: &Machine) {
    let mut runtime = machine.start_several();
    for device in 0..2 {
        assert_eq!(linger(machine, &mut runtime, device, Linger::CANCEL).end, End::Cancelled);
        assert_eq!(linger(machine, &mut runtime, device, Linger::PAUSE).end, End::Paused);
    }
}

fn a_panic_on_any_device_fails_the_job_and_no_other(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start_several(), 1000);
    for failing in (0..10).step_by(2) {
        let setup = machine.setup(&mut runtime, 0, 0, failing);
        let error = runtime.job::<Travel>(setup).spawn::<Roam>(forest(tasks)).run().unwrap_err();
        assert!(matches!(error, Error::Panic { procedure: "Roam", .. }), "{error}");
    }
    let setup = machine.setup(&mut runtime, 0, 0, NONE);
    visit_all(runtime.job::<Travel>(setup).spawn::<Roam>(forest(tasks)), tasks);
}

fn a_stopped_job_has_all_its_tasks_back(machine: &Machine) {
    let (mut runtime, tasks, mut visits) = (machine.start_several(), machine.scale_outputs(2000), Vec::new());
    let setup = machine.setup(&mut runtime, 0, 0, NONE);
    let (mut job, mut limit) =
        (runtime.job::<Travel>(setup).spawn::<Roam>(forest(tasks)), Duration::from_millis(1));
    while visits.len() < tasks as usize {
        job = job.time_limit(limit);
        visits.extend(job.run().unwrap().outputs);
        let pending = job.pending::<Roam>().unwrap().into_iter().flat_map(|ids| ids.first..ids.end);
        let all = visits.iter().copied().chain(pending.map(|id| Visit { id, device: 0 }));
        assert_each_visited_once(&all.collect::<Vec<_>>(), tasks);
        limit = limit * 3 / 2;
    }
}

/// A GPU's driver frees memory only when no kernel runs, and the first job lasts until that is done.
fn a_runtime_comes_and_goes_while_another_waits_for_it(machine: &Machine) {
    let start = || machine.start_with(|options| (options.blocks, options.slice) = (Some(1), None));
    let (mut runtime, (begun, begins)) = (start(), std::sync::mpsc::channel());
    let setup = machine.setup(&mut runtime, 0, 0, NONE);
    let job = runtime.job::<Travel>(setup).spawn::<Roam>([Ids::only(0)]);
    let mut job = job.on_output(|_| begun.send(()).map_or(ControlFlow::Continue(()), ControlFlow::Continue));
    let feeder = job.feeder();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            begins.recv().unwrap();
            crate::trees::grow(machine, &mut start(), 100, 2);
            feeder.spawn::<Roam>([Ids::only(7)]);
        });
        assert_eq!(job.run().unwrap().totals, 7);
    });
}

fn the_output_handler_can_cancel_or_panic(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start_several(), 1000);
    let setup = machine.setup(&mut runtime, 0, 0, NONE);
    let mut endless = |handler: fn(Visit) -> ControlFlow<()>| {
        runtime
            .job::<Travel>(setup)
            .spawn_range::<Sweep>((), 0..1 << 60)
            .on_output(handler)
            .run()
            .unwrap()
            .end
    };
    let from_afar =
        |visit: Visit| if visit.device == 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    assert_eq!(endless(from_afar), End::Cancelled);
    let panicking = std::panic::AssertUnwindSafe(|| endless(|_| std::panic::resume_unwind(Box::new(()))));
    assert!(std::panic::catch_unwind(panicking).is_err());
    visit_all(runtime.job::<Travel>(setup).spawn::<Roam>(forest(tasks)), tasks);
}

#[test]
fn every_simulated_device_names_the_seed_that_replays_it() {
    let mut options = Options::default();
    (options.seed, options.devices) = (7, vec![Device::Sim; 2]);
    let mut runtime = Runtime::with(options).unwrap();
    let setup = Setup { marks: Buffer::EMPTY, cells: Buffer::EMPTY, knob: NONE, seed: 0 };
    visit_all(runtime.job::<Travel>(setup).spawn::<Roam>(forest(1000)), 1000);
    let names: Vec<_> = runtime.devices().iter().map(|device| device.name.clone()).collect();
    assert_eq!(names, ["simulator, seed 7"; 2]);
}
