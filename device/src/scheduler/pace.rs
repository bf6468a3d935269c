//! How often a worker looks up from its tasks, in ticks of about half a nanosecond.

use super::worker::Worker;
use crate::Graph;
use crate::abi::Launch;
use crate::hardware::Hardware;

/// Between looks for idle workers, after a look that found many.
pub const EAGER_TICKS: u32 = 4_000;
/// Between looks while all workers are busy, or while there is nothing to give.
pub const LAZY_TICKS: u32 = 128_000;
/// A worker that has looked this often is in a long launch, and takes three times as long between looks.
const SETTLED_LOOKS: u32 = 256;
/// Between a busy worker's reports, and its tries at polling the host.
pub const HOST_TICKS: u32 = 2_000_000;
/// Workers begin to poll the host at this many different times, so that it is heard at once.
pub const POLL_STAGGERS: u32 = 256;
/// Between polls of the host by any worker, in nanoseconds.
pub const POLL_NANOS: u64 = 50_000;
/// A team stays together at least this long, since it takes time to gather.
pub const TEAM_TICKS: u32 = 20_000;
/// A step that takes this long is worth handing over even a single task for.
pub const HEAVY_TICKS: u32 = 16_000;
/// A task that has run this long is asked to make way for others.
pub const LONG_TICKS: u32 = 400_000;
/// So that no procedure starves, a choice goes by turn now and then: the 16th after taking up work,
/// the 32nd and so on, and then one in so many. More would let a producer outrun its consumer.
pub const FAIR_TURNS: (u32, u32) = (16, 2048);

/// The time until a worker's next look, after the last of its `looks` found nobody idle.
#[inline(always)]
pub fn grown(patience: u32, looks: u32) -> u32 {
    (2 * patience).min(if looks < SETTLED_LOOKS { LAZY_TICKS } else { 3 * LAZY_TICKS })
}

/// The time until a worker's next look, after one that found those of a station `idle`. It halves with each
/// eighth of them. If one idle worker made all who see it eager, their looks would cost more than it can do.
#[inline(always)]
pub fn hurried<H: Hardware>(idle: u64, launch: &Launch) -> u32 {
    let resting = idle.count_ones() * launch.block.least_team;
    let halvings =
        (1..=5).filter(|eighths| 8 * resting >= eighths * launch.workers.min(H::station_workers())).count();
    (LAZY_TICKS >> halvings).max(EAGER_TICKS)
}

/// Reads the clock after 1, 2, 4 and so on steps, since a step may take nanoseconds or milliseconds.
pub struct Pacer {
    /// The steps that are left of this stride. The burst counts it down.
    pub left: u32,
    stride: u32,
    /// The steps up to the end of this stride.
    steps: u32,
}

impl Pacer {
    pub const START: Self = Self { left: 1, stride: 1, steps: 1 };

    /// Whether the burst should end. Without `can_give` it ends seldom.
    #[inline(always)]
    pub fn is_up<G: Graph, H: Hardware>(
        &mut self,
        worker: &Worker<'_, G, H>,
        can_give: impl FnOnce() -> bool,
    ) -> bool {
        if self.left != 0 {
            return false;
        }
        let (warp, state, now) = (worker.warp, worker.warp.state(), H::clock());
        let (elapsed, patience) = (now.wrapping_sub(state.looked.get()), state.patience.get());
        let summoned = Worker::<G, H>::TEAMS && warp.summons() != 0;
        let most = if Worker::<G, H>::TEAMS { 4 } else { H::STRIDE };
        if self.stride < most && !warp.any(now.wrapping_sub(state.began.get()) >= patience / 4) {
            self.stride *= 2;
        }
        (self.left, self.steps) = (self.stride, self.steps + self.stride);
        warp.any(summoned | (elapsed >= patience) & ((elapsed >= LAZY_TICKS) | can_give()))
    }

    #[inline(always)]
    pub fn steps(&self) -> u32 {
        self.steps - self.left
    }
}
