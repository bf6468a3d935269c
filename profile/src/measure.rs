//! From a recorded profile to the figures of its summary.

use swingletree::profile::{GraphProfile, Load, ProcedureProfile, Profile};
use swingletree::{Backend, DeviceStats, Stats};

use crate::figures::{
    Bin, Count, Counter, Device, Occupancy, Procedure, ProcedureCode, Scheduler, Seconds, Span, Spawns,
};
use crate::timeline::{self, divergence};
use crate::units::{as_written, ratio, share};

/// With fewer samples, a share could be wrong by more than fifteen points.
const LEAST_TICKS: u64 = 40;

fn sum<T: Copy + Into<f64>>(series: &[T]) -> f64 {
    series.iter().fold(0.0, |sum, value| sum + (*value).into())
}

fn sum_tracks(tracks: &[Vec<f32>]) -> f64 {
    tracks.iter().fold(0.0, |total, series| total + sum(series))
}

/// The time that warps spent in procedures, added up.
fn running(profile: &Profile) -> f64 {
    timeline::procedures(profile).fold(0.0, |total, procedure| total + sum_tracks(&procedure.running))
}

fn to_seconds(nanos: u64) -> f64 {
    nanos as f64 / 1e9
}

/// The mean of a `figure` over the procedures that have it, weighted by their time.
fn mean(procedures: &[Procedure], figure: fn(&Procedure) -> Option<f64>) -> Option<f64> {
    let known = || procedures.iter().filter_map(|procedure| Some((procedure.share, figure(procedure)?)));
    let weight: f64 = known().map(|(weight, _)| weight).sum();
    (weight > 0.5).then(|| share(known().map(|(weight, value)| weight * value).sum(), weight))
}

pub fn devices(profile: &Profile, devices: &[DeviceStats]) -> Vec<Device> {
    let describe = |(device, tracks): (&DeviceStats, &Vec<Load>)| {
        let total = |part: fn(&Load) -> f64| tracks.iter().map(part).sum();
        Device {
            name: device.name.clone(),
            load: share(total(|load| load.running), total(|load| load.resident)),
            tracks: tracks.iter().map(|load| share(load.running, load.resident)).collect(),
        }
    };
    devices.iter().zip([&profile.loads()].into_iter().chain(&profile.other_devices)).map(describe).collect()
}

pub fn seconds(profile: &Profile, stats: &Stats) -> Seconds {
    let columns = (0..profile.columns()).map(|index| profile.column(index));
    Seconds {
        kernel: to_seconds(profile.nanos),
        run: stats.run.as_secs_f64(),
        profiling: stats.profiling.as_secs_f64(),
        resolution: to_seconds(columns.map(|time| time.end - time.start).max().unwrap_or(0)),
    }
}

pub fn occupancy(profile: &Profile, procedures: &[Procedure]) -> Occupancy {
    let resident = sum_tracks(&profile.resident);
    Occupancy {
        resident: share(resident, sum(&profile.capacity)),
        busy: share(running(profile), resident),
        lanes: mean(procedures, |procedure| Some(procedure.lanes)).unwrap_or(0.0),
        filled: mean(procedures, |procedure| Some(procedure.filled)).unwrap_or(0.0),
    }
}

pub fn scheduler(profile: &Profile, stats: &Stats, procedures: &[Procedure]) -> Scheduler {
    let resident = sum_tracks(&profile.resident);
    let [busy, queue_work, hand_over] =
        [running(profile), sum(&profile.queue_work), sum(&profile.handing_over)]
            .map(|time| share(time, resident));
    Scheduler {
        procedures: busy,
        queue_work,
        hand_over,
        idle: share(resident * (1.0 - busy - queue_work - hand_over), resident),
        in_procedures: mean(procedures, |procedure| procedure.scheduling).map(|scheduling| busy * scheduling),
        spills: Count(stats.spills),
        hand_overs: Count(profile.hand_overs),
        hand_over_seconds: ratio(to_seconds(profile.hand_over_nanos), profile.hand_overs as f64),
        ramp_up_seconds: to_seconds(profile.ramp_up_nanos),
        tail_seconds: to_seconds(profile.tail_nanos),
        launches: Count(stats.launches),
        bytes_copied: Count(stats.bytes_copied),
        overflow_bytes: Count(stats.overflow),
    }
}

pub fn procedures(profile: &Profile, backend: Backend) -> Vec<Procedure> {
    let all_running = running(profile);
    let ids = profile.graphs.iter().flat_map(|graph| (0..graph.procedures.len()).map(move |id| (graph, id)));
    ids.map(|(graph, id)| procedure(graph, id, all_running, backend)).collect()
}

fn procedure(graph: &GraphProfile, id: usize, all_running: f64, backend: Backend) -> Procedure {
    let (description, recorded) = (&graph.description, &graph.procedures[id]);
    let (shape, running) = (&description.procedures[id], sum_tracks(&recorded.running));
    let (width, filled) = (if backend == Backend::Cpu { 1 } else { 32 }, share(recorded.filled, running));
    let full_block = share((shape.tasks_per_block * shape.threads).into(), description.block_threads.into());
    let bins = (0..).zip(&recorded.histogram).filter(|(_, tasks)| **tasks != 0);
    let children = description.procedures.iter().zip(&recorded.spawns).filter(|(_, tasks)| **tasks != 0);
    let spans = graph.spans.iter().zip(&recorded.spans).filter(|(_, span)| span.entries != 0);
    let counters = graph.counters.iter().zip(&recorded.counters).filter(|(_, total)| **total != 0);
    Procedure {
        name: as_written(shape.name),
        graph: description.name.to_owned(),
        tasks: Count(recorded.tasks()),
        batches: Count(recorded.batches),
        threads: shape.threads,
        lanes: filled * (1.0 - divergence(recorded)),
        filled,
        divergence: (width > 1).then(|| divergence(recorded)),
        // Arithmetic takes no virtual time, so in the simulator every task would look small.
        scheduling: of_ticks(recorded, recorded.scheduling_ticks as f64).filter(|_| backend != Backend::Sim),
        most_lanes: if shape.threads >= width { 1.0 } else { full_block },
        seconds: running / 1e9,
        share: share(running, all_running),
        mean_depth: ratio(sum(&recorded.depth), graph.nanos as f64),
        peak_depth: recorded.peak_depth,
        histogram: bins
            .map(|(bits, tasks)| Bin { under_seconds: to_seconds(1 << bits), tasks: Count(*tasks) })
            .collect(),
        spawns: children
            .map(|(child, tasks)| Spawns { name: as_written(child.name), tasks: Count(*tasks) })
            .collect(),
        spans: spans
            .map(|(name, span)| Span {
                name: (*name).to_owned(),
                entries: Count(span.entries),
                share: of_ticks(recorded, ratio(span.ticks, f64::from(width) * filled)),
            })
            .collect(),
        counters: counters
            .map(|(name, total)| Counter { name: (*name).to_owned(), total: Count(*total) })
            .collect(),
        code: graph.code.as_ref().map(|code| code.procedures[id]).map(|code| ProcedureCode {
            registers: code.registers,
            frame_bytes: code.frame_bytes,
            instructions: code.instructions,
        }),
    }
}

/// The share of a procedure's time that so many `ticks` are.
fn of_ticks(procedure: &ProcedureProfile, ticks: f64) -> Option<f64> {
    (procedure.ticks >= LEAST_TICKS).then(|| share(ticks, procedure.ticks as f64))
}
