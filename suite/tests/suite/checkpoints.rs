//! Jobs that are saved, and go on in another runtime.

use std::cell::Cell;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use swingletree::{
    Backend, Buffer, Checkpoint, End, Error, Graph, Job, Options, Outcome, Reply, Runtime, Shared,
};
use swingletree_suite::graph::heap::{Heap, Heir, Inherit, Pile, Relay};
use swingletree_suite::graph::joins::{Call, Joins, Sum};
use swingletree_suite::graph::pairs::{Halve, Pairs, Part};
use swingletree_suite::graph::travel::{
    Anchor, Borrowed, Caravan, Carry, Keep, Keeping, Kept, Laden, Lend, Roam, Travel,
};
use swingletree_suite::graph::{Exactly, Ids, Setup};
use tempfile::TempDir;

use crate::devices::fill_blocks;
use crate::heap::parcels;
use crate::machine::Machine;
use crate::marks::{assert_each_ran_once, assert_each_visited_once};

everywhere! {
    joins_and_buffers_are_saved,
    small_joins_are_saved,
    the_heap_is_saved,
    a_heap_that_grows_is_saved,
    shared_blocks_are_saved,
    outputs_and_the_tasks_of_all_devices_are_saved,
    heap_blocks_are_saved_with_their_tasks,
    blocks_that_pack_does_not_name_are_saved,
    packed_tasks_are_saved_beside_a_whole_heap,
    finished_parts_are_saved,
    a_checkpoint_on_request_agrees_with_its_note,
}

fn place() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("job.checkpoint");
    (folder, file)
}

/// Runs a job for ever longer, each time in a new runtime: in turn this machine's, one CPU thread, and
/// several devices. Returns the last.
pub fn relay<G: Graph>(
    machine: &Machine,
    begin: impl FnOnce(&mut Runtime) -> Job<'_, G>,
) -> (Runtime, G::Env, Outcome<G>) {
    let ((_folder, file), mut begin) = (place(), Some(begin));
    for leg in 0.. {
        let mut runtime = machine.start_with(|options| {
            options.checkpoint = Some(file.clone());
            match leg % 3 {
                0 => {}
                1 => (options.backend, options.threads) = (Some(Backend::Cpu), Some(1)),
                _ => options.devices = machine.several(),
            }
        });
        let job = match begin.take() {
            Some(begin) => begin(&mut runtime).resumable(),
            None => runtime.resume::<G>(&Checkpoint::read(&file).unwrap()).unwrap(),
        };
        let limit =
            if leg == 0 { Duration::ZERO } else { Duration::from_micros(100).mul_f64(1.5f64.powi(leg)) };
        let (setup, outcome) = (job.env(), job.time_limit(limit).run().unwrap());
        if outcome.end != End::TimeLimit {
            assert!(outcome.is_complete() && leg > 0);
            return (runtime, setup, outcome);
        }
    }
    unreachable!()
}

fn joins_and_buffers_are_saved(machine: &Machine) {
    let tasks = machine.scale(5000);
    let (mut runtime, setup, outcome) = relay::<Joins>(machine, |runtime| {
        let setup = machine.setup(runtime, 2 * tasks, tasks, 0);
        runtime.job(setup).spawn::<Sum>([Call { ids: Ids::below(tasks), sum: Reply::NONE }])
    });
    assert_eq!(outcome.totals, Ids::below(tasks).sum());
    assert_each_ran_once(&mut runtime, setup);
}

fn small_joins_are_saved(machine: &Machine) {
    let tasks = machine.scale(8000);
    let (mut runtime, setup, outcome) = relay::<Pairs>(machine, |runtime| {
        let setup = machine.setup(runtime, tasks, 0, 0);
        runtime.job(setup).spawn::<Halve>([Part { ids: Ids::below(tasks), sum: Reply::NONE }])
    });
    assert_eq!(outcome.totals, u64::from(Ids::below(tasks).sum() as u32));
    assert_each_ran_once(&mut runtime, setup);
}

/// It was written on `sim`, with joins open in the slabs of two workers. Every release must finish it.
#[test]
fn a_stored_checkpoint_with_slabs_is_finished() {
    let stored =
        Checkpoint::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/pairs.ckpt")).unwrap();
    for backend in [Backend::Cpu, Backend::Sim] {
        let mut runtime = Runtime::with(Options::on(backend)).unwrap();
        let mut job = runtime.resume::<Pairs>(&stored).unwrap();
        let (setup, outcome) = (job.env(), job.run().unwrap());
        drop(job);
        assert_eq!(outcome.totals, Ids::below(4000).sum());
        assert_each_ran_once(&mut runtime, setup);
    }
}

