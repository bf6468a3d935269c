//! Chooses what the portfolio may try on a model.

use bytemuck::Zeroable;
use swingletree::{Backend, Result, Runtime};
use tracing::info;

use super::options::SearchOptions;
use crate::compile::{Arrays, RowArrays, SearchHints};
use crate::graph::branch::Reordering;
use crate::graph::heuristics::{Heuristic, Method, Order, Policy, Portfolio, Score, status};
use crate::graph::program::{Kind, Propagator, Span, View};
use crate::graph::search::portfolio::{ISLANDS, memory_quads, pool_cells, state_quads};
use crate::graph::strategy::VariableChoice;
use crate::graph::violation::{Row, Rows};

/// The priors of heuristics. While nothing gains, a heuristic's share of the time goes with the square root of its prior.
const RESTART_PRIOR: f32 = 1.0;
const BISECT_PRIOR: f32 = 0.25;
const PROBE_PRIOR: f32 = 0.02;
const LOCAL_PRIOR: f32 = 0.1;
/// For a scope that is only a part of the variables that the model searches.
const PARTIAL_PRIOR: f32 = 0.02;

/// Where restarts are all that the annotations ask for, the complete search keeps the rest of the time.
const ANNOTATED_SHARE: f32 = 15.0 / 16.0;

/// The runs never have less of the time. It is paid out about 30 times a second.
const LEAST_SHARE: f32 = 0.02;
const PAY_PERIOD: u32 = 1 << 15;

/// The complete search never has less than the rest.
const MOST_SHARE: f32 = 0.99;

/// The most local searches, and the most bytes for all of them, where memory is not short.
const LOCAL_SEARCHES: u64 = 512;
const LOCAL_SEARCH_BYTES: u64 = 256 << 20;
/// The host takes a millisecond to zero each MiB. So a search that begins there has only so much, or else so many.
const HOST_BYTES: u64 = 1 << 20;
const HOST_SEARCHES: u64 = 8;

/// Values are near each other only in a domain that is wider than this.
const NARROW: i64 = 8;

pub(super) struct PortfolioPlan {
    heuristics: Vec<Heuristic>,
    orders: Vec<Order>,
    policies: &'static [Policy],
    counted: Span,
    least_share: f32,
    has_local_search: bool,
}

impl PortfolioPlan {
    /// `None` if there is nothing to try.
    pub fn new(arrays: &Arrays, options: SearchOptions) -> Option<Self> {
        let (hints, all) = (&arrays.hints, searched(arrays)?);
        let global = |method, prior| Heuristic { method, scope: all, prior };
        let relaxation = hints.relaxation.filter(|(scope, _)| scope.len > 0 && arrays.objective.is_some());
        let relaxation =
            relaxation.map(|(scope, _)| Heuristic { method: Method::ANNOTATED, scope, prior: RESTART_PRIOR });
        let mut heuristics = vec![global(Method::RESTART, RESTART_PRIOR)];
        let least_share = options.least_portfolio_share.clamp(LEAST_SHARE, MOST_SHARE);
        if options.follows_annotations {
            heuristics.extend(relaxation);
            let orders = vec![Order { reordering: Reordering::NONE, recalls_conflicts: 0, is_noisy: 0 }];
            return hints.restarts.map(|_| Self {
                heuristics,
                orders,
                policies: &[Policy::ANNOTATED],
                counted: Span::default(),
                least_share: least_share.max(ANNOTATED_SHARE),
                has_local_search: false,
            });
        }

        let scopes = scopes(hints, all);
        heuristics.push(global(Method::PROBE, PROBE_PRIOR));
        if arrays.objective.is_some() {
            heuristics.push(global(Method::BISECT, BISECT_PRIOR));
        }
        heuristics.extend(relaxation);
        for (place, &scope) in scopes.iter().enumerate().filter(|(_, scope)| scope.len > 1) {
            let prior = if place == 0 { LOCAL_PRIOR } else { PARTIAL_PRIOR };
            heuristics.extend(local_methods(arrays, scope).map(|method| Heuristic { method, scope, prior }));
        }

        let (main, annotated) = (scopes[0].end(), Reordering::NONE);
        let by = |variable, until| Reordering { until, variable };
        let orders = [
            (annotated, false),
            (annotated, true),
            (by(VariableChoice::DOM_W_DEG, main), false),
            (by(VariableChoice::DOM_W_DEG, main), true),
            (by(VariableChoice::DOM_W_DEG, all.end()), false),
            (by(VariableChoice::DOM_W_DEG, all.end()), true),
            (by(VariableChoice::FIRST_FAIL, main), true),
            (by(VariableChoice::RANDOM, main), true),
        ];
        let orders = orders.map(|(reordering, recalls)| Order {
            reordering,
            recalls_conflicts: recalls.into(),
            is_noisy: 1,
        });
        Some(Self {
            heuristics,
            orders: orders.into(),
            policies: &Policy::ALL,
            counted: scopes[0],
            least_share,
            has_local_search: !arrays.rows.rows.is_empty(),
        })
    }

