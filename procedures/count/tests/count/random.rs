//! Seeded random formulas of all four kinds against brute force.

use crate::{answer, dimacs, random_literals, read, searching};
use num_bigint::BigInt;
use rand::{Rng, SeedableRng, rngs::StdRng};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::Duration;
use swingletree::{Backend, Runtime};
use swingletree_count::{Answer, Cnf, Options, Plan, TreeDecomposition};

on_every_executor!(
    with_the_cheapest_preparation,
    with_an_executor_so_slow_that_every_effort_pays,
    with_memory_for_a_few_rows,
    with_a_given_decomposition,
    with_exact_weights,
    with_a_search,
    with_sparse_tables_of_many_tiles,
);

struct Problem {
    variables: usize,
    clauses: Vec<Vec<i32>>,
    /// Of false and of true.
    weights: Option<Vec<[f64; 2]>>,
    /// A bit for each variable.
    projected: Option<u32>,
}

/// Random clauses, mixed with the gates and equivalences that the simplifier looks for.
fn clauses(variables: usize, random: &mut StdRng) -> Vec<Vec<i32>> {
    let mut clauses = Vec::new();
    let [shortest, longest] = [[1, 4], [2, 3], [3, 3], [3, 9], [6, 9]][random.random_range(0..5)];
    let gate_share = [0.0, 0.3, 0.9][random.random_range(0..3)];
    let most = if shortest > 5 && gate_share == 0.0 { 400 } else { variables * shortest };
    for _ in 0..random.random_range(0..=most) {
        let mut literals = random_literals(variables, random);
        literals.truncate(random.random_range(shortest..=longest));
        match literals[..] {
            _ if !random.random_bool(gate_share) || clauses.len() > 4 * variables => clauses.push(literals),
            [a, b, c] if random.random() => {
                clauses.extend([vec![a, b, c], vec![a, -b, -c], vec![-a, b, -c], vec![-a, -b, c]])
            }
            _ => {
                clauses.extend(literals[1..].iter().map(|input| vec![-literals[0], -input]));
                clauses.push(literals);
            }
        }
    }
    clauses
}

impl Problem {
    fn new(seed: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let variables = random.random_range(1..=14);
        Self::with(variables, clauses(variables, &mut random), seed, &mut random)
    }

    /// Long clauses tie all variables together, and short ones make most rows zero.
    fn wide(variables: usize, seed: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let clause = |length| random_literals(variables, &mut random)[..length].to_vec();
        let clauses = [2; 5].into_iter().chain([3; 10]).chain([5; 100]).map(clause).collect();
        Self::with(variables, clauses, seed, &mut random)
    }

    /// The low bits of `seed` choose the kind.
    fn with(variables: usize, clauses: Vec<Vec<i32>>, seed: u64, random: &mut StdRng) -> Self {
        let mut pair = |_| match random.random_range(0..6) {
            0 | 1 => [1.0; 2],
            2 => [0.75; 2],
            _ => [(); 2].map(|()| f64::from(random.random_range(-2..12)) / 8.0),
        };
        let weights = (seed & 1 != 0).then(|| (0..variables).map(&mut pair).collect());
        let projected = (seed & 2 != 0).then(|| random.random_range(0..1 << variables));
        Self { variables, clauses, weights, projected }
    }

    fn is_projected(&self, variable: usize) -> bool {
        self.projected.is_none_or(|projected| projected >> variable & 1 == 1)
    }

    fn text(&self) -> String {
        let mut text = dimacs(self.variables, &self.clauses);
        for ([if_false, if_true], variable) in self.weights.iter().flatten().zip(1..) {
            writeln!(text, "c p weight {variable} {if_true} 0\nc p weight -{variable} {if_false} 0").unwrap();
        }
        if self.projected.is_some() {
            let projected = (1..=self.variables).filter(|variable| self.is_projected(variable - 1));
            writeln!(
                text,
                "c p show {}0",
                projected.map(|variable| format!("{variable} ")).collect::<String>()
            )
            .unwrap();
        }
        text
    }