/// The heap passes its first size unless the blocks that were free before a checkpoint are free after it.
fn the_heap_is_saved(machine: &Machine) {
    let (chains, length) = (machine.scale(40), 100);
    let (mut runtime, setup, outcome) = relay::<Heap>(machine, |runtime| {
        let setup = machine.setup(runtime, chains * length, 0, 256);
        runtime
            .job(setup)
            .heap(8192 * u64::from(chains))
            .spawn::<Relay<Exactly<1>>>(parcels(0..chains, length))
    });
    assert_eq!(outcome.stats.tasks, u64::from(chains * length));
    assert!(outcome.stats.heap_peak <= 2 * 8192 * u64::from(chains), "{outcome:?}");
    assert_each_ran_once(&mut runtime, setup);
}

fn a_heap_that_grows_is_saved(machine: &Machine) {
    let (chains, length) = (machine.scale(20), 60);
    let (mut runtime, setup, outcome) = relay::<Heap>(machine, |runtime| {
        let setup = machine.setup(runtime, chains * length, 0, 16);
        runtime.job(setup).heap(1024).spawn::<Pile>(parcels(0..chains, length))
    });
    assert_eq!(outcome.totals, u64::from(64 * chains * length));
    assert_each_ran_once(&mut runtime, setup);
}

fn shared_blocks_are_saved(machine: &Machine) {
    let tasks = machine.scale_outputs(1000);
    let (mut runtime, setup, outcome) = relay::<Heap>(machine, |runtime| {
        let setup = machine.setup(runtime, tasks, 0, 2);
        let root = Heir { estate: Shared::EMPTY, parent: 0, siblings: 0, ids: Ids::below(tasks) };
        runtime.job(setup).spawn::<Inherit>([root])
    });
    assert_eq!(outcome.totals, tasks.into());
    assert_each_ran_once(&mut runtime, setup);

    let (.., outcome) = relay::<Caravan>(machine, |runtime| {
        let (setup, buffer) = (machine.setup(runtime, 0, 0, 0), runtime.buffer_from(&[77]).unwrap());
        runtime.job(setup).spawn::<Lend>([Borrowed { table: Shared::EMPTY, buffer, ids: Ids::below(tasks) }])
    });
    assert_each_visited_once(&outcome.outputs, tasks);
}

fn outputs_and_the_tasks_of_all_devices_are_saved(machine: &Machine) {
    let tasks = machine.scale_outputs(5000);
    let (.., outcome) = relay::<Travel>(machine, |runtime| {
        let setup = machine.setup(runtime, 0, 0, u32::MAX);
        runtime.job(setup).spawn::<Anchor>([[0, tasks]])
    });
    assert_eq!(outcome.totals, Ids::below(tasks).sum());
    assert_each_visited_once(&outcome.outputs, tasks);
}

fn heap_blocks_are_saved_with_their_tasks(machine: &Machine) {
    let tasks = machine.scale_outputs(3000);
    let (.., outcome) = relay::<Caravan>(machine, |runtime| {
        let (setup, root) =
            (machine.setup(runtime, 0, 0, 0), Laden { table: Buffer::EMPTY, ids: Ids::below(tasks) });
        runtime.job(setup).spawn::<Carry>([root])
    });
    assert_each_visited_once(&outcome.outputs, tasks);
}

fn blocks_that_pack_does_not_name_are_saved(machine: &Machine) {
    for habit in Kept::NAMED..=Kept::LENT_TO_RANGE {
        let (_folder, file) = place();
        let mut runtime = machine.start_with(|options| options.checkpoint = Some(file.clone()));
        let job = runtime.job::<Keeping>(()).heap(4096).spawn::<Keep>([Kept::new(habit, 3, 0)]);
        drop(fill_blocks(job.resumable()).unwrap());
        let (checkpoint, mut runtime) = (Checkpoint::read(&file).unwrap(), machine.start());
        let readers = if matches!(habit, Kept::SHARED | Kept::LENT_TO_RANGE) { 6 } else { 3 };
        let totals = runtime.resume::<Keeping>(&checkpoint).unwrap().best(0).run().unwrap().totals;
        assert_eq!(totals, 77 * readers, "{habit}");
    }
}

