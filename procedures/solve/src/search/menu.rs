//! Chooses what the portfolio may try on a model.

use bytemuck::Zeroable;
use swingletree::{Result, Runtime};
use tracing::info;

use super::options::SearchOptions;
use crate::compile::{Arrays, Outline};
use crate::graph::branch::Reordering;
use crate::graph::menu::{Method, Order, Policy, Portfolio, Score, Span, Tactic, status};
use crate::graph::program::{Kind, Propagator, View};
use crate::graph::search::portfolio::{empty_pools, memory_quads};
use crate::graph::strategy::VariableChoice;

/// The priors of tactics. While nothing gains, a tactic's share of the time goes with the square root of its prior.
const RESTART_PRIOR: f32 = 1.0;
const BISECT_PRIOR: f32 = 0.25;
const PROBE_PRIOR: f32 = 0.02;
const LOCAL_PRIOR: f32 = 0.1;
/// For a scope that is only a part of the variables that the model searches.
const PARTIAL_PRIOR: f32 = 0.02;

/// Where restarts are all that the annotations ask for, the complete search keeps the rest of the time.
const ANNOTATED_SHARE: f32 = 15.0 / 16.0;

/// The complete search never has less than the rest.
const MOST_SHARE: f32 = 0.99;

/// Values are near each other only in a domain that is wider than this.
const NARROW: i64 = 8;

pub(super) struct Menu {
    tactics: Vec<Tactic>,
    orders: Vec<Order>,
    policies: &'static [Policy],
    drafted: Span,
    least_share: f32,
}

impl Menu {
    /// `None` if there is nothing to try.
    pub fn new(arrays: &Arrays, options: SearchOptions) -> Option<Self> {
        let (outline, all) = (&arrays.outline, searched(arrays)?);
        let global = |method, prior| Tactic { method, scope: all, prior };
        let relaxation = outline.relaxation.filter(|(scope, _)| scope.len > 0 && arrays.objective.is_some());
        let relaxation =
            relaxation.map(|(scope, _)| Tactic { method: Method::ANNOTATED, scope, prior: RESTART_PRIOR });
        let mut tactics = vec![global(Method::RESTART, RESTART_PRIOR)];
        let least_share = options.least_portfolio_share.min(MOST_SHARE);
        if options.follows_annotations {
            tactics.extend(relaxation);
            let orders = vec![Order { reordering: Reordering::NONE, recalls_conflicts: 0, is_noisy: 0 }];
            return outline.restarts.map(|_| Self {
                tactics,
                orders,
                policies: &[Policy::ANNOTATED],
                drafted: Span::default(),
                least_share: least_share.max(ANNOTATED_SHARE),
            });
        }

        let scopes = scopes(outline, all);
        tactics.push(global(Method::PROBE, PROBE_PRIOR));
        if arrays.objective.is_some() {
            tactics.push(global(Method::BISECT, BISECT_PRIOR));
        }
        tactics.extend(relaxation);
        for (place, &scope) in scopes.iter().enumerate().filter(|(_, scope)| scope.len > 1) {
            let prior = if place == 0 { LOCAL_PRIOR } else { PARTIAL_PRIOR };
            tactics.extend(local_methods(arrays, scope).map(|method| Tactic { method, scope, prior }));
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
        Some(Self { tactics, orders: orders.into(), policies: &Policy::ALL, drafted: scopes[0], least_share })
    }

    pub fn upload(&self, runtime: &mut Runtime, arrays: &Arrays) -> Result<Portfolio> {
        let variables = arrays.layout.variables;
        let options = self.tactics.len() + 2 * (self.orders.len() + self.policies.len());
        let (len, headers) = empty_pools(variables);
        let (pool, headers) = (runtime.buffer(len)?, headers.as_flattened());
        runtime.write(pool.slice(0..headers.len()), headers)?;
        Ok(Portfolio {
            tactics: runtime.input(&self.tactics)?,
            orders: runtime.input(&self.orders)?,
            scores: runtime.buffer_from(&vec![Score::INITIAL; options])?,
            status: runtime.buffer_from(&status::INITIAL)?,
            pool,
            root_bounds: runtime.buffer_from(&arrays.root[..2 * variables as usize])?,
            costs: arrays.outline.costs,
            searched: searched(arrays).unwrap_or_default(),
            precedences: precedences(arrays),
            restarts: arrays.outline.restarts.unwrap_or(Zeroable::zeroed()),
            global_tactics: self.tactics.iter().filter(|tactic| !tactic.method.is_local()).count() as u32,
            policies: runtime.input(self.policies)?,
            drafted: self.drafted,
            padding: 0,
            annotated_freedom: arrays.outline.relaxation.map_or(0.0, |(_, freedom)| freedom),
            least_share: self.least_share,
            memory_quads: memory_quads(variables),
        })
    }

    /// Says which tactics have found the best solution so far, and how often.
    pub fn log_improvements(&self, scores: &[Score]) {
        for (tactic, score) in self.tactics.iter().zip(scores).filter(|(_, score)| score.improvements > 0.0) {
            info!(
                tactic = tactic.method.name(),
                variables = tactic.scope.len,
                improvements = score.improvements as u64
            );
        }
    }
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
fn scopes(outline: &Outline, all: Span) -> Vec<Span> {
    let phases = &outline.annotated;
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
        Some(outline.stated),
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
        (Method::COSTLY, arrays.outline.costs.len > 1),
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
