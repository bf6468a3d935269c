//! An author's mistakes come back as errors, and the runtime goes on.

use swingletree::{Backend, Error, Lists, Runtime};
use swingletree_suite::graph::faults::{
    ALL_PANIC, BAD_INDEX, Blunder, DISAGREE, Faults, LEAVE, PANIC, Plot, VALUES, WARP_LEAVES,
};
use swingletree_suite::graph::recursion::{Recurse, Recursion, nested_hash};
use swingletree_suite::graph::{Exactly, Ids};

use crate::machine::{Machine, on_cpu, on_gpu, on_sim};
use crate::marks::complete;

everywhere! {
    a_panic_has_its_procedure_file_and_line,
    a_panic_in_a_busy_job_stops_it,
    threads_that_return_early_are_reported,
}

#[test]
fn the_cpu_reports_threads_that_disagree() {
    on_cpu(threads_that_disagree_are_reported);
}

#[test]
fn the_simulator_reports_threads_that_disagree() {
    on_sim(threads_that_disagree_are_reported);
}

#[test]
#[ignore = "needs a GPU"]
fn recursion_past_the_stack_fails_the_job_on_cuda() {
    on_gpu(|machine| {
        let mut runtime = machine.start();
        let mut recurse = |depth| runtime.job::<Recursion>(()).spawn::<Recurse>([depth; 40]).run();
        let error = recurse(100_000).unwrap_err();
        assert!(error.to_string().contains("nested too deeply"), "{error}");
        assert_eq!(recurse(10).unwrap().totals, 40 * u64::from(nested_hash(10)));
    });
}

/// Has the task `culprit` of a tree make a mistake. The root has `N` threads.
fn blunder<const N: usize>(
    machine: &Machine,
    runtime: &mut Runtime,
    tasks: u32,
    culprit: u32,
    mistake: u32,
) -> Error
where
    Faults: Lists<Blunder<Exactly<N>>>,
{
    let setup = machine.setup(runtime, tasks, 0, culprit);
    let root = Plot { ids: Ids::below(tasks), mistake };
    let mut job = runtime.job::<Faults>(setup).spawn::<Blunder<Exactly<N>>>([root]);
    let error = job.run().unwrap_err();
    assert!(matches!(job.run(), Err(Error::JobOver)));
    error
}

fn assert_still_works(machine: &Machine, runtime: &mut Runtime) {
    let setup = machine.setup(runtime, 30, 0, u32::MAX);
    let root = Plot { ids: Ids::below(30), mistake: PANIC };
    complete::<Faults>(runtime, setup, |job| job.spawn::<Blunder<Exactly<96>>>([root]));
}

fn a_panic_has_its_procedure_file_and_line(machine: &Machine) {
    let runtime = &mut machine.start();
    let mistakes = [
        (PANIC, "panic!(", ["on purpose"; 2]),
        (ALL_PANIC, "panic!(", ["on purpose"; 2]),
        (VALUES, "panic!(", ["mistake   5 of task 0, 0", "mistake {} of task {}, {}"]),
        (
            BAD_INDEX,
            ".set(",
            [
                "index out of bounds: the len is 1 but the index is 1",
                "index out of bounds: the len is {} but the index is {}",
            ],
        ),
    ];
    let formats =
        option_env!("SWINGLETREE_FORMAT_PANICS").map_or(cfg!(debug_assertions), |choice| choice != "0");
    for (mistake, code, [with_values, without]) in mistakes {
        let expected = if formats || !machine.is(Backend::Cuda) { with_values } else { without };
        let errors = [
            (blunder::<1>(machine, runtime, 1, 0, mistake), "Blunder<Exactly<1>>"),
            (blunder::<6>(machine, runtime, 1, 0, mistake), "Blunder<Exactly<6>>"),
            (blunder::<96>(machine, runtime, 1, 0, mistake), "Blunder<Exactly<96>>"),
        ];
        for (error, name) in errors {
            let Error::Panic { procedure, file, line, message } = error else { panic!("{error}") };
            assert_eq!((procedure, message.as_str()), (name, expected));
            assert!(file.ends_with("src/graph/faults.rs"), "{file}");
            let source = include_str!("../../src/graph/faults.rs");
            assert!(source.lines().nth(line as usize - 1).unwrap().contains(code), "line {line}");
        }
    }
    assert_still_works(machine, runtime);
}

fn a_panic_in_a_busy_job_stops_it(machine: &Machine) {
    let (runtime, tasks) = (&mut machine.start(), machine.scale(100));
    for step in 1..12 {
        let error = blunder::<1>(machine, runtime, tasks, tasks / 12 * step, step % 2);
        assert!(matches!(&error, Error::Panic { message, .. } if message == "on purpose"), "{error}");
    }
    assert_still_works(machine, runtime);
}

#[track_caller]
fn assert_diverged<const N: usize>(machine: &Machine, runtime: &mut Runtime, mistake: u32)
where
    Faults: Lists<Blunder<Exactly<N>>>,
{
    let (error, name) = (blunder::<N>(machine, runtime, 1, 0, mistake), format!("Blunder<Exactly<{N}>>"));
    assert!(matches!(error, Error::Diverged { procedure, .. } if procedure == name), "{error}");
}

/// They would meet the others' group operations with the scheduler's own.
fn threads_that_return_early_are_reported(machine: &Machine) {
    let runtime = &mut machine.start();
    assert_diverged::<96>(machine, runtime, WARP_LEAVES);
    assert_diverged::<64>(machine, runtime, LEAVE);
    assert_diverged::<6>(machine, runtime, LEAVE);
    assert_still_works(machine, runtime);
}

fn threads_that_disagree_are_reported(machine: &Machine) {
    let runtime = &mut machine.start();
    assert_diverged::<6>(machine, runtime, DISAGREE);
    assert_diverged::<64>(machine, runtime, DISAGREE);
    assert_still_works(machine, runtime);
}
