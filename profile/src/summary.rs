//! What `summary.json` holds. Shares are fractions from 0 to 1. On the CPU a warp is a thread.

use serde::{Deserialize, Serialize};

use crate::units::{count, duration, plain};

/// The version of `summary.json`. It rises when a field goes or changes its meaning.
pub const FORMAT: u32 = 1;

/// A count. In JSON it is a decimal string, since it may pass 2^53.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Count(pub u64);

impl From<Count> for String {
    fn from(count: Count) -> Self {
        count.0.to_string()
    }
}

impl TryFrom<String> for Count {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

/// Declares structs that JSON holds, and that may gain fields.
macro_rules! records {
    ($($record:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[non_exhaustive]
        $record
    )*};
}

records! {
    /// The figures of a profile. It prints as a short table, and then the findings.
    pub struct Summary {
        /// [`FORMAT`].
        pub format: u32,
        /// What was run.
        pub title: String,
        /// `cuda`, `cpu` or `sim`.
        pub backend: String,
        /// What ran it.
        pub devices: Vec<Device>,
        /// Whether times within launches are the simulator's, and say nothing of a real device.
        pub virtual_time: bool,
        /// The tasks that ran.
        pub tasks: Count,
        /// How long it took.
        pub seconds: Seconds,
        /// Over all launches.
        pub occupancy: Occupancy,
        /// What the scheduler did.
        pub scheduler: Scheduler,
        /// Of all graphs.
        pub procedures: Vec<Procedure>,
        /// In the order in which they first ran.
        pub graphs: Vec<Graph>,
        /// The costliest first.
        pub findings: Vec<Finding>,
    }

    /// A GPU, the CPU or the simulator.
    pub struct Device {
        /// Such as `NVIDIA H100`.
        pub name: String,
        /// The busy share of its resident warps.
        pub load: f64,
        /// The same for each multiprocessor, simulated block or thread.
        pub tracks: Vec<f64>,
    }

    /// The times of a [`Summary`].
    pub struct Seconds {
        /// Within launches. All shares of time are of this.
        pub kernel: f64,
        /// From submitting tasks until results were back, by the host's clock.
        pub run: f64,
        /// Spent on fetching the profile, besides.
        pub profiling: f64,
        /// The longest column of the timeline. Early ones are shorter.
        pub resolution: f64,
    }

    /// Three shares, each of the one before.
    pub struct Occupancy {
        /// Resident warps, of those that the device could hold.
        pub resident: f64,
        /// Warps in a procedure, of those resident.
        pub busy: f64,
        /// Lanes with a task, of those in busy warps.
        pub lanes: f64,
    }

    /// The first four fields are shares of the resident warps' time, and add up to 1.
    pub struct Scheduler {
        /// In procedures.
        pub procedures: f64,
        /// Choosing a procedure, spilling, looking for idle warps, and gathering teams.
        pub queue_work: f64,
        /// Giving and receiving tasks.
        pub hand_over: f64,
        /// Waiting for tasks.
        pub idle: f64,
        /// How often a stack's oldest tasks moved to global memory.
        pub spills: Count,
        /// How often a warp was given tasks.
        pub hand_overs: Count,
        /// The mean time from posting those until they were in the receiver's stack.
        pub hand_over_seconds: f64,
        /// Until nine tenths of a launch's most busy warps were busy, summed over launches.
        pub ramp_up_seconds: f64,
        /// After half of those were last busy, summed over launches.
        pub tail_seconds: f64,
        /// Kernel launches.
        pub launches: Count,
        /// To and from the device, without the profile.
        pub bytes_copied: Count,
        /// The most bytes of tasks that had overflowed to the host.
        pub overflow_bytes: Count,
    }

    /// One procedure of one graph.
    pub struct Procedure {
        /// As its graph lists it.
        pub name: String,
        /// Its graph's name.
        pub graph: String,
        /// The tasks that ran.
        pub tasks: Count,
        /// How often a warp or a team ran some of them at once.
        pub batches: Count,
        /// The threads of a task.
        pub threads: u32,
        /// The share of lanes that had a task, weighted by time.
        pub lanes: f64,
        /// What `lanes` would be if every batch were full.
        pub most_lanes: f64,
        /// The time that warps spent in it, added up.
        pub seconds: f64,
        /// Its share of all procedures' time.
        pub share: f64,
        /// The mean of its tasks in the warps' queues, while its graph ran. A range counts once.
        pub mean_depth: f64,
        /// The most, as the mean over a column of the timeline.
        pub peak_depth: f64,
        /// Its tasks by how long their batch took.
        pub histogram: Vec<Bin>,
        /// The tasks that it made.
        pub spawns: Vec<Spawns>,
    }

    /// The tasks that took from half of a time up to that time.
    pub struct Bin {
        /// That time.
        pub under_seconds: f64,
        /// How many.
        pub tasks: Count,
    }

    /// The tasks that one procedure made of another in its graph.
    pub struct Spawns {
        /// The other.
        pub name: String,
        /// How many.
        pub tasks: Count,
    }

    /// A graph, as it was laid out in its longest launch.
    pub struct Graph {
        /// As `graph!` has it.
        pub name: String,
        /// How long its launches lasted.
        pub seconds: f64,
        /// The warps on a multiprocessor.
        pub warps: f64,
        /// The most that one holds of any kernel.
        pub most_warps: u32,
        /// Why there were no more.
        pub limit: Limit,
        /// A thread's registers, or 0 unless on a GPU.
        pub registers: u32,
        /// The warps of a block.
        pub block_warps: u32,
        /// A block's shared memory.
        pub shared_bytes: u32,
        /// What that holds, all warps' parts of a kind together.
        pub shared_memory: Vec<Part>,
    }

    /// Some of a block's shared memory.
    pub struct Part {
        /// What it is for.
        pub purpose: String,
        /// The procedure whose stacks it holds, if it does.
        pub procedure: Option<String>,
        /// Its size.
        pub bytes: u32,
    }

    /// Something that cost time.
    pub struct Finding {
        /// What kind of thing.
        pub kind: FindingKind,
        /// What was seen.
        pub text: String,
        /// What to try.
        pub advice: String,
    }
}

/// What keeps more warps from being resident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limit {
    /// The device is full.
    Nothing,
    /// No further block's registers fit.
    Registers,
    /// No further block's shared memory fits.
    SharedMemory,
    /// The warps that are left over are too few for a block.
    BlockSize,
    /// Fewer blocks were launched than fit.
    Launch,
}

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// Only one warp at a time had work.
    Chain,
    /// Work was slow to spread.
    RampUp,
    /// A few warps went on long after the others.
    Tail,
    /// Warps were idle in the middle of the run.
    Idle,
    /// A procedure's batches were short of tasks.
    ShortQueue,
    /// A procedure's width or scratch leaves lanes empty even in a full batch.
    NarrowBatch,
    /// A procedure spawned its children from a loop.
    SpawnLoop,
    /// Few warps were resident.
    Residency,
    /// Queue work took long.
    QueueWork,
    /// Hand-overs took long.
    HandOver,
    /// Much of the run was outside launches.
    Host,
    /// A kind from a later version.
    #[serde(other)]
    Other,
}

