//! Divides a task's time between its subtree and its runs.

use bytemuck::{Pod, Zeroable};
use swingletree::Task;

use crate::graph::heuristics::status;
use crate::graph::random::Random;
use crate::graph::search::env::HasEnv;
use crate::graph::search::group::TaskGroup;

/// In the unit of [`Clock`].
pub(super) const SECOND: f32 = 1e9 / 1024.0;

/// The balance that finished tasks leave is spread over about so many new ones.
const BALANCE_PARTS: i64 = 256;

/// See [`Clock::tick`].
const SMALL_SHARE: f32 = 0.125;

/// A task earns credit while it searches its subtree, and spends it on runs. Times are in units of 1024 ns.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Clock {
    /// How long this task and its donors have worked. That is about how long the job has, on any device.
    age: i64,
    /// The device's time at the last tick, which wraps.
    ticked: u32,
    credit: f32,
}

impl Clock {
    #[inline(always)]
    pub fn age(&self) -> i64 {
        self.age
    }

    /// For when the task starts or goes on. All lanes call it.
    #[inline(always)]
    pub fn start<P: HasEnv>(&mut self, task: &impl Task<P>) {
        self.ticked = TaskGroup::of(task).on_first_lane(|| now(task));
    }

    /// Accounts for the time since the last call. All lanes call it.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn tick<P: HasEnv>(&mut self, task: &impl Task<P>, is_in_run: bool) {
        let portfolio = &task.env().portfolio;
        let [now, improved_at] = TaskGroup::of(task)
            .on_first_lane(|| [now(task).into(), task.cells(portfolio.status).load(status::IMPROVED_AT)]);
        let elapsed = (now as u32).wrapping_sub(self.ticked);
        let share = share(self.age as f32 / SECOND, improved_at as f32 / SECOND).max(portfolio.least_share);
        // A small share is paid to all tasks at the same moments, so that their runs coincide. In between, the code
        // of the runs then stays out of the instruction cache.
        let period = if share < SMALL_SHARE { portfolio.pay_period } else { 1 };
        let paid = (now as u32 & period.wrapping_neg()).wrapping_sub(self.ticked & period.wrapping_neg());
        self.credit += if is_in_run { -(elapsed as f32) } else { paid as f32 * share / (1.0 - share) };
        (self.age, self.ticked) = (self.age + i64::from(elapsed), now as u32);
    }

    /// Whether the task should leave its subtree.
    #[inline(always)]
    pub fn is_due(&self) -> bool {
        self.credit > self.turn()
    }

    #[inline(always)]
    pub fn has_credit(&self) -> bool {
        self.credit > 0.0
    }

    /// A new task's clock. It starts anywhere in its turn, so that some tasks are making runs at every moment, and
    /// takes on a part of what finished tasks have left. One lane calls it.
    #[inline(always)]
    pub fn for_donation<P: HasEnv>(&self, task: &impl Task<P>, random: &mut Random) -> Self {
        let status = task.cells(task.env().portfolio.status);
        let credit = (self.turn() * random.fraction()) as i64 + status.load(status::BALANCE) / BALANCE_PARTS;
        status.fetch_add(status::BALANCE, -credit);
        Self { credit: credit as f32, ..*self }
    }

    /// Leaves a finished task's credit or debt to later ones. Without that, short tasks would each overspend by a
    /// run. One lane calls it.
    #[inline(always)]
    pub fn settle<P: HasEnv>(&self, task: &impl Task<P>) {
        task.cells(task.env().portfolio.status).fetch_add(status::BALANCE, self.credit as i64);
    }

    /// The credit that makes a turn. Coming back costs the subtree its snapshots, so turns grow with the job.
    #[inline(always)]
    fn turn(&self) -> f32 {
        (self.age as f32 / 64.0).clamp(SECOND / 1024.0, SECOND / 4.0)
    }
}

#[inline(always)]
fn now<P: HasEnv>(task: &impl Task<P>) -> u32 {
    (task.nanos() >> 10) as u32
}

/// The share of the time that goes to runs, from the job's age and that of its best solution, in seconds.
///
/// It starts low, and stays so for a quarter of a second, since a proof that takes a moment should not wait for it.
/// It is highest while solutions
/// keep improving, and falls once they have not for long.
#[inline(always)]
fn share(age: f32, improved_at: f32) -> f32 {
    let late = age - 0.25;
    let (ramp, patience) = if improved_at == 0.0 {
        ((late / 2.0).min(0.75), 60.0)
    } else if age < 2.0 * improved_at {
        (late.min(0.875), f32::INFINITY)
    } else {
        ((late / 4.0).min(0.625), 15.0)
    };
    let fading = (patience / (age - improved_at)).clamp(0.25, 1.0);
    ramp * fading
}
