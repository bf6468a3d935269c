//! The types of a profile.

use std::ops::Range;

use swingletree_device::abi::trace::Scale;

use super::code::Code;
use super::launch::Stages;
use crate::describe::Description;

/// A column is at most a 256th of the time before it, or a microsecond.
pub const SCALE: Scale = Scale(8);

/// Where the time of all of a runtime's jobs went. Times are those of the first device, while counts of
/// tasks are of all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// How long the launches lasted. In the simulator, time is virtual.
    pub nanos: u64,
    /// When each of the first 256 launches ended.
    pub launch_ends: Vec<u64>,
    /// How long launches took until nine tenths of their most busy warps were busy.
    pub ramp_up_nanos: u64,
    /// How long they went on after half of those were last busy.
    pub tail_nanos: u64,
    /// When the ramp-up of each of the first 256 launches ended, and when its tail began.
    pub steady: Vec<Range<u64>>,
    /// What the workers did in the launches' ramp-ups, in their tails, and in between.
    pub stages: Stages,
    /// The donations of tasks that workers received.
    pub hand_overs: u64,
    /// The sum of their times from being posted until they were in the taker's stack.
    pub hand_over_nanos: u64,
    /// The warps that the device could have held.
    pub capacity: Vec<f64>,
    /// The warps that saw to their queues, between time slices.
    pub queue_work: Vec<f64>,
    /// The warps that gave or received tasks.
    pub handing_over: Vec<f64>,
    /// The warps in procedures, each counted as the share of its lanes that had a task.
    pub filled: Vec<f64>,
    /// For each track, its resident warps. A track is a multiprocessor, a simulated block or a
    /// CPU thread.
    pub resident: Vec<Vec<f32>>,
    /// In the order in which they first ran.
    pub graphs: Vec<GraphProfile>,
    /// For each device after the first, the load on each of its tracks.
    pub other_devices: Vec<Vec<Load>>,
}

/// The time that a track's warps spent, added up.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Load {
    /// In procedures.
    pub running: f64,
    /// In launches.
    pub resident: f64,
}

/// One graph of a [`Profile`], over all its jobs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GraphProfile {
    /// Its layout in its longest launch.
    pub description: Description,
    /// How many warps the device held in that launch, and why.
    pub residency: Residency,
    /// How long its launches lasted.
    pub nanos: u64,
    /// In the order of [`Description::procedures`].
    pub procedures: Vec<ProcedureProfile>,
    /// What the compiler made of it, on a GPU.
    pub code: Option<Code>,
    /// The names of its `spans`.
    pub spans: &'static [&'static str],
    /// The names of its `counters`.
    pub counters: &'static [&'static str],
    pub(super) symbol: &'static str,
    pub(super) longest_launch: u64,
}

/// One procedure of a [`GraphProfile`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ProcedureProfile {
    /// Whether it is [cold](swingletree_device::Procedure::COLD), and so sets no limit on the resident warps.
    pub is_cold: bool,
    /// Its tasks, by the time of the batch that they ran in: entry `n` counts those under `2^n`
    /// nanoseconds. Batches that ran back to back all count with their mean time.
    pub histogram: Vec<u64>,
    /// How often a warp, or a team of them, ran some of its tasks at once.
    pub batches: u64,
    /// Its part of the sum of [`Profile::filled`].
    pub filled: f64,
    /// For each procedure of the graph, the tasks that this one made of it. A continuation is
    /// made by the task that gives its last answer.
    pub spawns: Vec<u64>,
    /// The children of its own procedure that came after a task's second, and so could not stay in
    /// registers. Only counted where the first two can: for small one-thread tasks, newest first.
    pub late_children: u64,
    /// For each track, the warps that ran it.
    pub running: Vec<Vec<f32>>,
    /// Its tasks in the workers' queues. A range counts once.
    pub depth: Vec<f64>,
    /// The greatest mean depth in any column of a launch.
    pub peak_depth: f64,
    /// The steps that its lanes took, estimated from a sample of its batches. On a GPU a step is an instruction,
    /// and in the simulator an atomic or a group operation. Zero if it has neither a loop nor a long branch.
    pub steps: f64,
    /// What `steps` would be if each lane had taken as many as the longest of its batch.
    pub longest_steps: f64,
    /// The length of its time slices: in ticks of the warps' clocks, or on the CPU in samples.
    pub ticks: u64,
    /// The part of `ticks` that was the scheduler's: between tasks, and in their spawns, joins and replies.
    pub scheduling_ticks: u64,
    /// In the order of [`GraphProfile::spans`].
    pub spans: Vec<SpanProfile>,
    /// What its tasks added to each of [`GraphProfile::counters`].
    pub counters: Vec<u64>,
}

/// One of an author's spans, in one procedure.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SpanProfile {
    /// How often a thread entered it.
    pub entries: u64,
    /// The [ticks](ProcedureProfile::ticks) that lanes spent in it, added up.
    pub ticks: f64,
}

/// How many warps of a kernel a track holds.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Residency {
    /// The multiprocessors, simulated blocks or CPU threads.
    pub tracks: u32,
    /// The most warps that a track holds of any kernel.
    pub most_warps: u32,
    /// The most that it holds of this one.
    pub warps: u32,
    /// The warps that were launched, on all tracks together.
    pub launched: u32,
    /// A thread's registers. Zero unless on a GPU.
    pub registers: u32,
    /// The warps that a track's registers have room for.
    pub by_registers: u32,
    /// The warps that its shared memory has room for.
    pub by_shared_memory: u32,
}

impl Residency {
    /// A device that has a track for each block.
    pub(crate) fn unlimited(blocks: u32, warps: u32) -> Self {
        let (by_registers, by_shared_memory, launched) = (warps, warps, blocks * warps);
        Self {
            tracks: blocks,
            most_warps: warps,
            warps,
            launched,
            registers: 0,
            by_registers,
            by_shared_memory,
        }
    }
}

impl Profile {
    /// The load on each track of the first device.
    pub fn loads(&self) -> Vec<Load> {
        let sum = |series: &Vec<f32>| series.iter().map(|value| f64::from(*value)).sum::<f64>();
        let procedures = || self.graphs.iter().flat_map(|graph| &graph.procedures);
        let running =
            |track| procedures().filter_map(|procedure| procedure.running.get(track)).map(sum).sum();
        let tracks = self.resident.iter().enumerate();
        tracks.map(|(track, resident)| Load { running: running(track), resident: sum(resident) }).collect()
    }

    /// How many columns there are.
    pub fn columns(&self) -> usize {
        self.nanos.checked_sub(1).map_or(0, |last| SCALE.bucket(last) as usize + 1)
    }

    /// The time that a column covers.
    pub fn column(&self, index: usize) -> Range<u64> {
        SCALE.start(index as u32)..SCALE.start(index as u32 + 1).min(self.nanos)
    }
}

impl ProcedureProfile {
    /// The tasks that ran.
    pub fn tasks(&self) -> u64 {
        self.histogram.iter().sum()
    }
}
