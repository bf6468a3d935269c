//! From a recorded profile to its summary.

use swingletree::profile::{GraphProfile, Load};
use swingletree::{Backend, Runtime};

use crate::summary::{Bin, Count, Device, FORMAT, Occupancy, Procedure, Scheduler, Seconds, Spawns, Summary};
use crate::timeline::procedures;
use crate::units::{ratio, share};
use crate::{Error, findings, layout};

fn sum<T: Copy + Into<f64>>(series: &[T]) -> f64 {
    series.iter().fold(0.0, |sum, value| sum + (*value).into())
}

fn sum_tracks(tracks: &[Vec<f32>]) -> f64 {
    tracks.iter().fold(0.0, |total, series| total + sum(series))
}

fn seconds(nanos: u64) -> f64 {
    nanos as f64 / 1e9
}

impl Summary {
    /// The figures of all of `runtime`'s jobs so far, under a `title` such as the command line.
    ///
    /// # Errors
    /// If the runtime records no profile.
    pub fn of(runtime: &Runtime, title: &str) -> Result<Self, Error> {
        let (profile, stats) = (runtime.profile().ok_or(Error::NotProfiled)?, runtime.stats());
        let resident = sum_tracks(&profile.resident);
        let running =
            procedures(profile).fold(0.0, |total, procedure| total + sum_tracks(&procedure.running));
        let [busy, queue_work, hand_over] =
            [running, sum(&profile.queue_work), sum(&profile.handing_over)].map(|time| share(time, resident));
        let columns = (0..profile.columns()).map(|index| profile.column(index));
        let first = profile.loads();
        let loads = [&first].into_iter().chain(&profile.other_devices);
        let mut summary = Self {
            format: FORMAT,
            title: title.to_owned(),
            backend: runtime.backend().to_string(),
            devices: runtime
                .devices()
                .iter()
                .zip(loads)
                .map(|(device, loads)| describe(&device.name, loads))
                .collect(),
            virtual_time: runtime.backend() == Backend::Sim,
            tasks: Count(procedures(profile).map(|procedure| procedure.tasks()).sum()),
            seconds: Seconds {
                kernel: seconds(profile.nanos),
                run: stats.run.as_secs_f64(),
                profiling: stats.profiling.as_secs_f64(),
                resolution: seconds(columns.map(|time| time.end - time.start).max().unwrap_or(0)),
            },
            occupancy: Occupancy {
                resident: share(resident, sum(&profile.capacity)),
                busy,
                lanes: share(sum(&profile.filled), running),
            },
            scheduler: Scheduler {
                procedures: busy,
                queue_work,
                hand_over,
                idle: share(resident * (1.0 - busy - queue_work - hand_over), resident),
                spills: Count(stats.spills),
                hand_overs: Count(profile.hand_overs),
                hand_over_seconds: ratio(seconds(profile.hand_over_nanos), profile.hand_overs as f64),
                ramp_up_seconds: seconds(profile.ramp_up_nanos),
                tail_seconds: seconds(profile.tail_nanos),
                launches: Count(stats.launches),
                bytes_copied: Count(stats.bytes_copied),
                overflow_bytes: Count(stats.overflow),
            },
            procedures: Vec::new(),
            graphs: profile.graphs.iter().map(layout::describe).collect(),
            findings: Vec::new(),
        };
        let width = summary.width();
        summary.procedures =
            profile.graphs.iter().flat_map(|graph| of_graph(graph, running, width)).collect();
        summary.findings = findings::find(&summary, profile);
        Ok(summary)
    }
}

fn describe(name: &str, tracks: &[Load]) -> Device {
    let total = |part: fn(&Load) -> f64| tracks.iter().map(part).sum();
    Device {
        name: name.to_owned(),
        load: share(total(|load| load.running), total(|load| load.resident)),
        tracks: tracks.iter().map(|load| share(load.running, load.resident)).collect(),
    }
}

fn of_graph(graph: &GraphProfile, all_running: f64, width: u32) -> impl Iterator<Item = Procedure> {
    let description = &graph.description;
    description.procedures.iter().zip(&graph.procedures).map(move |(shape, recorded)| {
        let running = sum_tracks(&recorded.running);
        let bins = (0..).zip(&recorded.histogram).filter(|(_, tasks)| **tasks != 0);
        let children = description.procedures.iter().zip(&recorded.spawns).filter(|(_, tasks)| **tasks != 0);
        let full_block = f64::from(shape.tasks_per_block * shape.threads);
        Procedure {
            name: shape.name.to_owned(),
            graph: description.name.to_owned(),
            tasks: Count(recorded.tasks()),
            batches: Count(recorded.batches),
            threads: shape.threads,
            lanes: share(recorded.filled, running),
            most_lanes: if shape.threads >= width {
                1.0
            } else {
                share(full_block, description.block_threads.into())
            },
            seconds: running / 1e9,
            share: share(running, all_running),
            mean_depth: ratio(sum(&recorded.depth), graph.nanos as f64),
            peak_depth: recorded.peak_depth,
            histogram: bins
                .map(|(bits, tasks)| Bin { under_seconds: seconds(1 << bits), tasks: Count(*tasks) })
                .collect(),
            spawns: children
                .map(|(child, tasks)| Spawns { name: child.name.to_owned(), tasks: Count(*tasks) })
                .collect(),
        }
    })
}
