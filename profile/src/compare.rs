//! Two summaries side by side.

use std::collections::{HashMap, HashSet};
use std::fmt;

use crate::summary::{Procedure, Summary};
use crate::table::figures;
use crate::table::write_findings;
use crate::units::{count, duration, percent, plain};

/// Prints the first summary as A, the second as B, and the change from A to B.
#[derive(Clone, Copy, Debug)]
pub struct Comparison<'a>(pub &'a Summary, pub &'a Summary);

#[derive(Clone, Copy)]
enum Unit {
    Seconds,
    Count,
    Share,
}

type Figure<T> = (&'static str, Unit, fn(&T) -> f64);

const OF_RUN: [Figure<Summary>; 16] = [
    ("run time", Unit::Seconds, |run| run.seconds.run),
    ("kernel time", Unit::Seconds, |run| run.seconds.kernel),
    ("tasks", Unit::Count, |run| run.tasks.0 as f64),
    ("resident", Unit::Share, |run| run.occupancy.resident),
    ("busy", Unit::Share, |run| run.occupancy.busy),
    ("lanes", Unit::Share, |run| run.occupancy.lanes),
    ("queue work", Unit::Share, |run| run.scheduler.queue_work),
    ("hand-over", Unit::Share, |run| run.scheduler.hand_over),
    ("idle", Unit::Share, |run| run.scheduler.idle),
    ("ramp-up", Unit::Seconds, |run| run.scheduler.ramp_up_seconds),
    ("tail", Unit::Seconds, |run| run.scheduler.tail_seconds),
    ("hand-overs", Unit::Count, |run| run.scheduler.hand_overs.0 as f64),
    ("hand-over latency", Unit::Seconds, |run| run.scheduler.hand_over_seconds),
    ("spills", Unit::Count, |run| run.scheduler.spills.0 as f64),
    ("launches", Unit::Count, |run| run.scheduler.launches.0 as f64),
    ("bytes copied", Unit::Count, |run| run.scheduler.bytes_copied.0 as f64),
];

const OF_PROCEDURE: [Figure<Procedure>; 4] = [
    ("  tasks", Unit::Count, |procedure| procedure.tasks.0 as f64),
    ("  lanes", Unit::Share, |procedure| procedure.lanes),
    ("  time of all workers", Unit::Seconds, |procedure| procedure.seconds),
    ("  peak queue", Unit::Count, |procedure| procedure.peak_depth.round()),
];

fn row<T>((name, unit, read): Figure<T>, sides: [Option<&T>; 2]) -> [String; 4] {
    let values = sides.map(|side| side.map(read));
    let change = match (values, unit) {
        ([Some(a), Some(b)], _) if a == b => String::new(),
        ([Some(a), Some(b)], Unit::Share) => format!("{:+.1} points", 100.0 * (b - a)),
        ([Some(a), Some(b)], _) if a > 0.0 && b >= 2.0 * a => format!("x{:.1}", b / a),
        ([Some(a), Some(b)], _) if a > 0.0 => format!("{:+.1}%", 100.0 * (b / a - 1.0)),
        _ => String::new(),
    };
    let [a, b] = values.map(|value| match (value, unit) {
        (None, _) => "-".to_owned(),
        (Some(value), Unit::Seconds) => duration(value),
        (Some(value), Unit::Count) => count(value as u64),
        (Some(value), Unit::Share) => percent(value),
    });
    [name.to_owned(), a, b, change]
}

fn key(procedure: &Procedure) -> (&str, &str) {
    (&procedure.graph, &procedure.name)
}

impl fmt::Display for Comparison<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sides = [self.0, self.1];
        for (letter, side) in ["A", "B"].into_iter().zip(sides) {
            writeln!(out, "{letter}: {}\n   {}", plain(&side.title), side.heading())?;
        }
        if self.0.virtual_time != self.1.virtual_time {
            writeln!(out, "One side's time is virtual, so only counts and shares compare.")?;
        }
        let mut rows = vec![["", "A", "B", "change"].map(str::to_owned)];
        rows.extend(OF_RUN.map(|figure| row(figure, sides.map(Some))));
        let ran = sides.map(|side| side.procedures.iter().filter(|procedure| procedure.tasks.0 != 0));
        let by_key = ran
            .clone()
            .map(|side| side.map(|procedure| (key(procedure), procedure)).collect::<HashMap<_, _>>());
        let mut seen = HashSet::new();
        for key @ (graph, name) in ran.into_iter().flatten().map(key).filter(|key| seen.insert(*key)) {
            rows.push([format!("{graph}::{name}"), String::new(), String::new(), String::new()]);
            rows.extend(
                OF_PROCEDURE.map(|figure| row(figure, by_key.each_ref().map(|side| side.get(&key).copied()))),
            );
        }
        write!(out, "\n{}", figures(rows))?;
        for (letter, side) in ["A", "B"].into_iter().zip(sides) {
            write!(out, "\n\nFindings of {letter}:")?;
            write_findings(side, out)?;
        }
        Ok(())
    }
}
