//! A profile's series as mean levels over stretches of time.

use std::ops::Range;

use swingletree::profile::{ProcedureProfile, Profile};

use crate::units::share;

/// The procedures of all graphs, in the order of [`Summary::procedures`](crate::Summary::procedures).
pub fn procedures(profile: &Profile) -> impl Iterator<Item = &ProcedureProfile> {
    profile.graphs.iter().flat_map(|graph| &graph.procedures)
}

/// The share of the time of a procedure's filled lanes in which they waited for the longest task of their batch.
pub fn divergence(procedure: &ProcedureProfile) -> f64 {
    let in_tasks = 1.0 - share(procedure.scheduling_ticks as f64, procedure.ticks as f64);
    in_tasks * share(procedure.longest_steps - procedure.steps, procedure.longest_steps)
}

/// Some neighbouring columns.
pub struct Stretch<'a> {
    profile: &'a Profile,
    columns: Range<usize>,
    pub time: Range<u64>,
}

/// Cuts all time into stretches that last at least `least_nanos`, but for the last.
pub fn stretches(profile: &Profile, least_nanos: u64) -> Vec<Stretch<'_>> {
    let mut stretches = Vec::<Stretch<'_>>::new();
    for index in 0..profile.columns() {
        let time = profile.column(index);
        match stretches.last_mut().filter(|last| last.nanos() < least_nanos) {
            Some(last) => (last.columns.end, last.time.end) = (index + 1, time.end),
            None => stretches.push(Stretch { profile, columns: index..index + 1, time }),
        }
    }
    stretches
}

impl Stretch<'_> {
    pub fn nanos(&self) -> u64 {
        self.time.end - self.time.start
    }

    pub fn mean<T: Copy + Into<f64>>(&self, series: &[T]) -> f64 {
        let values = self.columns.clone().filter_map(|column| series.get(column));
        values.fold(0.0, |sum, value| sum + (*value).into()) / self.nanos() as f64
    }

    pub fn resident(&self) -> f64 {
        self.profile.resident.iter().map(|series| self.mean(series)).sum()
    }

    pub fn busy(&self) -> f64 {
        procedures(self.profile).map(|procedure| self.running(procedure)).sum()
    }

    fn running(&self, procedure: &ProcedureProfile) -> f64 {
        procedure.running.iter().map(|series| self.mean(series)).sum()
    }

    /// The busy warps, each counted as the share of its lanes at work. A procedure's divergence is known only as
    /// its mean over the run.
    pub fn working(&self) -> f64 {
        let waiting =
            procedures(self.profile).map(|procedure| self.running(procedure) * divergence(procedure));
        self.mean(&self.profile.filled) * (1.0 - share(waiting.sum(), self.busy()))
    }

    /// The procedure that a track's warps were in most, and the busy share of those warps.
    pub fn on_track(&self, track: usize) -> (usize, f64) {
        let (mut most, mut busy) = ((0, 0.0), 0.0);
        for (index, procedure) in procedures(self.profile).enumerate() {
            let warps = procedure.running.get(track).map_or(0.0, |series| self.mean(series));
            most = if warps > most.1 { (index, warps) } else { most };
            busy += warps;
        }
        (most.0, share(busy, self.mean(&self.profile.resident[track])))
    }
}
