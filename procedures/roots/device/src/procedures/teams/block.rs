//! The procedures for a large network. Its linear algebra is on the heap, and so are the nodes' ranges if the job
//! gives the tasks no scratch.
//!
//! Such a search often has only a few boxes. While workers are idle, each variable of a box is therefore shaved by a
//! task of its own.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use swingletree_device::{Buffer, Kind, Lists, Procedure, Reply, Task, Threads};

use super::branch::{Branch, NetworkGraph, alloc_for_all};
use super::steps::{Step, take};
use crate::network::Pruned;
use crate::newton::Verdict;
use crate::scratch::Register;

pub const BLOCK_THREADS: u32 = 256;

/// The cells of the heap that a step needs, with so many `matrix_cells`.
#[inline(always)]
fn heap_cells<P: Procedure<Graph: NetworkGraph, Scratch = [Register]>>(
    task: &impl Task<P>,
    matrix_cells: usize,
) -> usize {
    matrix_cells + if task.scratch().is_empty() { task.env().layout.node_cells() } else { 0 }
}

/// Takes a step with a `block` of [`heap_cells`] as its working memory, and frees that.
#[inline(always)]
fn take_with_heap<P: Procedure<Graph: NetworkGraph, Scratch = [Register]>>(
    step: Step,
    task: &impl Task<P>,
    ranges: Buffer<Register>,
    block: Buffer<Register>,
    matrix_cells: usize,
) -> Pruned {
    let (scratch, cells) = (task.scratch(), task.cells(block));
    let node_area = if scratch.is_empty() { cells.slice(matrix_cells..cells.len()) } else { scratch };
    let pruned = take(step, task, ranges, [node_area, cells.slice(0..matrix_cells)]);
    if task.lane() == 0 {
        task.free(block);
    }
    pruned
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
        let mut pruned = Pruned::Stable(Verdict::Split(branch.cut_or_turns as usize));
        if branch.paid > 0 {
            let matrix_cells = env.layout.matrix_cells();
            let Some(block) = branch.alloc(task, heap_cells(task, matrix_cells), 1) else {
                return branch.spawn(task);
            };
            let step = Step::Prune((!has_help).then_some(&mut branch.effort));
            pruned = take_with_heap(step, task, branch.ranges, block, matrix_cells);
        }
        let (Pruned::Stable(Verdict::Split(cut)), true) = (pruned, has_help && branch.paid > 0) else {
            return branch.conclude(task, pruned);
        };
        if task.lane() == 0 {
            (branch.paid, branch.cut_or_turns) = (0, cut as u32);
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
        let Some(block) = alloc_for_all(task, heap_cells(task, 1), false) else { return };
        let pruned = take_with_heap(Step::Shave(task.index() as usize), task, ranges, block, 1);
        if pruned == Pruned::Shrunk && task.lane() == 0 {
            task.contribute(paid, 1);
        }
    }
}
