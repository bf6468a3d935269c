//! What the tests share.

#![allow(dead_code, reason = "each test uses its own part")]

pub mod random;

use std::ops::ControlFlow;

use swingletree::{Backend, Options, Runtime};
use swingletree_solve::{
    CompileOptions, Ending, InputError, Placement, Plan, ReportOptions, Reporter, SearchOptions, Start,
    Statistics, compile, read, search,
};

pub const PLACEMENTS: [Placement; 3] = [Placement::Warp, Placement::Team, Placement::Global];

pub fn runtime(backend: Backend, change: impl FnOnce(&mut Options)) -> Runtime {
    let mut options = Options::on(backend);
    change(&mut options);
    Runtime::with(options).unwrap()
}

pub fn plan(file: &str) -> Plan {
    compile(&read(file.as_bytes()).unwrap(), Default::default()).unwrap()
}

/// Solves a file on one thread, so in the order of its annotations.
pub fn solve(file: impl AsRef<[u8]>, flags: &str) -> Result<String, InputError> {
    solve_on(&mut runtime(Backend::Cpu, |options| options.threads = Some(1)), file, &format!("{flags} -p 1"))
}

/// Solves a file as the command line would with these flags, and returns what it would print.
pub fn solve_on(runtime: &mut Runtime, file: impl AsRef<[u8]>, flags: &str) -> Result<String, InputError> {
    let (mut how, mut report, mut options) =
        (CompileOptions::default(), ReportOptions::default(), SearchOptions::default());
    let mut flags = flags.split_whitespace();
    while let Some(flag) = flags.next() {
        match flag {
            "-" => {}
            "-a" => report.all = true,
            "-i" => report.intermediate = true,
            "-f" => how.free_search = true,
            "-s" => options.timed = true,
            "-p" => options.follows_annotations = flags.next() == Some("1"),
            "-n" => report.limit = Some(flags.next().unwrap().parse().unwrap()),
            "--node-limit" => options.node_limit = Some(flags.next().unwrap().parse().unwrap()),
            _ => panic!("unknown flag {flag}"),
        }
    }
    let model = read(file.as_ref())?;
    let (plan, mut out) = (compile(&model, how)?, Vec::new());
    let mut reporter = Reporter::new(&model, &plan, report, &mut out);
    let (ending, statistics) = reporter.search(runtime, Start::Plan(&plan), options).unwrap();
    reporter.finish(ending, options.timed.then_some(&statistics)).unwrap();
    Ok(String::from_utf8(out).unwrap())
}

/// Everything that a complete search sends, unchecked and sorted, as values of the model's variables.
pub fn solutions(runtime: &mut Runtime, plan: &Plan, placement: Placement) -> (Vec<Vec<i64>>, Statistics) {
    let (mut found, mut options) = (Vec::new(), SearchOptions::default());
    (options.placement, options.least_portfolio_share) = (Some(placement), 0.99);
    let collect = |solution: &[i32]| {
        found.push(plan.model_values(solution)?);
        anyhow::Ok(ControlFlow::Continue(()))
    };
    let (ending, statistics) = search(runtime, plan, options, collect).unwrap();
    assert_eq!(ending, Ending::Exhausted);
    found.sort();
    (found, statistics)
}

/// The number of solutions in some output.
pub fn count(output: &str) -> usize {
    output.lines().filter(|line| *line == "----------").count()
}
