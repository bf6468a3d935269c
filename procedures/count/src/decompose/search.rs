//! A search for a good order that can be continued for as long as it pays.

use super::anneal::anneal;
use super::graph::Graph;
use super::greedy::{Core, min_fill};
use super::sampled::{Draw, Draws, Sampler};
use super::tree::Tree;
use super::{Decomposed, LONGEST_CLAUSE, long_clauses};
use crate::formula::Formula;
use rayon::prelude::*;
use std::time::{Duration, Instant};

/// A clause's gates cost about two more variables in a bag, so chaining shorter clauses cannot help.
const SHORT_CLAUSE: usize = 5;
/// A form of the formula that needs this many times the work of the other is dropped.
const HOPELESS_RATIO: f64 = 64.0;

/// An order of a core.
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

/// One way to write the formula, and its best order so far.
struct Form {
    formula: Formula,
    core: Core,
    best: Scored,
    draws: Draws,
}

impl Form {
    fn new(formula: Formula) -> Self {
        let core = Core::of(&Graph::primal(&formula));
        let inherited = Scored::new(&core.graph, core.restrict(&formula.order()));
        let best = inherited.better(Scored::new(&core.graph, min_fill(&core.graph, 0)));
        Self { formula, core, best, draws: Draws::default() }
    }

    /// Chains the long clauses along a decomposition in which each is a single vertex.
    fn chained(mut formula: Formula, longest: usize, time: Duration) -> Self {
        let graph = Graph::with_clause_vertices(&formula, longest);
        let core = Core::of(&graph);
        let greedy = Scored::new(&core.graph, min_fill(&core.graph, 0));
        let best = improve(&core.graph, greedy, time, &Draws::default());
        let mut order = Scored::new(&graph, core.extend(&best.order)).order;
        order.retain(|&vertex| (vertex as usize) < formula.variables.len());
        formula.set_order(&order);
        Self::new(long_clauses::chain(&formula, longest))
    }
}

/// On every thread, samples orders for half of `time` and anneals one for the other half.
fn improve(graph: &Graph, best: Scored, time: Duration, draws: &Draws) -> Scored {
    if time.is_zero() || graph.len() == 0 {
        return best;
    }
    let start = Instant::now();
    let sampler = Sampler::new(graph);
    // `goatd` knows nothing of hidden vertices, so with any, half of the orders are our own.
    let projects = graph.hidden.contains(&true);
    let sample_one = |draw: Draw| {
        if projects && draw.seed % 2 == 1 {
            return Some(Scored::new(graph, min_fill(graph, draw.seed)));
        }
        let scored = Scored::new(graph, sampler.order(draw, time)?);
        draws.report(draw, scored.work);
        Some(scored)
    };
    // The deadline is shared, so that a search inside a busy pool takes no longer than any other.
    let sample = |_| {
        let draws = std::iter::from_fn(|| (start.elapsed() < time / 2).then(|| draws.next()));
        draws.filter_map(sample_one).reduce(Scored::better)
    };
    let threads = rayon::current_num_threads();
    let mut found: Vec<Scored> = (0..threads).into_par_iter().filter_map(sample).collect();
    found.push(best);
    found.sort_by(|one, other| one.work.total_cmp(&other.work));
    let deadline = Instant::now() + time / 2;
    // The better orders get more of the threads.
    let polished = (0..threads).into_par_iter().map(|thread| {
        let time = deadline.saturating_duration_since(Instant::now());
        found[thread.isqrt().min(found.len() - 1)].clone().annealed(graph, time, rand::random())
    });
    polished.reduce(|| found[0].clone(), Scored::better)
}

pub(crate) struct Search {
    /// The best first.
    forms: Vec<Form>,
    /// The formula, if it has clauses that may be better chained.
    with_long_clauses: Option<Formula>,
}

impl Search {
    /// Starts from the better of the formula's ranks and min-fill.
    pub fn new(formula: Formula) -> Self {
        let longest = formula.clauses.iter().map(Vec::len).max().unwrap_or(0);
        let with_long_clauses = (longest > SHORT_CLAUSE).then(|| formula.clone());
        let form = match longest > LONGEST_CLAUSE {
            true => Form::chained(formula, LONGEST_CLAUSE, Duration::ZERO),
            false => Form::new(formula),
        };
        Self { forms: vec![form], with_long_clauses }
    }

    /// The rows of the best order's bags, those of a few variables aside.
    pub fn work(&self) -> f64 {
        self.forms[0].best.work
    }

    /// Searches for about `time`.
    pub fn improve(&mut self, time: Duration) {
        let share = time / (self.forms.len() as u32 + 2 * u32::from(self.with_long_clauses.is_some()));
        self.forms.extend(
            self.with_long_clauses.clone().map(|formula| Form::chained(formula, SHORT_CLAUSE, share)),
        );
        for form in &mut self.forms {
            form.best = improve(&form.core.graph, form.best.clone(), share, &form.draws);
        }
        self.forms.sort_by(|one, other| one.best.work.total_cmp(&other.best.work));
        let limit = self.work() * HOPELESS_RATIO;
        self.forms.retain(|form| form.best.work <= limit);
        self.forms.truncate(2);
    }

    pub fn best(&self) -> Decomposed {
        let Form { formula, core, best, .. } = &self.forms[0];
        let mut formula = formula.clone();
        formula.set_order(&core.extend(&best.order));
        Decomposed::by_rank(formula)
    }
}
