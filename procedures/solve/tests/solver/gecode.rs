//! Seeded random models against another solver, which tests the reader and the checker as well.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Command;

use swingletree::Backend;

use crate::support::random::{Generator, mixture, seeds};
use crate::support::{runtime, solve_on};

/// Each solution as its sorted lines.
fn listed(output: &str) -> BTreeSet<BTreeSet<&str>> {
    let solutions = output.split_inclusive("----------").filter(|part| part.ends_with('-'));
    solutions.map(|solution| solution.lines().filter(|line| line.ends_with(';')).collect()).collect()
}

/// What Gecode prints, unless it refuses the model: it lacks some builtins, and the largest values.
fn gecode(text: &str) -> Option<String> {
    let text = text.replace("fzn_all_different_int", "all_different_int");
    let text = text.replace("swingletree_table_int", "gecode_table_int");
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    let output = Command::new("fzn-gecode").args(["-a", "-t", "1000"]).arg(file.path()).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    let is_complete = printed.ends_with("==========\n") || printed.ends_with("=====UNSATISFIABLE=====\n");
    (output.status.success() && is_complete).then_some(printed)
}

#[test]
#[ignore = "needs fzn-gecode"]
fn the_solutions_are_those_of_gecode() {
    let mut runtime = runtime(Backend::Cpu, |options| options.threads = Some(2));
    let (mut agreed, mut disputed) = (0, 0);
    for seed in seeds(320) {
        let mut generator = Generator::new(seed);
        let text = generator.model(&mixture(seed).0[..2], "satisfy");
        let (Some(theirs), Ok(ours)) = (gecode(&text), solve_on(&mut runtime, &text, "-a")) else { continue };
        if listed(&ours) == listed(&theirs) {
            agreed += usize::from(!listed(&ours).is_empty());
        } else {
            // Gecode has faults of its own, as in `bool_clause_imp`, so brute force decides.
            let model = swingletree_solve::read(text.as_bytes()).unwrap();
            assert_eq!(listed(&ours).len(), generator.brute_force(&model).len(), "seed {seed}\n{text}");
            eprintln!(
                "seed {seed}: {} solutions, and Gecode has {}\n{text}",
                listed(&ours).len(),
                listed(&theirs).len()
            );
            disputed += 1;
        }
    }
    assert!(agreed >= 60 && disputed <= agreed / 10, "{agreed} agreed and {disputed} disputed");
}
