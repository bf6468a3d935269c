//! The `swingletree` command.

mod background;
mod commands;
mod exit;
mod invocation;
mod logging;
mod options;
mod output;
mod profile;
mod progress;
mod session;
mod signals;
mod workload;

use std::process::ExitCode;
use std::time::Instant;

use clap::{ArgAction, CommandFactory, Parser, Subcommand};

/// A task-scheduling runtime for GPUs, and the workloads that come with it.
#[derive(Parser)]
#[command(name = "swingletree", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Log start-up, uploads, launches and downloads; twice for more. RUST_LOG works too
    #[arg(short, long, action = ArgAction::Count, global = true)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Workload(workload::Workload),
    Resume(commands::resume::Resume),
    Compare(commands::compare::Compare),
    Graph(commands::graph::Graph),
    Doctor(commands::doctor::Doctor),
    New(commands::new::New),
    Completions(commands::completions::Completions),
}

fn main() -> ExitCode {
    let began = Instant::now();
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return exit::for_usage(&error),
    };
    logging::start(arguments.verbose);
    exit::code(match arguments.command {
        Command::Workload(workload) => workload.run(began),
        Command::Resume(command) => command.run(began),
        Command::Compare(command) => command.run(),
        Command::Graph(command) => command.run(),
        Command::Doctor(command) => command.run(),
        Command::New(command) => command.run(),
        Command::Completions(command) => command.run(Arguments::command()),
    })
}