/// The second run's own task starts first, and never ends, so those of the first run stay packed.
fn packed_tasks_are_saved_beside_a_whole_heap(machine: &Machine) {
    let (_folder, file) = place();
    let start = || machine.start_with(|options| options.checkpoint = Some(file.clone()));
    let (mut first, named) = (start(), [Kept::new(Kept::NAMED, 5, 0)]);
    // A buffer could hold a handle, so the blocks in the heap must stay when the packed tasks join them.
    first.buffer::<u64>(2).unwrap();
    drop(fill_blocks(first.job::<Keeping>(()).heap(4096).spawn::<Keep>(named).resumable()).unwrap());
    let mut second = start();
    let job = second.resume::<Keeping>(&Checkpoint::read(&file).unwrap()).unwrap();
    let mut job = fill_blocks(job.spawn::<Keep>([Kept::new(Kept::UNNAMED, 1, 0)])).unwrap();
    let (checkpoint, mut third) = (Checkpoint::read(&file).unwrap(), machine.start());
    assert_eq!(job.pending::<Keep>().unwrap().len(), 6);
    for job in [job, third.resume::<Keeping>(&checkpoint).unwrap()] {
        assert_eq!(job.best(0).run().unwrap().totals, 6 * 77);
    }
}

fn finished_parts_are_saved(machine: &Machine) {
    let each = machine.scale_outputs(100);
    let (.., outcome) = relay::<Travel>(machine, |runtime| {
        let (setup, ids) = (machine.setup(runtime, 0, 0, u32::MAX), |part| Ids {
            first: part * each,
            end: (part + 1) * each,
        });
        (0..20).fold(runtime.job(setup), |job, part| job.part::<Roam>([ids(part)]))
    });
    assert_each_visited_once(&outcome.outputs, 20 * each);
}

/// The job goes on after its checkpoint, and is cancelled once that is there, as if it had been killed.
fn a_checkpoint_on_request_agrees_with_its_note(machine: &Machine) {
    let ((_folder, file), tasks, heard) = (place(), 1 << 30, Cell::new(0u64));
    let mut runtime = machine.start_with(|options| {
        (options.devices, options.checkpoint) = (machine.several(), Some(file.clone()))
    });
    let (setup, remote) = (machine.setup(&mut runtime, 0, 0, u32::MAX), runtime.remote());
    runtime.note("title", &"a tree");
    let listen = |_| {
        if heard.replace(heard.get() + 1) == 100 {
            remote.checkpoint();
        }
        if heard.get().is_multiple_of(64) && file.exists() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let job = runtime.job::<Travel>(setup).spawn::<Roam>([Ids::below(tasks)]).resumable();
    assert_eq!(job.note("heard", || heard.get()).on_output(listen).run().unwrap().end, End::Cancelled);

    let (checkpoint, mut runtime) = (Checkpoint::read(&file).unwrap(), machine.start());
    let pending = runtime.resume::<Travel>(&checkpoint).unwrap().pending::<Roam>().unwrap();
    let left: u64 = pending.iter().map(|ids| u64::from(ids.len())).sum();
    assert_eq!(checkpoint.required_note::<u64>("heard").unwrap() + left, u64::from(tasks));
    assert_eq!(checkpoint.note("title").unwrap(), Some("a tree".to_owned()));
    assert_eq!(checkpoint.note::<u64>("missing").unwrap(), None);
    assert!(checkpoint.note::<[u64; 9]>("heard").is_err());
}

fn on_cpu(checkpoint: Option<&Path>) -> swingletree::Result<Runtime> {
    let mut options = Options::on(Backend::Cpu);
    (options.threads, options.checkpoint) = (Some(1), checkpoint.map(Path::to_owned));
    Runtime::with(options)
}

/// A job with joins, a heap and buffers, stopped in the middle of a range.
fn stop_a_job(file: &Path) -> swingletree::Result<End> {
    let mut runtime = on_cpu(Some(file))?;
    let (setup, remote) = (
        Setup { marks: runtime.buffer(3)?, cells: Buffer::EMPTY, knob: u32::MAX, seed: 0 },
        runtime.remote(),
    );
    let job = runtime.job::<Travel>(setup).heap(64).spawn::<Anchor>([[0, 1 << 30]]).resumable();
    let pause = |_| {
        remote.pause();
        ControlFlow::Continue(())
    };
    job.on_output(pause).run().map(|outcome| outcome.end)
}

#[test]
fn a_damaged_or_foreign_file_is_refused_and_left_alone() {
    let (_folder, file) = place();
    assert_eq!(stop_a_job(&file).unwrap(), End::Paused);
    let whole = fs::read(&file).unwrap();
    let refusal = |bytes: &[u8]| {
        fs::write(&file, bytes).unwrap();
        let error = Checkpoint::read(&file).unwrap_err();
        assert!(matches!(error, Error::BadCheckpoint { .. }) && fs::read(&file).unwrap() == bytes);
        error.to_string()
    };
    for at in 0..whole.len() {
        assert!(refusal(&whole[..at]).contains("cut short"));
        refusal(&[&whole[..at], &[whole[at] ^ 4], &whole[at + 1..]].concat());
    }
    assert!(refusal(&[&whole[..], b"\n"].concat()).contains("altered"));
    assert!(refusal(&[&whole[..12], &[200], &whole[13..]].concat()).contains("format 200"));
    assert!(refusal(b"p cnf 1 1\n1 0\n").contains("not a swingletree checkpoint"));
    assert!(matches!(on_cpu(Some(&file)), Err(Error::WriteCheckpoint { .. })));

    fs::write(&file, whole).unwrap();
    let error = on_cpu(None).unwrap().resume::<Joins>(&Checkpoint::read(&file).unwrap()).err().unwrap();
    assert!(error.to_string().contains("of the graph `Travel`, not `Joins`"), "{error}");
}

/// A file with a right checksum may still have been written by anything.
#[test]
fn a_forged_job_is_refused_or_runs_without_a_crash() {
    let (_folder, file) = place();
    stop_a_job(&file).unwrap();
    let whole = fs::read(&file).unwrap();
    let (body, mut refused) = (&whole[..whole.len() - 4], 0);
    for (at, change) in (24..body.len()).flat_map(|at| [(at, 1), (at, 0x40), (at, 0x80)]) {
        let mut forged = body.to_vec();
        forged[at] ^= change;
        forged.extend(crc32fast::hash(&forged).to_le_bytes());
        fs::write(&file, forged).unwrap();
        let run = |checkpoint| {
            let mut runtime = on_cpu(None)?;
            let job = runtime.resume::<Travel>(&checkpoint)?;
            job.on_output(|_| ControlFlow::Break(())).time_limit(Duration::from_millis(5)).run().map(drop)
        };
        refused += u32::from(Checkpoint::read(&file).and_then(run).is_err());
    }
    assert!(refused > 100);
}

#[test]
fn a_failed_write_leaves_the_last_checkpoint_whole() {
    let (_folder, file) = place();
    stop_a_job(&file).unwrap();
    let (whole, mut runtime) = (fs::read(&file).unwrap(), on_cpu(Some(&file)).unwrap());
    Checkpoint::read(&file).unwrap();
    // The new file cannot be made where a folder is.
    let temporary = file.with_added_extension("writing");
    fs::create_dir(&temporary).unwrap();
    assert!(matches!(runtime.save_notes(), Err(Error::WriteCheckpoint { .. })));
    assert_eq!(fs::read(&file).unwrap(), whole);
    fs::remove_dir(temporary).unwrap();
    drop(runtime);
    assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1);
}

