//! Gives each launch a trace, and adds what it recorded to the profile.

use std::ops::{AddAssign, Range};

use bytesize::ByteSize;
use swingletree_device::abi::trace::{FRACTION, LAST_NANO, Scale, TraceBuffer, TraceLayout, series, total};

use super::{GraphProfile, ProcedureProfile, Profile, Residency, SCALE};
use crate::executor::{Allocation, Executor, Program};
use crate::workspace::Fit;
use crate::{Description, Error, Result};

/// A trace's buckets are made wider until it fits in this, and in an eighth of the memory limit.
const MOST_BYTES: u64 = 256 << 20;
const MARKED_LAUNCHES: usize = 256;

#[derive(Default)]
pub struct Recorder {
    pub profile: Profile,
    /// All zeros. A launch that fails does not give it back.
    blank: Allocation,
}

/// The trace of one launch.
pub struct Recording {
    memory: Allocation,
    map: TraceLayout,
    scale: Scale,
    residency: Residency,
}

impl Recorder {
    /// What is set aside of `memory` bytes.
    pub fn budget(memory: u64) -> u64 {
        (memory / 8).min(MOST_BYTES)
    }

    pub fn begin(
        &mut self,
        executor: &mut dyn Executor,
        program: &Program,
        fit: &Fit,
        limit: u64,
    ) -> Result<Recording> {
        let residency = executor.residency(program, &fit.layout, fit.blocks)?;
        let procedures = fit.layout.block.procedures;
        // Beyond this, blocks of the simulator and threads of the CPU share tracks.
        let map = TraceLayout { tracks: residency.tracks.min(256), procedures, workers: fit.workers };
        let bytes = |scale| 8 * u64::from(map.used(scale, LAST_NANO));
        let scale = (2..=SCALE.0).rev().map(Scale).find(|scale| bytes(*scale) <= Self::budget(limit));
        let scale = scale.ok_or(Error::OutOfMemory {
            purpose: "the profile, which may take an eighth of the limit,",
            needed: ByteSize(bytes(Scale(2))),
            limit: ByteSize(limit),
        })?;
        if self.blank.bytes() < bytes(scale) {
            self.blank = Allocation::default();
            let memory = executor.allocate(bytes(scale))?;
            executor.zero(&memory, 0, memory.bytes())?;
            self.blank = memory;
        }
        Ok(Recording { memory: std::mem::take(&mut self.blank), map, scale, residency })
    }

    /// After a launch that did not fail.
    pub fn collect(
        &mut self,
        executor: &mut dyn Executor,
        program: &Program,
        fit: &Fit,
        recording: Recording,
    ) -> Result<()> {
        let Recording { memory, map, scale, residency } = recording;
        let mut fetch = |words: Range<u32>| {
            let mut values = vec![0u64; words.len()];
            let bytes = bytemuck::cast_slice_mut(&mut values);
            executor.download(&memory, 8 * u64::from(words.start), bytes).map(|()| values)
        };
        let totals = fetch(0..map.own(0))?;
        let ends = (0..map.tracks).map(|track| totals[(map.totals(track) + total::END) as usize]);
        let nanos = ends.max().unwrap_or(0);
        let changes = fetch(map.series(0, 0)..map.used(scale, nanos))?;
        executor.zero(&memory, 0, 8 * u64::from(map.used(scale, nanos)))?;
        self.blank = memory;

        let graph = self.profile.graph(program, fit, residency, nanos);
        self.profile.add_totals(graph, map, &totals);
        self.profile.add_series(graph, map, scale, nanos, &changes, residency);
        self.profile.nanos += nanos;
        if self.profile.launch_ends.len() < MARKED_LAUNCHES {
            self.profile.launch_ends.push(self.profile.nanos);
        }
        Ok(())
    }
}

