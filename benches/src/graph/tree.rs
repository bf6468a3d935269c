//! A complete binary tree of tasks that do nothing, or a set amount of work.

use bytemuck::{Pod, Zeroable};
use swingletree::{Procedure, Task, graph};

/// Every word flows into the children, and from the leaves into the total, so none can be dropped.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    pub height: u32,
    pub words: [u32; 3],
}

impl Node {
    #[inline(always)]
    pub fn child(self, side: u32) -> Self {
        let [a, b, c] = self.words;
        Self { height: self.height - 1, words: [b, c, a + side] }
    }

    /// What a leaf adds to the total: its number of right turns, and one.
    #[inline(always)]
    pub fn value(self) -> u32 {
        self.words[0] + self.words[1] + self.words[2] + 1
    }

    /// `rounds` dependent multiplications and additions.
    #[inline(always)]
    pub fn churn(self, rounds: u32) -> u32 {
        (0..rounds).fold(self.value(), |state, _| state.wrapping_mul(state).wrapping_add(0x9e37_79b9))
    }
}

pub struct Split;

impl Procedure for Split {
    type Graph = Tree;
    type Payload = Node;
    type Scratch = ();

    #[inline(always)]
    fn run(node: Node, task: &impl Task<Self>) {
        if node.height == 0 {
            return task.accumulate(node.value().into());
        }
        task.spawn::<Split>(node.child(0));
        task.spawn::<Split>(node.child(1));
    }
}

graph! { pub Tree { totals: u64, procedures: [Split] } }

pub struct Work;

impl Procedure for Work {
    type Graph = WorkingTree;
    type Payload = Node;
    type Scratch = ();

    #[inline(always)]
    fn run(node: Node, task: &impl Task<Self>) {
        task.accumulate([
            if node.height == 0 { node.value().into() } else { 0 },
            node.churn(*task.env()).into(),
        ]);
        if node.height != 0 {
            task.spawn::<Work>(node.child(0));
            task.spawn::<Work>(node.child(1));
        }
    }
}

graph! { pub WorkingTree { env: u32, totals: [u64; 2], procedures: [Work] } }
