//! The procedure that puts a search's first boxes on the heap.

use core::marker::PhantomData;

use swingletree_device::{Kind, Procedure, Task, Threads};

use super::branch::{Branch, NetworkGraph, alloc_for_all};
use crate::lanes::Lanes;
use crate::procedures::lanes::TaskLanes;

/// Starts the search of the seed that its payload names, for the problem that its index names.
pub struct Load<G>(PhantomData<G>);

impl<G: NetworkGraph> Procedure for Load<G> {
    type Graph = G;
    type Payload = u32;
    type Scratch = ();
    const KIND: Kind = Kind::Range;
    const THREADS: Threads = Threads::preferably(32);
    const SELF_CONTAINED: bool = G::Prune::SELF_CONTAINED;

    #[inline(always)]
    fn run(seed: u32, task: &impl Task<Self>) {
        let (env, problem) = (task.env(), task.index() as u32);
        let (network, whole) = (env.network(task), task.read(env.ranges));
        let sides = &task.read(env.seeds)[seed as usize * network.declared()..][..network.declared()];
        let Some(block) = alloc_for_all(task, whole.len(), false) else {
            if task.lane() == 0 {
                task.spawn_range::<Self>(seed, task.index()..task.index() + 1);
            }
            return;
        };
        for node in TaskLanes::new(task, 0).share(whole.len()) {
            let range = match sides.get(node) {
                Some(&side) => side,
                None if node == network.variables() => env.common.parameter(problem),
                None => whole[node],
            };
            task.cells(block).set(node, range.into());
        }
        Branch::new(block, problem).spawn(task);
        task.accumulate((task.lane() == 0).into());
    }
}
