//! `queens-colours-N` counts by colour. `queens-N`, `queens-plain-N`, `queens-loop-N` and `queens-each-N` search directly.

use anyhow::Result;
use rayon::prelude::*;
use swingletree::math::Bits;
use swingletree::{Backend, Each, Runtime};
use swingletree_queens::{ByColour, Problem, Size};

use super::{Case, size};
use crate::bench::{Bench, Figure, timed};
use crate::graph::queens::{
    Board, EachSquare, IteratingQueens, LoopingQueens, OneSquare, Place, Row, SteppingQueens,
};

/// The solutions for N from 1 on (OEIS A000170).
const SOLUTIONS: [u64; 24] = [
    1,
    0,
    0,
    2,
    10,
    4,
    40,
    92,
    352,
    724,
    2_680,
    14_200,
    73_712,
    365_596,
    2_279_184,
    14_772_512,
    95_815_104,
    666_090_624,
    4_968_057_848,
    39_029_188_884,
    314_666_222_712,
    2_691_008_701_644,
    24_233_937_684_440,
    227_514_171_973_736,
];

pub fn find(name: &str) -> Option<Case> {
    let sides = || 1..=SOLUTIONS.len() as u32;
    if let Some(side) = size(name, "queens-loop", sides()) {
        let count = |runtime: &mut Runtime, board| {
            Ok(runtime.job::<LoopingQueens>(()).spawn::<EachSquare>([board]).run()?.totals)
        };
        return Some(Box::new(move |bench| run_form(bench, side, count)));
    }
    if let Some(side) = size(name, "queens-each", sides()) {
        let count = |runtime: &mut Runtime, board: Board| {
            let first_row = Each::new(board, board.free().single_bits());
            Ok(runtime.job::<IteratingQueens>(()).spawn::<Place>(first_row).run()?.totals)
        };
        return Some(Box::new(move |bench| run_form(bench, side, count)));
    }
    if let Some(side) = size(name, "queens-colours", sides()) {
        return Some(Box::new(move |bench| run_by_colour(bench, side)));
    }
    let (side, plain) =
        size(name, "queens", sides())
            .map(|side| (side, false))
            .or(size(name, "queens-plain", sides()).map(|side| (side, true)))?;
    Some(Box::new(move |bench| run(bench, side, plain)))
}

fn run(bench: &mut Bench, side: u32, plain: bool) -> Result<Figure> {
    let expected = u128::from(SOLUTIONS[side as usize - 1]);
    let check = |found| super::check(found, expected);
    let problem = if plain { Problem::plain(Size::new(side)?) } else { Problem::direct(Size::new(side)?) };
    let mut figure = bench.measure(|runtime| check(problem.count(runtime)?.solutions))?;
    if plain {
        bench.compare(&mut figure, "rayon", Backend::Cpu, || {
            timed(|| check(with_rayon(u32::MAX >> (32 - side), 0, 0, 3).into()))
        })?;
    }
    Ok(figure)
}

fn run_by_colour(bench: &mut Bench, side: u32) -> Result<Figure> {
    let (problem, expected) = (ByColour::new(Size::new(side)?)?, SOLUTIONS[side as usize - 1].into());
    bench.measure(|runtime| super::check(problem.run(runtime, None, None)?.solutions, expected))
}

/// One way to spawn a task's children, whose baseline is the form with two spawns a task.
fn run_form(bench: &mut Bench, side: u32, count: fn(&mut Runtime, Board) -> Result<u64>) -> Result<Figure> {
    let (board, check) = (Board::empty(side), |found| super::check(found, SOLUTIONS[side as usize - 1]));
    let mut figure = bench.measure(|runtime| check(count(runtime, board)?))?;
    if bench.baselines {
        let stepping = bench.measure(|runtime| {
            check(runtime.job::<SteppingQueens>(()).spawn::<OneSquare>([Row::of(board)]).run()?.totals)
        })?;
        figure.baselines.push(("two-spawns", stepping.seconds));
    }
    Ok(figure)
}

/// The usual recursion, with the first `parallel_rows` rows spread over the threads.
fn with_rayon(columns: u32, rising: u32, falling: u32, parallel_rows: u32) -> u64 {
    let mut free = columns & !(rising | falling);
    let below = |queen: u32| {
        with_rayon(
            columns ^ queen,
            (rising | queen) >> 1,
            (falling | queen) << 1,
            parallel_rows.saturating_sub(1),
        )
    };
    let mut solutions = u64::from(columns == 0);
    if parallel_rows > 0 {
        return solutions
            + (0..32)
                .into_par_iter()
                .map(|column| free & 1 << column)
                .filter(|queen| *queen != 0)
                .map(below)
                .sum::<u64>();
    }
    while free != 0 {
        solutions += below(free & free.wrapping_neg());
        free &= free - 1;
    }
    solutions
}