    /// The weight of each model, after projection.
    fn brute_force(&self) -> Vec<f64> {
        let holds = |model: u32, literal: i32| (model >> (literal.abs() - 1) & 1 == 1) == (literal > 0);
        let is_model = |&model: &u32| {
            self.clauses.iter().all(|clause| clause.iter().any(|&literal| holds(model, literal)))
        };
        let models =
            (0..1 << self.variables).filter(is_model).map(|model| model & self.projected.unwrap_or(!0));
        let weight = |model: u32| {
            let projected = self
                .weights
                .iter()
                .flatten()
                .enumerate()
                .filter(|&(variable, _)| self.is_projected(variable));
            projected.map(|(variable, pair)| pair[(model >> variable & 1) as usize]).product()
        };
        BTreeSet::from_iter(models).into_iter().map(weight).collect()
    }

    fn check(&self, plan: &Plan, seed: u64, runtime: &mut Runtime) -> Answer {
        let (answer, models) = (answer(plan, runtime), self.brute_force());
        let found: f64 = answer.count.to_string().parse().unwrap();
        let expected: f64 = models.iter().sum();
        let tolerance = 1e-12 * models.iter().map(|weight| weight.abs()).sum::<f64>();
        if let Some(fraction) = answer.fraction.as_ref().filter(|_| self.variables <= 14) {
            // Each model's weight is exact in a double: a whole number below 2^53, divided by 8^14.
            let scaled: i128 = models.iter().map(|weight| (weight * 8f64.powi(14)) as i128).sum();
            assert_eq!(
                &fraction.numerator * BigInt::from(8).pow(14),
                &fraction.denominator * scaled,
                "seed {seed}"
            );
        }
        assert!(
            (found - expected).abs() <= tolerance,
            "seed {seed}: {found}, not {expected}\n{}",
            self.text()
        );
        assert_eq!(answer.satisfiable, !models.is_empty(), "seed {seed}");
        answer
    }

    /// A path of bags, in which each variable stays until its last clause.
    fn decomposition(&self, cnf: &Cnf) -> TreeDecomposition {
        let mut last: Vec<i32> = (0..=self.variables as i32).collect();
        for clause in &self.clauses {
            let highest = clause.iter().map(|literal| literal.abs()).max().unwrap();
            clause
                .iter()
                .map(|literal| literal.unsigned_abs() as usize)
                .for_each(|v| last[v] = last[v].max(highest));
        }
        let (mut lines, mut largest) = (String::new(), 0);
        for bag in 1..=self.variables {
            let members: Vec<_> =
                (1..=bag).filter(|&v| last[v] >= bag as i32).map(|v| v.to_string()).collect();
            largest = largest.max(members.len());
            writeln!(lines, "b {bag} {}", members.join(" ")).unwrap();
        }
        (1..self.variables).for_each(|bag| writeln!(lines, "{bag} {}", bag + 1).unwrap());
        let text = format!("s td {0} {largest} {0}\n{lines}", self.variables);
        TreeDecomposition::read(text.as_bytes(), cnf).unwrap()
    }
}

/// The simulator is slow, so it gets fewer.
fn seeds(first: u64, count: u64, runtime: &Runtime) -> std::ops::Range<u64> {
    first..first + if runtime.backend() == Backend::Sim { count / 10 } else { count }
}

/// Checks each plan, and returns how many splits they have.
fn check_seeds(seeds: std::ops::Range<u64>, options: &Options, runtime: &mut Runtime) -> usize {
    let splits = seeds.map(|seed| {
        let problem = Problem::new(seed);
        let plan = Plan::new(&read(&problem.text()), options).unwrap();
        assert!(plan.estimate().peak_bytes <= options.memory);
        problem.check(&plan, seed, runtime);
        plan.estimate().splits
    });
    splits.sum()
}

fn slow_executor() -> Options {
    let mut options = Options::default();
    options.rows_per_second = 1e3;
    (options.table_limit, options.threads) = (Duration::MAX, 0);
    options.search_limit = Duration::from_micros(500);
    options
}

fn with_the_cheapest_preparation(runtime: &mut Runtime) {
    check_seeds(seeds(0, 2000, runtime), &Options::default(), runtime);
}

fn with_an_executor_so_slow_that_every_effort_pays(runtime: &mut Runtime) {
    assert!(check_seeds(seeds(3000, 1000, runtime), &slow_executor(), runtime) > 5);
    // Tables beyond their limit get trials of the search.
    let mut options = slow_executor();
    (options.table_limit, options.threads) = (Duration::from_millis(10), 2);
    check_seeds(seeds(4000, 200, runtime), &options, runtime);
}

