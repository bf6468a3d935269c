//! Which events schedule which propagator.

use super::arrays::Arrays;
use super::group::group_by_key;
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

/// Visits the views that a propagator watches, constants included.
fn for_each_trigger(arrays: &Arrays, p: &Propagator, mut visit: impl FnMut(View, Trigger)) {
    use Trigger::*;
    let span = p.start as usize..(p.start + p.len) as usize;
    let list = || &arrays.views[span.clone()];
    // `rising` is for the flag, and for the terms of a `≤`: if a true flag binds it, their lower bounds matter, and
    // if a false one does, their upper bounds. For the literals of a clause it is the other way round.
    let (rising, falling) = match (p.mode.binds(true), p.mode.binds(false)) {
        (true, false) => (Min, Max),
        (false, true) => (Max, Min),
        _ => (Bounds, Bounds),
    };
    let only_differs = p.c.variable() == 0 && !p.mode.binds(true);
    let (many, trigger, of_c): (&[View], _, _) = match p.kind {
        Kind::IDLE => return,
        Kind::PAIR_AT_MOST => (&[p.a, p.b], rising, rising),
        Kind::PAIR_EQUAL => (&[p.a, p.b], if only_differs { Fixed } else { Values }, rising),
        Kind::SUM_AT_MOST | Kind::SUM_EQUAL => {
            let trigger = if p.kind == Kind::SUM_AT_MOST {
                rising
            } else if only_differs {
                Fixed
            } else {
                Bounds
            };
            arrays.terms[span.clone()].iter().for_each(|term| visit(View::of(term.slot), trigger));
            (&[], trigger, rising)
        }
        Kind::CLAUSE => (list(), falling, rising),
        Kind::MEMBER => (&[p.a], Bounds, rising),
        Kind::PARITY => (list(), Fixed, Fixed),
        Kind::MAXIMUM => (list(), Bounds, Bounds),
        Kind::TIMES | Kind::DIVIDE | Kind::REMAINDER | Kind::POWER => (&[p.a, p.b], Bounds, Bounds),
        Kind::INDEX => (&[p.a, p.b], Values, Values),
        Kind::ELEMENT => {
            visit(p.a, Values);
            (list(), Values, Values)
        }
        _ => (list(), Values, Bounds),
    };
    many.iter().for_each(|&view| visit(view, trigger));
    visit(p.c, of_c);
}

/// Fills in the watches, the scopes and the first weights.
pub(super) fn add(arrays: &mut Arrays, variables: &Variables) {
    let layout = arrays.layout;
    let events = layout.fixed_event(layout.variables) as usize;
    // Each watch with its event, in the order of the propagators; and the cell and the place of each event's last.
    let (mut found, mut latest) = (Vec::<(u32, Watch)>::new(), vec![(0, 0u32); events]);
    let (mut weights, mut scopes, mut scope_starts) =
        (vec![0; layout.variables as usize], Vec::new(), vec![0]);
    let mut last_scope = vec![u32::MAX; layout.variables as usize];
    for (index, propagator) in (0..).zip(&arrays.propagators) {
        let (cell, bits) = (layout.scheduled + index / 32, 1 << (index % 32));
        for_each_trigger(arrays, propagator, |view, trigger| {
            let (variable, min, max) = (view.variable(), view.slot, (-view).slot);
            let events: &[u32] = match trigger {
                _ if variable == 0 => return,
                Trigger::Min => &[min],
                Trigger::Max => &[max],
                Trigger::Fixed if variables.can_lose_any(variable) => &[layout.fixed_event(variable)],
                Trigger::Values if variable <= layout.bitsets => &[min, max, layout.hole_event(variable)],
                _ => &[min, max],
            };
            for &event in events {
                match latest[event as usize] {
                    (last, place) if last == cell => found[place as usize].1.bits |= bits,
                    _ => {
                        latest[event as usize] = (cell, found.len() as u32);
                        found.push((event, Watch { cell, bits }));
                    }
                }
            }
            if std::mem::replace(&mut last_scope[variable as usize], index) != index {
                weights[variable as usize] += 1;
                scopes.push(variable);
            }
        });
        scope_starts.push(scopes.len() as u32);
    }
    (arrays.weights, arrays.scopes, arrays.scope_starts) = (weights, scopes, scope_starts);
    (arrays.watch_starts, arrays.watches) = group_by_key(events, &found);
}
