//! A graph without its types, as the host's side of a job sees it.

use std::fmt;

use serde::{Deserialize, Serialize};
use swingletree_device::Porter;
use swingletree_device::layout::Outline;
use swingletree_device::list::{List, Visitor};

use crate::executor::Program;
use crate::{Graph, Lists, Procedure, Totals};

/// Names a graph as a value, for [`Cluster::serve`](crate::Cluster::serve).
#[derive(Clone, Copy)]
pub struct AnyGraph {
    pub(crate) outline: &'static Outline,
    /// Takes whether to profile.
    pub(crate) program: fn(bool) -> Program,
    pub(crate) empty_totals: fn() -> Vec<u8>,
    pub(crate) merge: fn(&mut [u8], &[u8]),
    /// Calls [`Procedure::pack`] for a procedure's id, a slot and the environment.
    pub(crate) pack: fn(u32, &mut [u8], &[u8], &mut dyn Porter),
}

impl AnyGraph {
    /// The graph `G`.
    pub fn of<G: Graph>() -> Self {
        Self {
            outline: const { &G::OUTLINE },
            program: Program::of::<G>,
            empty_totals: || bytemuck::bytes_of(&G::Totals::EMPTY).to_vec(),
            merge: |totals, more| {
                let read = bytemuck::pod_read_unaligned::<G::Totals>;
                totals.copy_from_slice(bytemuck::bytes_of(&read(totals).merge(read(more))));
            },
            pack: |id, slot, env, porter| G::Procedures::visit(id, Pack { slot, env, porter }),
        }
    }

    pub(crate) fn is_self_contained(&self) -> bool {
        self.outline.shapes.iter().all(|shape| shape.self_contained)
    }

    pub(crate) fn fingerprint(&self) -> Fingerprint {
        let outline = self.outline;
        let procedures = outline.shapes.iter().map(|shape| PayloadLayout {
            // Compilers space the tokens of a type differently.
            procedure: shape.name.split_whitespace().collect(),
            bytes: shape.payload_bytes,
            align: shape.payload_align,
            kind: shape.kind as u8,
            has_priority: shape.has_priority(),
        });
        Fingerprint {
            graph: outline.name.to_owned(),
            version: outline.version,
            sizes: [outline.env_bytes, outline.totals_bytes, outline.output_bytes],
            phases: outline.phases.to_vec(),
            procedures: procedures.collect(),
        }
    }
}

impl fmt::Debug for AnyGraph {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.outline.name)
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

struct Pack<'a> {
    slot: &'a mut [u8],
    env: &'a [u8],
    porter: &'a mut dyn Porter,
}

impl<G: Graph> Visitor<G> for Pack<'_> {
    fn visit<P: Procedure<Graph = G>>(mut self)
    where
        G: Lists<P>,
    {
        let bytes = &mut self.slot[..size_of::<P::Payload>()];
        let mut payload = bytemuck::pod_read_unaligned(bytes);
        P::pack(&mut payload, &bytemuck::pod_read_unaligned(self.env), &mut self.porter);
        bytes.copy_from_slice(bytemuck::bytes_of(&payload));
    }
}
