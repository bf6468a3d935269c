//! The search against the trees' definition and their published sizes, on every executor.

use std::time::{Duration, Instant};

use sha1::{Digest, Sha1};
use swingletree::{Backend, Options, Runtime};
use swingletree_uts::{Tree, count};

/// Nodes, leaves and depth.
type Counts = (u64, u64, u32);

/// Visits the nodes one by one. `children` is given a node's depth and its random fraction.
fn by_definition(seed: u32, children: impl Fn(u32, f64) -> u32) -> Counts {
    let hash = |state: &[u8], number: u32| {
        Sha1::new_with_prefix(state).chain_update(number.to_be_bytes()).finalize()
    };
    let (mut open, mut counts) = (vec![(hash(&[0; 16], seed), 0)], (0, 0, 0));
    while let Some((state, depth)) = open.pop() {
        let random = u32::from_be_bytes(state[16..].try_into().unwrap()) & 0x7fff_ffff;
        let count = children(depth, f64::from(random) / 2f64.powi(31));
        counts = (counts.0 + 1, counts.1 + u64::from(count == 0), counts.2.max(depth));
        open.extend((0..count).map(|child| (hash(&state, child), depth + 1)));
    }
    counts
}

fn search(runtime: &mut Runtime, tree: Tree) -> Counts {
    let count = count(runtime, &tree).unwrap();
    assert!(count.complete);
    (count.nodes, count.leaves, count.depth)
}

fn check_small_trees(runtime: &mut Runtime) {
    for seed in [0, 19, u32::MAX] {
        for (branching, last) in [(4.0, 0), (4.0, 5), (0.3, 9), (1.2, 20), (70.0, 2), (1e6, 1)] {
            let per_child = (1.0 - 1.0 / (1.0f64 + branching)).ln();
            let children =
                |depth, u: f64| if depth < last { (((1.0 - u).ln() / per_child) as u32).min(100) } else { 0 };
            let tree = Tree::geometric(branching, last, seed).unwrap();
            assert_eq!(search(runtime, tree), by_definition(seed, children), "{tree:?}");
        }
        for (first, odds, more) in
            [(0, 0.5, 2), (7, 0.0, 3), (7, 1.0, 0), (3, 0.9, 1), (200, 0.12, 8), (50, 0.45, 2)]
        {
            let children = |depth, u| if depth == 0 { first } else { more * u32::from(u < odds) };
            let tree = Tree::binomial(first, odds, more, seed).unwrap();
            assert_eq!(search(runtime, tree), by_definition(seed, children), "{tree:?}");
        }
    }
}

fn check_published_trees(runtime: &mut Runtime) {
    assert_eq!(search(runtime, "T1".parse().unwrap()), (4_130_071, 3_305_118, 10));
    assert_eq!(search(runtime, "t3".parse().unwrap()), (4_112_897, 3_599_034, 1572));
}

fn check_time_limit(mut options: Options) {
    options.deadline = Some(Instant::now() + Duration::from_millis(300));
    let huge = Tree::geometric(50.0, 30, 19).unwrap();
    assert!(!count(&mut Runtime::with(options).unwrap(), &huge).unwrap().complete);
}

fn check_natively(backend: Backend) {
    let mut runtime = Runtime::with(Options::on(backend)).unwrap();
    check_small_trees(&mut runtime);
    check_published_trees(&mut runtime);
    check_time_limit(Options::on(backend));
}

#[test]
fn on_the_cpu() {
    check_natively(Backend::Cpu);
}

#[test]
fn in_the_simulator() {
    check_small_trees(&mut Runtime::with(Options::on(Backend::Sim)).unwrap());
    check_time_limit(Options::on(Backend::Sim));
}

#[test]
#[ignore = "needs a GPU"]
fn on_cuda() {
    check_natively(Backend::Cuda);
}

#[test]
fn bad_trees_are_refused() {
    assert!("T2".parse::<Tree>().unwrap_err().to_string().contains("T1XL"));
    for bad in [-1.0, 1e7, f64::NAN, f64::INFINITY] {
        assert!(Tree::geometric(bad, 1, 0).is_err() && Tree::binomial(1, bad, 1, 0).is_err());
    }
}
