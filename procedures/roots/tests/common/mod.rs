//! Searches on the CPU, and ways to look at their answers.
#![allow(dead_code, reason = "each test file uses a part")]

use std::cell::RefCell;

use swingletree::{Backend, Options, Runtime};
use swingletree_roots::{Class, Problem, Region, Roots, Settings, Solve};

pub fn runtime(backend: Backend) -> Runtime {
    let mut options = Options::on(backend);
    options.threads = Some(2);
    Runtime::with(options).unwrap()
}

pub fn solve_step(problem: &Problem, step: u32) -> Roots {
    thread_local!(static CPU: RefCell<Runtime> = RefCell::new(runtime(Backend::Cpu)));
    let batch = CPU
        .with_borrow_mut(|cpu| {
            problem.search(cpu, swingletree_roots::Start::Steps(step..step + 1), &Settings::default())
        })
        .unwrap();
    problem.settle(step, batch.paving(step))
}

pub fn solve_problem(problem: &Problem) -> Roots {
    solve_step(problem, 0)
}

pub fn solve(equations: &str, ranges: &str) -> Roots {
    solve_problem(&Problem::from_equations(equations, ranges, None).unwrap())
}

/// The number of unique, boundary, undecided and pending boxes.
pub fn counts(roots: &Roots) -> [usize; 4] {
    Class::ALL.map(|class| roots.of(class).len())
}

/// The classes of the boxes that hold `point`.
pub fn classes_at(roots: &Roots, point: &[f64]) -> Vec<Class> {
    let holds = |region: &Region| region.iter().zip(point).all(|(side, x)| side.contains(*x));
    roots.iter().filter(|(_, region)| holds(region)).map(|(class, _)| class).collect()
}

/// Makes each function of a runtime a test on each back end.
#[macro_export]
macro_rules! on_every_backend {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use swingletree::Backend;

            #[test]
            fn cpu() {
                super::$test(&mut $crate::common::runtime(Backend::Cpu));
            }

            #[test]
            fn sim() {
                super::$test(&mut $crate::common::runtime(Backend::Sim));
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn cuda() {
                super::$test(&mut $crate::common::runtime(Backend::Cuda));
            }
        }
    )*};
}
