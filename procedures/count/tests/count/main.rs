//! The readers, and counts on every executor.

/// Makes each function of a runtime a test on each executor.
macro_rules! on_every_executor {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use swingletree::Backend;

            #[test]
            fn cpu() {
                super::$test(&mut crate::runtime(Backend::Cpu));
            }

            #[test]
            fn sim() {
                super::$test(&mut crate::runtime(Backend::Sim));
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn cuda() {
                super::$test(&mut crate::runtime(Backend::Cuda));
            }
        }
    )*};
}

mod decompositions;
mod edge_files;
mod families;
mod limits;
mod random;
mod reader;
mod search;

use std::time::Duration;

use rand::{Rng, rngs::StdRng, seq::SliceRandom};
use swingletree::{Backend, Runtime};
use swingletree_count::{Answer, Cnf, Options, Plan};

fn runtime(backend: Backend) -> Runtime {
    let mut options = swingletree::Options::on(backend);
    options.threads = Some(3);
    Runtime::with(options).unwrap()
}

fn read(text: &str) -> Cnf {
    Cnf::read(text.as_bytes()).unwrap()
}

fn answer(plan: &Plan, runtime: &mut Runtime) -> Answer {
    plan.count(runtime).unwrap().expect("nothing stops the runtime")
}

fn count(cnf: &Cnf, runtime: &mut Runtime) -> Answer {
    answer(&Plan::new(cnf, &Options::default()).unwrap(), runtime)
}

/// Leaves all but the narrowest components to the search.
fn searching(threads: usize) -> Options {
    let mut options = Options::default();
    (options.table_limit, options.search_limit, options.threads) = (Duration::ZERO, Duration::ZERO, threads);
    options
}

/// One of each variable.
fn random_literals(variables: usize, random: &mut StdRng) -> Vec<i32> {
    let mut literals: Vec<i32> =
        (1..=variables as i32).map(|v| if random.random() { v } else { -v }).collect();
    literals.shuffle(random);
    literals
}

fn at_most_one(literals: &[i32]) -> Vec<Vec<i32>> {
    let pairs = |(place, one): (usize, &i32)| {
        Vec::from_iter(literals[..place].iter().map(|other| vec![-one, -other]))
    };
    literals.iter().enumerate().flat_map(pairs).collect()
}

/// Each pigeon is in one hole, and each hole has at most one. The variables follow `before`, the first pigeon's first.
fn pigeonhole(before: i32, pigeons: i32, holes: i32) -> Vec<Vec<i32>> {
    let holes_of = |pigeon| Vec::from_iter((1..=holes).map(|hole| before + pigeon * holes + hole));
    let pigeons_in = |hole| Vec::from_iter((0..pigeons).map(|pigeon| before + pigeon * holes + hole));
    let groups = (0..pigeons).map(holes_of).chain((1..=holes).map(pigeons_in));
    groups.flat_map(|group| at_most_one(&group)).chain((0..pigeons).map(holes_of)).collect()
}

fn dimacs(variables: usize, clauses: &[Vec<i32>]) -> String {
    let line =
        |clause: &Vec<i32>| clause.iter().map(|literal| format!("{literal} ")).collect::<String>() + "0\n";
    format!("p cnf {variables} {}\n{}", clauses.len(), clauses.iter().map(line).collect::<String>())
}

/// Its models are the independent sets of a square grid: OEIS A006506.
fn grid(side: i32) -> Cnf {
    let cell = |row: i32, column: i32| -(side * row + column + 1);
    let pairs = (0..side).flat_map(|a| {
        (1..side).flat_map(move |b| [[cell(a, b - 1), cell(a, b)], [cell(b - 1, a), cell(b, a)]])
    });
    read(&dimacs((side * side) as usize, &pairs.map(Vec::from).collect::<Vec<_>>()))
}

const GRID_12: &str = "162481813349792588536582997";
