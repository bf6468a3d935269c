//! What every task of a network's search reads. Checkpoints depend on its layout.

use bytemuck::{Pod, Zeroable};
use swingletree_device::{Input, Procedure, Task};

use crate::interval::Interval;
use crate::network::{Layout, Network, Node, Shape};
use crate::procedures::env::Env;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct NetworkEnv {
    /// Its code is empty.
    pub common: Env,
    pub nodes: Input<Node>,
    pub indices: Input<u32>,
    pub constants: Input<Interval>,
    /// The range of each node over the whole box.
    pub ranges: Input<Interval>,
    /// The declared variables' sides of each box that the search starts from.
    pub seeds: Input<Interval>,
    pub shape: Shape,
    pub layout: Layout,
}

impl NetworkEnv {
    #[inline(always)]
    pub(super) fn network<'a, P: Procedure>(&'a self, task: &'a impl Task<P>) -> Network<'a> {
        Network::new(&self.shape, task.read(self.nodes), task.read(self.indices), task.read(self.constants))
    }
}
