//! Runs the steps of a search on a box that is on the heap.
//!
//! On a GPU they are inlined into each procedure. Elsewhere a task comes in many types, and a copy of all steps for
//! each would take minutes to compile. There they have two: for one lane, and for any team.

use swingletree_device::{Buffer, Cells, Graph, Procedure, Task};

use super::env::NetworkEnv;
use crate::interval::Interval;
use crate::lanes::Team;
use crate::network::{Effort, Network, Pruned, Space, prune, shave};
use crate::newton::Verdict;
use crate::procedures::lanes::TaskLanes;
use crate::scratch::{Register, Scratch};

/// What to do with a box.
pub(super) enum Step<'a> {
    /// Prunes it, and shaves it with this effort if there is one. No other task uses the box.
    Prune(Option<&'a mut Effort>),
    /// Shaves one variable, while other tasks shave others. The result is `Shrunk` if that has paid.
    Shave(usize),
}

/// A box, and the memory in which to work on it.
struct Work<'a> {
    env: &'a NetworkEnv,
    network: Network<'a>,
    ranges: Cells<'a, Register>,
    memory: [Cells<'a, Register>; 2],
}

/// All lanes call this. `memory` has the node area and the matrix area.
#[inline(always)]
pub(super) fn take<P: Procedure<Graph: Graph<Env = NetworkEnv>>>(
    step: Step,
    task: &impl Task<P>,
    ranges: Buffer<Register>,
    memory: [Cells<Register>; 2],
) -> Pruned {
    let work =
        Work { env: task.env(), network: task.env().network(task), ranges: task.cells(ranges), memory };
    let (team, should_yield) = (TaskLanes::new(task, 0), || task.pause_wanted());
    #[cfg(target_arch = "nvptx64")]
    return work.run(step, &team, should_yield);
    #[cfg(not(target_arch = "nvptx64"))]
    work.run_on_host(step, &team, &should_yield)
}

impl Work<'_> {
    #[cfg(not(target_arch = "nvptx64"))]
    fn run_on_host(&self, step: Step, team: &dyn Team, should_yield: &dyn Fn() -> bool) -> Pruned {
        match team.size() {
            1 => self.run(step, &crate::lanes::OneLane, should_yield),
            _ => self.run(step, &team, should_yield),
        }
    }

    #[inline(always)]
    fn run(&self, step: Step, team: &impl Team, should_yield: impl Fn() -> bool) -> Pruned {
        let (ranges, nodes) = (Scratch::new(self.ranges), team.share(self.network.nodes()));
        let space =
            Space::new(team, self.network, &self.env.layout, self.memory, |node| ranges.get(node).into());
        let pruned = match step {
            Step::Prune(effort) => {
                let pruned = prune(&space, effort, self.env.common.tolerance, should_yield);
                nodes.for_each(|node| ranges.set(node, space.range(node).into()));
                pruned
            }
            Step::Shave(variable) => {
                // Each task only moves ends inwards. Reversed ones tell the box's next task that it has no root.
                let (has_paid, ends) = (shave(&space, variable), Scratch::new(self.ranges.cast::<f64>()));
                for node in nodes {
                    let range = if has_paid.is_some() { space.range(node) } else { Interval::new(1.0, -1.0) };
                    if range.low() > ends.get(2 * node) {
                        ends.fetch_max(2 * node, range.low());
                    }
                    if range.high() < ends.get(2 * node + 1) {
                        ends.fetch_min(2 * node + 1, range.high());
                    }
                }
                if has_paid != Some(false) {
                    Pruned::Shrunk
                } else {
                    Pruned::Stable(Verdict::Split(variable))
                }
            }
        };
        team.sync();
        pruned
    }
}
