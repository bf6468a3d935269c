//! What another device adds to the profile of the first.

use serde::{Deserialize, Serialize};
use swingletree_device::api::GraphInfo;

use super::{Load, Profile};

/// Of one graph: each procedure's histogram, batches and spawns, and each track's load.
#[derive(Serialize, Deserialize)]
pub struct Contribution {
    procedures: Vec<(Vec<u64>, u64, Vec<u64>)>,
    tracks: Vec<(f64, f64)>,
}

impl From<Profile> for Contribution {
    fn from(profile: Profile) -> Self {
        let tracks = profile.loads().iter().map(|load| (load.running, load.resident)).collect();
        let procedures = profile.graphs.into_iter().flat_map(|graph| graph.procedures);
        Self { procedures: procedures.map(|own| (own.histogram, own.batches, own.spawns)).collect(), tracks }
    }
}

fn add<T: Default>(sums: &mut Vec<T>, values: impl ExactSizeIterator<Item = T>, add: impl Fn(&mut T, T)) {
    sums.resize_with(sums.len().max(values.len()), T::default);
    sums.iter_mut().zip(values).for_each(|(sum, value)| add(sum, value));
}

impl Profile {
    /// The load on each track of the first device.
    pub fn loads(&self) -> Vec<Load> {
        let sum = |series: &Vec<f32>| series.iter().map(|value| f64::from(*value)).sum::<f64>();
        let procedures = || self.graphs.iter().flat_map(|graph| &graph.procedures);
        let running =
            |track| procedures().filter_map(|procedure| procedure.running.get(track)).map(sum).sum();
        let tracks = self.resident.iter().enumerate();
        tracks.map(|(track, resident)| Load { running: running(track), resident: sum(resident) }).collect()
    }

    pub(crate) fn include(&mut self, device: u32, graph_info: &GraphInfo, contribution: Contribution) {
        self.other_devices.resize_with(self.other_devices.len().max(device as usize), Vec::new);
        let loads = contribution.tracks.into_iter().map(|(running, resident)| Load { running, resident });
        add(&mut self.other_devices[device as usize - 1], loads, |sum, load| {
            (sum.running, sum.resident) = (sum.running + load.running, sum.resident + load.resident);
        });
        let graph = self.graphs.iter_mut().find(|graph| graph.symbol == graph_info.symbol);
        let procedures = graph.into_iter().flat_map(|graph| &mut graph.procedures);
        for (procedure, (histogram, batches, spawns)) in procedures.zip(contribution.procedures) {
            let count = |sum: &mut u64, more| *sum = sum.saturating_add(more);
            add(&mut procedure.histogram, histogram.into_iter(), count);
            add(&mut procedure.spawns, spawns.into_iter(), count);
            procedure.batches += batches;
        }
    }
}
