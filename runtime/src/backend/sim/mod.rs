//! The simulator: the GPU's scheduler with a fiber for each lane, interleaved by a seed.
//!
//! The seed also decides how many blocks there are, how many fit at once, in what order and how late
//! they start, how many workers share a shard, how fast the clock runs, and where a lane stalls.

mod executor;
mod hardware;
mod machine;

pub use executor::Sim;
pub use hardware::Simulated;
