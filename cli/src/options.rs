//! The options that every workload takes.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use clap::{Args, ValueEnum, value_parser};
use swingletree::{Backend, Device, Options};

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

/// One item of `--devices`.
#[derive(Clone, Copy)]
pub enum DeviceChoice {
    One(Device),
    AllGpus,
}

const CHECKPOINT_EVERY: Duration = Duration::from_secs(60);
const MOST_DEVICES: usize = 256;

#[derive(Args, Clone)]
#[command(next_help_heading = "Options of every workload")]
pub struct Common {
    /// What runs the tasks
    #[arg(short, long, value_enum, default_value = "auto", ignore_case = true)]
    pub backend: BackendChoice,

    /// The CPU's threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=4096))]
    pub threads: Option<u32>,

    /// The devices to share the work: GPU numbers, `all` GPUs, `cpu` or `sim`, such as 0,1 or all,cpu
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = device)]
    pub devices: Vec<DeviceChoice>,

    /// The blocks to launch [default: as many as the GPU holds]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=65536))]
    pub blocks: Option<u32>,

    /// The simulator's seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// The most memory to use on each device, such as 512MiB or 8G
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<ByteSize>,

    /// The most host memory for tasks that overflow from the device
    #[arg(long, value_name = "SIZE")]
    pub host_memory: Option<ByteSize>,

    /// Stop early, with a partial result
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub time_limit: Option<Duration>,

    /// Save the run there on an early stop, on SIGUSR1 and now and then, for `swingletree resume`
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,

    /// The time between checkpoints [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub checkpoint_every: Option<Duration>,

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

fn device(text: &str) -> Result<DeviceChoice, &'static str> {
    Ok(DeviceChoice::One(match text.trim().to_ascii_lowercase().as_str() {
        "all" => return Ok(DeviceChoice::AllGpus),
        "cpu" => Device::Cpu,
        "sim" => Device::Sim,
        number => Device::Cuda(number.parse().map_err(|_| "expected a GPU's number, `all`, `cpu` or `sim`")?),
    }))
}

impl Common {
    /// With another back end than the GPU, a number stands for one more of that.
    fn named_devices(&self, backend: Option<Backend>) -> anyhow::Result<Vec<Device>> {
        if self.devices.len() > MOST_DEVICES {
            return Err(bad_input(format_args!("`--devices` takes at most {MOST_DEVICES}")));
        }
        let mut devices = Vec::new();
        for choice in &self.devices {
            match (*choice, backend) {
                (DeviceChoice::One(device @ (Device::Cpu | Device::Sim)), _) => devices.push(device),
                (_, Some(Backend::Cpu)) => devices.push(Device::Cpu),
                (_, Some(Backend::Sim)) => devices.push(Device::Sim),
                (DeviceChoice::One(device), _) => devices.push(device),
                (DeviceChoice::AllGpus, _) => {
                    devices.extend((0..swingletree::gpus()?.len().max(1) as u32).map(Device::Cuda));
                }
            }
        }
        if backend == Some(Backend::Cuda)
            && devices.first().is_some_and(|first| first.backend() != Backend::Cuda)
        {
            return Err(bad_input("with `--backend cuda`, `--devices` must begin with a GPU"));
        }
        Ok(devices)
    }

    /// The time limit counts from `began`.
    pub fn deadline(&self, began: Instant) -> Option<Instant> {
        self.time_limit.and_then(|limit| began.checked_add(limit))
    }

    pub fn runtime_options(&self, began: Instant) -> anyhow::Result<Options> {
        let mut options = Options::default();
        options.backend = match self.backend {
            BackendChoice::Auto => None,
            BackendChoice::Cuda => Some(Backend::Cuda),
            BackendChoice::Cpu => Some(Backend::Cpu),
            BackendChoice::Sim => Some(Backend::Sim),
        };
        options.devices = self.named_devices(options.backend)?;
        options.backend = options.devices.first().map(|first| first.backend()).or(options.backend);
        if self.checkpoint.is_none() && self.checkpoint_every.is_some() {
            return Err(bad_input("`--checkpoint-every` needs `--checkpoint FILE`"));
        }
        options.checkpoint = self.checkpoint.clone();
        options.checkpoint_every = Some(self.checkpoint_every.unwrap_or(CHECKPOINT_EVERY));
        options.threads = self.threads;
        options.blocks = self.blocks;
        options.seed = self.seed;
        options.memory = self.memory.map(|size| size.as_u64());
        options.host_memory = self.host_memory.map(|size| size.as_u64());
        options.deadline = self.deadline(began);
        options.profile = self.profile.is_some();
        Ok(options)
    }
}
