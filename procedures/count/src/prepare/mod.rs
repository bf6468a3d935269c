//! From a formula to a plan. Each component gets ever costlier treatment (a greedy order, simplification by
//! search, better orders, splitting) until its tables would take less time than the next step.

mod options;
mod output;
mod split;

pub use options::{Options, Reason, TooWide, Unplanned};

use crate::decompose::{Decomposed, Search};
use crate::formula::Formula;
use crate::input::{Cnf, TreeDecomposition};
use crate::plan::{Expression, Plan};
use crate::simplify::{Rules, Simplified, simplify};
use output::Output;
use rayon::prelude::*;
use split::Split;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// The host's time to simplify by search, for each literal.
const SEARCH_SECONDS_PER_LITERAL: f64 = 1e-5;
/// The host's time to try a split and plan its cases, for each literal.
const SPLIT_SECONDS_PER_LITERAL: f64 = 4e-6;
/// The first round of the search for an order. Each further one is twice as long.
const FIRST_ROUND: Duration = Duration::from_millis(8);
/// A split that leaves less than this share of the work beats a longer search.
const GOOD_SPLIT: f64 = 0.7;
/// After the search, this share will do.
const FAIR_SPLIT: f64 = 0.9;
/// A split for the sake of more cases may leave this much of the work, and is not made for less time than this.
const DEAR_SPLIT: f64 = 1.5;
const LEAST_SHARED_SECONDS: f64 = 0.02;
const CASES_PER_DEVICE: u32 = 2;
const MIN_TRIES: usize = 4;
const MAX_DEPTH: u32 = 200;

impl Plan {
    /// Simplifies, decomposes and, where it must or it pays, splits `cnf`.
    ///
    /// The search is timed, so two plans for one formula may differ; their counts do not.
    pub fn new(cnf: &Cnf, options: &Options) -> Result<Self, Unplanned> {
        Planner::run(cnf, cnf.formula().clone(), false, options)
    }

    /// Follows a decomposition that was read for `cnf`, and only simplifies in ways that keep it valid.
    /// Projection may still widen it, since hidden variables are forgotten first.
    pub fn with_decomposition(
        cnf: &Cnf,
        given: &TreeDecomposition,
        options: &Options,
    ) -> Result<Self, Unplanned> {
        let mut formula = cnf.formula().clone();
        formula.set_order(&given.order);
        Planner::run(cnf, formula, true, options)
    }
}

struct Planner<'a> {
    options: &'a Options,
    start: Instant,
    order_is_given: bool,
    output: Output<'a>,
    refusal: OnceLock<TooWide>,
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

type Planned = Result<Expression, Unplanned>;

impl<'a> Planner<'a> {
    fn run(
        cnf: &Cnf,
        formula: Formula,
        order_is_given: bool,
        options: &'a Options,
    ) -> Result<Plan, Unplanned> {
        let output = Output::new(cnf.kind(), options);
        let planner =
            Self { options, start: Instant::now(), order_is_given, output, refusal: OnceLock::new() };
        let expression = planner.simplified(formula, Place::default())?;
        Ok(planner.output.finish(expression.times(cnf.multiplier())))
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
        self.start.elapsed() < self.options.split_limit && !self.until_deadline().is_zero()
    }

