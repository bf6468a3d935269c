//! The parts of a summary. A field that came after format 1 has a default, so that stored profiles still open.

use serde::{Deserialize, Serialize};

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
    /// A GPU, the CPU or the simulator.
    pub struct Device {
        /// Such as `NVIDIA H100`.
        pub name: String,
        /// The busy share of its resident warps.
        pub load: f64,
        /// The same for each multiprocessor, simulated block or thread.
        pub tracks: Vec<f64>,
    }

    /// How long a run took.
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

    /// `resident`, `busy` and `lanes` are each a share of the one before.
    pub struct Occupancy {
        /// Resident warps, of those that the device could hold.
        pub resident: f64,
        /// Warps in a procedure, of those resident.
        pub busy: f64,
        /// Lanes at work, of those in busy warps: they have a task, and do not wait for a longer one.
        pub lanes: f64,
        /// Lanes with a task, of those in busy warps.
        #[serde(default)]
        pub filled: f64,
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
        /// The part of `procedures` that is the scheduler's too: see [`Procedure::scheduling`].
        pub in_procedures: Option<f64>,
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
        /// The share of its warps' lanes that were at work, weighted by time: `filled * (1 - divergence)`.
        pub lanes: f64,
        /// The share of those lanes that had a task.
        #[serde(default)]
        pub filled: f64,
        /// The share of the filled lanes' time in which they waited for the longest task of their batch.
        /// `None` on the CPU.
        pub divergence: Option<f64>,
        /// The share of its time that was the scheduler's: between its tasks, and in their spawns, joins and
        /// replies. `None` in the simulator, and on the CPU if it ran too briefly to be sampled.
        pub scheduling: Option<f64>,
        /// What `filled` would be if every batch were full.
        pub most_lanes: f64,
        /// The time that warps spent in it, added up.
        pub seconds: f64,
        /// Its share of all procedures' time.
        pub share: f64,
        /// The mean of its tasks in all warps' queues together, while its graph ran. A range counts once.
        pub mean_depth: f64,
        /// The most, as the mean over a column of the timeline.
        pub peak_depth: f64,
        /// Its tasks by how long their batch took.
        pub histogram: Vec<Bin>,
        /// The tasks that it made.
        pub spawns: Vec<Spawns>,
        /// The author's spans that it entered.
        #[serde(default)]
        pub spans: Vec<Span>,
        /// The author's counters that it added to.
        #[serde(default)]
        pub counters: Vec<Counter>,
        /// Its part of the kernel, on a GPU.
        pub code: Option<ProcedureCode>,
    }

    /// One of a graph's `spans`, within one procedure.
    pub struct Span {
        /// As the graph lists it.
        pub name: String,
        /// How often a thread entered it.
        pub entries: Count,
        /// Its share of the time of the procedure's filled lanes. `None` on the CPU if that was too brief to
        /// be sampled.
        pub share: Option<f64>,
    }

    /// One of a graph's `counters`, within one procedure.
    pub struct Counter {
        /// As the graph lists it.
        pub name: String,
        /// What the procedure's tasks added to it.
        pub total: Count,
    }

    /// One procedure's part of a kernel, as far as the PTX shows it.
    pub struct ProcedureCode {
        /// An estimate of the registers that it needs.
        pub registers: u32,
        /// The stack frames that it indexes or calls with, in local memory.
        pub frame_bytes: u32,
        /// Its PTX instructions, with those of the loop that runs its batches.
        pub instructions: u32,
    }

    /// A graph's kernel, as it runs without a profile.
    pub struct Code {
        /// A thread's local memory: its register spills, and the stack frames of its calls.
        pub local_bytes: u32,
        /// What the kernel's register spills store. `None` if the driver compiled it.
        pub spilled_bytes: Option<u32>,
        /// The size of its machine code, likewise.
        pub bytes: Option<u32>,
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
        /// The procedure that needs the most of what `limit` names, if a procedure is the cause.
        pub limited_by: Option<String>,
        /// A thread's registers, or 0 unless on a GPU.
        pub registers: u32,
        /// The warps of a block.
        pub block_warps: u32,
        /// A block's shared memory.
        pub shared_bytes: u32,
        /// What that holds, all warps' parts of a kind together.
        pub shared_memory: Vec<Part>,
        /// Its kernel, on a GPU.
        pub code: Option<Code>,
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
    /// Lanes waited for the longest task of their batch.
    Divergence,
    /// A procedure's tasks were small beside what it took to schedule them.
    SmallTasks,
    /// A procedure keeps values in local memory.
    LocalMemory,
    /// Workers were idle while others held enough tasks for all.
    Imbalance,
    /// No task ran in most of the ramp-up or the tail.
    NoTask,
    /// The CPU had more threads than cores.
    Oversubscribed,
    /// The run was too short to judge.
    ShortRun,
    /// A kind from a later version.
    #[serde(other)]
    Other,
}
