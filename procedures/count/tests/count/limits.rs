//! Little memory, and little time.

use crate::{GRID_12, answer, dimacs, grid, pigeonhole, read, runtime};
use rand::{Rng, SeedableRng, rngs::StdRng};
use std::time::{Duration, Instant};
use swingletree::{Backend, Checkpoint, Error, Runtime};
use swingletree_count::{Cnf, Options, Plan, Unplanned};

on_every_executor!(a_stopped_runtime_gives_no_count_and_can_count_later, short_slices_change_nothing);

fn random_clauses(variables: i32) -> Vec<Vec<i32>> {
    let mut random = StdRng::seed_from_u64(1);
    let mut literal = || random.random_range(1..=variables) * if random.random() { 1 } else { -1 };
    (0..3 * variables).map(|_| vec![literal(), literal(), literal()]).collect()
}

fn hopeless(variables: i32) -> Cnf {
    read(&dimacs(variables as usize, &random_clauses(variables)))
}

fn with_memory(bytes: u64) -> Runtime {
    let mut options = swingletree::Options::on(Backend::Cpu);
    options.memory = Some(bytes);
    Runtime::with(options).unwrap()
}

fn a_stopped_runtime_gives_no_count_and_can_count_later(runtime: &mut Runtime) {
    let plan = Plan::new(&grid(4), &Options::default()).unwrap();
    runtime.remote().pause();
    assert_eq!(plan.count(runtime).unwrap(), None);
    runtime.remote().unpause();
    assert_eq!(answer(&plan, runtime).count.to_string(), "1234");
}

fn short_slices_change_nothing(runtime: &mut Runtime) {
    let mut options = swingletree::Options::on(runtime.backend());
    options.slice = Some(Duration::from_micros(300));
    let plan = Plan::new(&grid(12), &Options::default()).unwrap();
    assert_eq!(answer(&plan, &mut Runtime::with(options).unwrap()).count.to_string(), GRID_12);
}

#[test]
fn cases_that_the_memory_cannot_describe_at_once_take_several_launches() {
    let mut options = Options::default();
    options.memory = 16 << 10;
    let (plan, mut runtime) = (Plan::new(&grid(12), &options).unwrap(), with_memory(2 << 20));
    assert_eq!(answer(&plan, &mut runtime).count.to_string(), GRID_12);
    assert!(runtime.stats().launches > 2);
}

#[test]
fn a_plan_for_more_memory_than_there_is_fails() {
    let plan = Plan::new(&grid(12), &Options::default()).unwrap();
    let result = plan.count(&mut with_memory(plan.estimate().peak_bytes / 2));
    assert!(matches!(result, Err(Error::OutOfMemory { .. })), "{result:?}");
}

#[test]
fn a_tree_takes_one_launch_for_each_kind_of_number() {
    let mut runtime = runtime(Backend::Cpu);
    answer(&Plan::new(&grid(12), &Options::default()).unwrap(), &mut runtime);
    assert_eq!(runtime.stats().launches, 2);
}

#[test]
fn preparation_heeds_its_deadline() {
    for wait in [0, 50] {
        let mut options = Options::default();
        options.deadline = Some(Instant::now() + Duration::from_millis(wait));
        assert!(matches!(Plan::new(&hopeless(300), &options), Err(Unplanned::Stopped)));
    }
}

#[test]
fn a_formula_far_out_of_reach_is_left_to_the_search() {
    for variables in [300, 3000] {
        let mut options = Options::default();
        options.split_limit = Duration::from_millis(200);
        let estimate = Plan::new(&hopeless(variables), &options).unwrap().estimate();
        assert_eq!((estimate.searches, estimate.splits), (1, 0));
    }
}

#[test]
fn no_search_is_begun_once_a_component_has_no_model() {
    let clauses = Vec::from_iter(pigeonhole(300, 5, 4).into_iter().chain(random_clauses(300)));
    let mut options = Options::default();
    options.search_limit = Duration::ZERO;
    let plan = Plan::new(&read(&dimacs(320, &clauses)), &options).unwrap();
    let answer = answer(&plan, &mut runtime(Backend::Cpu));
    assert_eq!((plan.estimate().searches, answer.satisfiable, answer.search.decisions), (1, false, 0));
}

#[test]
fn a_checkpoint_keeps_the_multiplier() {
    let folder = tempfile::tempdir().unwrap();
    let mut options = swingletree::Options::on(Backend::Cpu);
    options.checkpoint = Some(folder.path().join("saved"));
    let mut stopped = Runtime::with(options).unwrap();
    stopped.remote().pause();
    let plan = Plan::new(&read(&format!("{}c MUST MULTIPLY BY 1001", grid(4))), &Options::default()).unwrap();
    assert_eq!(plan.count(&mut stopped).unwrap(), None);
    drop(stopped);
    let resumed = Plan::resume(&Checkpoint::read(folder.path().join("saved")).unwrap()).unwrap().unwrap();
    assert_eq!(answer(&resumed, &mut runtime(Backend::Cpu)).count.to_string(), "1235234");
}
