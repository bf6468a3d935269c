//! Propagates the rules `±x ± y <= c` as shortest paths.
//!
//! Their propagators move a bound one step in each round. So a chain of `n` takes `n` rounds, and a cycle such as
//! `x < y < x` as many as the domains have values. Here a chain takes one pass, and such a cycle is seen for what it is.

use super::group::group_by_key;
use super::ir::Ir;
use super::rule::{Condition, Linear, Rule};

/// The most passes over the arcs, which keeps the time linear. Propagation finds whatever they leave.
const PASSES: usize = 16;
const NO_NODE: u32 = u32::MAX;
/// Where a variable has no bound. It is so far beyond `i64` that no path leads back.
const UNBOUNDED: i128 = 1 << 100;

/// Node `2v` stands for variable `v`, and `2v + 1` for `-v`. An arc says that its head is at most its tail plus its length.
struct Graph {
    starts: Vec<u32>,
    arcs: Vec<(u32, i64)>,
}

impl Graph {
    fn new(ir: &Ir) -> Self {
        let node = |(variable, sign): (u32, i64)| 2 * variable + u32::from(sign < 0);
        let mut arcs = Vec::new();
        for (_, rule) in ir.rules() {
            if let Rule::Linear(Linear { terms, constant, condition: Condition::ALWAYS, is_equality, .. }) =
                rule
                && let [x @ (_, 1 | -1), y @ (_, 1 | -1)] = terms[..]
                && let (Ok(length), Ok(opposite)) = (i64::try_from(*constant), i64::try_from(-constant))
            {
                let (x, y) = (node(x), node(y));
                arcs.extend([(y ^ 1, (x, length)), (x ^ 1, (y, length))]);
                if *is_equality {
                    arcs.extend([(y, (x ^ 1, opposite)), (x, (y ^ 1, opposite))]);
                }
            }
        }
        let (starts, arcs) = group_by_key(2 * ir.domains().len(), &arcs);
        Self { starts, arcs }
    }

    fn arcs_from(&self, node: u32) -> &[(u32, i64)] {
        &self.arcs[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    /// The nodes on arcs in reverse postorder, in which only the arcs that close a cycle lead backward.
    fn order(&self) -> Vec<u32> {
        let nodes = self.starts.len() - 1;
        let (mut order, mut is_seen, mut stack) = (Vec::new(), vec![false; nodes], Vec::new());
        for root in (0..nodes as u32).filter(|&root| !self.arcs_from(root).is_empty()) {
            if !std::mem::replace(&mut is_seen[root as usize], true) {
                stack.push((root, self.arcs_from(root).iter()));
            }
            while let Some((node, arcs)) = stack.last_mut() {
                match arcs.find(|arc| !std::mem::replace(&mut is_seen[arc.0 as usize], true)) {
                    Some(&(head, _)) => stack.push((head, self.arcs_from(head).iter())),
                    None => {
                        order.push(*node);
                        stack.pop();
                    }
                }
            }
        }
        order.reverse();
        order
    }
}

pub(super) fn propagate(ir: &mut Ir) {
    let graph = Graph::new(ir);
    let order = graph.order();
    let upper_bound = |node: usize| match (node % 2, ir.domains()[node / 2].bounds()) {
        (0, (_, i64::MAX)) | (1, (i64::MIN, _)) => UNBOUNDED,
        (0, (_, max)) => max.into(),
        (_, (min, _)) => -i128::from(min),
    };
    let mut bounds: Vec<i128> = (0..2 * ir.domains().len()).map(upper_bound).collect();
    let mut parents = vec![NO_NODE; bounds.len()];
    for _ in 0..PASSES {
        let mut has_changed = false;
        for &tail in &order {
            for &(head, length) in graph.arcs_from(tail) {
                let bound = bounds[tail as usize] + i128::from(length);
                if bound < bounds[head as usize] {
                    (bounds[head as usize], parents[head as usize], has_changed) = (bound, tail, true);
                }
            }
        }
        if !has_changed {
            break;
        }
        if has_cycle(&order, &parents) {
            return ir.fail_if(true);
        }
    }
    for node in order.into_iter().filter(|&node| parents[node as usize] != NO_NODE) {
        // A bound beyond `i64` is rounded to a weaker one.
        let bound = bounds[node as usize].clamp((i64::MIN + 2).into(), i64::MAX.into()) as i64;
        if bound < i64::MAX {
            let (min, max) = if node % 2 == 0 { (i64::MIN, bound) } else { (-bound, i64::MAX) };
            ir.edit(node / 2, |domain| domain.clamp(min, max));
        }
    }
}

/// Whether the arcs that last lowered each bound form a cycle. Its length is then negative.
fn has_cycle(nodes: &[u32], parents: &[u32]) -> bool {
    let mut reached_from = vec![NO_NODE; parents.len()];
    nodes.iter().any(|&start| {
        let mut node = start;
        while node != NO_NODE && reached_from[node as usize] == NO_NODE {
            reached_from[node as usize] = start;
            node = parents[node as usize];
        }
        node != NO_NODE && reached_from[node as usize] == start
    })
}
