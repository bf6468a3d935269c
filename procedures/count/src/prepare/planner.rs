//! Decides how much effort each component gets. The stages are ever costlier (a greedy order, probing, a search
//! for better orders, the SAT solver, splitting into cases), and a component leaves them as soon as its tables
//! would take less time than the next stage. One whose tables stay too large is left to the search.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use tracing::{debug, info};

use super::builder::PlanBuilder;
use super::options::Options;
use super::split::Split;
use super::unplanned::Unplanned;
use crate::decompose::{Decomposed, OrderSearch, order_for_search};
use crate::formula::Formula;
use crate::graph::search::MAX_VARIABLES;
use crate::input::{Cnf, TreeDecomposition};
use crate::number::Denominator;
use crate::program::{Expression, Precision, Program};
use crate::search::{Agenda, Resources, search};
use crate::simplify::{Edges, Effort, Rules, Simplified, simplify};

/// Tables this narrow take less time than any further preparation.
const TRIVIAL_WIDTH: usize = 3;
/// Each node of a search reads its whole component. So the limit on the tables grows with the variables times the
/// literals, and has doubled when they come to this.
const LARGE_FOR_SEARCH: f64 = 1e10;
/// The host's time for [`Effort::Probing`], for each literal.
const PROBING_SECONDS_PER_LITERAL: f64 = 1e-5;
/// Each pass of the SAT solver there gets this for each literal. Where tables are nearly in reach, it gets up to
/// that share of their time, since a whole backbone can make them many times smaller.
const SOLVER_TIME_PER_LITERAL: Duration = Duration::from_micros(1);
const PROBING_SHARE: f64 = 1.0 / 32.0;
/// The host's time to try a split and plan its cases, for each literal.
const SPLIT_SECONDS_PER_LITERAL: f64 = 4e-6;
/// The first round of the search for an order. Each further one is twice as long.
const FIRST_ROUND: Duration = Duration::from_millis(8);
/// While the tables are beyond their limit, a trial of the search follows each round, for this share of its time.
const TRIAL_SHARE: f64 = 1.0 / 3.0;
/// The rounds end if this many more with the last one's gain, and a few bits besides, would leave the tables
/// beyond their limit.
const HOPEFUL_ROUNDS: f64 = 4.0;
const HOPEFUL_BITS: f64 = 6.0;
/// If the tables are this many times beyond their limit, the simplifier may widen the formula.
const HOPELESS_EXCESS: f64 = 1e4;
/// No better order gains this factor. Such a formula gets a trial of this length in place of the rounds.
const UNREACHABLE_EXCESS: f64 = 1e20;
const LONE_TRIAL: Duration = Duration::from_millis(32);
/// Shares of [`Options::search_limit`]: for [`Effort::Solving`], and for the order that guides a search.
const SOLVER_SHARE: f64 = 1.0 / 4.0;
const GUIDE_SHARE: f64 = 1.0 / 32.0;
const SOLVER_PASSES: u32 = 4;
/// A split that leaves less than this share of the work ends the search for an order.
const GOOD_SPLIT: f64 = 0.7;
/// After the search, a split is made if it leaves less than this share.
const FAIR_SPLIT: f64 = 0.9;
/// A split for other devices or for checkpoints may multiply the work by up to this.
const COSTLY_SPLIT: f64 = 1.5;
/// Tables that take less time are not split for other devices.
const LEAST_SHARED_SECONDS: f64 = 0.02;
const CASES_PER_DEVICE: u32 = 2;
/// How many variables are tried for a split, at least.
const MIN_TRIES: usize = 4;
/// A formula whose tables are beyond their limit is split if so many cases would do, each with this share of the limit.
const FEW_CASES: f64 = 1000.0;
const CASE_SHARE: f64 = 1.0 / 160.0;
/// Once that has begun, one poor split is no reason to search a case, so the forecast may be this much worse.
const PATIENCE: f64 = 100.0;
/// The most splits within each other.
const MAX_DEPTH: u32 = 200;

pub(crate) fn prepare(
    cnf: &Cnf,
    given: Option<&TreeDecomposition>,
    options: &Options,
) -> Result<Program, Unplanned> {
    let precision = match () {
        () if options.exact || !cnf.kind().weighted || cnf.has_cancelling_weights() => Precision::Exact,
        () if cnf.has_negative_weight() => Precision::Checked,
        () => Precision::Rounded,
    };
    let (mut formula, multiplier, denominator) = match precision {
        Precision::Rounded => {
            let (formula, multiplier) = cnf.rounded();
            (formula, multiplier, Denominator::default())
        }
        Precision::Checked | Precision::Exact => cnf.scaled(),
    };
    if let Some(given) = given {
        formula.set_order(given.order());
    }
    let builder = PlanBuilder::new(precision, options);
    let planner = Planner { options, start: Instant::now(), order_is_given: given.is_some(), builder };
    let expression = Expression::product(
        multiplier,
        vec![planner.simplified(formula, Stage::default(), Edges::Contracted)?],
    );
    Ok(planner.builder.finish(cnf.kind(), expression, denominator))
}

