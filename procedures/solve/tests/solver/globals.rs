//! Longer lists and larger tables than the other random models have.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use swingletree::{Backend, Runtime};
use swingletree_solve::{CompileOptions, Placement, compile, read};

use crate::support::random::{Generator, seeds};
use crate::support::{runtime, solutions};

const VARIABLES: usize = 6;

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

/// There are hardly more values than variables, and they lie in several windows.
fn model(seed: u64) -> (Generator, String) {
    let mut random = SmallRng::seed_from_u64(seed);
    let (step, count) = (*[1, 1, 7, 19, 900].choose(&mut random).unwrap(), random.random_range(6..8));
    let values: Vec<i64> = (0..count).map(|index| step * index - 9).collect();
    let mut domain = || {
        let size = random.random_range(2..5);
        let mut domain: Vec<_> = values.choose_multiple(&mut random, size).copied().collect();
        domain.sort_unstable();
        domain
    };
    let domains: Vec<_> = (0..VARIABLES).map(|_| domain()).collect();
    let declare = |(index, domain)| format!("var {{{}}}: x{index} :: output_var;\n", listed(domain));
    let mut text: String = domains.iter().enumerate().map(declare).collect();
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

fn agree_with_brute_force(mut runtime: Runtime, count: u64, most_solutions: usize) {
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
        let (found, _) = solutions(&mut runtime, &compile(&model, options).unwrap(), Placement::Warp);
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
        runtime(Backend::Sim, |options| (options.blocks, options.block_threads) = (Some(2), Some(32)));
    agree_with_brute_force(simulator, 60, 30);
}

#[test]
#[ignore = "needs a GPU"]
fn on_cuda() {
    agree_with_brute_force(runtime(Backend::Cuda, |_| {}), 200, usize::MAX);
}
