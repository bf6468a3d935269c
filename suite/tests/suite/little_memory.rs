//! A job with many waiting joins goes on in a runtime that has little more memory than they take.

use bytemuck::{Pod, Zeroable};
use swingletree::{Backend, Checkpoint, End, Kind, Options, Procedure, Reply, Runtime, Task, graph};

const DEPTH: u32 = 30_000;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Level {
    above: Reply<u32>,
    below: u32,
    ballast: [u32; 24],
}

/// Opens a join at each level, and pauses the job before the last.
pub struct Dive;

impl Procedure for Dive {
    type Graph = Dives;
    type Payload = Level;
    type Scratch = ();

    fn run(level: Level, task: &impl Task<Self>) {
        if level.below == 0 {
            return task.reply(level.above, 0);
        }
        if level.below == 1 {
            task.pause();
        }
        let above = task.join::<Rise>(level, 1).field(|level| &level.below);
        task.spawn::<Self>(Level { above, below: level.below - 1, ..level });
    }
}

pub struct Rise;

impl Procedure for Rise {
    type Graph = Dives;
    type Payload = Level;
    type Scratch = ();
    const KIND: Kind = Kind::Continuation;

    fn run(level: Level, task: &impl Task<Self>) {
        if level.above.is_none() {
            task.accumulate(u64::from(level.below + 1));
        }
        task.reply(level.above, level.below + 1);
    }
}

graph! { pub Dives { totals: u64, procedures: [Dive, Rise] } }

#[test]
fn waiting_joins_come_before_the_reserves_of_more_workers() {
    let folder = tempfile::tempdir().unwrap();
    let (file, mut options) = (folder.path().join("job"), Options::on(Backend::Cpu));
    (options.threads, options.checkpoint) = (Some(1), Some(file.clone()));
    let root = Level { above: Reply::NONE, below: DEPTH, ballast: [0; 24] };
    let mut runtime = Runtime::with(options).unwrap();
    assert_eq!(runtime.job::<Dives>(()).spawn::<Dive>([root]).resumable().run().unwrap().end, End::Paused);

    let resume = |memory| {
        let mut options = Options::on(Backend::Cpu);
        (options.threads, options.memory) = (Some(256), Some(memory));
        Runtime::with(options)?.resume::<Dives>(&Checkpoint::read(&file)?)?.run()
    };
    assert_eq!(resume(6 << 20).unwrap().totals, u64::from(DEPTH));
    let error = resume(2 << 20).unwrap_err().to_string();
    assert!(error.contains("the waiting joins") && error.contains("--memory"), "{error}");
}
