//! Sets, maps and vectors; ordered and wide atomics; and the host's access to memory between runs.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use swingletree::{Backend, Checkpoint, End, Job, Payload, Runtime};
use swingletree_suite::graph::containers::*;

use crate::machine::Machine;

everywhere! {
    a_threads_items_stay_side_by_side,
    containers_grow_and_keep_each_key_once,
    one_batch_may_add_far_more_than_a_container_expects,
    a_range_visits_each_entry_of_a_pinned_table,
    containers_survive_a_checkpoint,
    a_container_past_the_memory_limit_fails_the_job,
    a_freed_container_is_refused,
    wide_float_and_ordered_atomics_are_exact,
    the_host_reads_and_writes_while_a_job_is_paused,
    a_buffer_becomes_an_input,
}

fn stores(runtime: &mut Runtime) -> Stores {
    Stores {
        odd: runtime.set(0).unwrap(),
        narrow: runtime.set(0).unwrap(),
        medium: runtime.set(0).unwrap(),
        wide: runtime.set(0).unwrap(),
        long: runtime.set(0).unwrap(),
        visits: runtime.map(0).unwrap(),
        squares: runtime.map(0).unwrap(),
        log: runtime.vector(0).unwrap(),
    }
}

/// For the procedures that use no container.
fn none() -> Stores {
    Stores::from_bits(bytemuck::zeroed())
}

/// A container starts with a size that follows the memory limit, so this makes them start small.
fn start(machine: &Machine) -> Runtime {
    machine.start_with(|options| options.memory = Some(memory(machine)))
}

fn memory(machine: &Machine) -> u64 {
    u64::from(machine.scale(8)) << 20
}

