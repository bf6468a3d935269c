//! The executors and the settings that every test runs with.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;
use std::{env, io, process, thread};

use swingletree::{Backend, Device, Options, Runtime};

/// Makes tests for every executor from functions that take a [`Machine`].
macro_rules! everywhere {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn cpu() {
                $crate::machine::on_cpu(super::$test);
            }

            #[test]
            fn sim() {
                $crate::machine::on_sim(super::$test);
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn cuda() {
                $crate::machine::on_gpu(super::$test);
            }
        }
    )+};
}

/// One way to run a test.
pub struct Machine {
    options: Options,
}

impl Machine {
    pub fn start(&self) -> Runtime {
        self.start_with(|_| {})
    }

    pub fn start_with(&self, change: impl FnOnce(&mut Options)) -> Runtime {
        let mut options = self.options.clone();
        change(&mut options);
        Runtime::with(options).unwrap()
    }

    /// A runtime with one worker or one team, which never pauses by itself.
    pub fn start_alone(&self) -> Runtime {
        self.start_with(|options| {
            (options.threads, options.blocks, options.block_threads) = (Some(1), Some(1), Some(32));
            options.slice = None;
        })
    }

    /// Two of this machine's kind, and for some seeds more of any.
    pub fn several(&self) -> Vec<Device> {
        if self.is_sanitized() {
            return [[Device::Cuda(0), Device::Cpu], [Device::Cpu, Device::Cuda(0)]][self.seed() as usize]
                .to_vec();
        }
        let own = match self.options.backend {
            Some(Backend::Cuda) => Device::Cuda(0),
            Some(Backend::Sim) => Device::Sim,
            _ => Device::Cpu,
        };
        [own, own, Device::Cpu, own, Device::Cpu][..[2, 3, 5][self.seed() as usize % 3]].to_vec()
    }

    pub fn start_several(&self) -> Runtime {
        self.start_with(|options| {
            options.devices = self.several();
            options.threads.get_or_insert(2);
        })
    }

    pub fn is(&self, backend: Backend) -> bool {
        self.options.backend == Some(backend)
    }

    /// Under `compute-sanitizer`, a launch that is made while another kernel runs holds up the host's
    /// side of both.
    fn is_sanitized(&self) -> bool {
        self.is(Backend::Cuda) && self.options.blocks.is_some()
    }

    /// Whether stacks and the stream of outputs are as small as they can be.
    pub fn is_tiny(&self) -> bool {
        self.options.tiny_stacks || self.is(Backend::Sim)
    }

    pub fn seed(&self) -> u32 {
        self.options.seed as u32
    }

    /// Like [`scale`](Self::scale), for tasks that each emit. A tiny stream takes few at a time.
    pub fn scale_outputs(&self, size: u32) -> u32 {
        self.scale(size).min(if self.is_tiny() { 4 * size } else { 32 * size })
    }

    /// A size that keeps this machine busy, from one that suits the simulator.
    pub fn scale(&self, size: u32) -> u32 {
        match self.options.backend {
            Some(Backend::Sim) => size,
            Some(Backend::Cuda) if self.options.blocks.is_none() => 256 * size,
            _ => 8 * size,
        }
    }
}

/// Odd seeds make everything happen at once: stacks are tiny, and launches pause all the time.
fn options(backend: Backend, seed: u64, slice: Duration) -> Options {
    let mut options = Options::on(backend);
    options.seed = seed;
    options.tiny_stacks = seed % 2 == 1;
    options.slice = options.tiny_stacks.then_some(slice);
    options
}

fn given_blocks() -> Option<u32> {
    env::var("SUITE_BLOCKS").ok().map(|blocks| blocks.parse().unwrap())
}

pub fn on_cpu(test: fn(&Machine)) {
    for (seed, threads) in (0..).zip([4, 3, 1]) {
        let mut options = options(Backend::Cpu, seed, Duration::from_millis(1));
        options.threads = Some(threads);
        run(test, options);
    }
}

pub fn on_sim(test: fn(&Machine)) {
    let seeds = env::var("SUITE_SEEDS").unwrap_or_else(|_| "0..4".to_owned());
    let (first, end) = seeds.split_once("..").expect("SUITE_SEEDS is a range, such as 0..100");
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        // A slice of no time does not depend on the host's clock, so the seed replays.
        let mut options = options(Backend::Sim, seed, Duration::ZERO);
        options.blocks = given_blocks();
        options.block_threads = [None, Some(96), Some(160)][seed as usize % 3];
        run(test, options);
    }
}

pub fn on_gpu(test: fn(&Machine)) {
    // While one runtime lives, the others need not wait for a new context.
    static CONTEXT: OnceLock<Mutex<Runtime>> = OnceLock::new();
    CONTEXT.get_or_init(|| Mutex::new(Runtime::with(Options::on(Backend::Cuda)).unwrap()));
    for seed in 0..2 {
        let mut options = options(Backend::Cuda, seed, Duration::from_millis(2));
        options.blocks = given_blocks();
        options.block_threads = (seed == 1).then_some(160);
        run(test, options);
    }
}

/// A hung kernel cannot be stopped, so a hang ends the whole process.
fn run(test: fn(&Machine), options: Options) {
    let patience = env::var("SUITE_PATIENCE").map_or(300, |seconds| seconds.parse().unwrap());
    let name = format!("{} with {options:?}", thread::current().name().unwrap_or("a test"));
    println!("{name}");
    let (_running, ended) = mpsc::channel::<()>();
    thread::spawn(move || {
        if ended.recv_timeout(Duration::from_secs(patience)) == Err(RecvTimeoutError::Timeout) {
            _ = writeln!(io::stderr(), "hung: {name}");
            process::exit(1);
        }
    });
    test(&Machine { options });
}
