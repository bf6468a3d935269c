//! Depth-first branch and bound, with a copy of the node at every open branch.

use std::ops::ControlFlow;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use swingletree_solve::graph::{Cells, Lanes, Outcome, Space, View};
use swingletree_solve::{Ending, Plan, Statistics};

/// Few, so that resuming a propagation is tested too.
const ROUNDS: u32 = 5;

/// Every lane of a group runs this, and each is told every solution.
pub fn search(
    plan: &Plan,
    lanes: &mut impl Lanes,
    cells: impl Cells,
    weights: impl Cells,
    node_limit: u64,
    statistics: &mut Statistics,
    mut found: impl FnMut(&[i32]) -> ControlFlow<()>,
) -> Ending {
    let Some(root) = plan.root() else { return Ending::Exhausted };
    let program = plan.program();
    let mut space = Space::new(&program, cells);
    space.load(lanes, |cell| root[cell as usize]);
    let saved_len = program.layout.events as usize;
    let (mut open, mut saved) = (Vec::new(), Vec::new());
    let (mut cursor, mut best, mut random) = (0, None, SmallRng::seed_from_u64(0));
    while statistics.nodes < node_limit {
        statistics.nodes += 1;
        let mut outcome = Outcome::Unfinished;
        while outcome == Outcome::Unfinished {
            outcome = space.propagate(lanes, ROUNDS, &mut statistics.propagations);
        }
        if let Outcome::Failed { culprit } = outcome {
            statistics.failures += 1;
            culprit.inspect(|&culprit| space.blame(lanes, culprit, weights));
        } else if let Some(branch) = space.branch(lanes, cursor, weights, random.random()) {
            let start = open.len() * saved_len;
            saved.resize(saved.len().max(start + saved_len), 0);
            space.save(lanes, |cell, value| saved[start + cell as usize] = value);
            open.push(branch);
            statistics.peak_depth = statistics.peak_depth.max(open.len() as u64);
            cursor = branch.cursor;
            if lanes.lane() == 0 {
                space.decide(branch.decision);
            }
            continue;
        } else {
            best = plan.objective().map(|objective| space.min(objective));
            let values =
                (0..program.layout.variables).map(|variable| space.min(View::of(2 * variable)) as i32);
            if found(&values.collect::<Vec<_>>()).is_break() {
                return Ending::Stopped;
            }
        }
        let Some(branch) = open.pop() else { return Ending::Exhausted };
        space.restore(lanes, |cell| saved[open.len() * saved_len + cell as usize]);
        cursor = branch.cursor;
        if lanes.lane() == 0 {
            space.decide(branch.decision.opposite());
            plan.objective().zip(best).inspect(|&(objective, best)| space.at_most(objective, best - 1));
        }
    }
    Ending::Stopped
}