impl Summary {
    pub(crate) fn heading(&self) -> String {
        let devices: Vec<_> = self.devices.iter().map(|device| device.name.as_str()).collect();
        let (tasks, time) = (count(self.tasks.0), duration(self.seconds.kernel));
        let clock = if self.virtual_time { " of virtual time" } else { "" };
        let plural = if self.tasks.0 == 1 { "" } else { "s" };
        plain(&format!("{tasks} task{plural} in {time}{clock} on {} ({})", self.backend, devices.join(", ")))
    }

    /// A procedure's name, with its graph's where there are several.
    pub(crate) fn label(&self, procedure: &Procedure) -> String {
        let Procedure { name, graph, .. } = procedure;
        if self.graphs.len() > 1 { format!("{graph}::{name}") } else { name.clone() }
    }

    /// The lanes of a warp.
    pub(crate) fn width(&self) -> u32 {
        if self.backend == "cpu" { 1 } else { 32 }
    }

    /// What workers are called.
    pub(crate) fn workers(&self) -> &'static str {
        if self.backend == "cpu" { "threads" } else { "warps" }
    }

    /// What a track is called.
    pub(crate) fn track(&self) -> &'static str {
        match self.backend.as_str() {
            "cpu" => "thread",
            "sim" => "block",
            _ => "SM",
        }
    }

    /// The graph that ran longest.
    pub(crate) fn main_graph(&self) -> Option<&Graph> {
        self.graphs.iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds))
    }
}