fn total(
    runtime: &mut Runtime,
    stores: Stores,
    add: impl FnOnce(Job<'_, Containers>) -> Job<'_, Containers>,
) -> u64 {
    add(runtime.job(stores)).run().unwrap().totals
}

#[track_caller]
fn assert_same<T: Ord + Debug>(mut found: Vec<T>, expected: impl Iterator<Item = T>) {
    let mut expected = Vec::from_iter(expected);
    found.sort_unstable();
    expected.sort_unstable();
    assert!(found == expected, "{} entries, where {} are expected", found.len(), expected.len());
}

#[track_caller]
fn assert_hold(runtime: &mut Runtime, stores: Stores, count: u32, repeats: u32) {
    let all = || (0..count).map(keys);
    assert_same(runtime.contents(stores.odd).unwrap(), all().map(|keys| keys.0));
    assert_same(runtime.contents(stores.narrow).unwrap(), all().map(|keys| keys.1));
    assert_same(runtime.contents(stores.medium).unwrap(), all().map(|keys| keys.2));
    assert_same(runtime.contents(stores.wide).unwrap(), all().map(|keys| keys.3));
    assert_same(runtime.contents(stores.long).unwrap(), all().map(|keys| keys.4));
    assert_same(runtime.contents(stores.visits).unwrap(), (0..count).map(|number| (number, repeats.into())));
    assert_same(
        runtime.contents(stores.log).unwrap(),
        (0..count * repeats).map(|index| [index / repeats; 3]),
    );
    assert_eq!(runtime.len(stores.log).unwrap(), (count * repeats) as usize);
    let squares = [0, count - 1, count].map(|number| runtime.lookup(stores.squares, name(number)).unwrap());
    assert_eq!(squares, [Some(0), Some(u64::from(count - 1).pow(2)), None]);
    let found = total(runtime, stores, |job| job.spawn_range::<Find>((), 0..2 * u64::from(count)));
    assert_eq!(found, KINDS * u64::from(count));
}

fn containers_grow_and_keep_each_key_once(machine: &Machine) {
    let (mut runtime, count) = (start(machine), machine.scale(600));
    let stores = stores(&mut runtime);
    let outcome =
        runtime.job::<Containers>(stores).spawn_range::<Add>(3, 0..3 * u64::from(count)).run().unwrap();
    assert!(outcome.stats.launches > 1);
    assert_eq!(outcome.totals, KINDS * u64::from(count));
    assert_hold(&mut runtime, stores, count, 3);
    assert!(runtime.pin(stores.wide).unwrap() > u64::from(count) * 5 / 4, "it is too full");
}

fn a_threads_items_stay_side_by_side(machine: &Machine) {
    let (mut runtime, count) = (start(machine), machine.scale(300).min(100_000));
    let [even, odd] = [(); 2].map(|()| runtime.vector(0).unwrap());
    runtime
        .job::<Containers>(none())
        .spawn_range::<Append>(Append { even, odd }, 0..count.into())
        .run()
        .unwrap();
    for (parity, vector) in [even, odd].into_iter().enumerate() {
        let numbers = (parity as u32..count).step_by(2).filter(|number| !number.is_multiple_of(5));
        let items = numbers.flat_map(|number| (0..number % 37).map(move |item| [number, item]));
        assert_same(runtime.contents(vector).unwrap(), items);
    }
}

fn one_batch_may_add_far_more_than_a_container_expects(machine: &Machine) {
    let mut runtime = machine.start();
    let (stores, count) = (stores(&mut runtime), if machine.is(Backend::Sim) { 150 } else { 8000 });
    assert_eq!(total(&mut runtime, stores, |job| job.spawn::<AddAll>([count])), KINDS * u64::from(count));
    assert_hold(&mut runtime, stores, count, 1);
}

fn a_range_visits_each_entry_of_a_pinned_table(machine: &Machine) {
    let (mut runtime, count) = (start(machine), u64::from(machine.scale(100)));
    let stores = stores(&mut runtime);
    total(&mut runtime, stores, |job| job.spawn_range::<Add>(2, 0..2 * count));
    let error = runtime.job::<Containers>(stores).spawn_range::<Visit>(0, 0..1).run().unwrap_err();
    assert!(error.to_string().contains("only after `Runtime::pin`"), "{error}");
    let slots = [runtime.pin(stores.narrow).unwrap(), runtime.pin(stores.visits).unwrap()];
    let sums = [0, 1].map(|of_map| {
        total(&mut runtime, stores, |job| job.spawn_range::<Visit>(of_map, 0..slots[of_map as usize]))
    });
    assert_eq!(sums, [count * (count + 1) / 2, count * (count - 1)]);
}

fn containers_survive_a_checkpoint(machine: &Machine) {
    let (folder, count) = (tempfile::tempdir().unwrap(), machine.scale(200));
    let (path, half) = (folder.path().join("job.ckpt"), u64::from(count));
    let mut runtime = machine.start_with(|options| {
        (options.memory, options.checkpoint) = (Some(memory(machine)), Some(path.clone()));
    });
    let stores = stores(&mut runtime);
    let before = total(&mut runtime, stores, |job| job.spawn_range::<Add>(2, 0..half));
    let job = runtime.job::<Containers>(stores).spawn_range::<Add>(2, half..2 * half);
    assert_eq!(job.resumable().time_limit(Duration::ZERO).run().unwrap().end, End::TimeLimit);
    drop(runtime);

    let mut runtime = start(machine);
    let after =
        runtime.resume::<Containers>(&Checkpoint::read(&path).unwrap()).unwrap().run().unwrap().totals;
    assert_eq!(before + after, KINDS * half);
    assert_hold(&mut runtime, stores, count, 2);
}

fn a_container_past_the_memory_limit_fails_the_job(machine: &Machine) {
    let mut runtime = machine.start_with(|options| {
        (options.threads, options.blocks, options.block_threads) = (Some(2), Some(2), Some(32));
        (options.memory, options.slice) = (Some(780 << 10), None);
    });
    let stores = stores(&mut runtime);
    let error = runtime.job::<Containers>(stores).spawn_range::<Add>(1, 0..1 << 20).run().unwrap_err();
    assert!(
        error.to_string().contains("is full") && error.to_string().contains("Options::memory"),
        "{error}"
    );
}

fn a_freed_container_is_refused(machine: &Machine) {
    let mut runtime = start(machine);
    let stores = stores(&mut runtime);
    runtime.free_container(stores.medium);
    let successor = runtime.set::<u64>(0).unwrap();
    let error = runtime.job::<Containers>(stores).spawn::<AddAll>([2]).run().unwrap_err();
    assert!(error.to_string().contains("has been freed"), "{error}");
    assert!(catch_unwind(AssertUnwindSafe(|| runtime.contents(stores.medium))).is_err());
    assert_eq!(runtime.contents(successor).unwrap(), []);
}

fn wide_float_and_ordered_atomics_are_exact(machine: &Machine) {
    let (mut runtime, count) = (machine.start(), machine.scale(300));
    let (wide, cells) = (runtime.buffer(1).unwrap(), runtime.buffer(2 * count as usize + 1).unwrap());
    let bounds =
        runtime.buffer_from(&[0.0, -1e9, bytemuck::cast([f32::INFINITY, f32::NEG_INFINITY])]).unwrap();
    let messages = total(&mut runtime, none(), |job| {
        let all = 0..u64::from(count);
        job.spawn_range::<Step>(wide, 0..100)
            .spawn_range::<Bound>(bounds, all.clone())
            .spawn_range::<Publish>(cells, all)
    });
    assert_eq!(messages, 7 * u64::from(count));
    assert_eq!(runtime.read(wide).unwrap(), [100 + (300 << 64)]);
    let expected = [-100.5, f64::from(count) - 101.5, bytemuck::cast([-100.5f32, -1.5])];
    assert_eq!(runtime.read(bounds).unwrap(), expected);
}

fn the_host_reads_and_writes_while_a_job_is_paused(machine: &Machine) {
    let mut runtime = start(machine);
    let (stores, cell) = (stores(&mut runtime), runtime.buffer_from(&[1]).unwrap());
    let mut job = runtime.job::<Containers>(stores).spawn::<AddAll>([1]);
    job.run().unwrap();
    assert_eq!(
        (job.contents(stores.narrow).unwrap(), job.lookup(stores.visits, 0).unwrap()),
        (vec![0], Some(1))
    );
    let (mut job, mut seen) = (job.spawn::<Double>([cell]), Vec::new());
    while job.run().unwrap().end == End::Paused {
        seen.extend(job.read(cell).unwrap());
        job.write(cell, &[seen[seen.len() - 1] + 1]).unwrap();
    }
    assert_eq!(seen, [2, 6, 14, 30, 62]);
}

fn a_buffer_becomes_an_input(machine: &Machine) {
    let mut runtime = machine.start_with(|options| {
        (options.threads, options.blocks, options.memory) = (Some(2), Some(2), Some(40 << 20));
    });
    // The limit has no room for a copy of the second.
    for len in [100, 6 << 20] {
        let buffer = runtime.buffer_from(&Vec::from_iter(0..len as u32)).unwrap();
        let input = runtime.into_input(buffer).unwrap();
        let sum = total(&mut runtime, none(), |job| job.spawn_range::<Sum>(input, len - 100..len));
        assert_eq!(sum, (len - 100..len).sum::<u64>());
        assert!(catch_unwind(AssertUnwindSafe(|| runtime.read(buffer))).is_err());
    }
}
