//! `mixed`: what it costs to change between widths.

use anyhow::Result;

use super::{Case, size};
use crate::bench::{Bench, Figure};
use crate::graph::mixed::{Mixed, Team, Turn};

pub fn find(name: &str) -> Option<Case> {
    let turns = if name == "mixed" { 5 } else { size(name, "mixed", 0..=8)? };
    Some(Box::new(move |bench| run(bench, turns)))
}

fn run(bench: &mut Bench, turns: u32) -> Result<Figure> {
    // In each team's turn, each of the four widths adds up the numbers below 256.
    let expected = (0..=turns).map(|turn| 16u64.pow(turn)).sum::<u64>() * 4 * (0..256).sum::<u64>();
    bench.measure(|runtime| {
        super::check(
            runtime.job::<Mixed>(()).spawn::<Team>([Turn { left: turns, first: 0 }]).run()?.totals,
            expected,
        )
    })
}
