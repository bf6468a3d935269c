//! A summary on a terminal.

use std::fmt;

use comfy_table::{CellAlignment, Row, Table, presets};

use crate::layout::{main_graph, residency};
use crate::summary::{Graph, Procedure, Summary};
use crate::units::{bytes, count, duration, or_dash, percent, plain};

/// Rows whose first cell is a name, and whose others are figures.
pub fn figures(rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>) -> String {
    let rows = rows.into_iter().map(|row| Row::from(row.into_iter().map(|cell| plain(&cell))));
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_rows(rows);
    table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}

pub fn write_findings(summary: &Summary, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    if summary.findings.is_empty() {
        return write!(out, "\n {}", summary.verdict());
    }
    (summary.findings.iter())
        .try_for_each(|finding| write!(out, "\n * {}\n   {}", plain(&finding.text), plain(&finding.advice)))
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "profile: {}", self.heading())?;
        if self.tasks.0 != 0 {
            write_shares(self, out)?;
            write_procedures(self, out)?;
            write_probes(self, out)?;
            write_scheduler(self, out)?;
            self.graphs.iter().try_for_each(|graph| write_code(graph, out))?;
        }
        write_findings(self, out)
    }
}

fn write_shares(summary: &Summary, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let (occupancy, scheduler, terms) = (&summary.occupancy, &summary.scheduler, summary.terms());
    let (workers, on_gpu) = (terms.workers, |share| Some(share).filter(|_| terms.has_warps));
    let limit = main_graph(&summary.graphs).map_or(String::new(), residency);
    let [queue_work, hand_over, idle] =
        [scheduler.queue_work, scheduler.hand_over, scheduler.idle].map(percent);
    let [empty, waiting] = [1.0 - occupancy.filled, occupancy.filled - occupancy.lanes].map(percent);
    writeln!(out)?;
    for (name, share, whole) in [
        ("resident", on_gpu(occupancy.resident), format!("the warps that the GPU can hold: {limit}")),
        (
            "busy",
            Some(occupancy.busy),
            format!("the {workers}' time; queue work {queue_work}, hand-over {hand_over}, idle {idle}"),
        ),
        (
            "lanes",
            on_gpu(occupancy.lanes),
            format!("the busy warps' lanes; {empty} have no task, {waiting} wait for a longer one"),
        ),
        (
            "own code",
            summary.own_code(),
            format!("the time in which {workers} are not idle; the rest is scheduling"),
        ),
    ] {
        if let Some(share) = share {
            writeln!(out, " {name:8} {:>6} of {}", percent(share), plain(&whole))?;
        }
    }
    Ok(())
}

/// A heading, whether it applies only to warps, and a procedure's cell if it has that figure.
type Column = (&'static str, bool, fn(&Procedure) -> Option<String>);

const COLUMNS: [Column; 8] = [
    ("time", false, |procedure| Some(percent(procedure.share))),
    ("tasks", false, |procedure| Some(count(procedure.tasks.0))),
    ("batches", true, |procedure| Some(count(procedure.batches.0))),
    ("filled", true, |procedure| Some(percent(procedure.filled))),
    ("divergence", true, |procedure| procedure.divergence.map(percent)),
    ("scheduling", false, |procedure| procedure.scheduling.map(percent)),
    ("registers", true, |procedure| procedure.code.as_ref().map(|code| format!("~{}", code.registers))),
    ("most in all queues", false, |procedure| Some(count(procedure.peak_depth.round() as u64))),
];

fn write_procedures(summary: &Summary, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let ran = summary.by_time();
    let is_shown = |(_, needs_warps, cell): &&Column| {
        (summary.terms().has_warps || !needs_warps) && ran.iter().any(|procedure| cell(procedure).is_some())
    };
    let columns = || COLUMNS.iter().filter(is_shown);
    let header =
        ["procedure"].into_iter().chain(columns().map(|column| column.0)).map(str::to_owned).collect();
    let rows = ran.iter().map(|procedure| {
        let cells = columns().map(|(_, _, cell)| or_dash(cell(procedure), String::from));
        [summary.label(procedure)].into_iter().chain(cells).collect::<Vec<_>>()
    });
    writeln!(out, "\n{}", figures([header].into_iter().chain(rows)))
}

/// The author's spans and counters.
fn write_probes(summary: &Summary, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut spans = vec![["span", "in", "entries", "of its time"].map(str::to_owned)];
    let mut counters = vec![["counter", "in", "total", "a task"].map(str::to_owned)];
    for procedure in summary.by_time() {
        spans.extend(procedure.spans.iter().map(|span| {
            [span.name.clone(), summary.label(procedure), count(span.entries.0), or_dash(span.share, percent)]
        }));
        counters.extend(procedure.counters.iter().map(|counter| {
            let each = counter.total.0 as f64 / procedure.tasks.0 as f64;
            [counter.name.clone(), summary.label(procedure), count(counter.total.0), format!("{each:.2}")]
        }));
    }
    [spans, counters]
        .into_iter()
        .filter(|rows| rows.len() > 1)
        .try_for_each(|rows| writeln!(out, "\n{}", figures(rows)))
}

fn write_scheduler(summary: &Summary, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let scheduler = &summary.scheduler;
    let [ramp_up, tail, latency, step] = [
        scheduler.ramp_up_seconds,
        scheduler.tail_seconds,
        scheduler.hand_over_seconds,
        summary.seconds.resolution,
    ]
    .map(duration);
    let [hand_overs, spills, launches] =
        [scheduler.hand_overs, scheduler.spills, scheduler.launches].map(|number| count(number.0));
    let copied = bytes(scheduler.bytes_copied.0);
    writeln!(
        out,
        "\n ramp-up {ramp_up}, tail {tail}; hand-overs {hand_overs} ({latency} each), queue spills {spills}"
    )?;
    writeln!(
        out,
        " launches {launches}, copied {copied}; the timeline's steps widen to {step}, and counts are exact"
    )
}

fn write_code(graph: &Graph, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let Some(code) = &graph.code else { return Ok(()) };
    let (name, registers, local) = (plain(&graph.name), graph.registers, bytes(code.local_bytes));
    write!(out, " {name}: {registers} registers and {local} of local memory a thread")?;
    if let Some((size, spilled)) = code.bytes.zip(code.spilled_bytes) {
        write!(out, "; {} of code, which spills {}", bytes(size), bytes(spilled))?;
    }
    writeln!(out)
}
