//! `trace.json`, in Chrome's trace format.

use std::io::{self, Write};

use serde_json::{Map, Value, json};
use swingletree::profile::Profile;

use crate::summary::Summary;
use crate::timeline::{Stretch, procedures, stretches};
use crate::units::{duration, share};

/// The slices of all tracks together, and of one, at most.
const MOST_SLICES: (u64, u64) = (40_000, 1000);
/// Neighbouring slices of one procedure become one while their busy shares are this close.
const ALIKE: f64 = 0.05;

fn micros(nanos: u64) -> f64 {
    nanos as f64 / 1e3
}

fn percentage(share: f64) -> f64 {
    (1000.0 * share).round() / 10.0
}

pub fn write(out: &mut impl Write, summary: &Summary, profile: &Profile) -> io::Result<()> {
    let step = profile.nanos / (MOST_SLICES.0 / profile.resident.len().max(1) as u64).min(MOST_SLICES.1);
    let stretches = stretches(profile, step);
    let names: Vec<_> = summary.procedures.iter().map(|procedure| summary.label(procedure)).collect();
    let mut events =
        vec![json!({ "ph": "M", "name": "process_name", "pid": 1, "args": { "name": summary.heading() } })];
    for track in 0..profile.resident.len() {
        // Viewers take thread 0 for the kernel's own, and 1 for the process.
        let (tid, name) = (track + 2, format!("{} {track}", summary.terms().track));
        events.push(
            json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": { "name": name } }),
        );
        events.push(json!({ "ph": "M", "name": "thread_sort_index", "pid": 1, "tid": tid, "args": { "sort_index": track } }));
        events.extend(slices(&stretches, track).iter().map(|slice| {
            json!({
                "ph": "X", "name": names[slice.procedure], "pid": 1, "tid": tid,
                "ts": micros(slice.start), "dur": micros(slice.end - slice.start),
                "args": { "busy %": percentage(slice.area / (slice.end - slice.start) as f64) },
            })
        }));
    }
    events.extend(stretches.iter().flat_map(|stretch| counters(stretch, profile, &names)));
    events.extend(
        profile
            .launch_ends
            .iter()
            .map(|end| json!({ "ph": "i", "s": "p", "name": "launch ends", "pid": 1, "ts": micros(*end) })),
    );
    let about = json!({
        "title": summary.title,
        "time": if summary.virtual_time { "virtual" } else { "launches, end to end" },
        "resolution": duration(stretches.iter().map(Stretch::nanos).max().unwrap_or(0) as f64 / 1e9),
    });
    let mut trace = json!({ "displayTimeUnit": "ns", "otherData": about });
    trace["traceEvents"] = Value::Array(events);
    Ok(serde_json::to_writer(out, &trace)?)
}

/// A time in which a track was mostly in one procedure. `area` is the integral of its busy share.
struct Slice {
    procedure: usize,
    start: u64,
    end: u64,
    area: f64,
}

fn slices(stretches: &[Stretch<'_>], track: usize) -> Vec<Slice> {
    let mut slices = Vec::<Slice>::new();
    for stretch in stretches {
        let ((procedure, busy), time) = (stretch.on_track(track), &stretch.time);
        let area = busy * stretch.nanos() as f64;
        let goes_on = |last: &&mut Slice| {
            (last.procedure, last.end) == (procedure, time.start)
                && (last.area / (last.end - last.start) as f64 - busy).abs() < ALIKE
        };
        match slices.last_mut().filter(goes_on) {
            _ if busy == 0.0 => {}
            Some(last) => (last.end, last.area) = (time.end, last.area + area),
            None => slices.push(Slice { procedure, start: time.start, end: time.end, area }),
        }
    }
    slices
}

fn counters(stretch: &Stretch<'_>, profile: &Profile, names: &[String]) -> [Value; 2] {
    let (resident, busy) = (stretch.resident(), stretch.busy());
    let occupancy = json!({
        "resident": percentage(share(resident, stretch.mean(&profile.capacity))),
        "busy": percentage(share(busy, resident)),
        "lanes": percentage(share(stretch.working(), busy)),
    });
    let depths = procedures(profile).map(|procedure| json!(stretch.mean(&procedure.depth).round()));
    let depths: Map<_, _> = names.iter().cloned().zip(depths).collect();
    [("occupancy %", occupancy), ("queue", depths.into())]
        .map(|(name, args)| json!({ "ph": "C", "name": name, "pid": 1, "ts": micros(stretch.time.start), "args": args }))
}
