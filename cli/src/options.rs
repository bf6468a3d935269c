//! The options that every workload takes.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use clap::{Args, ValueEnum, value_parser};
use swingletree::{Backend, Options};

use crate::exit::bad_input;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum BackendChoice {
    /// The GPU if there is one, and otherwise the CPU
    Auto,
    /// The GPU, or an error
    Cuda,
    /// Native threads
    Cpu,
    /// The GPU's scheduler in a simulator: slow, and the same for a seed
    Sim,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Options of every workload")]
pub struct Common {
    /// What runs the tasks
    #[arg(short, long, value_enum, default_value = "auto", ignore_case = true)]
    pub backend: BackendChoice,

    /// The CPU's threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=4096))]
    pub threads: Option<u32>,

    /// The GPU's number
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pub devices: Vec<u32>,

    /// The blocks to launch [default: as many as the GPU holds]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=65536))]
    pub blocks: Option<u32>,

    /// The simulator's seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// The most memory to use on the device, such as 512MiB or 8G
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<ByteSize>,

    /// The most host memory for tasks that overflow from the device
    #[arg(long, value_name = "SIZE")]
    pub host_memory: Option<ByteSize>,

    /// Stop early, with a partial result
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub time_limit: Option<Duration>,

    /// Record where the time goes, and write summary.json, trace.json and report.html there
    #[arg(long, value_name = "DIR")]
    pub profile: Option<PathBuf>,

    /// Print one JSON object and nothing else
    #[arg(long)]
    pub json: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a number of seconds, at least 0")
}

impl Common {
    /// The time limit counts from `began`.
    pub fn runtime_options(&self, began: Instant) -> anyhow::Result<Options> {
        let mut options = Options::default();
        options.backend = match self.backend {
            // A device that is asked for by number must be there.
            BackendChoice::Auto => (!self.devices.is_empty()).then_some(Backend::Cuda),
            BackendChoice::Cuda => Some(Backend::Cuda),
            BackendChoice::Cpu => Some(Backend::Cpu),
            BackendChoice::Sim => Some(Backend::Sim),
        };
        options.device = match self.devices[..] {
            [] => 0,
            [device] => device,
            _ => return Err(bad_input("a run uses one GPU; give `--devices` one number")),
        };
        options.threads = self.threads;
        options.blocks = self.blocks;
        options.seed = self.seed;
        options.memory = self.memory.map(|size| size.as_u64());
        options.host_memory = self.host_memory.map(|size| size.as_u64());
        options.deadline = self.time_limit.and_then(|limit| began.checked_add(limit));
        options.profile = self.profile.as_deref().map(crate::profile::prepare).transpose()?.is_some();
        Ok(options)
    }
}
