//! The cases, by name.

mod bfs;
mod cliques;
mod count;
mod fib;
mod flow_shop;
mod groups;
mod hash_insert;
mod mixed;
mod networks;
mod perft;
mod queens;
mod roots;
mod solve;
mod sssp;
mod states;
mod tree;
mod uts;

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use swingletree::Backend;

use crate::bench::{Bench, Figure};

pub type Case = Box<dyn Fn(&mut Bench) -> Result<Figure>>;

#[derive(Debug, thiserror::Error)]
#[error("there is no case `{0}`; see `--help`")]
pub struct UnknownCase(String);

/// For each module, the function that finds one of its cases by name.
const FAMILIES: &[fn(&str) -> Option<Case>] = &[
    tree::find,
    fib::find,
    mixed::find,
    groups::find,
    bfs::find,
    sssp::find,
    perft::find,
    states::find,
    hash_insert::find,
    queens::find,
    uts::find,
    count::find,
    solve::find,
    roots::find,
    flow_shop::find,
    cliques::find,
];

pub fn find(name: &str) -> Result<Case, UnknownCase> {
    FAMILIES.iter().find_map(|find| find(name)).ok_or_else(|| UnknownCase(name.to_owned()))
}

/// The names of the cases for the formulas and the models in `folder`.
pub fn in_folder(folder: &Path) -> Result<Vec<String>> {
    let entries = std::fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut names = Vec::new();
    for entry in entries {
        let entry = entry?;
        let file = entry.file_name().to_string_lossy().to_lowercase();
        let plain =
            [".gz", ".bz2", ".xz"].iter().find_map(|packed| file.strip_suffix(packed)).unwrap_or(&file);
        let extension = plain.rsplit_once('.').map_or("", |(_, extension)| extension);
        if extension.ends_with("cnf") || extension == "dimacs" {
            names.push(format!("count:{}", entry.path().display()));
        } else if file.ends_with(".fzn") {
            names.push(format!("solve:{}", entry.path().display()));
        }
    }
    ensure!(!names.is_empty(), "{} has no .cnf, .dimacs or .fzn file", folder.display());
    names.sort();
    Ok(names)
}

fn check<T: PartialEq + Display>(found: T, expected: T) -> Result<()> {
    ensure!(found == expected, "the answer is {found}, not {expected}");
    Ok(())
}

/// The number in a name such as `tree-35`.
fn size(name: &str, family: &str, sizes: std::ops::RangeInclusive<u32>) -> Option<u32> {
    name.strip_prefix(family)?.strip_prefix('-')?.parse().ok().filter(|size| sizes.contains(size))
}

/// The cases that run when none is named.
pub fn standard(backend: Backend) -> &'static [&'static str] {
    match backend {
        Backend::Cuda => &[
            "empty",
            "tree-35",
            "tree-beside-heavy",
            "fib-40",
            "mixed",
            "groups",
            "bfs-road",
            "bfs-rmat",
            "sssp-road",
            "sssp-rmat",
            "perft",
            "perft-table",
            "states",
            "states-growing",
            "hash-insert",
            "hash-insert-growing",
            "queens-plain-19",
            "queens-loop-17",
            "queens-each-17",
            "queens-20",
            "queens-colours-20",
            "queens-colours-22",
            "uts-T1L",
            "uts-T1XL",
            "uts-T3L",
            "uts-T3XXL",
            "count-grid-20",
            "sweep",
            "sweep-text",
            "katsura-8",
            "flow-shop",
            "cliques",
        ],
        Backend::Cpu => &[
            "empty",
            "tree-28",
            "fib-32",
            "mixed-2",
            "bfs-road-20",
            "bfs-rmat-18",
            "sssp-road-20",
            "sssp-rmat-18",
            "perft-6",
            "perft-table-7",
            "states-13",
            "hash-insert-22",
            "queens-loop-13",
            "queens-each-13",
            "queens-15",
            "queens-colours-15",
            "uts-T1",
            "uts-T3",
            "count-grid-14",
            "sweep-18",
            "sweep-text-18",
            "katsura-5",
            "flow-shop-30",
            "cliques-12-5",
        ],
        _ => {
            &["empty", "tree-12", "fib-15", "mixed-1", "bfs-road-10", "bfs-rmat-8", "sssp-road-8", "queens-8"]
        }
    }
}
