//! A runtime's settings, drawn by a seed.

use std::time::Duration;

use fastrand::Rng;
use swingletree::{Backend, Options};

/// The simulator draws its own grid, its late blocks and its stalls, and its stacks are always tiny.
pub fn draw(backend: Backend, seed: u64) -> Options {
    let (mut options, mut random) = (Options::on(backend), Rng::with_seed(!seed));
    options.seed = seed;
    options.tiny_stacks = random.bool();
    options.block_threads = [None, Some(32), Some(64), Some(96), Some(160)][random.usize(..5)];
    options.pool = Some(random.u64(..1 << 26) >> random.u32(..26));
    options.threads = Some(random.u32(1..=6));
    let slice = match backend {
        // A slice of no time does not depend on the host's clock, so the seed replays.
        Backend::Sim => Duration::ZERO,
        _ => Duration::from_micros(random.u64(200..4000)),
    };
    options.slice = (random.u32(..3) == 0).then_some(slice);
    if backend == Backend::Cuda {
        // The last is more than fit at once.
        options.blocks =
            [None, None, Some(1), Some(7), Some(random.u32(1..200)), Some(3000)][random.usize(..6)];
        // Up to four runtimes share the card, and with no limit each would count on all of it.
        options.memory = Some(random.u64(1 << 29..4 << 30));
    }
    options
}
