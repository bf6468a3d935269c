//! A summary on a terminal.

use std::fmt;

use bytesize::ByteSize;
use comfy_table::{CellAlignment, Table, presets};

use crate::summary::Summary;
use crate::units::{count, duration, percent, plain};

/// Rows whose first cell is a name, and whose others are figures.
pub fn figures<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_rows(rows.into_iter().map(|row| row.map(|cell| plain(&cell))));
    table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}

pub fn write_findings(summary: &Summary, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    if summary.findings.is_empty() {
        let verdict = if summary.tasks.0 == 0 {
            "No task ran."
        } else {
            "Nothing stands out: the time is in the procedures' own code."
        };
        return write!(out, "\n {verdict}");
    }
    (summary.findings.iter())
        .try_for_each(|finding| write!(out, "\n * {}\n   {}", plain(&finding.text), plain(&finding.advice)))
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (occupancy, scheduler, workers) = (&self.occupancy, &self.scheduler, self.workers());
        let limit = self.main_graph().map_or(String::new(), |graph| graph.residency());
        let lanes =
            format!("{:.1} of {} in busy {workers}", occupancy.lanes * f64::from(self.width()), self.width());
        let rest = format!(
            "queue work {}, hand-over {}, idle {}",
            percent(scheduler.queue_work),
            percent(scheduler.hand_over),
            percent(scheduler.idle)
        );
        writeln!(out, "profile: {}\n", self.heading())?;
        for (name, share, note) in [
            ("resident", occupancy.resident, limit),
            ("busy", occupancy.busy, rest),
            ("lanes", occupancy.lanes, lanes),
        ] {
            writeln!(out, " {name:8} {:>6}  {note}", percent(share))?;
        }
        let header = ["procedure", "tasks", "batches", "lanes", "time", "peak queue"].map(str::to_owned);
        let rows = self.procedures.iter().filter(|procedure| procedure.tasks.0 != 0).map(|procedure| {
            [
                self.label(procedure),
                count(procedure.tasks.0),
                count(procedure.batches.0),
                percent(procedure.lanes),
                percent(procedure.share),
                count(procedure.peak_depth.round() as u64),
            ]
        });
        writeln!(out, "\n{}\n", figures([header].into_iter().chain(rows)))?;
        writeln!(
            out,
            " ramp-up {}, tail {}; hand-overs {} ({} each), spills {}",
            duration(scheduler.ramp_up_seconds),
            duration(scheduler.tail_seconds),
            count(scheduler.hand_overs.0),
            duration(scheduler.hand_over_seconds),
            count(scheduler.spills.0),
        )?;
        writeln!(
            out,
            " launches {}, copied {}; the timeline's steps widen to {}, and counts are exact",
            count(scheduler.launches.0),
            ByteSize(scheduler.bytes_copied.0),
            duration(self.seconds.resolution),
        )?;
        write_findings(self, out)
    }
}
