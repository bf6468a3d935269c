//! The procedures for a large network. Its linear algebra is on the heap, and so are the nodes' ranges if the job
//! gives the tasks no scratch.
//!
//! Such a search often has only a few boxes. While workers are idle, each variable of a box is therefore shaved by a
//! task of its own.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use swingletree_device::{Buffer, Kind, Lists, Procedure, Reply, Task, Threads};

use super::branch::{Branch, NetworkGraph, try_alloc};
use super::steps::{Step, take};
use crate::network::Pruned;
use crate::newton::Verdict;
use crate::scratch::Register;

pub const BLOCK_THREADS: u32 = 256;

/// Takes a step with working memory from the heap, with so many `matrix_cells`, unless the heap is full.
#[inline(always)]
fn take_with_heap<P: Procedure<Graph: NetworkGraph, Scratch = [Register]>>(
    step: Step,
    task: &impl Task<P>,
    ranges: Buffer<Register>,
    matrix_cells: usize,
) -> Option<Pruned> {
    let scratch = task.scratch();
    let block =
        try_alloc(task, matrix_cells + if scratch.is_empty() { task.env().layout.node_cells() } else { 0 })?;
    let cells = task.cells(block);
    let node_area = if scratch.is_empty() { cells.slice(matrix_cells..cells.len()) } else { scratch };
    let pruned = take(step, task, ranges, [node_area, cells.slice(0..matrix_cells)]);
    if task.lane() == 0 {
        task.free(block);
    }
    Some(pruned)
}

/// Trims a box, and then proves a root in it, has it shaved, or cuts it in two.
pub struct BlockPrune<G>(PhantomData<G>);

impl<G: NetworkGraph + Lists<Shave<G>>> Procedure for BlockPrune<G> {
    type Graph = G;
    type Payload = Branch;
    type Scratch = [Register];
    const KIND: Kind = Kind::Continuation;
    const THREADS: Threads = Threads::preferably(BLOCK_THREADS);

    #[inline(always)]
    fn run(mut branch: Branch, task: &impl Task<Self>) {
        // A CPU's threads are too few to shave every variable.
        let (env, has_help) = (task.env(), task.work_wanted() && task.size() > 1);
        let mut pruned = Pruned::Stable(Verdict::Split(branch.cut as usize));
        if branch.paid > 0 {
            let step = Step::Prune((!has_help).then_some(&mut branch.effort));
            pruned = take_with_heap(step, task, branch.ranges, env.layout.matrix_cells())
                .unwrap_or(Pruned::Shrunk);
        }
        let (Pruned::Stable(Verdict::Split(cut)), true) = (pruned, has_help && branch.paid > 0) else {
            return branch.conclude(task, pruned);
        };
        if task.lane() == 0 {
            (branch.paid, branch.cut) = (0, cut as u32);
            let paid = task.join::<Self>(branch, 1).field(|branch| &branch.paid);
            let shaving = Shaving { ranges: branch.ranges, paid, ..Shaving::zeroed() };
            task.spawn_range_then::<Shave<G>>(shaving, 0..env.shape.variables.into(), paid.done());
        }
    }
}

/// A box that many tasks shave, and where they count the variables for which that has paid.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Shaving {
    ranges: Buffer<Register>,
    paid: Reply<u32>,
    padding: u32,
}

/// Shaves the variable that its index names. If the heap is full, it leaves that undone.
pub struct Shave<G>(PhantomData<G>);

impl<G: NetworkGraph> Procedure for Shave<G> {
    type Graph = G;
    type Payload = Shaving;
    type Scratch = [Register];
    const KIND: Kind = Kind::Range;
    const THREADS: Threads = Threads::preferably(BLOCK_THREADS);

    #[inline(always)]
    fn run(Shaving { ranges, paid, .. }: Shaving, task: &impl Task<Self>) {
        let pruned = take_with_heap(Step::Shave(task.index() as usize), task, ranges, 1);
        if pruned == Some(Pruned::Shrunk) && task.lane() == 0 {
            task.contribute(paid, 1);
        }
    }
}
