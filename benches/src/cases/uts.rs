//! `uts-NAME`.

use anyhow::{Result, ensure};

use super::Case;
use crate::bench::{Bench, Figure};

/// The standard trees, and their published sizes.
const NODES: [(&str, u64); 6] = [
    ("T1", 4_130_071),
    ("T1L", 102_181_082),
    ("T1XL", 1_635_119_272),
    ("T3", 4_112_897),
    ("T3L", 111_345_631),
    ("T3XXL", 2_793_220_501),
];

pub fn find(name: &str) -> Option<Case> {
    let wanted = name.strip_prefix("uts-")?;
    let (tree, nodes) = NODES.into_iter().find(|(tree, _)| tree.eq_ignore_ascii_case(wanted))?;
    Some(Box::new(move |bench| run(bench, tree, nodes)))
}

fn run(bench: &mut Bench, name: &str, expected: u64) -> Result<Figure> {
    let tree = name.parse()?;
    let check = |found: u64| Ok(ensure!(found == expected, "{found} nodes were found, not {expected}"));
    bench.measure(|runtime| check(swingletree_uts::count(runtime, &tree)?.nodes))
}
