//! Local search finds first solutions that backtracking does not.

use rand::rngs::SmallRng;
use rand::seq::index::sample;
use rand::{Rng, SeedableRng};
use swingletree::{Backend, Runtime};
use swingletree_solve::{Placement, Reporter, SearchOptions, Start, read};

use crate::support::{PLACEMENTS, plan, runtime, solve};

/// Random clauses of three comparisons, 3.9 for each variable. Each comparison is true of half of a domain with holes.
fn clauses(len: usize) -> String {
    let mut random = SmallRng::seed_from_u64(1);
    let mut text: String = (0..len)
        .map(|at| format!("var {{1, 2, 7, 9}}: x{at} :: output_var; var bool: b{at} :: var_is_introduced;"))
        .collect();
    text.extend((0..len).map(|at| format!("constraint int_le_reif(x{at}, 4, b{at});")));
    for _ in 0..len * 39 / 10 {
        let mut sides = [Vec::new(), Vec::new()];
        for at in sample(&mut random, len, 3) {
            sides[random.random_range(0..2)].push(format!("b{at}"));
        }
        text += &format!("constraint bool_clause([{}], [{}]);", sides[0].join(","), sides[1].join(","));
    }
    text + "solve satisfy;"
}

fn satisfies_random_clauses(mut runtime: Runtime, placement: Placement, node_limit: u64) {
    let text = clauses(1000);
    let (model, plan, mut options) = (read(text.as_bytes()).unwrap(), plan(&text), SearchOptions::default());
    (options.placement, options.least_portfolio_share, options.node_limit) =
        (Some(placement), 0.9, Some(node_limit));
    let mut reporter = Reporter::new(&model, &plan, Default::default(), std::io::sink());
    reporter.search(&mut runtime, Start::Plan(&plan), options).unwrap();
    assert_eq!(reporter.solutions(), 1, "{placement:?}");
}

#[test]
fn it_satisfies_random_clauses() {
    satisfies_random_clauses(
        runtime(Backend::Cpu, |options| options.threads = Some(1)),
        Placement::Warp,
        2_000_000,
    );
    assert_eq!(solve(clauses(1000), "--node-limit 5000").unwrap(), "=====UNKNOWN=====\n");
}

#[test]
#[ignore = "needs a GPU"]
fn it_satisfies_random_clauses_on_cuda() {
    for placement in PLACEMENTS {
        satisfies_random_clauses(runtime(Backend::Cuda, |_| {}), placement, 200_000_000);
    }
}
