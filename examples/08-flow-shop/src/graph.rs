use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use swingletree::math::{Bits, Packed, SetBits};
use swingletree::{Input, Payload, Task, graph, procedure};

pub const JOBS: usize = 25;
pub const MACHINES: usize = 20;

/// A schedule grows from both ends, and one instruction serves both: the low half of a word belongs to the
/// machine with its index, and the high half to the machine that is as far from the last.
///
/// A row has 32 words, so that no two lanes meet in a bank of shared memory.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tables {
    /// For each machine, the time of each job.
    pub times: [[u32; 32]; MACHINES],
    /// For half the machines and each five jobs, the time of each subset of those.
    pub sums: [[[u32; 32]; JOBS / 5]; MACHINES / 2],
}

/// The first and the last jobs of a schedule.
#[derive(Clone, Copy, Default, Payload)]
pub struct Node {
    /// When the first jobs leave each machine, and how long before the end the last jobs reach it.
    pub ends: [u32; MACHINES],
    /// The jobs in the order in which they were placed, five bits each, with the latest lowest.
    pub path: [u64; 2],
    /// For the next job and then for each of `path`, a bit that says whether it joins the last jobs.
    pub at_end: u32,
    pub free: u32,
}

impl Node {
    pub fn place(mut self, job: u32, tables: &Tables) -> Self {
        let (half, mut end) = (if self.at_end & 1 == 1 { 0xffff_0000 } else { 0xffff }, 0u32);
        for (free_at, times) in self.ends.iter_mut().zip(&tables.times) {
            end = end.max_u16x2(*free_at) + (times[job as usize] & half);
            *free_at = end;
        }
        let [low, high] = self.path;
        Self {
            path: [low << 5 | u64::from(job), high.funnel_left(low, 5)],
            free: self.free ^ 1 << job,
            ..self
        }
    }

    /// Of a complete schedule.
    pub fn makespan(&self) -> u32 {
        let through = |machine| (self.ends[machine] & 0xffff) + (self.ends[MACHINES - 1 - machine] >> 16);
        (0..MACHINES).map(through).fold(0, u32::max)
    }

    /// Bounds each free job at both ends, and chooses the end whose children have less room below `best`.
    /// Returns the jobs that may be placed there.
    pub fn branch(self, tables: &Tables, best: u32) -> (Self, SetBits<u32>) {
        let subset = |part: usize| self.free as usize >> (5 * part) & 31;
        let work: [u32; MACHINES / 2] =
            from_fn(|machine| (0..JOBS / 5).map(|part| tables.sums[machine][part][subset(part)]).sum());
        // Once the next job starts on a machine, all free jobs and then the far end are still to come.
        let tails: [u32; MACHINES] = from_fn(|machine| match (work.get(machine), MACHINES - 1 - machine) {
            (Some(work), mirror) => work + self.ends[mirror].rotate_left(16),
            (None, mirror) => (work[mirror] + self.ends[mirror]).rotate_left(16),
        });
        let (mut first, mut last, mut balance) = (0u32, 0u32, 0);
        for job in self.free.set_bits().rev() {
            let (mut start, mut bound) = (self.ends[0], self.ends[0] + tails[0]);
            for (machine, times) in (1..MACHINES).zip(&tables.times) {
                start = start.add_u16x2(times[job as usize]).max_u16x2(self.ends[machine]);
                bound = start.add_u16x2(tails[machine]).max_u16x2(bound);
            }
            let (as_first, as_last) = (best.min(bound & 0xffff), best.min(bound >> 16));
            first |= if as_first < best { 1 << job } else { 0 };
            last |= if as_last < best { 1 << job } else { 0 };
            balance += as_last as i32 - as_first as i32;
        }
        let at_end = self.at_end << 1 | u32::from(balance > 0);
        (Self { at_end, ..self }, if balance > 0 { last } else { first }.set_bits())
    }
}

#[procedure(FlowShop, each = SetBits<u32>)]
pub fn expand(parent: Node, job: u32, task: &impl Task) {
    let tables = &task.tables().all[0];
    let (node, jobs) = parent.place(job, tables).branch(tables, task.best() as u32);
    if node.free == 0 && task.improve(node.makespan().into()) {
        task.emit(node);
    }
    task.spawn_each::<Expand>(node, jobs);
}

graph! {
    pub FlowShop {
        env: Input<Tables>,
        tables: { all: [Tables] = env },
        output: Node,
        procedures: [Expand],
        registers: 128,
    }
}
