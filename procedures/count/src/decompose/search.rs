//! A search for a good order that can be continued for as long as it pays.

use super::anneal::anneal;
use super::at_most_one::{has_group, take_groups};
use super::chains::{LONGEST_CLAUSE, chain};
use super::decomposed::Decomposed;
use super::graph::Graph;
use super::greedy::{ReducedGraph, min_fill};
use super::portfolio::{Portfolio, Sampler, Trial};
use super::tree::Tree;
use crate::formula::Formula;
use rayon::prelude::*;
use std::time::{Duration, Instant};

/// A clause's gates cost about two more variables in a bag, so chaining shorter clauses cannot help.
const SHORT_CLAUSE: usize = 5;
/// An encoding of the formula that needs this many times the work of the other is dropped.
const MAX_WORK_RATIO: f64 = 64.0;
/// A thread fills about so many rows of a table in a few times what min-fill takes for a vertex.
const ROWS_PER_VERTEX: f64 = 4000.0;
/// Tables of so many rows get a longer search in any case, which finds more than luck with ties does.
const SEARCHED_WORK: f64 = 1e11;

/// An order of a reduced graph, with its tree's work.
#[derive(Clone)]
struct Scored {
    work: f64,
    order: Vec<u32>,
}

impl Scored {
    fn new(graph: &Graph, order: Vec<u32>) -> Self {
        match Tree::new(graph, &order) {
            Some(tree) => Self { work: tree.work(), order: tree.order() },
            None => Self { work: f64::INFINITY, order },
        }
    }

    fn better(self, other: Self) -> Self {
        if other.work < self.work { other } else { self }
    }

    fn annealed(self, graph: &Graph, time: Duration, seed: u64) -> Self {
        match Tree::new(graph, &self.order) {
            Some(tree) => Self::new(graph, anneal(graph, tree, time, seed)),
            None => self,
        }
    }
}

/// The formula with its long clauses chained or not, and its best order so far.
struct Encoding {
    formula: Formula,
    reduced: ReducedGraph,
    best: Scored,
    portfolio: Portfolio,
}

impl Encoding {
    fn new(formula: Formula) -> Self {
        let reduced = ReducedGraph::of(&Graph::primal(&formula));
        let graph = reduced.graph();
        let greedy = |seed| Scored::new(graph, min_fill(graph, seed));
        let (inherited, mut best) = (Scored::new(graph, reduced.restrict(&formula.order())), greedy(0));
        // How min-fill breaks its ties changes the work severalfold, so each thread has a try where that can pay.
        let threads = rayon::current_num_threads();
        let worth_trying = ROWS_PER_VERTEX * (graph.len() * threads) as f64..SEARCHED_WORK;
        if best.work < inherited.work && worth_trying.contains(&best.work) {
            best = (1..=threads as u64).into_par_iter().map(greedy).reduce(|| best.clone(), Scored::better);
        }
        let best = inherited.better(best);
        Self { formula, reduced, best, portfolio: Portfolio::default() }
    }

    /// Chains the long clauses and at-most-one groups along a decomposition in which each is a single vertex.
    fn chained(mut formula: Formula, longest: usize, time: Duration) -> Self {
        let groups = take_groups(&mut formula, longest);
        let mut order = good_order(&Graph::with_clause_vertices(&formula, &groups, longest), &[], time);
        order.retain(|&vertex| (vertex as usize) < formula.variables.len());
        formula.set_order(&order);
        Self::new(chain(formula, groups, longest))
    }
}

/// The best of min-fill, a `known` order if it is not empty, and what a search of `time` finds.
pub(super) fn good_order(graph: &Graph, known: &[u32], time: Duration) -> Vec<u32> {
    let reduced = ReducedGraph::of(graph);
    let mut best = Scored::new(reduced.graph(), min_fill(reduced.graph(), 0));
    if !known.is_empty() {
        best = best.better(Scored::new(reduced.graph(), reduced.restrict(known)));
    }
    let best = improve(reduced.graph(), best, time, &Portfolio::default());
    Scored::new(graph, reduced.extend(&best.order)).order
}

