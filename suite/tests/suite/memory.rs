//! Buffers, the pool, and what happens when memory runs short.

use swingletree::{Backend, Error, Input, Options};
use swingletree_suite::graph::Ids;
use swingletree_suite::graph::orders::{Level, Levels, Wave, Waves};
use swingletree_suite::graph::talk::{Absorb, Talk};
use swingletree_suite::graph::trees::{Node, Trees};

use crate::machine::Machine;
use crate::marks::{assert_all_once, complete};
use crate::trees::grow;

everywhere! {
    buffers_last_from_job_to_job,
    a_handle_from_another_runtime_is_refused,
    many_jobs_run_in_the_memory_of_one,
    the_pool_grows,
    oldest_first_tasks_overflow_to_the_host,
    a_backlog_of_four_times_the_pool_overflows_to_the_host,
    a_backlog_past_the_hosts_limit_names_the_option,
    a_step_that_overruns_the_pool_goes_on,
    a_step_that_overruns_the_hosts_limit_fails,
    too_little_memory_is_refused,
}

const LIMIT: u64 = 1 << 20;

/// Few workers, under a limit that leaves the pool less than [`LIMIT`].
fn cramped(options: &mut Options) {
    (options.threads, options.blocks, options.block_threads) = (Some(2), Some(2), Some(32));
    (options.memory, options.slice) = (Some(LIMIT), None);
}

fn buffers_last_from_job_to_job(machine: &Machine) {
    let (mut runtime, len) = (machine.start(), machine.scale(500));
    let setup = machine.setup(&mut runtime, 0, len, 0);
    for round in 1..4 {
        let input = runtime.input(&Vec::from_iter((0..len).map(|index| round * index))).unwrap();
        complete::<Talk>(&mut runtime, setup, |job| job.spawn_range::<Absorb>(input, 0..len.into()));
        runtime.free_input(input);
        // This adds a segment to the page table.
        runtime.buffer::<u8>(1 << (18 + round)).unwrap();
    }
    assert!(runtime.read(setup.cells).unwrap().into_iter().eq((0..len).map(|index| 6 * index)));
}

fn a_handle_from_another_runtime_is_refused(machine: &Machine) {
    let foreign: Input<u32> = machine.start().input(&vec![0; 1 << 20]).unwrap();
    let mut runtime = machine.start();
    let setup = machine.setup(&mut runtime, 0, 1, 0);
    let error = runtime.job::<Talk>(setup).spawn_range::<Absorb>(foreign, 0..1).run().unwrap_err();
    assert!(error.to_string().contains("does not belong to the runtime"), "{error}");
}

/// The heaps alone would pass the limit a hundred times over, if they were kept.
fn many_jobs_run_in_the_memory_of_one(machine: &Machine) {
    let mut runtime = machine.start_with(cramped);
    let (setup, jobs) =
        (machine.setup(&mut runtime, 5, 0, 2), if machine.is(Backend::Sim) { 100 } else { 1000 });
    for _ in 0..jobs {
        let outcome =
            runtime.job::<Trees>(setup).heap(LIMIT / 8).spawn::<Node>([Ids::below(5)]).run().unwrap();
        assert_eq!((outcome.totals, outcome.stats.launches), (10, 1));
    }
    assert_eq!(runtime.read(setup.marks).unwrap(), [jobs; 5]);
}

/// A tree from one root need not overflow: after an early pause, each chunk is run to its end in turn.
/// So this begins with a whole level, which is more than a launch has room for.
fn oldest_first_tasks_overflow_to_the_host(machine: &Machine) {
    let (mut runtime, level) = (machine.start_with(cramped), 585..4681);
    let setup = machine.setup(&mut runtime, 30_000, 0, 8);
    let outcome =
        runtime.job::<Levels>(setup).spawn::<Level>(level.clone().map(|id| [id; 16])).run().unwrap();
    assert!(outcome.is_complete() && outcome.stats.overflow != 0, "{outcome:?}");
    assert_all_once(&runtime.read(setup.marks).unwrap()[level.start as usize..]);
}

fn the_pool_grows(machine: &Machine) {
    let mut runtime = machine.start_with(|options| {
        cramped(options);
        (options.memory, options.pool) = (None, Some(0));
    });
    let setup = machine.setup(&mut runtime, 20_000, 0, 4);
    let stats = complete::<Levels>(&mut runtime, setup, |job| job.spawn::<Level>([[0; 16]])).stats;
    assert!(stats.launches > 1 && stats.overflow == 0, "{stats:?}");
}

fn a_backlog_of_four_times_the_pool_overflows_to_the_host(machine: &Machine) {
    let mut runtime = machine.start_with(cramped);
    let setup = machine.setup(&mut runtime, 87_381, 0, 4);
    let pool = LIMIT - 4 * setup.marks.len() as u64;
    let stats = complete::<Waves>(&mut runtime, setup, |job| job.spawn::<Wave<false>>([[0; 16]])).stats;
    assert!(stats.overflow >= 4 * pool, "{stats:?}");
}

fn a_backlog_past_the_hosts_limit_names_the_option(machine: &Machine) {
    let mut runtime = machine.start_with(|options| {
        cramped(options);
        options.host_memory = Some(LIMIT / 4);
    });
    let setup = machine.setup(&mut runtime, 87_381, 0, 4);
    let error = runtime.job::<Waves>(setup).spawn::<Wave<false>>([[0; 16]]).run().unwrap_err();
    assert!(matches!(error, Error::Backlog { procedure, .. } if procedure.starts_with("Wave")), "{error}");
    assert!(error.to_string().contains("--host-memory"));
    grow(machine, &mut runtime, 100, 2);
}

fn a_step_that_overruns_the_pool_goes_on(machine: &Machine) {
    let mut runtime = machine.start_with(cramped);
    // One lane has all the children, and then every lane has many.
    for children in [30_000, 200] {
        let setup = machine.setup(&mut runtime, 40_000, 0, children);
        let stats = complete::<Levels>(&mut runtime, setup, |job| job.spawn::<Level>([[0; 16]])).stats;
        assert!(stats.overflow > 0, "{stats:?}");
    }
}

fn a_step_that_overruns_the_hosts_limit_fails(machine: &Machine) {
    let mut runtime = machine.start_with(|options| {
        cramped(options);
        options.host_memory = Some(LIMIT / 4);
    });
    let setup = machine.setup(&mut runtime, 30_000, 0, 30_000);
    let error = runtime.job::<Levels>(setup).spawn::<Level>([[0; 16]]).run().unwrap_err();
    assert!(matches!(error, Error::Backlog { procedure: "Level", .. }), "{error}");
    grow(machine, &mut runtime, 100, 2);
}

fn too_little_memory_is_refused(machine: &Machine) {
    let mut runtime = machine.start_with(|options| options.memory = Some(80_000));
    assert!(matches!(runtime.buffer::<u64>(usize::MAX), Err(Error::OutOfMemory { .. })));
    assert!(matches!(runtime.input(&[0u8; 80_001]), Err(Error::OutOfMemory { .. })));
    let setup = machine.setup(&mut runtime, 1, 0, 1);
    let error = runtime.job::<Trees>(setup).spawn::<Node>([Ids::only(0)]).run().unwrap_err();
    assert!(error.to_string().contains("--memory"), "{error}");
}
