//! `empty` and `tree-N`: what the scheduler itself costs.

use std::hint::black_box;

use anyhow::{Result, ensure};
use swingletree::Backend;

use super::{Case, size};
use crate::bench::{Bench, Figure, timed};
use crate::graph::tree::{Node, Split, Tree, Work, WorkingTree};

pub fn find(name: &str) -> Option<Case> {
    let height = if name == "empty" { 0 } else { size(name, "tree", 0..=48)? };
    Some(Box::new(move |bench| run(bench, height)))
}

fn run(bench: &mut Bench, height: u32) -> Result<Figure> {
    let (root, grain) = (Node { height, words: [0; 3] }, bench.grain);
    // Each leaf counts one, and half of all turns are to the right.
    let expected = (u64::from(height + 2) << height) / 2;
    let check = |total| super::check(total, expected);
    let mut figure = bench.measure(|runtime| match grain {
        0 => check(runtime.job::<Tree>(()).spawn::<Split>([root]).run()?.totals),
        _ => check(runtime.job::<WorkingTree>(grain).spawn::<Work>([root]).run()?.totals[0]),
    })?;
    ensure!(figure.tasks == (2 << height) - 1, "{} tasks ran", figure.tasks);
    bench.compare(&mut figure, "rayon", Backend::Cpu, || timed(|| check(with_rayon(root, grain))))?;
    if grain == 0 {
        bench.compare_levels(&mut figure, "tree", &[height.to_string()], &[], expected)?;
    }
    Ok(figure)
}

fn with_rayon(node: Node, grain: u32) -> u64 {
    if grain != 0 {
        black_box(node.churn(grain));
    }
    if node.height == 0 {
        return node.value().into();
    }
    let (left, right) = rayon::join(|| with_rayon(node.child(0), grain), || with_rayon(node.child(1), grain));
    left + right
}
