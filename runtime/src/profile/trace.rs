//! Adds what one launch has traced to the profile.

use std::ops::{AddAssign, Range};

use swingletree_device::abi::trace::{FRACTION, Scale, TraceLayout, series, total};
use swingletree_device::api::GraphInfo;
use swingletree_device::layout::Layout;

use super::code::Code;
use super::data::{GraphProfile, ProcedureProfile, Profile, Residency, SCALE};
use super::launch::{Moment, Stages};
use crate::describe::Description;

const MARKED_LAUNCHES: usize = 256;

/// The host's copy of a launch's trace buffer.
pub struct Trace {
    pub layout: TraceLayout,
    pub scale: Scale,
    pub residency: Residency,
    pub code: Option<Code>,
    /// How long the launch lasted.
    pub nanos: u64,
    /// The counters of each track.
    pub totals: Vec<u64>,
    /// For each time bucket, by how much the level of each track's series changed.
    pub changes: Vec<u64>,
}

/// The element at `index`, after any that are missing were added.
fn entry<T: Default>(values: &mut Vec<T>, index: usize) -> &mut T {
    if values.len() <= index {
        values.resize_with(index + 1, T::default);
    }
    &mut values[index]
}

/// The columns that a stretch of time overlaps, each with its share of the stretch.
struct Shares(Vec<(usize, f64)>);

impl Shares {
    fn of(time: Range<u64>) -> Self {
        let share = |column| {
            let overlap = SCALE.start(column + 1).min(time.end) - SCALE.start(column).max(time.start);
            (column as usize, overlap as f64 / (time.end - time.start) as f64)
        };
        Self((SCALE.bucket(time.start)..=SCALE.bucket(time.end - 1)).map(share).collect())
    }

    fn add<T: Default + AddAssign>(&self, series: &mut Vec<T>, area: f64, convert: impl Fn(f64) -> T) {
        for &(column, share) in self.0.iter().filter(|_| area != 0.0) {
            *entry(series, column) += convert(area * share);
        }
    }
}

impl Trace {
    pub fn add_to(&self, profile: &mut Profile, graph_info: &GraphInfo, layout: &Layout) {
        let graph = self.add_graph(profile, graph_info, layout);
        self.add_totals(profile, graph);
        let stages = Stages::of(&self.add_series(profile, graph));
        let (start, end) = (profile.nanos, profile.nanos + self.nanos);
        if profile.launch_ends.len() < MARKED_LAUNCHES {
            profile.launch_ends.push(end);
            profile.steady.push(start + stages.ramp_up.nanos..end - stages.tail.nanos);
        }
        profile.stages.add(&stages);
        (profile.ramp_up_nanos, profile.tail_nanos) =
            (profile.stages.ramp_up.nanos, profile.stages.tail.nanos);
        profile.nanos = end;
    }

    /// The index of the graph that the launch ran.
    fn add_graph(&self, profile: &mut Profile, graph_info: &GraphInfo, layout: &Layout) -> usize {
        let (residency, nanos, describe) =
            (self.residency, self.nanos, || Description::new(graph_info, layout));
        let is_it = |graph: &GraphProfile| {
            let names = graph.description.procedures.iter().map(|procedure| procedure.name);
            graph.symbol == graph_info.symbol && names.eq(graph_info.procedures.iter().map(|info| info.name))
        };
        let index = profile.graphs.iter().position(is_it).unwrap_or_else(|| {
            profile.graphs.push(GraphProfile {
                description: describe(),
                residency,
                nanos: 0,
                procedures: (graph_info.procedures.iter())
                    .map(|info| ProcedureProfile { is_cold: info.is_cold, ..Default::default() })
                    .collect(),
                code: self.code.clone(),
                spans: graph_info.spans,
                counters: graph_info.counters,
                symbol: graph_info.symbol,
                longest_launch: nanos,
            });
            profile.graphs.len() - 1
        });
        let graph = &mut profile.graphs[index];
        graph.nanos += nanos;
        if nanos > graph.longest_launch {
            (graph.description, graph.residency, graph.longest_launch) = (describe(), residency, nanos);
        }
        index
    }

