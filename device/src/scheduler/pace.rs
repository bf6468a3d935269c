//! How often a worker looks up from its tasks, in ticks of about half a nanosecond.

/// Between looks for idle workers, after a look that found some.
pub const EAGER_TICKS: u32 = 4_000;
/// Between looks while all workers are busy, or while there is nothing to give.
pub const LAZY_TICKS: u32 = 128_000;
/// Between a busy worker's reports, and its tries at polling the host.
pub const HOST_TICKS: u32 = 2_000_000;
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
