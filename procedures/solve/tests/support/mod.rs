//! What the tests share: a plain depth-first search, and a group of lanes made of fibers.

#![allow(dead_code, reason = "each test binary uses its own part")]

pub mod fibers;
pub mod search;

use std::cell::Cell;
use std::time::Instant;

use swingletree_solve::graph::Solo;
use swingletree_solve::{CompileOptions, InputError, ReportOptions, Reporter, Statistics, compile, read};

/// Solves a file on one lane as the command line would with these flags, and returns what it would print.
pub fn solve(file: impl AsRef<[u8]>, flags: &str) -> Result<String, InputError> {
    let started = Instant::now();
    let (mut how, mut report, mut node_limit) =
        (CompileOptions::default(), ReportOptions::default(), u64::MAX);
    let (mut flags, mut wants_statistics) = (flags.split_whitespace(), false);
    while let Some(flag) = flags.next() {
        match flag {
            "-" => {}
            "-a" => report.all = true,
            "-i" => report.intermediate = true,
            "-f" => how.free_search = true,
            "-s" => wants_statistics = true,
            "-n" => report.limit = Some(flags.next().unwrap().parse().unwrap()),
            "--node-limit" => node_limit = flags.next().unwrap().parse().unwrap(),
            _ => panic!("unknown flag {flag}"),
        }
    }
    let model = read(file.as_ref())?;
    let plan = compile(&model, how)?;
    let (mut out, mut statistics) = (Vec::new(), Statistics::default());
    statistics.init_time = started.elapsed();

    let mut reporter = Reporter::new(&model, &plan, report, &mut out);
    let cells = vec![Cell::new(0); plan.program().layout.cells as usize];
    let weights: Vec<_> = plan.weights().iter().copied().map(Cell::new).collect();
    let found = |solution: &[i32]| reporter.offer(solution).unwrap();
    let ending =
        search::search(&plan, &mut Solo, &cells[..], &weights[..], node_limit, &mut statistics, found);
    statistics.solve_time = started.elapsed() - statistics.init_time;
    reporter.finish(ending, wants_statistics.then_some(&statistics)).unwrap();
    Ok(String::from_utf8(out).unwrap())
}

/// The number of solutions in some output.
pub fn count(output: &str) -> usize {
    output.lines().filter(|line| *line == "----------").count()
}
