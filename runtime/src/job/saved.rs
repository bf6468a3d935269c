//! A job as plain data: for another device, or for a checkpoint.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use swingletree_device::abi::{HEAP_UNIT, Region};

use super::backlog::slot_bytes;
use super::cargo::{Cargo, Parcel, Slots};
use super::driver::{Driver, Settings};
use super::flight::gather;
use super::ties::Ties;
use crate::any_graph::Fingerprint;
use crate::arena::Array;
use crate::site::Site;
use crate::{AnyGraph, Error, Result};

/// What a device needs in order to run any of a job's tasks.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub fingerprint: Fingerprint,
    pub settings: Settings,
    pub inputs: Vec<Array>,
    pub buffers: Vec<Array>,
    pub parts: Arc<Vec<Slots>>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedJob {
    pub setup: Arc<Setup>,
    pub cargo: Cargo,
    pub ties: Option<Ties>,
    pub phase: u64,
    pub best: i64,
    pub totals: Vec<u8>,
    /// Those that no handler has taken.
    pub outputs: Outputs,
    pub tasks: u64,
    pub run: Duration,
}

/// A run of outputs. They are counted, since one may have no bytes.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outputs {
    pub count: usize,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl Outputs {
    pub fn push(&mut self, output: &[u8]) {
        self.bytes.extend_from_slice(output);
        self.count += 1;
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let size = self.bytes.len() / self.count.max(1);
        (0..self.count).map(move |index| &self.bytes[index * size..][..size])
    }
}

impl SavedJob {
    /// Why `graph` cannot take this job up, if it cannot. A file's checksum does not vouch for its writer.
    pub fn objection(&self, graph: AnyGraph) -> Option<String> {
        let (saved, ours) = (&self.setup.fingerprint, graph.fingerprint());
        let (name, version) = (saved.graph.escape_debug(), saved.version);
        match () {
            () if saved.graph != ours.graph => {
                Some(format!("it is of the graph `{name}`, not `{}`", ours.graph))
            }
            () if version != ours.version => {
                Some(format!("it is of version {version} of `{name}`, and this program has {}", ours.version))
            }
            () if *saved != ours => {
                Some(format!("`{name}` had other procedures or payloads when it was written"))
            }
            () => (!self.is_sound(graph)).then(|| "its job contradicts itself".to_owned()),
        }
    }

    fn is_sound(&self, AnyGraph { graph_info, .. }: AnyGraph) -> bool {
        let Setup { settings, inputs, buffers, parts, .. } = &*self.setup;
        let Cargo { slots, parcels, parts: unfinished } = &self.cargo;
        let size_at =
            |offset: u64| buffers.iter().find(|array| array.offset() == offset).map(|array| array.bytes);
        let parcel_suits = |parcel: &Parcel| {
            let info = graph_info.procedures.get(parcel.procedure as usize);
            info.is_some_and(|info| !info.is_range() && slot_bytes(info) == parcel.slot.len())
        };
        let ties_suit = |ties: &Ties| {
            ties.suit(graph_info.frame_words(), settings.heap_bytes)
                && ties.heap_offset.is_none_or(|offset| size_at(offset) == Some(settings.heap_bytes))
        };
        let can_pack =
            settings.heap_bytes != 0 && graph_info.procedures.iter().all(|info| info.self_contained);
        settings.env.len() == graph_info.env_bytes as usize
            && self.totals.len() == graph_info.totals_bytes as usize
            && self.outputs.count < 1 << 40
            && self.outputs.count * graph_info.output_bytes as usize == self.outputs.bytes.len()
            && settings.heap_bytes <= super::MOST_HEAP_BYTES
            && settings.heap_bytes.is_multiple_of(HEAP_UNIT)
            && Array::extent(inputs).and(Array::extent(buffers)).is_some()
            && settings.local.iter().all(|offset| size_at(*offset).is_some())
            && slots.iter().chain(parts.iter()).all(|slots| slots.suit(graph_info))
            && parcels.iter().all(|parcel| can_pack && parcel_suits(parcel))
            && unfinished.iter().all(|part| (*part as usize) < parts.len())
            && self.ties.as_ref().is_none_or(ties_suit)
            && self.phase.max(self.tasks).max(self.run.as_secs()) < 1 << 62
    }
}

impl Driver<'_> {
    /// With `with_heap`, the heap keeps its place among the buffers, though not its contents.
    pub fn setup(&mut self, parts: &Arc<Vec<Slots>>, with_heap: bool) -> Result<Setup> {
        let (site, heap) = (&mut *self.site, self.heap.map(|heap| heap.address));
        let is_blank = |offset| heap == Some(offset) || self.settings.local.contains(&offset);
        let mut buffers = site
            .buffers
            .save(&mut *site.executor, |offset, bytes| if is_blank(offset) { 0 } else { bytes })?;
        buffers.retain(|array| with_heap || heap != Some(array.offset()));
        Ok(Setup {
            fingerprint: self.graph.fingerprint(),
            settings: self.settings.clone(),
            inputs: site.inputs.save(&mut *site.executor, |_, bytes| bytes)?,
            buffers,
            parts: Arc::clone(parts),
        })
    }

    /// A copy of every waiting task, and of what ties them to the device.
    pub fn copy_out(&mut self) -> Result<(Cargo, Option<Ties>)> {
        self.collect_parked()?;
        gather(&mut self.feeds, &mut self.backlog);
        if self.packs() {
            match self.pack() {
                Err(reason @ Error::Unpackable { .. }) => {
                    self.warn_once(format_args!("the whole heap is kept: {reason}"))
                }
                cargo => return Ok((cargo?, None)),
            }
        }
        Ok((Cargo { slots: self.backlog.slots(), ..Cargo::default() }, self.save_ties()?))
    }

    /// Takes up what another device had. The site has its arrays already.
    pub fn take_up(&mut self, ties: Option<Ties>) {
        let heap = ties.as_ref().and_then(|ties| ties.heap_offset);
        self.heap = heap.map(|address| Region { address, bytes: self.settings.heap_bytes });
        (self.fit, self.has_ties, self.arriving) = (None, false, ties);
    }

    /// Goes on on `other`. Returns the tasks that are now parcels. After an error, nothing has changed.
    pub fn move_to(&mut self, mut other: Site) -> Result<Vec<Parcel>> {
        let (cargo, ties) = self.copy_out()?;
        let setup = self.setup(&Arc::default(), ties.is_some())?;
        other.replace_arrays(&setup.inputs, &setup.buffers)?;
        self.site.become_other(other);
        self.backlog.take(|_| true);
        cargo.slots.into_iter().for_each(|slots| self.backlog.add(slots.into()));
        self.take_up(ties);
        Ok(cargo.parcels)
    }
}