struct Planner<'a> {
    options: &'a Options,
    start: Instant,
    order_is_given: bool,
    builder: PlanBuilder<'a>,
}

/// What has been done to a formula.
#[derive(Clone, Copy, Default)]
struct Stage {
    /// How many splits led to it.
    depth: u32,
    /// The most that the simplifier has done since the last.
    effort: Effort,
}

/// What can end the search for an order early.
enum Shortcut {
    Split(Split),
    Counted(Expression),
}

type Planned = Result<Expression, Unplanned>;

impl Planner<'_> {
    fn simplified(&self, formula: Formula, stage: Stage, edges: Edges) -> Planned {
        let rules =
            Rules { effort: stage.effort, edges: if self.order_is_given { Edges::Kept } else { edges } };
        let Ok(Simplified { factor, components }) = simplify(formula, None, rules) else {
            return Ok(Expression::UNSATISFIABLE);
        };
        let parts = components.into_par_iter().map(|component| self.component(component, stage));
        Ok(Expression::product(factor, parts.collect::<Result<_, _>>()?))
    }

    fn has_time(&self) -> bool {
        self.start.elapsed() < self.options.split_limit && !self.until_deadline().is_zero()
    }

    fn until_deadline(&self) -> Duration {
        if self.options.cancelled.load(Relaxed) {
            return Duration::ZERO;
        }
        self.options
            .deadline
            .map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()))
    }

    fn check_deadline(&self) -> Result<(), Unplanned> {
        if self.until_deadline().is_zero() { Err(Unplanned::Stopped) } else { Ok(()) }
    }

    /// That share of [`Options::search_limit`], if there is time.
    fn time(&self, share: f64) -> Duration {
        let time = self.options.search_limit.mul_f64(share).min(self.until_deadline());
        if self.has_time() { time } else { Duration::ZERO }
    }

    fn seconds(&self, whole: &Decomposed) -> f64 {
        self.builder.seconds(&whole.formula, whole.work)
    }

    /// How many times longer the tables would take than they may.
    fn excess(&self, whole: &Decomposed) -> f64 {
        let size = (whole.formula.variables.len() * whole.formula.literal_count()) as f64;
        self.seconds(whole) / (self.options.table_limit.as_secs_f64() * (1.0 + size / LARGE_FOR_SEARCH))
    }

    /// The time for each pass of the SAT solver under [`Effort::Probing`].
    fn probing_pass(&self, best: &Decomposed, stage: Stage) -> Duration {
        if stage.depth > 0 || self.excess(best) > HOPELESS_EXCESS {
            return shortest_pass(best);
        }
        let most = self.time(GUIDE_SHARE).as_secs_f64();
        Duration::from_secs_f64((PROBING_SHARE * self.seconds(best)).min(most)).max(shortest_pass(best))
    }

    /// Whether [`Effort::Solving`] is still to come, and would take less time than the tables.
    fn solver_pays(&self, best: &Decomposed, stage: Stage) -> bool {
        let time = self.time(SOLVER_SHARE).as_secs_f64();
        stage.depth == 0
            && matches!(stage.effort, Effort::Probing(_))
            && time > 0.0
            && self.seconds(best) > 2.0 * time
    }

    fn component(&self, formula: Formula, stage: Stage) -> Planned {
        self.check_deadline()?;
        let orders = (!self.order_is_given).then(|| OrderSearch::new(formula.clone()));
        let mut best =
            orders.as_ref().map_or_else(|| Decomposed::by_rank(formula.clone()), OrderSearch::best);
        self.log("greedy", &formula, &best, stage);
        if best.width().is_some_and(|width| width <= TRIVIAL_WIDTH)
            && let Some(tables) = self.builder.add_tables(&best)
        {
            return Ok(tables);
        }
        let probing_seconds = formula.literal_count() as f64 * PROBING_SECONDS_PER_LITERAL;
        if stage.effort == Effort::Rewriting && self.seconds(&best) > 2.0 * probing_seconds && self.has_time()
        {
            let effort = Effort::Probing(self.probing_pass(&best, stage));
            return self.simplified(formula, Stage { effort, ..stage }, Edges::Contracted);
        }
        match orders.and_then(|orders| self.improve(orders, &formula, &mut best, stage)) {
            Some(Shortcut::Counted(count)) => return Ok(count),
            Some(Shortcut::Split(split)) => return self.cases(split, stage),
            None => {}
        }
        if self.solver_pays(&best, stage) {
            let effort = Effort::Solving(self.time(SOLVER_SHARE) / SOLVER_PASSES);
            let is_hopeless =
                self.excess(&best) > HOPELESS_EXCESS && self.split_into_reach(&best, stage).is_none();
            let edges = if is_hopeless { Edges::Any } else { Edges::Contracted };
            return self.simplified(ranked(formula, &best), Stage { effort, ..stage }, edges);
        }
        self.check_deadline()?;
        if self.excess(&best) <= 1.0 {
            if let Some(tables) = self.tables(&best, stage)? {
                return Ok(tables);
            }
        } else if let Some(split) = self.split_into_reach(&best, stage) {
            return self.cases(split, stage);
        }
        Ok(self.builder.add_search(self.guided(formula, &best, self.time(GUIDE_SHARE))))
    }

    fn log(&self, step: &str, formula: &Formula, best: &Decomposed, Stage { depth, effort }: Stage) {
        let (variables, clauses) = (formula.variables.len(), formula.clauses.len());
        if depth == 0 && self.seconds(best) > FIRST_ROUND.as_secs_f64() {
            debug!(
                ?effort,
                variables,
                clauses,
                width = best.width(),
                seconds = self.seconds(best),
                "{step} order"
            );
        }
    }

    /// Searches for a better order while that pays.
    fn improve(
        &self,
        mut orders: OrderSearch,
        formula: &Formula,
        best: &mut Decomposed,
        stage: Stage,
    ) -> Option<Shortcut> {
        // A search still needs an order, but the solver will change the formula, and a projection gets its own.
        if self.excess(best) > UNREACHABLE_EXCESS
            && (self.solver_pays(best, stage) || formula.has_existential())
        {
            return self.try_search(formula, best, stage, LONE_TRIAL.min(self.time(GUIDE_SHARE)));
        }
        // Each split doubles the cases, and they inherit a good order, so each gets a quarter of the time.
        let limit = self.options.search_limit.div_f64(4f64.powi(stage.depth as i32));
        let (mut spent, mut round) = (Duration::ZERO, FIRST_ROUND.min(self.options.search_limit));
        while self.has_time()
            && !round.is_zero()
            && spent + round <= limit
            && self.seconds(best) > 2.0 * (spent + round).as_secs_f64()
        {
            let (start, before) = (Instant::now(), best.work);
            orders.improve(round.min(self.until_deadline()));
            *best = orders.best();
            spent += start.elapsed();
            // A split cannot be undone, so it is tried only once a round has gained little.
            if best.work > GOOD_SPLIT * before
                && spent.as_secs_f64() > split_seconds(best)
                && self.excess(best) <= 1.0
                && let Some(split) = self.split_that_pays(best, GOOD_SPLIT, stage)
            {
                return Some(Shortcut::Split(split));
            }
            self.log("improved", formula, best, stage);
            if self.excess(best) > 1.0
                && let Some(counted) =
                    self.try_search(formula, best, stage, start.elapsed().mul_f64(TRIAL_SHARE))
            {
                return Some(counted);
            }
            let hope = HOPEFUL_BITS + HOPEFUL_ROUNDS * (before / best.work).log2();
            if spent >= self.time(GUIDE_SHARE) && self.excess(best).log2() > hope
                || spent >= self.time(SOLVER_SHARE) / 2 && self.solver_pays(best, stage)
            {
                break;
            }
            round *= 2;
        }
        None
    }

    /// The formula with ranks that suit a search, after looking for them for `time`.
    fn guided(&self, formula: Formula, best: &Decomposed, time: Duration) -> Formula {
        let mut formula = ranked(formula, best);
        // Without a projection the tables' order is as good.
        if !self.order_is_given && formula.has_existential() {
            formula.set_order(&order_for_search(&formula, time));
        }
        formula
    }

    /// The count, if a search finds it within `time`.
    fn try_search(
        &self,
        formula: &Formula,
        best: &Decomposed,
        stage: Stage,
        time: Duration,
    ) -> Option<Shortcut> {
        if stage.depth > 0 || self.options.threads == 0 || time.is_zero() {
            return None;
        }
        let formula = self.guided(formula.clone(), best, Duration::ZERO);
        let mut agenda = Agenda::new(&formula);
        let resources =
            Resources { threads: self.options.threads, cache_bytes: self.options.cache, planner: None };
        search(&formula, &mut agenda, resources, |pool| pool.wait(time.min(self.until_deadline())));
        let count = agenda.count()?.clone();
        info!(variables = formula.variables.len(), "a short search counted a component on the host");
        let counted =
            if agenda.has_model() { Expression::Constant(count) } else { Expression::UNSATISFIABLE };
        Some(Shortcut::Counted(counted))
    }

    fn may_split(&self, stage: Stage) -> bool {
        self.has_time() && stage.depth < MAX_DEPTH && !self.builder.is_full()
    }

    /// A split that leaves less than `share` of the work.
    fn split_that_pays(&self, whole: &Decomposed, share: f64, stage: Stage) -> Option<Split> {
        let pays = |saved| self.builder.seconds(&whole.formula, saved) > split_seconds(whole);
        if !pays(whole.work / 2.0) || !self.may_split(stage) {
            return None;
        }
        Split::best(whole, tries())
            .filter(|split| split.work < share * whole.work && pays(whole.work - split.work))
    }

    /// The first of a few splits that promise to bring tables within their limit. The search does better on a small
    /// formula, and on a projection, whose width hardly falls with the variables that can be split on.
    fn split_into_reach(&self, whole: &Decomposed, stage: Stage) -> Option<Split> {
        let (formula, is_first) = (&whole.formula, stage.depth == 0);
        let factor = self.seconds(whole) / (CASE_SHARE * self.options.table_limit.as_secs_f64());
        let suits_search = formula.has_existential() || is_first && formula.variables.len() <= MAX_VARIABLES;
        if suits_search || whole.tree.is_none() || !factor.is_finite() || !self.may_split(stage) {
            return None;
        }
        // The first split decides between tables and search, and what one value settles may show only by probing.
        let probes = is_first && self.excess(whole) <= HOPELESS_EXCESS;
        let effort = if probes { Effort::Probing(shortest_pass(whole)) } else { Effort::Rewriting };
        Split::best_after(effort, whole, tries()).filter(|split| match split.forecast(whole.work, factor) {
            cases if is_first => cases <= FEW_CASES && split.work < FAIR_SPLIT * whole.work,
            cases => cases <= PATIENCE * FEW_CASES,
        })
    }

    /// A split that saves no work, but makes cases for other devices to take or for checkpoints to keep.
    fn split_for_cases(&self, whole: &Decomposed, stage: Stage) -> Option<Split> {
        let (Options { devices, case_limit, .. }, seconds) = (self.options, self.seconds(whole));
        let is_shared =
            *devices > 1 && stage.depth < (CASES_PER_DEVICE * devices).next_power_of_two().ilog2();
        let is_wanted = seconds > case_limit.as_secs_f64() || is_shared && seconds > LEAST_SHARED_SECONDS;
        let split = (is_wanted && self.may_split(stage)).then(|| Split::best(whole, MIN_TRIES))?;
        split.filter(|split| split.work < COSTLY_SPLIT * whole.work)
    }

    /// Plans the tables of a formula as it is, or in cases. `None` if they cannot be made to fit in memory.
    fn tables(&self, whole: &Decomposed, stage: Stage) -> Result<Option<Expression>, Unplanned> {
        let mut split =
            self.split_that_pays(whole, FAIR_SPLIT, stage).or_else(|| self.split_for_cases(whole, stage));
        if split.is_none() {
            if let Some(tables) = self.builder.add_tables(whole) {
                return Ok(Some(tables));
            }
            split = self.may_split(stage).then(|| Split::best(whole, MIN_TRIES)).flatten();
        }
        split.map(|split| self.cases(split, stage)).transpose()
    }

    fn cases(&self, split: Split, stage: Stage) -> Planned {
        self.builder.count_split();
        let stage = Stage { depth: stage.depth + 1, effort: Effort::Rewriting };
        let cases = split.cases.into_par_iter().map(|case| -> Planned {
            let parts =
                case.components.into_par_iter().map(|component| self.component(component.formula, stage));
            Ok(Expression::product(case.factor, parts.collect::<Result<_, _>>()?))
        });
        Ok(Expression::Sum(cases.collect::<Result<_, _>>()?))
    }
}

/// The formula with the order of `best`, which may have more variables after its own: the gates of its chains.
fn ranked(mut formula: Formula, best: &Decomposed) -> Formula {
    let mut order = best.formula.order();
    order.retain(|&variable| (variable as usize) < formula.variables.len());
    formula.set_order(&order);
    formula
}

fn shortest_pass(whole: &Decomposed) -> Duration {
    SOLVER_TIME_PER_LITERAL * (whole.formula.literal_count() as u32 + 1000)
}

fn split_seconds(whole: &Decomposed) -> f64 {
    whole.formula.literal_count() as f64 * SPLIT_SECONDS_PER_LITERAL
}

/// As many variables as the threads can try at once.
fn tries() -> usize {
    MIN_TRIES.max(rayon::current_num_threads() / 2)
}
