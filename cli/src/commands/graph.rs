//! `swingletree graph`.

use std::io::{self, Write};

use clap::{Args, ValueEnum, value_parser};
use comfy_table::{Table, presets};
use swingletree::{Description, Kind, Order, ProcedureDescription};

use crate::exit::{Status, bad_input};

/// Print a workload's procedures, and how they are laid out in a block
#[derive(Args)]
pub struct Graph {
    #[arg(value_enum, ignore_case = true)]
    workload: Workload,

    /// Print Graphviz's DOT instead of a table
    #[arg(long)]
    dot: bool,

    /// The compute capability to lay it out for, such as 75 for 7.5
    #[arg(long, value_name = "N", default_value_t = 90, value_parser = value_parser!(u32).range(75..))]
    capability: u32,
}

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    Queens,
    QueensByColour,
    Uts,
    Count,
    Roots,
    Solve,
}

const COLUMNS: [&str; 10] =
    ["procedure", "threads", "kind", "order", "phases", "payload", "slot", "stack", "scratch", "per block"];

impl Graph {
    pub fn run(self) -> anyhow::Result<Status> {
        let describe = match self.workload {
            Workload::Queens => swingletree_queens::describe,
            Workload::QueensByColour => swingletree_queens::describe_by_colour,
            Workload::Uts => swingletree_uts::describe,
            Workload::Count => swingletree_count::describe,
            Workload::Roots => swingletree_roots::describe,
            Workload::Solve => swingletree_solve::describe,
        };
        let graph = describe(self.capability).map_err(bad_input)?;
        let mut out = io::stdout().lock();
        if self.dot {
            write_dot(&mut out, &graph)?
        } else {
            write_table(&mut out, &graph, self.capability)?
        }
        Ok(Status::Complete)
    }
}

fn cells(procedure: &ProcedureDescription) -> [String; COLUMNS.len()] {
    let kind = match procedure.kind {
        Kind::Range => "range",
        Kind::Continuation => "continuation",
        _ => "single",
    };
    let order = match procedure.order {
        Order::OldestFirst => "oldest first",
        Order::Priority => "priority",
        Order::Buckets => "buckets",
        _ => "newest first",
    };
    let phases: Vec<_> = procedure.phases.iter().map(u32::to_string).collect();
    let place = procedure.stack_offset.map_or("in global memory".to_owned(), |offset| format!("at {offset}"));
    [
        procedure.name.to_owned(),
        procedure.threads.to_string(),
        kind.to_owned(),
        order.to_owned(),
        if phases.is_empty() { "all".to_owned() } else { phases.join(",") },
        format!("{} B", procedure.payload_bytes),
        format!("{} B", procedure.slot_bytes),
        format!("{} slots {place}", procedure.capacity),
        procedure.scratch_bytes.map_or("set by the job".to_owned(), |bytes| format!("{bytes} B")),
        procedure.tasks_per_block.to_string(),
    ]
}

fn write_table(out: &mut impl Write, graph: &Description, capability: u32) -> io::Result<()> {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(COLUMNS).add_rows(graph.procedures.iter().map(cells));
    let Description {
        name,
        block_threads,
        shared_bytes,
        header_bytes,
        warp_bytes,
        team_bytes,
        scratch_bytes,
        barriers,
        ..
    } = graph;
    writeln!(
        out,
        "{name}, for compute capability {}.{}\n\n{}\n",
        capability / 10,
        capability % 10,
        table.trim_fmt()
    )?;
    writeln!(out, "block: {block_threads} threads, {barriers} named barriers")?;
    writeln!(
        out,
        "shared memory: {shared_bytes} B = {header_bytes} header + {team_bytes} for teams + {} warps x ({warp_bytes} stacks + {scratch_bytes} scratch)",
        block_threads / 32
    )?;
    writeln!(out, "global memory: chunks of {} B, join frames of {} B", graph.chunk_bytes, graph.frame_bytes)
}

fn write_dot(out: &mut impl Write, graph: &Description) -> io::Result<()> {
    writeln!(out, "digraph {:?} {{\n  node [shape=box];", graph.name)?;
    writeln!(
        out,
        "  block [label=\"{} threads\\n{} B of shared memory\"];",
        graph.block_threads, graph.shared_bytes
    )?;
    for procedure in &graph.procedures {
        let facts: Vec<_> =
            COLUMNS.iter().zip(cells(procedure)).map(|(column, cell)| format!("{column}: {cell}")).collect();
        writeln!(out, "  {:?} [label={:?}];\n  block -> {0:?};", procedure.name, facts.join("\n"))?;
    }
    writeln!(out, "}}")
}