/// On every thread, samples orders for half of `time` and anneals one for the other half.
fn improve(graph: &Graph, best: Scored, time: Duration, portfolio: &Portfolio) -> Scored {
    if time.is_zero() || graph.len() == 0 {
        return best;
    }
    let start = Instant::now();
    let sampler = Sampler::new(graph);
    // `goatd` knows nothing of existential vertices, so with any, half of the orders are our own.
    let has_existential = graph.has_existential();
    let sample_one = |trial: Trial| {
        if has_existential && trial.seed % 2 == 1 {
            return Some(Scored::new(graph, min_fill(graph, trial.seed)));
        }
        let scored = Scored::new(graph, sampler.order(trial, time)?);
        portfolio.report(trial, scored.work);
        Some(scored)
    };
    // The deadline is shared, so that a search inside a busy pool takes no longer than any other.
    let sample = |_| {
        let trials =
            std::iter::from_fn(|| (start.elapsed() < time / 2).then(|| portfolio.next(graph.len(), time)));
        trials.filter_map(sample_one).reduce(Scored::better)
    };
    let threads = rayon::current_num_threads();
    let mut found: Vec<Scored> = (0..threads).into_par_iter().filter_map(sample).collect();
    found.push(best);
    found.sort_by(|one, other| one.work.total_cmp(&other.work));
    let deadline = Instant::now() + time / 2;
    // The better orders get more of the threads.
    let annealed = (0..threads).into_par_iter().map(|thread| {
        let time = deadline.saturating_duration_since(Instant::now());
        found[thread.isqrt().min(found.len() - 1)].clone().annealed(graph, time, rand::random())
    });
    annealed.reduce(|| found[0].clone(), Scored::better)
}

pub(crate) struct OrderSearch {
    /// The best first.
    encodings: Vec<Encoding>,
    /// The formula, if it has clauses or at-most-one groups that may be better chained.
    with_long_clauses: Option<Formula>,
}

impl OrderSearch {
    /// Starts from the better of the formula's ranks and min-fill.
    pub fn new(formula: Formula) -> Self {
        let longest = formula.clauses.iter().map(Vec::len).max().unwrap_or(0);
        let exceeds = |length| longest > length || has_group(&formula, length);
        let with_long_clauses = exceeds(SHORT_CLAUSE).then(|| formula.clone());
        let encoding = match with_long_clauses.is_some() && exceeds(LONGEST_CLAUSE) {
            true => Encoding::chained(formula, LONGEST_CLAUSE, Duration::ZERO),
            false => Encoding::new(formula),
        };
        Self { encodings: vec![encoding], with_long_clauses }
    }

    /// Searches for about `time`.
    pub fn improve(&mut self, time: Duration) {
        let share = time / (self.encodings.len() as u32 + 2 * u32::from(self.with_long_clauses.is_some()));
        self.encodings.extend(
            self.with_long_clauses.clone().map(|formula| Encoding::chained(formula, SHORT_CLAUSE, share)),
        );
        for encoding in &mut self.encodings {
            encoding.best =
                improve(encoding.reduced.graph(), encoding.best.clone(), share, &encoding.portfolio);
        }
        self.encodings.sort_by(|one, other| one.best.work.total_cmp(&other.best.work));
        let limit = self.encodings[0].best.work * MAX_WORK_RATIO;
        self.encodings.retain(|encoding| encoding.best.work <= limit);
        self.encodings.truncate(2);
    }

    pub fn best(&self) -> Decomposed {
        let Encoding { formula, reduced, best, .. } = &self.encodings[0];
        let mut formula = formula.clone();
        formula.set_order(&reduced.extend(&best.order));
        Decomposed::by_rank(formula)
    }
}
