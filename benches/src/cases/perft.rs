//! `perft` counts the chess move paths of depth 8 from the start, and `perft-table` those of depth 9 with
//! a table. A number after either is another depth.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::Mutex;

use anyhow::Result;
use foldhash::fast::RandomState;
use perft::{Position, START};
use rayon::prelude::*;
use swingletree::Backend;

use super::{Case, check, size};
use crate::bench::{Bench, Figure, timed};

/// The published counts, from depth 2 on.
const PATHS: [u64; 9] = [
    400,
    8_902,
    197_281,
    4_865_609,
    119_060_324,
    3_195_901_860,
    84_998_978_956,
    2_439_530_234_167,
    69_352_859_712_417,
];
/// `rayon-cut-off` searches this many moves deep without tasks.
const CUT_OFF: u8 = 3;
/// Its table has so many parts, each with a lock, and takes the children of at most so many positions.
const SHARDS: usize = 1024;
const MOST_TO_MERGE: usize = 1 << 24;

pub fn find(name: &str) -> Option<Case> {
    let (family, usual) =
        [("perft-table", 9), ("perft", 8)].into_iter().find(|case| name.starts_with(case.0))?;
    let depth = if name == family { usual } else { size(name, family, 2..=10)? };
    Some(Box::new(move |bench| run(bench, depth as u8, family != "perft")))
}

fn run(bench: &mut Bench, depth: u8, has_table: bool) -> Result<Figure> {
    let (start, paths) = (START.parse()?, PATHS[usize::from(depth) - 2]);
    let mut figure = bench
        .measure_whole(|runtime| check(perft::count(runtime, start, depth, has_table)?, paths.into()))?;
    let with_rayon = || timed(|| check(with_rayon(start, depth, has_table), paths));
    bench.compare(&mut figure, "rayon-cut-off", Backend::Cpu, with_rayon)?;
    let command = format!("perft {depth} {}", u8::from(has_table));
    bench.compare_cuda(&mut figure, "cuda", &command, &[bytemuck::bytes_of(&start)], paths)?;
    Ok(figure)
}

fn with_rayon(start: Position, mut depth: u8, has_table: bool) -> u64 {
    let mut ply = vec![(start, 1)];
    while has_table && depth > 2 && ply.len() <= MOST_TO_MERGE {
        (ply, depth) = (merge_children(&ply), depth - 1);
    }
    ply.par_iter().map(|(position, paths)| paths * search(position, depth)).sum()
}

fn merge_children(ply: &[(Position, u64)]) -> Vec<(Position, u64)> {
    let shard =
        || Mutex::new(HashMap::with_capacity_and_hasher(12 * ply.len() / SHARDS, RandomState::default()));
    let (shards, hasher): (Vec<_>, _) = ((0..SHARDS).map(|_| shard()).collect(), RandomState::default());
    ply.par_iter().for_each(|(position, paths)| {
        for chosen in position.targets().moves() {
            let child = position.play(chosen);
            let shard = &shards[hasher.hash_one(child) as usize % SHARDS];
            *shard.lock().expect("no thread panics").entry(child).or_default() += paths;
        }
    });
    shards.into_par_iter().flat_map_iter(|shard| shard.into_inner().expect("no thread panics")).collect()
}

fn search(position: &Position, depth: u8) -> u64 {
    if depth == 1 {
        return position.targets().count.into();
    }
    if depth <= CUT_OFF {
        return position.targets().moves().map(|chosen| search(&position.play(chosen), depth - 1)).sum();
    }
    let moves: Vec<_> = position.targets().moves().collect();
    moves.into_par_iter().map(|chosen| search(&position.play(chosen), depth - 1)).sum()
}
