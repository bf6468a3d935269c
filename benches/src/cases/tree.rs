//! `empty`, `tree-N` and `tree-beside-heavy`: what the scheduler itself costs.

use std::hint::black_box;

use anyhow::{Result, ensure};
use swingletree::Backend;

use super::{Case, size};
use crate::bench::{Bench, Figure, timed};
use crate::graph::heavy::{HEAVY_HEIGHT, Light, TreeBesideHeavy, cell, digest};
use crate::graph::tree::{Node, Split, Tree, Work, WorkingTree};

/// `rayon-cut-off` walks a subtree below this height without tasks.
const CUT_OFF: u32 = 12;

pub fn find(name: &str) -> Option<Case> {
    let usual = (name == "tree-beside-heavy").then_some(35);
    if let Some(height) = usual.or(size(name, "tree-beside-heavy", HEAVY_HEIGHT..=48)) {
        return Some(Box::new(move |bench| run_beside_heavy(bench, height)));
    }
    let height = if name == "empty" { 0 } else { size(name, "tree", 0..=48)? };
    Some(Box::new(move |bench| run(bench, height)))
}

/// Each leaf counts one, and half of all turns are to the right.
fn total(height: u32) -> u64 {
    (u64::from(height + 2) << height) / 2
}

/// Its baseline is the tree alone.
fn run_beside_heavy(bench: &mut Bench, height: u32) -> Result<Figure> {
    let root = Node { height, words: [0; 3] };
    let digests = (0..32).map(|lane| digest(lane, cell)).sum::<u64>() << (height - HEAVY_HEIGHT);
    let mut figure = bench.measure(|runtime| {
        let [light, heavy] = runtime.job::<TreeBesideHeavy>(()).spawn::<Light>([root]).run()?.totals;
        super::check(light, total(height)).and(super::check(heavy, digests))
    })?;
    if bench.baselines {
        let alone = bench.measure(|runtime| {
            super::check(runtime.job::<Tree>(()).spawn::<Split>([root]).run()?.totals, total(height))
        })?;
        figure.baselines.push(("alone", alone.seconds));
    }
    Ok(figure)
}

fn run(bench: &mut Bench, height: u32) -> Result<Figure> {
    let (root, grain) = (Node { height, words: [0; 3] }, bench.grain);
    let expected = total(height);
    let check = |total| super::check(total, expected);
    let mut figure = bench.measure(|runtime| match grain {
        0 => check(runtime.job::<Tree>(()).spawn::<Split>([root]).run()?.totals),
        _ => check(runtime.job::<WorkingTree>(grain).spawn::<Work>([root]).run()?.totals[0]),
    })?;
    ensure!(figure.tasks == (2 << height) - 1, "{} tasks ran", figure.tasks);
    bench.compare(&mut figure, "rayon", Backend::Cpu, || timed(|| check(with_rayon::<0>(root, grain))))?;
    let cut_off = || timed(|| check(with_rayon::<CUT_OFF>(root, grain)));
    bench.compare(&mut figure, "rayon-cut-off", Backend::Cpu, cut_off)?;
    if grain == 0 {
        for (name, command) in [("kernel-per-level", "tree-by-levels"), ("depth-first", "tree-depth-first")] {
            bench.compare_cuda(&mut figure, name, &format!("{command} {height}"), &[], expected)?;
        }
    }
    Ok(figure)
}

/// Does a node's work, and has `children` add up what is below it.
#[inline(always)]
fn visit(node: Node, grain: u32, children: impl FnOnce(Node, Node) -> (u64, u64)) -> u64 {
    if grain != 0 {
        black_box(node.churn(grain));
    }
    if node.height == 0 {
        return node.value().into();
    }
    let (left, right) = children(node.child(0), node.child(1));
    left + right
}

fn sequentially(node: Node, grain: u32) -> u64 {
    visit(node, grain, |left, right| (sequentially(left, grain), sequentially(right, grain)))
}

fn with_rayon<const SEQUENTIAL: u32>(node: Node, grain: u32) -> u64 {
    if node.height < SEQUENTIAL {
        return sequentially(node, grain);
    }
    visit(node, grain, |left, right| {
        rayon::join(|| with_rayon::<SEQUENTIAL>(left, grain), || with_rayon::<SEQUENTIAL>(right, grain))
    })
}
