//! A search that is stopped and resumed finds each root once.

use std::path::Path;

use swingletree::{Backend, Checkpoint, Options, Runtime};
use swingletree_roots::{Ending, Problem, Settings, Solve, Start};

use crate::common::*;

/// It has 100 roots.
fn lattice(variables: usize) -> Problem {
    let links: String = (3..=variables).map(|i| format!(";x{i}=x{}+1", i - 1)).collect();
    let ranges: String = (3..=variables).map(|i| format!(" x{i}=-99..99")).collect();
    Problem::from_equations(
        &format!("sin(x1);sin(x2){links}"),
        &format!("x1=0.5..32 x2=0.5..32{ranges}"),
        None,
    )
    .unwrap()
}

fn assert_is_finished(problem: &Problem, file: &Path) {
    let checkpoint = Checkpoint::read(file).unwrap();
    let batch =
        problem.search(&mut runtime(Backend::Cpu), Start::Checkpoint(&checkpoint), &Settings::default());
    assert_eq!(counts(&problem.settle(0, batch.unwrap().paving(0))), [100, 0, 0, 0]);
}

/// There is a file for each graph. Those of a tape are migrated. None is ever rewritten.
#[test]
fn stored_jobs_are_finished() {
    for (graph, variables) in [("tape", 5), ("tape", 13), ("network", 5), ("network", 68)] {
        let file = format!("{}/tests/data/{graph}-{variables}.ckpt", env!("CARGO_MANIFEST_DIR"));
        assert_is_finished(&lattice(variables), Path::new(&file));
    }
}

#[test]
fn a_network_is_saved_by_warp_and_by_block() {
    for variables in [5, 68] {
        let (folder, problem) = (tempfile::tempdir().unwrap(), lattice(variables));
        let (file, mut options, mut settings) =
            (folder.path().join("saved"), Options::on(Backend::Cpu), Settings::default());
        (options.checkpoint, options.threads, settings.limits.roots) = (Some(file.clone()), Some(1), 10);
        let batch =
            problem.search(&mut Runtime::with(options).unwrap(), Start::Steps(0..1), &settings).unwrap();
        let roots = problem.settle(0, batch.paving(0));
        assert!(batch.ending() == Ending::Limit && matches!(counts(&roots), [(10..100), 0, 0, (1..)]));
        assert_is_finished(&problem, &file);
    }
}
