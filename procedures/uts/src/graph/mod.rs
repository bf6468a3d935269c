//! The search: each task hashes one node, and leaves its children and its later siblings.

pub mod sha1;

use bytemuck::{Pod, Zeroable};
use swingletree::{Graph, Input, Procedure, Task, Totals, graph};

/// A geometric tree's nodes have at most this many children.
pub const MOST_CHILDREN: usize = 100;

/// A binomial node spawns its children in at most this many parts.
const MOST_PARTS: u32 = 8;

/// How many children a node has, given its 31 random bits.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rule {
    /// Geometric: the least value with 0, 1, 2 and so on children.
    pub starts: Input<Starts>,
    /// Geometric: about how many children each halving of `1 - u` adds.
    pub per_halving: f32,
    /// Geometric: nodes at this depth have no children.
    pub depth: u32,
    /// Binomial: a node has `children` children if its value is below `odds`.
    pub odds: u32,
    pub children: u32,
    /// Geometric: see [`sha1::child`].
    pub one: u32,
    pub unused: u32,
}

pub type Starts = [u32; MOST_CHILDREN + 1];

#[inline(always)]
pub fn random(state: &[u32; 5]) -> u32 {
    state[4] & 0x7fff_ffff
}

/// The children of a geometric node that is above the last level.
#[inline(always)]
pub fn geometric(starts: &Starts, per_halving: f32, random: u32) -> u32 {
    // A float's bits are a rough logarithm. The table makes the guess exact.
    let halvings = ((1u32 << 31) as f32).to_bits() - (((1 << 31) - random) as f32).to_bits();
    let mut count =
        ((halvings as f32 / (1 << 23) as f32 * per_halving) as u32).min(MOST_CHILDREN as u32) as usize;
    while count > 0 && random < starts[count] {
        count -= 1;
    }
    while count < MOST_CHILDREN && random >= starts[count + 1] {
        count += 1;
    }
    count as u32
}

/// The children `first..end` of a node, which are not hashed yet.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Siblings {
    pub parent: [u32; 5],
    pub first: u32,
    pub end: u32,
    pub depth: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Counts {
    pub nodes: u64,
    pub leaves: u64,
    pub depth: u32,
    pub unused: u32,
}

impl Totals for Counts {
    const EMPTY: Self = Self { nodes: 0, leaves: 0, depth: 0, unused: 0 };

    fn merge(self, other: Self) -> Self {
        Self {
            nodes: self.nodes + other.nodes,
            leaves: self.leaves + other.leaves,
            depth: self.depth.max(other.depth),
            unused: 0,
        }
    }
}

impl Siblings {
    /// Counts the first of them, whose state is `state`, and returns its children.
    #[inline(always)]
    fn count_first<P: Procedure<Graph: Graph<Totals = Counts>>>(
        &self,
        state: [u32; 5],
        children: u32,
        task: &impl Task<P>,
    ) -> Self {
        task.accumulate(Counts { nodes: 1, leaves: u64::from(children == 0), depth: self.depth, unused: 0 });
        Self { parent: state, first: 0, end: children, depth: self.depth + 1 }
    }
}

/// A node of a geometric tree. These trees are wide, so it leaves a first child and the rest.
pub struct Geometric;

impl Procedure for Geometric {
    type Graph = GeometricTree;
    type Payload = Siblings;
    type Scratch = ();
    const SELF_CONTAINED: bool = true;

    #[inline(always)]
    fn run(siblings: Siblings, task: &impl Task<Self>) {
        let (rule, on_gpu) = (task.env(), cfg!(target_arch = "nvptx64"));
        let state = sha1::child(siblings.parent, siblings.first, if on_gpu { rule.one } else { 1 });
        let is_inner = siblings.depth < rule.depth;
        let count = if is_inner {
            geometric(&task.read(rule.starts)[0], rule.per_halving, random(&state))
        } else {
            0
        };
        let children = siblings.count_first(state, count, task);
        if count != 0 {
            task.spawn::<Self>(children);
        }
        if siblings.first + 1 < siblings.end {
            task.spawn::<Self>(Siblings { first: siblings.first + 1, ..siblings });
        }
    }
}

/// A node of a binomial tree. Such a tree takes as long as its longest path, so a late sibling
/// must not wait for the earlier ones. It spawns all its children at once, or several parts of them,
/// and its later siblings in parts that halve.
pub struct Binomial;

impl Procedure for Binomial {
    type Graph = BinomialTree;
    type Payload = Siblings;
    type Scratch = ();
    const SELF_CONTAINED: bool = true;

    #[inline(always)]
    fn run(siblings: Siblings, task: &impl Task<Self>) {
        let (rule, state) = (task.env(), sha1::child(siblings.parent, siblings.first, 1));
        let count = if random(&state) < rule.odds { rule.children } else { 0 };
        let (children, size) = (siblings.count_first(state, count, task), rule.children.div_ceil(MOST_PARTS));
        let mut first = 0;
        while first < count {
            let end = first + size.min(count - first);
            task.spawn::<Self>(Siblings { first, end, ..children });
            first = end;
        }
        let (mut first, end) = (siblings.first + 1, siblings.end);
        while first < end {
            let middle = first + (end - first).div_ceil(2);
            task.spawn::<Self>(Siblings { first, end: middle, ..siblings });
            first = middle;
        }
    }
}

graph! { pub GeometricTree { version: 1, env: Rule, totals: Counts, procedures: [Geometric] } }
// With more resident warps, those on the longest path would wait longer for their turns.
graph! { pub BinomialTree { version: 1, env: Rule, totals: Counts, procedures: [Binomial], registers: 128 } }