    fn add_totals(&self, profile: &mut Profile, graph: usize) {
        let (map, totals) = (self.layout, &self.totals);
        let (spans, counters) = (profile.graphs[graph].spans.len(), profile.graphs[graph].counters.len());
        for track in 0..map.tracks {
            profile.hand_overs += totals[(map.totals(track) + total::DONATIONS) as usize];
            profile.hand_over_nanos += totals[(map.totals(track) + total::DONATION_NANOS) as usize];
            for (id, procedure) in (0..).zip(&mut profile.graphs[graph].procedures) {
                let word = |offset| totals[(map.procedure(track, id) + offset) as usize];
                procedure.batches += word(total::BATCHES);
                procedure.late_children += word(total::EXTRA_CHILDREN);
                procedure.filled += word(total::FILLED) as f64 / f64::from(series::FULL);
                procedure.steps += word(total::STEPS) as f64;
                procedure.longest_steps += word(total::LONGEST_STEPS) as f64;
                procedure.ticks += word(total::TICKS);
                procedure.scheduling_ticks += word(total::SCHEDULING_TICKS);
                for index in 0..spans {
                    let span = entry(&mut procedure.spans, index);
                    span.entries += word(total::SPAN_ENTRIES + index as u32);
                    span.ticks += word(total::SPAN_TICKS + index as u32) as f64;
                }
                for index in 0..counters {
                    let counter = entry(&mut procedure.counters, index);
                    *counter = counter.wrapping_add(word(total::COUNTERS + index as u32));
                }
                for bin in 0..total::BINS {
                    *entry(&mut procedure.histogram, bin as usize) += word(total::HISTOGRAM + bin);
                }
                for child in 0..map.procedures {
                    let spawns = entry(&mut procedure.spawns, child as usize);
                    *spawns = spawns.saturating_add(word(total::SPAWNS + child));
                }
            }
        }
    }

    /// Returns the launch's buckets.
    fn add_series(&self, profile: &mut Profile, graph: usize) -> Vec<Moment> {
        let Self { layout: map, scale, residency, nanos, ref changes, .. } = *self;
        let per_track = series::running(map.procedures) as usize;
        let (procedures, to_f32) = (&mut profile.graphs[graph].procedures, |area| area as f32);
        let mut levels = vec![0u64; map.tracks as usize * per_track];
        let mut moments = Vec::new();
        for (bucket, changes) in (0..).zip(changes.chunks_exact(levels.len())) {
            let (start, end) = (scale.start(bucket), scale.start(bucket + 1));
            if start >= nanos {
                break;
            }
            levels.iter_mut().zip(changes).for_each(|(level, change)| *level = level.wrapping_add(*change));
            let mean = |level: u64| level as f64 / f64::from(1 << FRACTION);
            let area = |level| mean(level) * (end - start) as f64;
            let sum = |series: u32| levels[series as usize..].iter().step_by(per_track).sum::<u64>();
            let (time, length) = (start..end.min(nanos), (end.min(nanos) - start) as f64);
            let shares = Shares::of(profile.nanos + time.start..profile.nanos + time.end);

            let capacity = f64::from(residency.tracks * residency.most_warps);
            shares.add(&mut profile.capacity, capacity * length, f64::from);
            shares.add(&mut profile.queue_work, area(sum(series::QUEUE_WORK)), f64::from);
            shares.add(&mut profile.handing_over, area(sum(series::HAND_OVER)), f64::from);
            shares.add(&mut profile.filled, area(sum(series::FILLED)) / f64::from(series::FULL), f64::from);
            for (track, levels) in levels.chunks_exact(per_track).enumerate() {
                let area = |series: u32| area(levels[series as usize]);
                shares.add(entry(&mut profile.resident, track), area(series::RESIDENT), to_f32);
                for (id, procedure) in (0..).zip(procedures.iter_mut()) {
                    shares.add(entry(&mut procedure.running, track), area(series::running(id)), to_f32);
                }
            }
            let mut moment = Moment { nanos: time.end - time.start, busy: 0.0, queued: 0.0 };
            for (id, procedure) in (0..).zip(procedures.iter_mut()) {
                // The tasks that a pause leaves are never taken off, so a depth outlasts the launch.
                let depth = mean(sum(series::depth(id)));
                shares.add(&mut procedure.depth, depth * length, f64::from);
                procedure.peak_depth = procedure.peak_depth.max(depth);
                moment.busy += area(sum(series::running(id))) / length;
                moment.queued += depth;
            }
            moments.push(moment);
        }
        moments
    }
}
