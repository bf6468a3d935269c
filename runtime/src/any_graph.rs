//! A graph without its types, as the host's side of a job sees it.

use std::fmt;

use serde::{Deserialize, Serialize};
use swingletree_device::api::{GraphInfo, List, Packer, Visitor};

use crate::executor::Program;
use crate::{Graph, Lists, Procedure, Totals};

/// Names a graph as a value, for [`Cluster::serve`](crate::Cluster::serve).
#[derive(Clone, Copy)]
pub struct AnyGraph {
    pub(crate) graph_info: &'static GraphInfo,
    /// Takes whether to profile.
    pub(crate) program: fn(bool) -> Program,
    pub(crate) empty_totals: fn() -> Vec<u8>,
    pub(crate) merge: fn(&mut [u8], &[u8]),
    /// Calls [`Procedure::pack`] for a procedure's id, a slot and the environment.
    pack: fn(u32, &mut [u8], &[u8], &mut dyn Packer),
}

impl AnyGraph {
    /// The graph `G`.
    pub fn of<G: Graph>() -> Self {
        Self {
            graph_info: const { &G::INFO },
            program: Program::of::<G>,
            empty_totals: || bytemuck::bytes_of(&G::Totals::EMPTY).to_vec(),
            merge: |totals, more| {
                let read = bytemuck::pod_read_unaligned::<G::Totals>;
                totals.copy_from_slice(bytemuck::bytes_of(&read(totals).merge(read(more))));
            },
            pack: |id, slot, env, packer| G::Procedures::visit(id, Pack { slot, env, packer }),
        }
    }

    /// Calls [`Procedure::pack`] on a slot. `carry` takes the offset and the size of each block that it names,
    /// and gives the offset that the payload is to have. Returns the bytes that it reserves.
    pub(crate) fn pack(
        &self,
        id: u32,
        slot: &mut [u8],
        env: &[u8],
        carry: impl FnMut(u64, u64) -> u64,
    ) -> u64 {
        let mut packer = ClosurePacker { carry, reserved: 0 };
        (self.pack)(id, slot, env, &mut packer);
        packer.reserved
    }

    pub(crate) fn is_self_contained(&self) -> bool {
        self.graph_info.procedures.iter().all(|info| info.self_contained)
    }

    pub(crate) fn fingerprint(&self) -> Fingerprint {
        let graph_info = self.graph_info;
        let procedures = graph_info.procedures.iter().map(|info| PayloadLayout {
            // Compilers space the tokens of a type differently.
            procedure: info.name.split_whitespace().collect(),
            bytes: info.payload_bytes,
            align: info.payload_align,
            kind: info.kind as u8,
            has_priority: info.has_priority(),
        });
        Fingerprint {
            graph: graph_info.name.to_owned(),
            version: graph_info.version,
            sizes: [graph_info.env_bytes, graph_info.totals_bytes, graph_info.output_bytes],
            phases: graph_info.phases.to_vec(),
            procedures: procedures.collect(),
        }
    }
}

impl fmt::Debug for AnyGraph {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.graph_info.name)
    }
}

/// What a graph declares about its data. Graphs that agree in it can run each other's tasks, whatever
/// their code, threads and scratch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub graph: String,
    pub version: u32,
    /// Of the environment, the totals and an output.
    sizes: [u32; 3],
    phases: Vec<u32>,
    procedures: Vec<PayloadLayout>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct PayloadLayout {
    procedure: String,
    bytes: u32,
    align: u32,
    kind: u8,
    has_priority: bool,
}

struct ClosurePacker<F> {
    carry: F,
    reserved: u64,
}

impl<F: FnMut(u64, u64) -> u64> Packer for ClosurePacker<F> {
    fn carry(&mut self, offset: u64, bytes: u64) -> u64 {
        (self.carry)(offset, bytes)
    }

    fn reserve(&mut self, bytes: u64) {
        self.reserved = self.reserved.saturating_add(bytes);
    }
}

struct Pack<'a> {
    slot: &'a mut [u8],
    env: &'a [u8],
    packer: &'a mut dyn Packer,
}

impl<G: Graph> Visitor<G> for Pack<'_> {
    fn visit<P: Procedure<Graph = G>>(mut self)
    where
        G: Lists<P>,
    {
        let bytes = &mut self.slot[..size_of::<P::Payload>()];
        let mut payload = bytemuck::pod_read_unaligned(bytes);
        P::pack(&mut payload, &bytemuck::pod_read_unaligned(self.env), &mut self.packer);
        bytes.copy_from_slice(bytemuck::bytes_of(&payload));
    }
}
