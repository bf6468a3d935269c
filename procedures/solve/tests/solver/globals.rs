//! Longer lists and larger tables than the other random models have.

use std::collections::BTreeSet;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use swingletree::{Backend, Runtime};
use swingletree_solve::{CompileOptions, Placement, compile, read};

use crate::support::random::{Generator, MAX, listed, seeds};
use crate::support::{runtime, solutions};

const VARIABLES: usize = 6;

fn declarations(domains: &[Vec<i64>]) -> String {
    let declare = |(index, domain)| format!("var {{{}}}: x{index} :: output_var;\n", listed(domain));
    domains.iter().enumerate().map(declare).collect()
}

/// There are hardly more values than variables. They lie in several windows, and may be the extreme ones.
fn tables_and_all_different(seed: u64) -> (Generator, String) {
    let mut random = SmallRng::seed_from_u64(seed);
    let (step, count) = (*[1, 1, 7, 19, 900].choose(&mut random).unwrap(), random.random_range(6..8));
    let least = *[-9, -9, -MAX, MAX - step * (count - 1)].choose(&mut random).unwrap();
    let values: Vec<i64> = (0..count).map(|index| least + step * index).collect();
    let mut domain = || {
        let size = random.random_range(2..5);
        let mut domain: Vec<_> = values.choose_multiple(&mut random, size).copied().collect();
        domain.sort_unstable();
        domain
    };
    let domains: Vec<_> = (0..VARIABLES).map(|_| domain()).collect();
    let mut text = declarations(&domains);
    let items = |indices: std::ops::Range<usize>| listed(indices.map(|index| format!("x{index}")));
    if !seed.is_multiple_of(3) {
        text += &format!("constraint fzn_all_different_int([{}]);\n", items(0..VARIABLES));
    }
    for first in (0..2).filter(|_| seed % 3 != 1).map(|table| 2 * table) {
        let cells = 4 * random.random_range(1..150);
        let rows = (0..cells).map(|at| domains[first + at % 4].choose(&mut random).unwrap());
        text += &format!(
            "constraint swingletree_table_int([{}], [{}]);\n",
            items(first..first + 4),
            listed(rows)
        );
    }
    (Generator { random, domains }, text + "solve satisfy;")
}

/// The index spans several windows. Where `x1` is the negation of `x0`, their views have opposite signs.
fn long_element(seed: u64) -> (Generator, String) {
    let mut random = SmallRng::seed_from_u64(seed);
    let (reach, len) = (*[3, 15, 60, 2000].choose(&mut random).unwrap(), random.random_range(20..140));
    let pool: Vec<i64> =
        (0..3).map(|_| random.random_range(1..=reach)).flat_map(|value| [value, -value]).collect();
    let mut domain = |values: &[i64], size| {
        Vec::from_iter(values.choose_multiple(&mut random, size).copied().collect::<BTreeSet<_>>())
    };
    let mut domains: Vec<_> = (0..4).map(|_| domain(&pool, 3)).collect();
    domains.push(domain(&Vec::from_iter(-1..len + 3), 12));
    let mut text = declarations(&domains);
    if random.random() {
        text += "constraint int_lin_eq([1, 1], [x0, x1], 0);\n";
    }
    let result = random.random_range(0..4);
    let items = listed((0..len).map(|_| match random.random_range(0..8) {
        index @ 0..4 => format!("x{index}"),
        _ => pool.choose(&mut random).unwrap().to_string(),
    }));
    text += &format!("constraint array_var_int_element(x4, [{items}], x{result});\n");
    (Generator { random, domains }, text + "solve satisfy;")
}

/// Variables whose domains are most of a range and a little more, and lists of them with some constants and repeats.
struct Lists {
    random: SmallRng,
    domains: Vec<Vec<i64>>,
}

impl Lists {
    fn new(seed: u64) -> Self {
        Self { random: SmallRng::seed_from_u64(seed), domains: Vec::new() }
    }

    fn list(&mut self, len: usize, least: i64, most: i64) -> String {
        let mut item = || match self.random.random_range(0..16) {
            0 => self.random.random_range(least..=most).to_string(),
            1 if !self.domains.is_empty() => format!("x{}", self.random.random_range(0..self.domains.len())),
            style => {
                let mut domain: Vec<_> = (least..=most).filter(|_| self.random.random_ratio(7, 8)).collect();
                // A far value leaves the variable without a bitset.
                domain.extend(
                    [(2, most + 1), (3, most + 5000)].iter().find(|far| far.0 == style).map(|far| far.1),
                );
                self.domains.push(domain);
                format!("x{}", self.domains.len() - 1)
            }
        };
        format!("[{}]", listed((0..len).map(|_| item())))
    }

    fn model(self, constraint: &str) -> (Generator, String) {
        let text = format!("{}constraint {constraint};\nsolve satisfy;", declarations(&self.domains));
        (Generator { random: self.random, domains: self.domains }, text)
    }
}

fn subcircuit(seed: u64) -> (Generator, String) {
    let (mut lists, len, first) = (Lists::new(seed), 1 + seed as usize % 5, seed as i64 % 3 - 1);
    let successors = lists.list(len, first, first + len as i64 - 1);
    lists.model(&format!("swingletree_subcircuit({successors}, {first})"))
}

