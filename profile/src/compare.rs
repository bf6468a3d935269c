//! Two summaries side by side.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

use crate::summary::{Procedure, Summary};
use crate::table::{figures, write_findings};
use crate::units::{as_written, count, duration, or_dash, percent, plain};

/// Prints the first summary as A, the second as B, and the change from A to B.
#[derive(Clone, Copy, Debug)]
pub struct Comparison<'a>(pub &'a Summary, pub &'a Summary);

#[derive(Clone, Copy)]
enum Unit {
    Seconds,
    Count,
    Share,
}

type Figure<T> = (&'static str, Unit, fn(&T) -> Option<f64>);

const OF_RUN: [Figure<Summary>; 18] = [
    ("run time", Unit::Seconds, |run| Some(run.seconds.run)),
    ("kernel time", Unit::Seconds, |run| Some(run.seconds.kernel)),
    ("tasks", Unit::Count, |run| Some(run.tasks.0 as f64)),
    ("resident", Unit::Share, |run| Some(run.occupancy.resident)),
    ("busy", Unit::Share, |run| Some(run.occupancy.busy)),
    ("lanes filled", Unit::Share, |run| Some(run.occupancy.filled)),
    ("lanes at work", Unit::Share, |run| (run.format > 1).then_some(run.occupancy.lanes)),
    ("tasks' own code", Unit::Share, Summary::own_code),
    ("queue work", Unit::Share, |run| Some(run.scheduler.queue_work)),
    ("hand-over", Unit::Share, |run| Some(run.scheduler.hand_over)),
    ("idle", Unit::Share, |run| Some(run.scheduler.idle)),
    ("ramp-up", Unit::Seconds, |run| Some(run.scheduler.ramp_up_seconds)),
    ("tail", Unit::Seconds, |run| Some(run.scheduler.tail_seconds)),
    ("hand-overs", Unit::Count, |run| Some(run.scheduler.hand_overs.0 as f64)),
    ("hand-over latency", Unit::Seconds, |run| Some(run.scheduler.hand_over_seconds)),
    ("spills", Unit::Count, |run| Some(run.scheduler.spills.0 as f64)),
    ("launches", Unit::Count, |run| Some(run.scheduler.launches.0 as f64)),
    ("bytes copied", Unit::Count, |run| Some(run.scheduler.bytes_copied.0 as f64)),
];

const OF_PROCEDURE: [Figure<Procedure>; 7] = [
    ("  tasks", Unit::Count, |procedure| Some(procedure.tasks.0 as f64)),
    ("  lanes filled", Unit::Share, |procedure| Some(procedure.filled)),
    ("  divergence", Unit::Share, |procedure| procedure.divergence),
    ("  scheduling", Unit::Share, |procedure| procedure.scheduling),
    ("  registers needed", Unit::Count, |procedure| Some(procedure.code.as_ref()?.registers.into())),
    ("  time of all workers", Unit::Seconds, |procedure| Some(procedure.seconds)),
    ("  peak queue", Unit::Count, |procedure| Some(procedure.peak_depth.round())),
];

/// The rows of the `figures` that either side has.
fn rows<T>(figures: &[Figure<T>], sides: [Option<&T>; 2]) -> impl Iterator<Item = [String; 4]> {
    figures.iter().filter_map(move |(name, unit, read)| row(name, *unit, sides.map(|side| read(side?))))
}

/// Those of the author's spans and counters.
fn probe_rows(sides: [Option<&Procedure>; 2]) -> impl Iterator<Item = [String; 4]> {
    let mut probes = BTreeMap::<_, (Unit, [Option<f64>; 2])>::new();
    for (side, procedure) in sides.into_iter().enumerate().filter_map(|(side, own)| Some((side, own?))) {
        let spans = procedure.spans.iter().map(|span| (&span.name, Unit::Share, span.share));
        let counters =
            procedure.counters.iter().map(|own| (&own.name, Unit::Count, Some(own.total.0 as f64)));
        for (name, unit, value) in spans.chain(counters) {
            probes.entry(name).or_insert((unit, [None; 2])).1[side] = value;
        }
    }
    probes.into_iter().filter_map(|(name, (unit, values))| row(&format!("  {name}"), unit, values))
}

fn row(name: &str, unit: Unit, values: [Option<f64>; 2]) -> Option<[String; 4]> {
    let change = match (values, unit) {
        ([None, None], _) => return None,
        ([Some(a), Some(b)], _) if a == b => String::new(),
        ([Some(a), Some(b)], Unit::Share) => format!("{:+.1} points", 100.0 * (b - a)),
        ([Some(a), Some(b)], _) if a > 0.0 && b >= 2.0 * a => format!("x{:.1}", b / a),
        ([Some(a), Some(b)], _) if a > 0.0 => format!("{:+.1}%", 100.0 * (b / a - 1.0)),
        _ => String::new(),
    };
    let show = |value| match unit {
        Unit::Seconds => duration(value),
        Unit::Count => count(value as u64),
        Unit::Share => percent(value),
    };
    let [a, b] = values.map(|value| or_dash(value, show));
    Some([name.to_owned(), a, b, change])
}

/// Format 1 has names as `stringify!` spaced them.
fn key(procedure: &Procedure) -> (String, String) {
    (procedure.graph.clone(), as_written(&procedure.name))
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
        let mut table = vec![["", "A", "B", "change"].map(str::to_owned)];
        table.extend(rows(&OF_RUN, sides.map(Some)));
        let ran = sides.map(Summary::by_time);
        let by_key =
            ran.each_ref().map(|side| side.iter().map(|own| (key(own), *own)).collect::<HashMap<_, _>>());
        let mut seen = HashSet::new();
        for key in ran.iter().flatten().map(|own| key(own)).filter(|key| seen.insert(key.clone())) {
            let sides = by_key.each_ref().map(|side| side.get(&key).copied());
            table.push([format!("{}::{}", key.0, key.1), String::new(), String::new(), String::new()]);
            table.extend(rows(&OF_PROCEDURE, sides).chain(probe_rows(sides)));
        }
        write!(out, "\n{}", figures(table))?;
        for (letter, side) in ["A", "B"].into_iter().zip(sides) {
            write!(out, "\n\nFindings of {letter}:")?;
            write_findings(side, out)?;
        }
        Ok(())
    }
}
