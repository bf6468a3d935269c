//! `swingletree-bench`: times each case after a warm-up, checks its answer, and times its baselines.

mod baselines;
mod bench;
mod cases;
mod graph;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use swingletree::{Backend, Options, Runtime};

use crate::bench::Bench;

#[derive(Clone, Copy, ValueEnum)]
enum BackendChoice {
    Auto,
    Cuda,
    Cpu,
    Sim,
}

/// The benchmarks of swingletree. Each time is the median `run` time after a warm-up.
#[derive(Parser)]
#[command(name = "swingletree-bench", version)]
struct Arguments {
    /// Such as tree-28, fib-40, queens-19, queens-plain-17, uts-T1L or bfs-road [default: all]
    cases: Vec<String>,

    /// What runs the tasks
    #[arg(short, long, value_enum, default_value = "auto")]
    backend: BackendChoice,

    /// The CPU's threads, for the baselines too [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<u32>,

    /// The blocks to launch [default: as many as the GPU holds]
    #[arg(long, value_name = "N")]
    blocks: Option<u32>,

    /// Dependent multiplications to add to each task of a tree
    #[arg(long, value_name = "N", default_value_t = 0)]
    grain: u32,

    /// Count each CNF file and solve each FlatZinc file in this folder, beside Ganak and CP-SAT if
    /// `python3` has `pyganak` and `ortools`
    #[arg(long, value_name = "DIR", conflicts_with = "cases")]
    instances: Option<PathBuf>,

    /// Leave the baselines out
    #[arg(long)]
    no_baselines: bool,

    /// Time the instrumented kernels, to see what profiling costs
    #[arg(long)]
    profiled: bool,

    /// Run each case once, without its baselines, and write its profile to DIR/CASE
    #[arg(long, value_name = "DIR")]
    profile: Option<PathBuf>,

    /// Print a JSON object for each case
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    let Err(error) = run(&Arguments::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::from(if error.is::<cases::UnknownCase>() { 2 } else { 1 })
}

fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let mut options = Options::default();
    options.backend = match arguments.backend {
        BackendChoice::Auto => None,
        BackendChoice::Cuda => Some(Backend::Cuda),
        BackendChoice::Cpu => Some(Backend::Cpu),
        BackendChoice::Sim => Some(Backend::Sim),
    };
    (options.threads, options.blocks) = (arguments.threads, arguments.blocks);
    options.profile = arguments.profiled || arguments.profile.is_some();
    rayon::ThreadPoolBuilder::new().num_threads(arguments.threads.unwrap_or(0) as usize).build_global()?;
    let runtime = Runtime::with(options.clone())?;
    eprintln!("on {} ({})", runtime.backend(), runtime.devices()[0].name);
    let once = arguments.profile.is_some();
    let mut bench =
        Bench { runtime, grain: arguments.grain, baselines: !arguments.no_baselines && !once, once };

    let standard = match &arguments.instances {
        Some(folder) => cases::in_folder(folder)?,
        None => cases::standard(bench.runtime.backend()).iter().map(ToString::to_string).collect(),
    };
    let names: &Vec<String> = if arguments.cases.is_empty() { &standard } else { &arguments.cases };
    let chosen = names.iter().map(|name| cases::find(name)).collect::<Result<Vec<_>, _>>()?;
    for (name, case) in names.iter().zip(chosen) {
        let figure = case(&mut bench).map_err(|error| error.context(name.clone()))?;
        writeln!(
            io::stdout(),
            "{}",
            if arguments.json { figure.to_json(name).to_string() } else { figure.to_line(name) }
        )?;
        if let Some(folder) = &arguments.profile {
            // A profile covers all of a runtime's jobs.
            let used = std::mem::replace(&mut bench.runtime, Runtime::with(options.clone())?);
            let case = Path::new(name).file_name().unwrap_or_default();
            eprintln!("\n{}\n", swingletree_profile::save(&used, name, folder.join(case))?);
        }
    }
    Ok(())
}
