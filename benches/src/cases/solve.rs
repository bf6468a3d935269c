//! `solve:FILE` for each FlatZinc model in a folder. CP-SAT is the baseline where `python3` has `ortools`.

use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use anyhow::{Context, Result, ensure};
use swingletree::Runtime;
use swingletree_solve::{Model, Plan, Reporter, Start, Status, compile, read};

use super::Case;
use crate::bench::{Bench, Figure};

/// For each solver.
const LIMIT: Duration = Duration::from_secs(10);

pub fn find(name: &str) -> Option<Case> {
    let path = name.strip_prefix("solve:")?.to_owned();
    Some(Box::new(move |bench| run(bench, &path)))
}

/// A status, and the objective if there is one, in the words of `cp_sat.py`.
#[derive(PartialEq)]
struct Answer(String);

impl Answer {
    fn is_final(&self) -> bool {
        self.0 != Status::Unknown.name() && !self.0.starts_with("satisfied ")
    }
}

/// To compare with CP-SAT, whose time includes its presolve, the figure includes compiling.
fn run(bench: &mut Bench, path: &str) -> Result<Figure> {
    let (model, started) = (read(&fs::read(path)?)?, Instant::now());
    let plan = compile(&model, Default::default())?;
    let (compiling, tasks) = (started.elapsed(), bench.runtime.stats().tasks);
    let ours = solve(&mut bench.runtime, &model, &plan)?;
    let mut figure = if ours.is_final() {
        bench.measure(|runtime| solve(runtime, &model, &plan).map(drop))?
    } else {
        eprintln!("note: stopped at the limit of {LIMIT:?}: {}", ours.0);
        Figure {
            seconds: LIMIT.as_secs_f64(),
            tasks: bench.runtime.stats().tasks - tasks,
            baselines: Vec::new(),
        }
    };
    figure.baselines.push(("search alone", figure.seconds));
    figure.seconds += compiling.as_secs_f64();
    match if bench.baselines { cp_sat(path)? } else { None } {
        Some((seconds, theirs)) if theirs.is_final() => {
            ensure!(
                !ours.is_final() || ours == theirs,
                "the answer is {}, but CP-SAT's is {}",
                ours.0,
                theirs.0
            );
            figure.baselines.push(("cp-sat", seconds));
        }
        Some((_, theirs)) => eprintln!("note: CP-SAT stopped at the limit of {LIMIT:?}: {}", theirs.0),
        None => {}
    }
    Ok(figure)
}

/// The reporter checks each solution against the model.
fn solve(runtime: &mut Runtime, model: &Model, plan: &Plan) -> Result<Answer> {
    let (remote, (finished, waiting)) = (runtime.remote(), mpsc::channel::<()>());
    let timer = thread::spawn(move || {
        if waiting.recv_timeout(LIMIT) == Err(RecvTimeoutError::Timeout) {
            remote.pause();
        }
    });
    let mut reporter = Reporter::new(model, plan, Default::default(), io::sink());
    let result = reporter.search(runtime, Start::Plan(plan), Default::default());
    drop(finished);
    timer.join().expect("the timer does not panic");
    runtime.remote().unpause();
    let status = reporter.finish(result?.0, None)?.name();
    Ok(Answer(reporter.objective().map_or(status.to_owned(), |objective| format!("{status} {objective}"))))
}

/// CP-SAT's time and answer, if it is installed and can take the model.
fn cp_sat(path: &str) -> Result<Option<(f64, Answer)>> {
    let python = |script| {
        let mut command = Command::new("python3");
        let threads = rayon::current_num_threads();
        command.args(["-c", script, path, &LIMIT.as_secs().to_string(), &threads.to_string()]);
        command
    };
    if !python("import ortools").output().is_ok_and(|output| output.status.success()) {
        eprintln!("note: nothing checks this proof; `pip install ortools` adds CP-SAT");
        return Ok(None);
    }
    let output = python(include_str!("cp_sat.py")).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        eprintln!("note: nothing checks this proof; CP-SAT gave no answer ({})", output.status);
        return Ok(None);
    }
    let text = String::from_utf8(output.stdout)?;
    let (seconds, answer) = text.trim().split_once(' ').context("CP-SAT printed no answer")?;
    Ok(Some((seconds.parse()?, Answer(answer.to_owned()))))
}
