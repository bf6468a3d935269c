//! Which events wake which propagator.

use super::Plan;
use super::store::Store;
use crate::graph::{Kind, Propagator, View, Watch};

/// The change in a view that can let a propagator deduce something.
#[derive(Clone, Copy)]
enum Interest {
    Min,
    Max,
    Bounds,
    /// Bounds or holes.
    Values,
    /// Having one value left. The propagator removes single values, which a variable without holes can
    /// lose only once a bound has reached them.
    Fixed,
}

fn interests(plan: &Plan, p: &Propagator) -> Vec<(View, Interest)> {
    use Interest::*;
    let span = p.start as usize..(p.start + p.len) as usize;
    let list = || plan.views[span.clone()].to_vec();
    let terms = || plan.terms[span.clone()].iter().map(|term| View::of(term.slot)).collect();
    // For something that is at most a constant while the flag is true; and for the flag itself.
    let (rising, falling) = match (p.link.binds(true), p.link.binds(false)) {
        (true, false) => (Min, Max),
        (false, true) => (Max, Min),
        _ => (Bounds, Bounds),
    };
    let only_differs = p.c.variable() == 0 && !p.link.binds(true);
    let flag = vec![(p.c, rising)];
    let (many, interest, mut all): (Vec<View>, _, _) = match p.kind {
        Kind::IDLE => return Vec::new(),
        Kind::PAIR_AT_MOST => (vec![p.a, p.b], rising, flag),
        Kind::PAIR_EQUAL => (vec![p.a, p.b], if only_differs { Fixed } else { Values }, flag),
        Kind::SUM_AT_MOST => (terms(), rising, flag),
        Kind::SUM_EQUAL => (terms(), if only_differs { Fixed } else { Bounds }, flag),
        Kind::CLAUSE => (list(), falling, flag),
        Kind::MEMBER => (vec![p.a], Bounds, flag),
        Kind::PARITY => (list(), Fixed, Vec::new()),
        Kind::MAXIMUM | Kind::CUMULATIVE => (list(), Bounds, vec![(p.c, Bounds)]),
        Kind::ELEMENT => (list(), Values, vec![(p.a, Values), (p.c, Values)]),
        Kind::TABLE | Kind::ALL_DIFFERENT | Kind::HALL => (list(), Values, Vec::new()),
        _ => (vec![p.a, p.b, p.c], Bounds, Vec::new()),
    };
    all.extend(many.into_iter().map(|view| (view, interest)));
    all.retain(|(view, _)| view.variable() != 0);
    all
}

/// Gives a plan its watches, its scopes and its first weights.
pub(super) fn add(plan: &mut Plan, store: &Store) {
    let layout = plan.layout;
    let mut lists: Vec<Vec<Watch>> = vec![Vec::new(); layout.fixed_event(layout.variables) as usize];
    plan.weights = vec![0; layout.variables as usize];
    plan.scope_starts = vec![0];
    for index in 0..plan.propagators.len() {
        let (cell, bits) = (layout.woken + index as u32 / 32, 1 << (index % 32));
        let mut scope = Vec::new();
        for (view, interest) in interests(plan, &plan.propagators[index]) {
            let (variable, min, max) = (view.variable(), view.slot, (-view).slot);
            let events: &[u32] = match interest {
                Interest::Min => &[min],
                Interest::Max => &[max],
                Interest::Fixed if store.can_lose_any(variable) => &[layout.fixed_event(variable)],
                Interest::Values if variable <= layout.holey => &[min, max, layout.hole_event(variable)],
                _ => &[min, max],
            };
            for &event in events {
                match lists[event as usize].last_mut() {
                    Some(watch) if watch.cell == cell => watch.bits |= bits,
                    _ => lists[event as usize].push(Watch { cell, bits }),
                }
            }
            scope.push(variable);
        }
        scope.sort_unstable();
        scope.dedup();
        scope.iter().for_each(|&variable| plan.weights[variable as usize] += 1);
        plan.scopes.extend(scope);
        plan.scope_starts.push(plan.scopes.len() as u32);
    }
    plan.watch_starts = vec![0];
    for list in lists {
        plan.watches.extend(list);
        plan.watch_starts.push(plan.watches.len() as u32);
    }
}
