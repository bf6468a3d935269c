//! The procedure for a network whose working memory fits in a warp's scratch.

use core::marker::PhantomData;

use swingletree_device::{Luggage, Procedure, Task, Threads};

use super::branch::{Branch, NetworkGraph};
use super::env::NetworkEnv;
use super::steps::{Step, take};
use crate::scratch::Register;

/// Trims a box, and then proves a root in it or cuts it in two.
pub struct WarpPrune<G>(PhantomData<G>);

impl<G: NetworkGraph> Procedure for WarpPrune<G> {
    type Graph = G;
    type Payload = Branch;
    type Scratch = [Register];
    const THREADS: Threads = Threads::preferably(32);
    const SELF_CONTAINED: bool = true;

    #[inline(always)]
    fn run(mut branch: Branch, task: &impl Task<Self>) {
        let (scratch, node_cells) = (task.scratch(), task.env().layout.node_cells());
        let memory = [scratch.slice(0..node_cells), scratch.slice(node_cells..scratch.len())];
        let pruned = take(Step::Prune(Some(&mut branch.effort)), task, branch.ranges, memory);
        branch.conclude(task, pruned);
    }

    fn pack(branch: &mut Branch, _: &NetworkEnv, luggage: &mut impl Luggage) {
        branch.pack(luggage);
    }
}
