//! What another device adds to the profile of the first.

use serde::{Deserialize, Serialize};
use swingletree_device::api::GraphInfo;

use super::data::{Load, Profile};

/// Of one graph: each procedure's histogram, batches and spawns, and each track's load.
#[derive(Serialize, Deserialize)]
pub struct Contribution {
    procedures: Vec<(Vec<u64>, u64, Vec<u64>)>,
    tracks: Vec<(f64, f64)>,
}

fn add<T: Default>(sums: &mut Vec<T>, values: impl ExactSizeIterator<Item = T>, add: impl Fn(&mut T, T)) {
    sums.resize_with(sums.len().max(values.len()), T::default);
    sums.iter_mut().zip(values).for_each(|(sum, value)| add(sum, value));
}

impl Contribution {
    pub fn new(profile: Profile) -> Self {
        let tracks = profile.loads().iter().map(|load| (load.running, load.resident)).collect();
        let procedures = profile.graphs.into_iter().flat_map(|graph| graph.procedures);
        Self { procedures: procedures.map(|own| (own.histogram, own.batches, own.spawns)).collect(), tracks }
    }

    pub fn add_to(self, profile: &mut Profile, device: u32, graph_info: &GraphInfo) {
        profile.other_devices.resize_with(profile.other_devices.len().max(device as usize), Vec::new);
        let loads = self.tracks.into_iter().map(|(running, resident)| Load { running, resident });
        add(&mut profile.other_devices[device as usize - 1], loads, |sum, load| {
            (sum.running, sum.resident) = (sum.running + load.running, sum.resident + load.resident);
        });
        let graph = profile.graphs.iter_mut().find(|graph| graph.symbol == graph_info.symbol);
        let procedures = graph.into_iter().flat_map(|graph| &mut graph.procedures);
        for (procedure, (histogram, batches, spawns)) in procedures.zip(self.procedures) {
            let count = |sum: &mut u64, more| *sum = sum.saturating_add(more);
            add(&mut procedure.histogram, histogram.into_iter(), count);
            add(&mut procedure.spawns, spawns.into_iter(), count);
            procedure.batches += batches;
        }
    }
}
