//! `groups`: what a ballot and a shuffle cost, with 2^19 tasks unless a number follows.

use std::array::from_fn;

use anyhow::Result;
use swingletree::Runtime;

use super::{Case, size};
use crate::bench::{Bench, Figure};
use crate::graph::groups::{Groups, Stir};

const ROUNDS: u32 = 4096;
/// So many of the first tasks are checked on the host. The baseline checks all.
const CHECKED: u32 = 64;

pub fn find(name: &str) -> Option<Case> {
    let scale = if name == "groups" { 19 } else { size(name, "groups", 0..=26)? };
    Some(Box::new(move |bench| run(bench, 1 << scale)))
}

fn stir(task: u32) -> u64 {
    let mut values: [u32; 32] = from_fn(|lane| (task * 32 + lane as u32).wrapping_mul(0x9e37_79b9));
    for _ in 0..ROUNDS {
        values = values.map(|value| value.wrapping_mul(5).wrapping_add(values[value as usize >> 27]));
        let votes = (0..32).fold(0, |votes, lane| votes | values[lane] >> 31 << lane);
        values = values.map(|value| (value ^ votes).wrapping_add(values[0] ^ votes));
    }
    values.into_iter().map(u64::from).sum()
}

fn total_of(runtime: &mut Runtime, tasks: u32) -> Result<u64> {
    Ok(runtime.job::<Groups>(()).spawn_range::<Stir>(ROUNDS, 0..tasks.into()).run()?.totals)
}

fn run(bench: &mut Bench, tasks: u32) -> Result<Figure> {
    let (checked, mut total) = (tasks.min(CHECKED), 0);
    super::check(total_of(&mut bench.runtime, checked)?, (0..checked).map(stir).sum())?;
    let mut figure = bench.measure(|runtime| total_of(runtime, tasks).map(|found| total = found))?;
    // The scheduler's registers leave room for 32 warps on a multiprocessor.
    for (name, warps) in [("intrinsics", 64), ("intrinsics-32-warps", 32)] {
        bench.compare_cuda(&mut figure, name, &format!("groups {tasks} {ROUNDS} {warps}"), &[], total)?;
    }
    Ok(figure)
}