    pub fn upload(&self, runtime: &mut Runtime, arrays: &Arrays) -> Result<Portfolio> {
        let variables = arrays.layout.variables;
        let options = self.heuristics.len() + 2 * (self.orders.len() + self.policies.len());
        Ok(Portfolio {
            heuristics: runtime.input(&self.heuristics)?,
            orders: runtime.input(&self.orders)?,
            scores: runtime.buffer_from(&vec![Score::INITIAL; options])?,
            status: runtime.buffer_from(&[&status::INITIAL[..], &[i64::MAX; ISLANDS as usize]].concat())?,
            pool: runtime.buffer(pool_cells(variables))?,
            rows: if self.has_local_search { upload_rows(runtime, &arrays.rows)? } else { Rows::zeroed() },
            root_bounds: runtime.buffer_from(&arrays.root[..2 * variables as usize])?,
            costs: arrays.hints.costs,
            searched: searched(arrays).unwrap_or_default(),
            precedences: precedences(arrays),
            restarts: arrays.hints.restarts.unwrap_or(Zeroable::zeroed()),
            global_heuristics: self.heuristics.iter().filter(|heuristic| !heuristic.method.is_local()).count()
                as u32,
            policies: runtime.input(self.policies)?,
            counted: self.counted,
            pay_period: PAY_PERIOD,
            annotated_freedom: arrays.hints.relaxation.map_or(0.0, |(_, freedom)| freedom),
            least_share: self.least_share,
            memory_quads: memory_quads(variables),
        })
    }

    /// Says which heuristics have found the best solution so far, and how often.
    pub fn log_improvements(&self, scores: &[Score]) {
        for (heuristic, score) in
            self.heuristics.iter().zip(scores).filter(|(_, score)| score.improvements > 0.0)
        {
            info!(
                heuristic = heuristic.method.name(),
                variables = heuristic.scope.len,
                improvements = score.improvements as u64
            );
        }
    }
}

fn upload_rows(runtime: &mut Runtime, arrays: &RowArrays) -> Result<Rows> {
    let len = state_quads(arrays.rows.len(), arrays.variables.len());
    let room = LOCAL_SEARCH_BYTES.min(runtime.memory_limit() / 16);
    let bytes = (len * size_of::<Row>()) as u64;
    let mut searches = LOCAL_SEARCHES.min(room / bytes);
    if runtime.backend() == Backend::Cpu {
        searches = searches.min(HOST_SEARCHES.max(HOST_BYTES / bytes));
    }
    if searches == 0 {
        return Ok(Rows::zeroed());
    }
    Ok(Rows {
        rows: runtime.input(&arrays.rows)?,
        variables: runtime.input(&arrays.variables)?,
        values: runtime.input(&arrays.values)?,
        terms: runtime.input(&arrays.terms)?,
        starts: runtime.input(&arrays.starts)?,
        members: runtime.input(&arrays.members)?,
        indicators: runtime.input(&arrays.indicators)?,
        states: runtime.buffer(searches as usize * len)?,
    })
}

/// All the phases, if there are any.
fn searched(arrays: &Arrays) -> Option<Span> {
    let (first, last) = (arrays.phases.first()?, arrays.phases.last()?);
    Some(Span { start: first.start, len: last.start + last.len - first.start })
}

/// The sets of variables of which local runs keep a part. The first is all that the model searches.
///
/// Later phases often follow from earlier ones, and keeping them would undo the freeing of those. So the first few
/// phases are also scopes by themselves.
fn scopes(hints: &SearchHints, all: Span) -> Vec<Span> {
    let phases = &hints.annotated;
    let first = |count: usize| {
        Some(Span {
            start: phases.first()?.start,
            len: phases.get(count.checked_sub(1)?)?.end() - phases[0].start,
        })
    };
    let candidates = [
        first(phases.len()),
        first(1),
        first(2),
        phases.get(1).copied(),
        phases.get(2).copied(),
        Some(hints.stated),
    ];
    let mut scopes = Vec::new();
    for scope in candidates.into_iter().flatten() {
        if scope.len > 0 && !scopes.contains(&scope) {
            scopes.push(scope);
        }
    }
    if scopes.is_empty() { vec![all] } else { scopes }
}

/// The local methods that make sense for a scope.
fn local_methods(arrays: &Arrays, scope: Span) -> impl Iterator<Item = Method> {
    let width = |view: &View| {
        1 - i64::from(arrays.root[view.slot as usize]) - i64::from(arrays.root[view.slot as usize ^ 1])
    };
    let widest =
        arrays.views[scope.start as usize..scope.end() as usize].iter().map(width).max().unwrap_or(0);
    let methods = [
        (Method::SCATTERED, true),
        (Method::STRETCH, true),
        (Method::LINKED, true),
        (Method::COSTLY, arrays.hints.costs.len > 1),
        (Method::CLASSES, widest > 2),
        (Method::WINDOW, widest > 2),
        (Method::NEARBY, widest > NARROW),
        (Method::PRECEDENCES, widest > NARROW && precedences(arrays).len > 0),
    ];
    methods.into_iter().filter_map(|(method, applies)| applies.then_some(method))
}

/// The reified comparisons of two views. Propagators are sorted by kind and mode, so few others lie between them.
fn precedences(arrays: &Arrays) -> Span {
    let is_one = |p: &Propagator| p.kind == Kind::PAIR_AT_MOST && p.b.variable() != 0 && p.c.variable() != 0;
    match (arrays.propagators.iter().position(is_one), arrays.propagators.iter().rposition(is_one)) {
        (Some(first), Some(last)) => Span { start: first as u32, len: (last + 1 - first) as u32 },
        _ => Span::default(),
    }
}
