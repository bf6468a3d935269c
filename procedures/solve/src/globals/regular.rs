//! `swingletree_regular(word, symbols, transitions, start, accepting)`: an automaton accepts the word. Symbols and
//! states count from 1, each state has a row of `transitions`, and the state 0 rejects.
//!
//! The automaton is unrolled into a reduced decision diagram, with a variable for the node at each position and a
//! table for the arcs between two. Those run side by side, where one propagator would go along the word.

use std::collections::{BTreeSet, HashMap};

use super::{Arguments, Global, Store, library};
use crate::operand::Operand;
use crate::shape::Shape::{Constant, Constants, Ints};

pub(super) static GLOBAL: Global = Global {
    name: "swingletree_regular",
    shapes: &[Ints, Constant, Constants, Constant, Constants],
    library: library!["fzn_regular.mzn"],
    validate,
    holds,
    post,
    propagation: None,
};

fn validate(lists: &Arguments) -> Result<usize, &'static str> {
    let (symbols, len) = (lists[1][0].offset, lists[2].len() as i64);
    let is_state = |least| move |state: &Operand| (least..=len / symbols).contains(&state.offset);
    if symbols > 0
        && len % symbols == 0
        && lists[2].iter().all(is_state(0))
        && lists[3..].iter().flatten().all(is_state(1))
    {
        Ok(lists[0].len().saturating_mul(lists[2].len()))
    } else {
        Err("a row of transitions for each state, and only those states")
    }
}

fn holds(lists: &Arguments<i64>) -> bool {
    let symbols = lists[1][0];
    let step = |state: i64, &symbol: &i64| {
        (state > 0 && (1..=symbols).contains(&symbol))
            .then(|| lists[2][((state - 1) * symbols + symbol - 1) as usize])
    };
    lists[0].iter().try_fold(lists[3][0], step).is_some_and(|last| lists[4].contains(&last))
}

fn post(lists: &Arguments, store: &mut dyn Store) {
    let (word, symbols, start) = (&lists[0], lists[1][0].offset, lists[3][0].offset);
    let next = |state: i64, symbol: i64| lists[2][((state - 1) * symbols + symbol - 1) as usize].offset;
    let alphabets: Vec<Vec<i64>> = word
        .iter()
        .map(|&item| (1..=symbols).filter(|&symbol| store.contains(item, symbol)).collect())
        .collect();
    let mut reachable = vec![BTreeSet::from([start])];
    for (position, alphabet) in alphabets.iter().enumerate() {
        let states = reachable[position]
            .iter()
            .flat_map(|&state| alphabet.iter().map(move |&symbol| next(state, symbol)));
        reachable.push(states.filter(|&state| state != 0).collect());
    }

    // From the end back, the states with the same arcs become one node, and those with none are dropped.
    let mut nodes: HashMap<i64, i64> = lists[4].iter().map(|state| (state.offset, 0)).collect();
    let mut after = Operand::constant(0);
    for (position, alphabet) in alphabets.iter().enumerate().rev() {
        let (mut by_arcs, mut earlier, mut rows) = (HashMap::new(), HashMap::new(), Vec::new());
        for &state in &reachable[position] {
            let arcs =
                alphabet.iter().filter_map(|&symbol| Some((symbol, *nodes.get(&next(state, symbol))?)));
            let (arcs, new) = (arcs.collect::<Vec<_>>(), by_arcs.len() as i64);
            if !arcs.is_empty() {
                let node = by_arcs.entry(arcs).or_insert_with_key(|arcs| {
                    rows.extend(arcs.iter().flat_map(|&(symbol, head)| [new, symbol, head]));
                    new
                });
                earlier.insert(state, *node);
            }
        }
        let before = store.variable(0, by_arcs.len() as i64 - 1);
        store.table(vec![before, word[position], after], rows);
        (nodes, after) = (earlier, before);
    }
    if !nodes.contains_key(&start) {
        store.restrict(after, 1, 0);
    }
}
