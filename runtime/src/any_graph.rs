//! A graph without its types, as the host's side of a job sees it.

use std::fmt;

use swingletree_device::api::{GraphInfo, List, Packer, Visitor};
use swingletree_device::{Graph, Lists, Procedure, Totals};

use crate::backend::{self, Program};

/// Names a graph as a value, for [`Cluster::serve`](crate::Cluster::serve).
#[derive(Clone, Copy)]
pub struct AnyGraph {
    info: &'static GraphInfo,
    program: fn(bool) -> Program,
    empty_totals: fn() -> Vec<u8>,
    merge: fn(&mut [u8], &[u8]),
    pack: fn(u32, &mut [u8], &[u8], &mut dyn Packer),
}

impl AnyGraph {
    /// The graph `G`.
    pub fn of<G: Graph>() -> Self {
        Self {
            info: const { &G::INFO },
            program: backend::program::<G>,
            empty_totals: || bytemuck::bytes_of(&G::Totals::EMPTY).to_vec(),
            merge: |totals, more| {
                let read = bytemuck::pod_read_unaligned::<G::Totals>;
                totals.copy_from_slice(bytemuck::bytes_of(&read(totals).merge(read(more))));
            },
            pack: |id, slot, env, packer| G::Procedures::visit(id, Pack { slot, env, packer }),
        }
    }

    pub(crate) fn info(&self) -> &'static GraphInfo {
        self.info
    }

    pub(crate) fn program(&self, is_profiled: bool) -> Program {
        (self.program)(is_profiled)
    }

    pub(crate) fn empty_totals(&self) -> Vec<u8> {
        (self.empty_totals)()
    }

    pub(crate) fn merge(&self, totals: &mut [u8], more: &[u8]) {
        (self.merge)(totals, more);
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
}

impl fmt::Debug for AnyGraph {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.info.name)
    }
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
