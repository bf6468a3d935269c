//! What another device adds to the profile of the first.

use serde::{Deserialize, Serialize};
use swingletree_device::api::GraphInfo;

use super::data::{Load, ProcedureProfile, Profile};

/// Of one graph: each procedure's counts, and each track's load.
#[derive(Serialize, Deserialize)]
pub struct Contribution {
    procedures: Vec<Counts>,
    tracks: Vec<(f64, f64)>,
}

#[derive(Serialize, Deserialize)]
struct Counts {
    histogram: Vec<u64>,
    batches: u64,
    spawns: Vec<u64>,
    late_children: u64,
    span_entries: Vec<u64>,
    counters: Vec<u64>,
}

fn add<T: Default, V>(sums: &mut Vec<T>, values: impl ExactSizeIterator<Item = V>, add: impl Fn(&mut T, V)) {
    sums.resize_with(sums.len().max(values.len()), T::default);
    sums.iter_mut().zip(values).for_each(|(sum, value)| add(sum, value));
}

impl Contribution {
    pub fn new(profile: Profile) -> Self {
        let tracks = profile.loads().iter().map(|load| (load.running, load.resident)).collect();
        let procedures = profile.graphs.into_iter().flat_map(|graph| graph.procedures);
        let counts =
            |ProcedureProfile { histogram, batches, spawns, late_children, spans, counters, .. }| {
                let span_entries = spans.iter().map(|span| span.entries).collect();
                Counts { histogram, batches, spawns, late_children, span_entries, counters }
            };
        Self { procedures: procedures.map(counts).collect(), tracks }
    }

    pub fn add_to(self, profile: &mut Profile, device: u32, graph_info: &GraphInfo) {
        profile.other_devices.resize_with(profile.other_devices.len().max(device as usize), Vec::new);
        let loads = self.tracks.into_iter().map(|(running, resident)| Load { running, resident });
        add(&mut profile.other_devices[device as usize - 1], loads, |sum, load| {
            (sum.running, sum.resident) = (sum.running + load.running, sum.resident + load.resident);
        });
        let graph = profile.graphs.iter_mut().find(|graph| graph.symbol == graph_info.symbol);
        let procedures = graph.into_iter().flat_map(|graph| &mut graph.procedures);
        for (procedure, counts) in procedures.zip(self.procedures) {
            let count = |sum: &mut u64, more| *sum = sum.saturating_add(more);
            add(&mut procedure.histogram, counts.histogram.into_iter(), count);
            add(&mut procedure.spawns, counts.spawns.into_iter(), count);
            add(&mut procedure.counters, counts.counters.into_iter(), |sum, more| {
                *sum = sum.wrapping_add(more)
            });
            add(&mut procedure.spans, counts.span_entries.into_iter(), |span, more| span.entries += more);
            procedure.batches += counts.batches;
            procedure.late_children += counts.late_children;
        }
    }
}
