//! The `swingletree` command.

mod commands;
mod exit;
mod logging;
mod options;
mod profile;
mod progress;
mod session;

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
    Queens(commands::queens::Queens),
    Uts(commands::uts::Uts),
    Count(commands::count::Count),
    Roots(commands::roots::Roots),
    Solve(commands::solve::Solve),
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
        Command::Queens(command) => command.run(began),
        Command::Uts(command) => command.run(began),
        Command::Count(command) => command.run(began),
        Command::Roots(command) => command.run(began),
        Command::Solve(command) => command.run(began),
        Command::Compare(command) => command.run(),
        Command::Graph(command) => command.run(),
        Command::Doctor(command) => command.run(),
        Command::New(command) => command.run(),
        Command::Completions(command) => command.run(Arguments::command()),
    })
}
