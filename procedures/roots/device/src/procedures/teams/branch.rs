//! A box that waits to be pruned, and what becomes of it. It has a range for every node, on the heap.

use bytemuck::{Pod, Zeroable};
use swingletree_device::{Buffer, Graph, Lists, Luggage, Procedure, Task};

use super::env::NetworkEnv;
use crate::geometry::bisect_along;
use crate::interval::Interval;
use crate::lanes::Lanes;
use crate::network::{Effort, Pruned};
use crate::newton::Verdict;
use crate::procedures::env::{BoxSide, Status, emit_box};
use crate::procedures::lanes::TaskLanes;
use crate::scratch::{Register, Scratch};

/// How many sides a [`Branch`] shows to the host.
const SHOWN_SIDES: usize = 32;
/// A box that has waited so many turns for room on the heap fails the job, since all others may be waiting too.
const MOST_TURNS: u32 = 1 << 24;
/// A turn in which the box was pruned, and only its cut had no room, counts as so many.
const TURNS_OF_A_CUT: u32 = 1 << 10;

/// A graph that searches a network. Its total is the number of boxes that wait.
pub trait NetworkGraph:
    Graph<Env = NetworkEnv, Output = BoxSide, Totals = i64> + Lists<<Self as NetworkGraph>::Prune>
{
    type Prune: Procedure<Graph = Self, Payload = Branch, Scratch = [Register]>;
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Branch {
    pub(super) ranges: Buffer<Register>,
    problem: u32,
    /// How many cuts below the tolerance led to it.
    fine_cuts: u32,
    pub(super) effort: Effort,
    /// After tasks of their own have shaved its variables: for how many that has paid.
    pub(super) paid: u32,
    /// If that is none, the variable to cut. Otherwise the turns that it has waited for the heap.
    pub(super) cut_or_turns: u32,
    /// The first sides, rounded to nearest. The host cannot read the heap, and reports this if the search stops.
    first_sides: [Interval<f32>; SHOWN_SIDES],
}

impl Branch {
    #[inline(always)]
    pub(super) fn new(ranges: Buffer<Register>, problem: u32) -> Self {
        Self { ranges, problem, effort: Effort::FIRST, paid: 1, ..Self::zeroed() }
    }

    pub fn problem(&self) -> u32 {
        self.problem
    }

    /// An interval that holds a side.
    pub fn side(&self, variable: usize) -> Interval {
        let side = self.first_sides.get(variable).copied().unwrap_or(Interval::entire());
        Interval::new(side.low().next_down().into(), side.high().next_up().into())
    }

    pub(super) fn pack(&mut self, luggage: &mut impl Luggage) {
        luggage.carry(&mut self.ranges);
    }

    /// A block of the heap for all lanes, or `None` if this box should wait, which counts as so many `turns`.
    #[inline(always)]
    pub(super) fn alloc<P: Procedure>(
        &mut self,
        task: &impl Task<P>,
        len: usize,
        turns: u32,
    ) -> Option<Buffer<Register>> {
        let block = alloc_for_all(task, len, self.cut_or_turns >= MOST_TURNS);
        self.cut_or_turns += if block.is_none() { turns } else { 0 };
        block
    }

    /// Spawns this box. All lanes call it, after they have written its ranges.
    #[inline(always)]
    pub(super) fn spawn<P: Procedure<Graph: NetworkGraph>>(mut self, task: &impl Task<P>) {
        task.sync();
        if task.lane() == 0 {
            let ranges = Scratch::new(task.cells(self.ranges));
            self.first_sides = core::array::from_fn(|node| {
                let side = Interval::from(ranges.get(node.min(self.ranges.len() - 1)));
                Interval::new(side.low() as f32, side.high() as f32)
            });
            task.spawn::<<P::Graph as NetworkGraph>::Prune>(Self { paid: 1, ..self });
        }
    }

    /// Reports this box, drops it, cuts it or spawns it again, as pruning has found. All lanes call it.
    #[inline(always)]
    pub(super) fn conclude<P: Procedure<Graph: NetworkGraph>>(mut self, task: &impl Task<P>, pruned: Pruned) {
        let (env, ranges) = (task.env(), Scratch::new(task.cells(self.ranges)));
        let (network, range) = (env.network(task), |node| Interval::from(ranges.get(node)));
        let mut twin = None;
        if let Pruned::Stable(verdict) = pruned {
            match verdict.limit_fine_cuts(
                range,
                network.variables(),
                env.common.tolerance,
                &mut self.fine_cuts,
            ) {
                Verdict::Split(variable) => twin = self.bisect(task, variable),
                verdict => {
                    if verdict != Verdict::Excluded {
                        let status =
                            if verdict == Verdict::Root { Status::Proved } else { Status::Undecided };
                        emit_box(task, &env.common, status, self.problem, network.declared(), range);
                    }
                    task.sync();
                    if task.lane() == 0 {
                        task.free(self.ranges);
                        task.accumulate(-1);
                    }
                    return;
                }
            }
        }
        task.accumulate((task.lane() == 0 && twin.is_some()).into());
        let mut next = Some(self.ranges);
        while let Some(ranges) = next {
            Self { ranges, ..self }.spawn(task);
            next = twin.take();
        }
    }

    /// Keeps the lower half, and gives the upper one's ranges. If the heap is full, the box stays whole for now.
    #[inline(always)]
    fn bisect<P: Procedure>(&mut self, task: &impl Task<P>, variable: usize) -> Option<Buffer<Register>> {
        let own = Scratch::new(task.cells(self.ranges));
        let block = self.alloc(task, self.ranges.len(), TURNS_OF_A_CUT)?;
        self.cut_or_turns = 0;
        let twin = Scratch::new(task.cells(block));
        for node in TaskLanes::new(task, 0).share(block.len()) {
            let mut range = own.get(node).into();
            if node == variable {
                let [lower, upper] = bisect_along(range);
                own.set(node, lower.into());
                range = upper;
            }
            twin.set(node, range.into());
        }
        Some(block)
    }
}

/// A block of the heap for all lanes of a task, if there is room. If there is none and it `must`, the job fails.
#[inline(always)]
pub(super) fn alloc_for_all<P: Procedure>(
    task: &impl Task<P>,
    len: usize,
    must: bool,
) -> Option<Buffer<Register>> {
    let block =
        if task.lane() == 0 { task.try_alloc(len).or_else(|| must.then(|| task.alloc(len))) } else { None };
    let block = task.broadcast(block.unwrap_or(Buffer::zeroed()));
    task.sync();
    (!block.is_empty()).then_some(block)
}
