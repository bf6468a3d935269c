//! Counts the paths of legal moves from a chess position. New here: a map that all tasks share, and
//! one job that reads what the last has put there.

mod fen;
pub mod graph;

use anyhow::{Result, ensure};
pub use fen::FenError;
pub use graph::chess::Position;
use graph::{Goal, Open, Perft, SLOTS, Seed};
use swingletree::Runtime;

pub const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

/// A ply has about this many times the positions of the last. If it has more, its table grows.
const GROWTH: usize = 12;
/// What a position may take in a table: four slots, each with its key, its paths and a state.
const POSITION_BYTES: usize = 4 * 48;

/// The number of paths of `depth` moves. With a table, a position that several paths lead to is
/// searched only once, in as many of the first plies as fit in half of the runtime's memory.
pub fn count(runtime: &mut Runtime, position: Position, depth: u8, has_table: bool) -> Result<u128> {
    let room = if has_table { runtime.memory_limit() as usize / 2 / POSITION_BYTES } else { 0 };
    runtime.scoped(|runtime| count_within(runtime, position, depth, room))
}

/// Merges each ply that is expected to have fewer than `room` positions.
pub fn count_within(runtime: &mut Runtime, position: Position, depth: u8, room: usize) -> Result<u128> {
    let (mut ply, mut expected) = (runtime.map(1)?, GROWTH);
    runtime.job::<Perft>(Goal { table: None }).spawn::<Seed>([Seed { ply, position }]).run()?.complete()?;
    for depth in (2..=depth).rev() {
        let table = (depth > 2 && expected < room).then(|| runtime.map(expected)).transpose()?;
        let slots = runtime.pin(ply)?;
        let (open, parts) = (Open { ply, slots, depth }, 0..slots.div_ceil(SLOTS));
        let counts =
            runtime.job::<Perft>(Goal { table }).spawn_range::<Open>(open, parts).run()?.complete()?.totals;
        runtime.free_container(ply);
        let Some(table) = table else { return Ok(counts.paths) };
        // No entry can have wrapped around unless their sum has passed 64 bits.
        ensure!(counts.paths <= u64::MAX.into(), "the table cannot count 2^64 paths; lower the depth");
        (ply, expected) = (table, counts.positions * GROWTH);
    }
    Ok(if depth == 0 { 1 } else { position.targets().count.into() })
}