fn with_exact_weights(runtime: &mut Runtime) {
    let mut options = Options::default();
    options.exact = true;
    for seed in seeds(9000, 1000, runtime).filter(|seed| seed & 1 == 1) {
        let problem = Problem::new(seed);
        let plan = Plan::new(&read(&problem.text()), &options).unwrap();
        assert!(problem.check(&plan, seed, runtime).fraction.is_some());
    }
}

/// These have too many variables for brute force, and for the search's own truth tables. The CPU back end
/// leaves them to the host's threads, and the others search alone.
fn with_a_search(runtime: &mut Runtime) {
    let (mut on_cpu, mut decisions, all) = (crate::runtime(Backend::Cpu), 0, seeds(0, 240, runtime));
    for seed in all.clone() {
        let mut random = StdRng::seed_from_u64(seed);
        let variables = random.random_range(18..=30);
        let near = |random: &mut StdRng| {
            let first = random.random_range(0..variables as i32 - 12);
            let literals = random_literals(13, random).into_iter().take(random.random_range(3..=4));
            Vec::from_iter(literals.map(|literal| literal + first * literal.signum()))
        };
        let clauses = (0..variables * random.random_range(2..=5)).map(|_| near(&mut random)).collect();
        let (mut problem, is_host) =
            (Problem::with(variables, clauses, seed, &mut random), runtime.backend() == Backend::Cpu);
        let mut options = searching(if is_host { 1 + seed as usize % 3 } else { 0 });
        options.exact = is_host && seed & 4 == 0;
        if !options.exact {
            problem.weights.iter_mut().flatten().flatten().for_each(|weight| *weight = weight.abs() + 0.125);
        }
        let (cnf, mut by_tables) = (read(&problem.text()), Options::default());
        by_tables.exact = options.exact;
        let expected = answer(&Plan::new(&cnf, &by_tables).unwrap(), &mut on_cpu);
        let found = answer(&Plan::new(&cnf, &options).unwrap(), runtime);
        let [found_float, expected_float] =
            [&found, &expected].map(|it| it.count.to_string().parse::<f64>().unwrap());
        assert!(
            (found_float - expected_float).abs() <= 1e-12 * expected_float.abs(),
            "seed {seed}: {found}{expected}"
        );
        assert_eq!(
            (found.satisfiable, found.fraction),
            (expected.satisfiable, expected.fraction),
            "seed {seed}"
        );
        assert!(is_host || found.search.conflicts == 0);
        decisions += found.search.decisions;
    }
    assert!(decisions > 2 * all.end, "{decisions}");
}

fn with_memory_for_a_few_rows(runtime: &mut Runtime) {
    let mut options = Options::default();
    options.memory = 320;
    assert!(check_seeds(seeds(5000, 1000, runtime), &options, runtime) > 5);
}

#[test]
fn a_formula_that_is_written_out_keeps_its_count() {
    let mut runtime = crate::runtime(Backend::Cpu);
    for seed in 0..200 {
        let problem = Problem::new(seed);
        let written = read(&read(&problem.text()).to_string());
        problem.check(&Plan::new(&written, &Options::default()).unwrap(), seed, &mut runtime);
    }
}

fn with_a_given_decomposition(runtime: &mut Runtime) {
    for seed in seeds(6000, 1000, runtime) {
        let problem = Problem::new(seed);
        let cnf = read(&problem.text());
        let given = problem.decomposition(&cnf);
        let options = if seed & 4 == 0 { Options::default() } else { slow_executor() };
        let plan = Plan::with_decomposition(&cnf, &given, &options).unwrap();
        assert!(problem.projected.is_some() || plan.estimate().width <= given.width(), "seed {seed}");
        problem.check(&plan, seed, runtime);
    }
}

fn with_sparse_tables_of_many_tiles(runtime: &mut Runtime) {
    let variables = if runtime.backend() == Backend::Sim { 17 } else { 19 };
    let mut most_skipped = 0f64;
    for seed in seeds(8000, 40, runtime) {
        let (problem, mut options) = (Problem::wide(variables, seed), Options::default());
        options.memory = if seed & 4 == 0 { options.memory } else { 1 << 19 };
        let plan = Plan::new(&read(&problem.text()), &options).unwrap();
        assert!(plan.estimate().width > 11, "seed {seed}");
        most_skipped = most_skipped.max(problem.check(&plan, seed, runtime).skipped);
    }
    assert!(most_skipped > 0.2, "{most_skipped}");
}