/// What a graph declares decides whether it can take a checkpoint up, and its code does not.
mod fingerprint {
    use swingletree::{Procedure, Task, Threads, graph};

    use super::*;

    macro_rules! variant {
        ($module:ident: version $version:literal, $payload:ty, $threads:literal) => {
            mod $module {
                use super::*;

                pub struct Step;

                impl Procedure for Step {
                    type Graph = Steps;
                    type Payload = $payload;
                    type Scratch = ();
                    const THREADS: Threads = Threads::exactly($threads);

                    fn run(_: $payload, task: &impl Task<Self>) {
                        task.accumulate(1);
                    }
                }

                graph! { pub Steps { version: $version, totals: u64, procedures: [Step] } }
            }
        };
    }

    variant!(original: version 1, u32, 1);
    variant!(wider: version 1, u32, 4);
    variant!(later: version 2, u32, 1);
    variant!(larger: version 1, u64, 1);

    #[test]
    fn follows_the_version_and_the_payloads() {
        let (_folder, file) = place();
        let mut runtime = on_cpu(Some(&file)).unwrap();
        let job = runtime.job::<original::Steps>(()).spawn::<original::Step>([1, 2]);
        job.resumable().time_limit(Duration::ZERO).run().unwrap();
        let checkpoint = Checkpoint::read(&file).unwrap();
        assert_eq!(runtime.resume::<wider::Steps>(&checkpoint).unwrap().run().unwrap().totals, 8);
        assert!(runtime.resume::<later::Steps>(&checkpoint).err().unwrap().to_string().contains("version 1"));
        assert!(runtime.resume::<larger::Steps>(&checkpoint).err().unwrap().to_string().contains("payloads"));
    }
}