impl Recording {
    pub fn trace(&self) -> TraceBuffer {
        TraceBuffer { address: self.memory.address(), tracks: self.map.tracks, scale: self.scale }
    }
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

impl Profile {
    /// The index of the graph that a launch of `nanos` ran.
    fn graph(&mut self, program: &Program, fit: &Fit, residency: Residency, nanos: u64) -> usize {
        let (graph_info, describe) =
            (program.graph_info, || Description::new(program.graph_info, &fit.layout));
        let is_it = |graph: &GraphProfile| {
            let names = graph.description.procedures.iter().map(|procedure| procedure.name);
            graph.symbol == graph_info.symbol && names.eq(graph_info.procedures.iter().map(|info| info.name))
        };
        let index = self.graphs.iter().position(is_it).unwrap_or_else(|| {
            self.graphs.push(GraphProfile {
                description: describe(),
                residency,
                nanos: 0,
                procedures: vec![ProcedureProfile::default(); graph_info.procedures.len()],
                symbol: graph_info.symbol,
                longest_launch: nanos,
            });
            self.graphs.len() - 1
        });
        let graph = &mut self.graphs[index];
        graph.nanos += nanos;
        if nanos > graph.longest_launch {
            (graph.description, graph.residency, graph.longest_launch) = (describe(), residency, nanos);
        }
        index
    }

    fn add_totals(&mut self, graph: usize, map: TraceLayout, totals: &[u64]) {
        for track in 0..map.tracks {
            self.hand_overs += totals[(map.totals(track) + total::DONATIONS) as usize];
            self.hand_over_nanos += totals[(map.totals(track) + total::DONATION_NANOS) as usize];
            for (id, procedure) in (0..).zip(&mut self.graphs[graph].procedures) {
                let word = |offset| totals[(map.procedure(track, id) + offset) as usize];
                procedure.batches += word(total::BATCHES);
                procedure.late_children += word(total::EXTRA_CHILDREN);
                procedure.filled += word(total::FILLED) as f64 / f64::from(series::FULL);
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

    fn add_series(
        &mut self,
        graph: usize,
        map: TraceLayout,
        scale: Scale,
        nanos: u64,
        changes: &[u64],
        residency: Residency,
    ) {
        let per_track = series::running(map.procedures) as usize;
        let (procedures, narrow) = (&mut self.graphs[graph].procedures, |area| area as f32);
        let mut levels = vec![0u64; map.tracks as usize * per_track];
        let mut working = Vec::new();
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
            let shares = Shares::of(self.nanos + time.start..self.nanos + time.end);

            let capacity = f64::from(residency.tracks * residency.most_warps);
            shares.add(&mut self.capacity, capacity * length, f64::from);
            shares.add(&mut self.queue_work, area(sum(series::QUEUE_WORK)), f64::from);
            shares.add(&mut self.handing_over, area(sum(series::HAND_OVER)), f64::from);
            shares.add(&mut self.filled, area(sum(series::FILLED)) / f64::from(series::FULL), f64::from);
            for (track, levels) in levels.chunks_exact(per_track).enumerate() {
                let area = |series: u32| area(levels[series as usize]);
                shares.add(entry(&mut self.resident, track), area(series::RESIDENT), narrow);
                for (id, procedure) in (0..).zip(procedures.iter_mut()) {
                    shares.add(entry(&mut procedure.running, track), area(series::running(id)), narrow);
                }
            }
            let mut running = 0.0;
            for (id, procedure) in (0..).zip(procedures.iter_mut()) {
                // The tasks that a pause leaves are never taken off, so a depth outlasts the launch.
                let depth = mean(sum(series::depth(id)));
                shares.add(&mut procedure.depth, depth * length, f64::from);
                procedure.peak_depth = procedure.peak_depth.max(depth);
                running += area(sum(series::running(id))) / length;
            }
            working.push((time, running));
        }
        self.add_ramp_up_and_tail(&working, nanos);
    }

    /// `working` has the mean number of warps in procedures for each bucket of a launch.
    fn add_ramp_up_and_tail(&mut self, working: &[(Range<u64>, f64)], nanos: u64) {
        let peak = working.iter().map(|(_, warps)| *warps).fold(0.0, f64::max);
        let first = working.iter().find(|(_, warps)| *warps >= 0.9 * peak);
        let last = working.iter().rfind(|(_, warps)| *warps >= 0.5 * peak);
        self.ramp_up_nanos += first.map_or(0, |(time, _)| time.start);
        self.tail_nanos += last.map_or(0, |(time, _)| nanos - time.end);
    }
}
