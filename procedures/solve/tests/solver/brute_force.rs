//! Seeded random models, each solved by trying every assignment on the checker.

use rand::Rng;
use swingletree::{Backend, Runtime};
use swingletree_solve::{Cause, CompileOptions, Placement, compile, read};

use crate::support::random::{BUILTINS, Generator, mixture, seeds};
use crate::support::{PLACEMENTS, runtime, solutions};

/// Makes the variables of a model from a seed.
type Variables = fn(u64) -> Generator;

/// Compares the search with brute force, and says whether the model had a solution.
fn compare(
    runtime: &mut Runtime,
    variables: Variables,
    seed: u64,
    builtins: &[usize],
    goal: &str,
    placement: Placement,
) -> bool {
    let mut generator = variables(seed);
    let text = generator.model(builtins, goal);
    let model = read(text.as_bytes()).unwrap();
    let mut options = CompileOptions::default();
    options.narrow_limit = if generator.random.random() { 0 } else { 100 };
    options.pair_limit = if generator.random.random() { 0 } else { 100 };
    let plan = match compile(&model, options) {
        Ok(plan) => plan,
        Err(error) => {
            let reach = generator.domains.concat().iter().map(|value| value.abs()).max().unwrap();
            let is_limit = match error.cause {
                Cause::GlobalTooLarge { .. } => reach >= 1 << 30,
                Cause::SumTooLarge { .. } => reach >= 1 << 62,
                _ => false,
            };
            assert!(is_limit, "{error}\n{text}");
            return false;
        }
    };
    let expected = generator.brute_force(&model);
    if runtime.backend() == Backend::Sim && !model.is_optimisation() && expected.len() > MOST_SIMULATED {
        return false;
    }
    let (found, _) = solutions(runtime, &plan, placement);
    if model.is_optimisation() {
        let best = |all: &[Vec<i64>]| {
            let objectives = all.iter().map(|values| model.objective(values));
            if goal.starts_with("min") { objectives.min() } else { objectives.max() }
        };
        assert_eq!(best(&found), best(&expected), "seed {seed}\n{text}");
        assert!(found.iter().all(|values| expected.contains(values)), "seed {seed}\n{text}");
    } else {
        assert!(found == expected, "seed {seed}: {} solutions, not {}\n{text}", found.len(), expected.len());
    }
    !expected.is_empty()
}

/// The simulator takes too long to list more solutions.
const MOST_SIMULATED: usize = 60;

fn each_builtin_alone(mut runtime: Runtime, variables: Variables, count: u64, goal: &str) {
    for builtin in 0..BUILTINS {
        let run = |&seed: &u64| {
            let placement = PLACEMENTS[usize::from(seed % 8 == 7)];
            compare(&mut runtime, variables, seed * 64 + builtin as u64, &[builtin], goal, placement)
        };
        let satisfiable = seeds(count).filter(run).count() as u64;
        assert!(satisfiable >= count / 16, "builtin {builtin} was hardly ever satisfiable");
    }
}

fn together(mut runtime: Runtime, variables: Variables, count: u64, placement: Placement) {
    let satisfiable = seeds(count).filter(|&seed| {
        let (builtins, goal) = mixture(seed);
        compare(&mut runtime, variables, seed, &builtins, goal, placement)
    });
    assert!(satisfiable.count() as u64 > count / 10);
}

fn cpu() -> Runtime {
    runtime(Backend::Cpu, |options| options.threads = Some(2))
}

fn simulator(seed: u64) -> Runtime {
    runtime(Backend::Sim, |options| {
        (options.seed, options.blocks, options.block_threads) = (seed, Some(2), Some(32));
    })
}

#[test]
fn each_builtin_on_the_cpu() {
    each_builtin_alone(cpu(), Generator::new, 64, "satisfy");
}

#[test]
fn builtins_together_on_the_cpu() {
    together(cpu(), Generator::new, 2000, Placement::Warp);
}

#[test]
fn each_builtin_in_the_simulator() {
    each_builtin_alone(simulator(0), Generator::new, 4, "maximize x0");
}

#[test]
fn builtins_together_in_the_simulator() {
    together(simulator(1), Generator::new, 200, Placement::Warp);
    together(simulator(2), Generator::new, 30, Placement::Team);
    together(simulator(3), Generator::new, 30, Placement::Global);
}

#[test]
fn values_of_64_bits_on_the_cpu() {
    each_builtin_alone(cpu(), Generator::long, 24, "satisfy");
    together(cpu(), Generator::long, 500, Placement::Warp);
}

#[test]
fn values_of_64_bits_in_the_simulator() {
    together(simulator(4), Generator::long, 40, Placement::Warp);
}

#[test]
#[ignore = "needs a GPU"]
fn values_of_64_bits_on_cuda() {
    each_builtin_alone(runtime(Backend::Cuda, |_| {}), Generator::long, 4, "maximize x0");
    together(runtime(Backend::Cuda, |_| {}), Generator::long, 60, Placement::Team);
}

#[test]
#[ignore = "needs a GPU"]
fn random_models_on_cuda() {
    each_builtin_alone(runtime(Backend::Cuda, |_| {}), Generator::new, 16, "satisfy");
    for placement in PLACEMENTS {
        together(runtime(Backend::Cuda, |_| {}), Generator::new, 300, placement);
    }
}
