//! Sizes that do not depend on the graph or the machine.

pub const MAX_PROCEDURES: usize = 32;
pub const MAX_PHASES: usize = 32;
/// The spans of a graph, and its counters.
pub const MAX_PROBES: usize = 8;
pub const MAX_PAYLOAD_BYTES: u32 = 1024;
pub const MAX_ENV_BYTES: u32 = 2048;
pub const MAX_BLOCK_THREADS: u32 = 1024;
/// The threads of a warp.
pub const WARP: u32 = 32;
/// The words that each warp of a team has for group operations: two rows, used in turn.
pub const TEAM_WORDS: u32 = 2 * WARP;
