//! The tree of empty tasks, beside a rare procedure that needs 128 registers and 16 KB of scratch.

use core::array::from_fn;

use swingletree::{Task, graph, procedure};

use super::tree::Node;

/// Each node of this height spawns a heavy task.
pub const HEAVY_HEIGHT: u32 = 20;
const CELLS: usize = 4096;

#[procedure(TreeBesideHeavy)]
pub fn light(node: Node, task: &impl Task) {
    if node.height == 0 {
        return task.accumulate([node.value().into(), 0]);
    }
    if node.height == HEAVY_HEIGHT {
        task.spawn::<Heavy>(());
    }
    task.spawn::<Light>(node.child(0));
    task.spawn::<Light>(node.child(1));
}

pub fn cell(index: usize) -> u32 {
    (index as u32).wrapping_mul(0x9e37_79b9)
}

/// One thread's result. All its 96 words are live at once.
pub fn digest(lane: u32, cell: impl Fn(usize) -> u32) -> u64 {
    let start = |first: usize| from_fn(|word| cell(32 * (first + word) + lane as usize));
    let mix = |words: [u32; 32], by: [u32; 32]| from_fn(|word| words[word] ^ cell(by[word] as usize % CELLS));
    let (mut a, mut b, mut c) = (start(0), start(32), start(64));
    for _ in 0..2 + lane % 2 {
        a = mix(a, b);
        b = mix(b, c);
        c = mix(c, a);
    }
    (0..32).fold(0, |all, word| all ^ a[word] ^ b[word] ^ c[word]).into()
}

#[procedure(TreeBesideHeavy, cold, threads = exactly(32), scratch = [u32; CELLS])]
pub fn heavy(task: &impl Task) {
    let cells = task.scratch();
    (task.lane() as usize..CELLS).step_by(32).for_each(|index| cells.set(index, cell(index)));
    task.sync();
    task.accumulate([0, digest(task.lane(), |index| cells.get(index))]);
}

graph! { pub TreeBesideHeavy { totals: [u64; 2], procedures: [Light, Heavy] } }
