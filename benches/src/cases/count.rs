//! `count-grid-N`, and `count:FILE` for each formula in a folder. Ganak is the baseline where `python3`
//! has `pyganak`.

use std::collections::HashMap;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use swingletree_count::{Cnf, Count, Options, Plan};

use super::{Case, size};
use crate::bench::{Bench, Figure};

const GANAK_SECONDS: u32 = 60;
const WEIGHT_TOLERANCE: f64 = 1e-10;

pub fn find(name: &str) -> Option<Case> {
    if let Some(path) = name.strip_prefix("count:").map(str::to_owned) {
        return Some(Box::new(move |bench| Ok(run(bench, &Cnf::open(&path)?, true)?.0)));
    }
    let side = size(name, "count-grid", 2..=24)?;
    Some(Box::new(move |bench| {
        let (figure, count) = run(bench, &grid(side)?, false)?;
        let digits = count.to_string().into_bytes().into_iter().map(|digit| u64::from(digit - b'0'));
        let wrapped = digits.fold(0u64, |value, digit| value.wrapping_mul(10).wrapping_add(digit));
        ensure!(wrapped == independent_sets(side), "{count} is the wrong count");
        Ok(figure)
    }))
}

/// To compare with Ganak, whose time is for all of its work, the figure includes planning.
fn run(bench: &mut Bench, cnf: &Cnf, against_ganak: bool) -> Result<(Figure, Count)> {
    let started = Instant::now();
    let plan = Plan::new(cnf, &Options::on(bench.runtime.backend(), bench.runtime.memory_limit()))?;
    let (planning, mut count) = (started.elapsed(), None);
    let mut figure = bench.measure(|runtime| {
        count = plan.count(runtime)?.map(|answer| answer.count);
        Ok(())
    })?;
    let count = count.context("the count was stopped")?;
    if against_ganak {
        figure.baselines.push(("tables alone", figure.seconds));
        figure.seconds += planning.as_secs_f64();
        if bench.baselines
            && let Some((seconds, theirs)) = ganak(cnf)?
        {
            ensure!(agree(&count, &theirs)?, "the count is {count}, but Ganak's is {theirs}");
            figure.baselines.push(("ganak", seconds));
        }
    }
    Ok((figure, count))
}

fn agree(ours: &Count, theirs: &str) -> Result<bool> {
    if let Count::Exact(count) = ours {
        return Ok(count.to_string() == theirs);
    }
    // `pyganak` returns a double, so beyond that range both are zero or infinite.
    let (ours, theirs): (f64, f64) = (ours.to_string().parse()?, theirs.parse()?);
    Ok(ours == theirs || (ours - theirs).abs() <= WEIGHT_TOLERANCE * ours.abs() + f64::MIN_POSITIVE)
}

/// Ganak's time and count, if it is installed and finishes.
fn ganak(cnf: &Cnf) -> Result<Option<(f64, String)>> {
    let python = |script| {
        let mut command = Command::new("python3");
        command.args(["-c", script, &GANAK_SECONDS.to_string()]);
        command
    };
    if !python("import pyganak").output().is_ok_and(|output| output.status.success()) {
        eprintln!("note: nothing checks this count; `pip install pyganak` adds Ganak");
        return Ok(None);
    }
    let mut child = python(include_str!("ganak.py")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().expect("it is piped").write_all(cnf.to_string().as_bytes())?;
    let output = child.wait_with_output()?;
    if !output.status.success() {
        eprintln!(
            "note: nothing checks this count; Ganak gave none within {GANAK_SECONDS} s ({})",
            output.status
        );
        return Ok(None);
    }
    let text = String::from_utf8(output.stdout)?;
    let (seconds, count) =
        text.lines().last().and_then(|line| line.split_once(' ')).context("Ganak printed no count")?;
    Ok(Some((seconds.parse()?, count.to_owned())))
}

/// No two neighbours in a square grid are both true.
fn grid(side: u32) -> Result<Cnf> {
    let mut text = format!("p cnf {} {}\n", side * side, 2 * side * (side - 1));
    for cell in 1..=side * side {
        let neighbours =
            [(cell % side != 0).then_some(cell + 1), Some(cell + side).filter(|below| *below <= side * side)];
        text.extend(neighbours.into_iter().flatten().map(|other| format!("-{cell} -{other} 0\n")));
    }
    Ok(Cnf::read(text.as_bytes())?)
}

/// The models of [`grid`] modulo 2^64, a cell at a time. A state is the last cell so far in each column.
fn independent_sets(side: u32) -> u64 {
    let mut ways = HashMap::from([(0u32, 1u64)]);
    for column in (0..side).cycle().take((side * side) as usize) {
        let (cell, mut next) = (1 << column, HashMap::new());
        for (state, count) in ways {
            let taken = (state & (cell | cell >> 1) == 0).then_some(state | cell);
            for state in taken.into_iter().chain([state & !cell]) {
                let sum: &mut u64 = next.entry(state).or_default();
                *sum = sum.wrapping_add(count);
            }
        }
        ways = next;
    }
    ways.into_values().fold(0, u64::wrapping_add)
}
