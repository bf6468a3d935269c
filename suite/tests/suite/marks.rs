//! The marks that tasks leave, and what they must say.

use swingletree::{Graph, Job, Outcome, Runtime};
use swingletree_suite::graph::Setup;
use swingletree_suite::graph::travel::Visit;

use crate::machine::Machine;

impl Machine {
    /// An environment with zeroed marks and cells.
    pub fn setup(&self, runtime: &mut Runtime, marks: u32, cells: u32, knob: u32) -> Setup {
        let (marks, cells) =
            (runtime.buffer(marks as usize).unwrap(), runtime.buffer(cells as usize).unwrap());
        Setup { marks, cells, knob, seed: self.seed() }
    }
}

/// Runs a job to its end, and checks that every task ran exactly once.
#[track_caller]
pub fn complete<G: Graph<Env = Setup>>(
    runtime: &mut Runtime,
    setup: Setup,
    fill: impl FnOnce(Job<'_, G>) -> Job<'_, G>,
) -> Outcome<G> {
    let outcome = fill(runtime.job(setup)).run().and_then(Outcome::complete).unwrap();
    assert_each_ran_once(runtime, setup);
    outcome
}

#[track_caller]
pub fn assert_each_ran_once(runtime: &mut Runtime, setup: Setup) {
    assert_all_once(&runtime.read(setup.marks).unwrap());
}

#[track_caller]
pub fn assert_each_visited_once(visits: &[Visit], tasks: u32) {
    let mut marks = vec![0; tasks as usize];
    visits.iter().for_each(|visit| marks[visit.id as usize] += 1);
    assert_all_once(&marks);
}

#[track_caller]
pub fn assert_all_once(marks: &[u32]) {
    let wrong: Vec<_> = marks.iter().enumerate().filter(|(_, runs)| **runs != 1).collect();
    let first = &wrong[..wrong.len().min(8)];
    assert!(
        wrong.is_empty(),
        "{} of {} tasks did not run once; (task, runs): {first:?}",
        wrong.len(),
        marks.len()
    );
}

/// How many tasks of a stopped job ran. None may have run twice.
#[track_caller]
pub fn count_ran(runtime: &mut Runtime, setup: Setup) -> u32 {
    let marks = runtime.read(setup.marks).unwrap();
    assert_eq!(marks.iter().position(|runs| *runs > 1), None, "a task ran twice");
    marks.iter().sum()
}