    fn until_deadline(&self) -> Duration {
        self.options
            .deadline
            .map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()))
    }

    fn heed_deadline(&self) -> Result<(), Unplanned> {
        if self.until_deadline().is_zero() { Err(Unplanned::Stopped) } else { Ok(()) }
    }

    /// All threads stop at the first refusal, and report that one.
    fn refuse(&self, whole: &Decomposed, place: Place, reason: Reason) -> Unplanned {
        self.refusal
            .get_or_init(|| TooWide { width: place.first_width.unwrap_or(whole.width()), reason })
            .clone()
            .into()
    }

    fn component(&self, formula: Formula, place: Place) -> Planned {
        if let Some(refusal) = self.refusal.get() {
            return Err(refusal.clone().into());
        }
        self.heed_deadline()?;
        let search = (!self.order_is_given).then(|| Search::new(formula.clone()));
        let mut best = search.as_ref().map_or_else(|| Decomposed::by_rank(formula.clone()), Search::best);
        let cost = formula.literal_count() as f64 * SEARCH_SECONDS_PER_LITERAL;
        let search_pays = self.output.seconds(&best.formula, best.work) > 2.0 * cost && self.has_time();
        // The SAT solver is the only way to shrink a formula that has nothing to split on.
        if !place.searched && (search_pays || formula.variables.iter().all(|variable| variable.hidden)) {
            return self.simplified(formula, Place { searched: true, ..place });
        }
        let early_split = search.and_then(|search| self.improve(search, &mut best, place));
        match early_split
            .or_else(|| self.split_that_pays(&best, FAIR_SPLIT))
            .or_else(|| self.split_for_cases(&best, place))
        {
            Some(split) => self.cases(split, &best, place),
            None => self.tables(&best, place),
        }
    }

    /// Searches for a better order while that pays, unless a good split turns up.
    fn improve(&self, mut search: Search, best: &mut Decomposed, place: Place) -> Option<Split> {
        // Cases inherit a good order, and there are ever more of them.
        let limit = self.options.search_limit.div_f64(4f64.powi(place.depth as i32));
        let (mut spent, mut round) = (Duration::ZERO, FIRST_ROUND.min(self.options.search_limit));
        while self.has_time()
            && !round.is_zero()
            && spent + round <= limit
            && self.output.seconds(&best.formula, best.work) > 2.0 * (spent + round).as_secs_f64()
        {
            let (start, before) = (Instant::now(), best.work);
            search.improve(round.min(self.until_deadline()));
            *best = search.best();
            (spent, round) = (spent + start.elapsed(), 2 * round);
            // A split is final, so it waits for the search to level off.
            if best.work > GOOD_SPLIT * before
                && spent.as_secs_f64() > split_seconds(best)
                && let Some(split) = self.split_that_pays(best, GOOD_SPLIT)
                && split.work < GOOD_SPLIT * best.work
            {
                return Some(split);
            }
        }
        None
    }

    /// A split that leaves less than `share` of the work, or the best there is if `whole` is out of reach.
    fn split_that_pays(&self, whole: &Decomposed, share: f64) -> Option<Split> {
        let pays = |saved| self.output.seconds(&whole.formula, saved) > split_seconds(whole);
        if !self.has_time() || !pays(whole.work / 2.0) {
            return None;
        }
        Split::best(whole, MIN_TRIES.max(rayon::current_num_threads() / 2)).filter(|split| {
            (split.work < share * whole.work && pays(whole.work - split.work))
                || !self.output.is_within_reach(whole)
        })
    }

    /// A split that gives other devices work, or checkpoints something to keep.
    fn split_for_cases(&self, whole: &Decomposed, place: Place) -> Option<Split> {
        let (Options { devices, case_limit, .. }, seconds) =
            (self.options, self.output.seconds(&whole.formula, whole.work));
        let is_shared =
            *devices > 1 && place.depth < (CASES_PER_DEVICE * devices).next_power_of_two().ilog2();
        let is_wanted = seconds > case_limit.as_secs_f64() || is_shared && seconds > LEAST_SHARED_SECONDS;
        let split = (is_wanted && self.has_time()).then(|| Split::best(whole, MIN_TRIES))?;
        split.filter(|split| split.work < DEAR_SPLIT * whole.work)
    }

    /// Plans a formula as it is, or in as many cases as memory demands.
    fn tables(&self, whole: &Decomposed, place: Place) -> Planned {
        let refuse = |reason| self.refuse(whole, place, reason);
        let is_late = !self.has_time();
        self.heed_deadline()?;
        if is_late && !self.output.is_within_reach(whole) {
            return Err(refuse(Reason::SplitLimit(self.options.split_limit)));
        }
        if let Some(root) = self.output.add(whole).map_err(refuse)? {
            return Ok(Expression::Root(root));
        }
        let split = Split::best(whole, if self.has_time() { MIN_TRIES } else { 1 });
        self.cases(split.ok_or_else(|| refuse(Reason::NothingShown(self.options.memory)))?, whole, place)
    }

    fn cases(&self, split: Split, whole: &Decomposed, place: Place) -> Planned {
        if place.depth == MAX_DEPTH {
            return Err(self.refuse(whole, place, Reason::TooDeep(MAX_DEPTH)));
        }
        let width = place.first_width.unwrap_or(whole.width());
        self.output.count_split();
        let place = Place { depth: place.depth + 1, first_width: Some(width), searched: false };
        let cases = split.cases.into_par_iter().map(|case| -> Planned {
            let parts =
                case.components.into_par_iter().map(|component| self.component(component.formula, place));
            Ok(Expression::Product(case.factor, parts.collect::<Result<_, _>>()?))
        });
        Ok(Expression::Sum(cases.collect::<Result<_, _>>()?))
    }
}

fn split_seconds(whole: &Decomposed) -> f64 {
    whole.formula.literal_count() as f64 * SPLIT_SECONDS_PER_LITERAL
}
