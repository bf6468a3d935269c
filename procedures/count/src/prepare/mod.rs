//! From a formula to a plan. Each component gets ever costlier treatment (a greedy order, simplification by
//! search, better orders, splitting) until its tables would take less time than the next step.

mod options;
mod output;
mod split;

pub use options::{Options, Reason, TooWide};

use crate::decompose::{Decomposed, Search};
use crate::formula::Formula;
use crate::input::{Cnf, TreeDecomposition};
use crate::plan::{Expression, Plan};
use crate::simplify::{Rules, Simplified, simplify};
use output::Output;
use rayon::prelude::*;
use split::Split;
use std::time::{Duration, Instant};

/// The host's time to simplify by search, for each literal.
const SEARCH_SECONDS_PER_LITERAL: f64 = 1e-5;
/// The host's time to try a split and plan its cases, for each literal.
const SPLIT_SECONDS_PER_LITERAL: f64 = 4e-6;
/// The first round of the search for an order. Each further one is twice as long.
const FIRST_ROUND: Duration = Duration::from_millis(8);
/// A split that leaves less than this share of the work beats a longer search.
const GOOD_SPLIT: f64 = 0.7;
const MIN_TRIES: usize = 4;
const MAX_DEPTH: u32 = 200;

impl Plan {
    /// Simplifies, decomposes and, where it must or it pays, splits `cnf`.
    ///
    /// The search is timed, so two plans for one formula may differ; their counts do not.
    pub fn new(cnf: &Cnf, options: &Options) -> Result<Self, TooWide> {
        Planner::run(cnf, cnf.formula.clone(), false, options)
    }

    /// Follows a decomposition that was read for `cnf`, and only simplifies in ways that keep it valid.
    /// Projection may still widen it, since hidden variables are forgotten first.
    pub fn with_decomposition(
        cnf: &Cnf,
        given: &TreeDecomposition,
        options: &Options,
    ) -> Result<Self, TooWide> {
        let mut formula = cnf.formula.clone();
        formula.set_order(&given.order);
        Planner::run(cnf, formula, true, options)
    }
}

struct Planner<'a> {
    options: &'a Options,
    start: Instant,
    order_is_given: bool,
    output: Output<'a>,
}

/// Where a formula lies among the splits.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: u32,
    /// The width before the first split.
    first_width: Option<Option<usize>>,
    /// It has been simplified by search since the last split.
    searched: bool,
}

type Planned = Result<Expression, TooWide>;

impl<'a> Planner<'a> {
    fn run(cnf: &Cnf, formula: Formula, order_is_given: bool, options: &'a Options) -> Result<Plan, TooWide> {
        let output = Output::new(cnf.kind(), options);
        let planner = Self { options, start: Instant::now(), order_is_given, output };
        let expression = planner.simplified(formula, Place::default())?;
        Ok(planner.output.finish(expression))
    }

    fn simplified(&self, formula: Formula, place: Place) -> Planned {
        let rules = Rules { search: place.searched, keep_graph: self.order_is_given };
        let Ok(Simplified { factor, components }) = simplify(formula, None, rules) else {
            return Ok(Expression::Sum(Vec::new()));
        };
        let parts = components.into_par_iter().map(|component| self.component(component, place));
        Ok(Expression::Product(factor, parts.collect::<Result<_, _>>()?))
    }

    fn has_time(&self) -> bool {
        self.start.elapsed() < self.options.split_limit
    }

    fn component(&self, formula: Formula, place: Place) -> Planned {
        let mut search = (!self.order_is_given).then(|| Search::new(formula.clone()));
        let mut best = search.as_ref().map_or_else(|| Decomposed::by_rank(formula.clone()), Search::best);
        let size = formula.literal_count() as f64;
        let seconds = |work| self.output.seconds(&formula, work);
        // The SAT solver is the only way to shrink a formula that has nothing to split on.
        let all_hidden = formula.variables.iter().all(|variable| variable.hidden);
        let search_pays = seconds(best.work) > 2.0 * size * SEARCH_SECONDS_PER_LITERAL && self.has_time();
        if !place.searched && (search_pays || all_hidden) {
            return self.simplified(formula, Place { searched: true, ..place });
        }
        // Cases inherit a good order, and share the time that is left for it.
        let limit = self.options.search_limit.div_f64(4f64.powi(place.depth as i32));
        let tries = MIN_TRIES.max(rayon::current_num_threads() / 2);
        let (mut spent, mut round) = (Duration::ZERO, FIRST_ROUND.min(limit));
        while self.has_time() {
            let search_pays =
                |work| seconds(work) > 2.0 * (spent + round).as_secs_f64() && spent + round <= limit;
            let search = search.as_mut().filter(|_| search_pays(best.work) && !round.is_zero());
            let is_last = search.is_none();
            let before = best.work;
            if let Some(search) = search {
                let start = Instant::now();
                search.improve(round);
                best = search.best();
                (spent, round) = (spent + start.elapsed(), 2 * round);
            }
            // A split is final, so it waits for the search to level off.
            let has_settled =
                best.work > GOOD_SPLIT * before && spent.as_secs_f64() > size * SPLIT_SECONDS_PER_LITERAL;
            if (is_last || has_settled)
                && seconds(best.work) > 2.0 * size * SPLIT_SECONDS_PER_LITERAL
                && let Some(split) = Split::best(&best, tries)
                && (split.work < GOOD_SPLIT * best.work || (is_last && !self.output.is_within_reach(&best)))
            {
                return self.cases(split, &best, place);
            }
            if is_last {
                break;
            }
        }
        self.tables(&best, place)
    }

    /// Plans a formula as it is, or in as many cases as memory demands.
    fn tables(&self, whole: &Decomposed, place: Place) -> Planned {
        let refuse = |reason| TooWide { width: place.first_width.unwrap_or(whole.width()), reason };
        if !self.has_time() && !self.output.is_within_reach(whole) {
            return Err(refuse(Reason::SplitLimit(self.options.split_limit)));
        }
        if let Some(root) = self.output.add(whole).map_err(refuse)? {
            return Ok(Expression::Root(root));
        }
        let split = Split::best(whole, if self.has_time() { MIN_TRIES } else { 1 });
        self.cases(split.ok_or(refuse(Reason::NothingShown(self.options.memory)))?, whole, place)
    }

    fn cases(&self, split: Split, whole: &Decomposed, place: Place) -> Planned {
        let width = place.first_width.unwrap_or(whole.width());
        if place.depth == MAX_DEPTH {
            return Err(TooWide { width, reason: Reason::TooManyCases(self.options.memory) });
        }
        self.output.count_split();
        let place = Place { depth: place.depth + 1, first_width: Some(width), searched: false };
        let cases = split.cases.into_par_iter().map(|case| {
            let parts =
                case.components.into_par_iter().map(|component| self.component(component.formula, place));
            Ok(Expression::Product(case.factor, parts.collect::<Result<_, _>>()?))
        });
        Ok(Expression::Sum(cases.collect::<Result<_, _>>()?))
    }
}
