//! Which events schedule which propagator.

use super::arrays::Arrays;
use super::variables::Variables;
use crate::graph::program::{Kind, Propagator, View, Watch};

/// The change in a view that can let a propagator deduce something.
#[derive(Clone, Copy)]
enum Trigger {
    Min,
    Max,
    Bounds,
    /// Bounds or holes.
    Values,
    /// Having one value left. The propagator removes single values, which a variable without a bitset can
    /// lose only once a bound has reached them.
    Fixed,
}

fn triggers(arrays: &Arrays, p: &Propagator) -> Vec<(View, Trigger)> {
    use Trigger::*;
    let span = p.start as usize..(p.start + p.len) as usize;
    let list = || arrays.views[span.clone()].to_vec();
    let terms = || arrays.terms[span.clone()].iter().map(|term| View::of(term.slot)).collect();
    // `rising` is for the flag, and for the terms of a `≤`: if a true flag binds it, their lower bounds matter, and
    // if a false one does, their upper bounds. For the literals of a clause it is the other way round.
    let (rising, falling) = match (p.mode.binds(true), p.mode.binds(false)) {
        (true, false) => (Min, Max),
        (false, true) => (Max, Min),
        _ => (Bounds, Bounds),
    };
    let only_differs = p.c.variable() == 0 && !p.mode.binds(true);
    let flag = vec![(p.c, rising)];
    let (many, trigger, mut all): (Vec<View>, _, _) = match p.kind {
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
    all.extend(many.into_iter().map(|view| (view, trigger)));
    all.retain(|(view, _)| view.variable() != 0);
    all
}

/// Fills in the watches, the scopes and the first weights.
pub(super) fn add(arrays: &mut Arrays, variables: &Variables) {
    let layout = arrays.layout;
    let mut lists: Vec<Vec<Watch>> = vec![Vec::new(); layout.fixed_event(layout.variables) as usize];
    arrays.weights = vec![0; layout.variables as usize];
    arrays.scope_starts = vec![0];
    for index in 0..arrays.propagators.len() {
        let (cell, bits) = (layout.scheduled + index as u32 / 32, 1 << (index % 32));
        let mut scope = Vec::new();
        for (view, trigger) in triggers(arrays, &arrays.propagators[index]) {
            let (variable, min, max) = (view.variable(), view.slot, (-view).slot);
            let events: &[u32] = match trigger {
                Trigger::Min => &[min],
                Trigger::Max => &[max],
                Trigger::Fixed if variables.can_lose_any(variable) => &[layout.fixed_event(variable)],
                Trigger::Values if variable <= layout.bitsets => &[min, max, layout.hole_event(variable)],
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
        scope.iter().for_each(|&variable| arrays.weights[variable as usize] += 1);
        arrays.scopes.extend(scope);
        arrays.scope_starts.push(arrays.scopes.len() as u32);
    }
    arrays.watch_starts = vec![0];
    for list in lists {
        arrays.watches.extend(list);
        arrays.watch_starts.push(arrays.watches.len() as u32);
    }
}