fn bin_packing(seed: u64) -> (Generator, String) {
    let (mut lists, len, first) = (Lists::new(seed), seed as usize % 5, seed as i64 % 3 - 1);
    let (bins, loads) = (lists.list(len, first - seed as i64 % 2, first + 1), lists.list(2, 0, 4));
    let weights = listed((0..len).map(|_| lists.random.random_range(0..4)));
    lists.model(&format!("swingletree_bin_packing({bins}, [{weights}], {loads}, {first})"))
}

fn disjunctive(seed: u64) -> (Generator, String) {
    let (mut lists, len) = (Lists::new(seed), seed as usize % 5);
    let (starts, varying) = (lists.list(len, -2, len as i64 + 1), lists.list(len.min(1), 0, 3));
    let fixed: String = (1..len).map(|_| format!(",{}", lists.random.random_range(1..4))).collect();
    lists.model(&format!("swingletree_disjunctive({starts}, {}{fixed}])", varying.trim_end_matches(']')))
}

/// The items are differences, and most of those have a variable only for this constraint.
fn different_sums(seed: u64) -> (Generator, String) {
    let mut lists = Lists::new(seed);
    lists.domains = vec![vec![0, 1, 2]; 3];
    let mut constraints = String::new();
    for (item, (a, b)) in [(3, (0, 1)), (4, (1, 2)), (5, (0, 2))] {
        lists.domains.push((lists.random.random_range(-4..0).max(-2)..3).collect());
        constraints += &format!("int_lin_eq([1, -1, -1], [x{a}, x{b}, x{item}], 0); constraint ");
    }
    let last = lists.list(1, -1, 1).replace('[', "");
    let (generator, text) = lists.model(&format!("{constraints}fzn_all_different_int([x3, x4, x5, {last})"));
    (
        generator,
        (3..6).fold(text, |text, item| text.replace(&format!("x{item} :: output_var"), &format!("x{item}"))),
    )
}

fn regular(seed: u64) -> (Generator, String) {
    let mut lists = Lists::new(seed);
    let word = lists.list(seed as usize % 6, 1, 3);
    let transitions = listed((0..4 * 3).map(|_| lists.random.random_range(0..5)));
    let accepting = listed((1..5).filter(|_| lists.random.random()));
    lists.model(&format!("swingletree_regular({word}, 3, [{transitions}], 2, [{accepting}])"))
}

/// The index into a matrix, whose rows may be longer than a window, and may run backward.
fn matrix_index(seed: u64) -> (Generator, String) {
    let mut random = SmallRng::seed_from_u64(seed);
    let (width, sign) =
        (*[2, 3, 7, 33, 70].choose(&mut random).unwrap(), *[1, -1].choose(&mut random).unwrap());
    let mut domain = |values: std::ops::Range<i64>, size| {
        Vec::from_iter(
            Vec::from_iter(values).choose_multiple(&mut random, size).copied().collect::<BTreeSet<_>>(),
        )
    };
    let domains =
        vec![domain(-2..3, 4), domain(1..width + 1, 5), domain(-width..3 * width, 2 * width as usize)];
    let constraint = format!("int_lin_eq([{}, 1, -1], [x0, x1, x2], {}) :: domain", sign * width, seed % 3);
    Lists { random, domains }.model(&constraint)
}

fn agree_with_brute_force(mut runtime: Runtime, count: u64, most_solutions: usize) {
    for model in [subcircuit, bin_packing, disjunctive, different_sums, regular, matrix_index] {
        compare(&mut runtime, model, count / 3, most_solutions / 4);
    }
    for model in [tables_and_all_different, long_element] {
        compare(&mut runtime, model, count, most_solutions);
    }
}

fn compare(runtime: &mut Runtime, model: fn(u64) -> (Generator, String), count: u64, most_solutions: usize) {
    let mut satisfiable = 0;
    for seed in seeds(count) {
        let (mut generator, text) = model(seed);
        let model = read(text.as_bytes()).unwrap();
        let expected = generator.brute_force(&model);
        if expected.len() > most_solutions {
            continue;
        }
        let mut options = CompileOptions::default();
        options.narrow_limit = *[0, 1000].choose(&mut generator.random).unwrap();
        options.pair_limit = *[0, 0, 1000].choose(&mut generator.random).unwrap();
        let placement = if seed % 8 == 7 { Placement::Team } else { Placement::Warp };
        let (found, _) = solutions(runtime, &compile(&model, options).unwrap(), placement);
        assert!(found == expected, "seed {seed}: {} solutions, not {}\n{text}", found.len(), expected.len());
        satisfiable += u64::from(!expected.is_empty());
    }
    assert!(satisfiable > count / 4);
}

#[test]
fn on_the_cpu() {
    agree_with_brute_force(runtime(Backend::Cpu, |options| options.threads = Some(2)), 600, usize::MAX);
}

#[test]
fn in_the_simulator() {
    let simulator =
        runtime(Backend::Sim, |options| (options.blocks, options.block_threads) = (Some(2), Some(128)));
    agree_with_brute_force(simulator, 60, 200);
}

#[test]
#[ignore = "needs a GPU"]
fn on_cuda() {
    agree_with_brute_force(runtime(Backend::Cuda, |_| {}), 200, usize::MAX);
}
