//! What the device gets of a plan.

use crate::graph::array::Array;
use crate::graph::heuristics::Restarts;
use crate::graph::index_check::IndexCheck;
use crate::graph::objective::Objective;
use crate::graph::program::{Bitset, Kind, Layout, Program, Propagator, Span, Term, View, Watch};
use crate::graph::scan::summary_len;
use crate::graph::strategy::Phase;
use crate::graph::violation::{Indicator, Row, RowTerm, Variable};

/// What the portfolio knows of a model. The spans are in `views`.
#[derive(Debug, Default)]
pub(crate) struct SearchHints {
    /// The phases of the search annotations, which follow each other.
    pub annotated: Vec<Span>,
    /// The next phase: the other variables that the model itself declares.
    pub stated: Span,
    /// The terms of the objective, each of which is better when it is lower.
    pub costs: Span,
    pub restarts: Option<Restarts>,
    /// From `relax_and_reconstruct`: variables, and the probability of freeing each.
    pub relaxation: Option<(Span, f32)>,
}

/// The arrays of [`Rows`](crate::graph::violation::Rows), which describes them.
#[derive(Debug, Default)]
pub(crate) struct RowArrays {
    pub rows: Vec<Row>,
    pub variables: Vec<Variable>,
    pub values: Vec<i32>,
    pub terms: Vec<RowTerm>,
    pub starts: Vec<u32>,
    pub members: Vec<u32>,
    pub indicators: Vec<Indicator>,
}

/// The arrays of a [`Program`], which describes them, and the state from which the search starts.
#[derive(Debug, Default)]
pub(crate) struct Arrays {
    pub layout: Layout,
    pub propagators: Vec<Propagator>,
    pub views: Vec<View>,
    pub terms: Vec<Term>,
    pub numbers: Vec<i32>,
    pub bitsets: Vec<Bitset>,
    pub watch_starts: Vec<u32>,
    pub watches: Vec<Watch>,
    pub scope_starts: Vec<u32>,
    pub scopes: Vec<u32>,
    pub phases: Vec<Phase>,
    /// The root node's state. It may still have propagation to do.
    pub root: Vec<i32>,
    /// The first weights for `dom_w_deg`: the number of propagators on each variable.
    pub weights: Vec<i32>,
    /// What to minimise: the objective, negated if the model maximises it.
    pub objective: Option<Objective>,
    pub hints: SearchHints,
    /// For local search.
    pub rows: RowArrays,
}

impl Arrays {
    pub fn program<'a>(&'a self, check: &'a IndexCheck) -> Program<'a> {
        Program {
            layout: self.layout,
            propagators: Array::new(&self.propagators),
            views: Array::new(&self.views),
            terms: Array::new(&self.terms),
            numbers: Array::new(&self.numbers),
            bitsets: Array::new(&self.bitsets),
            watch_starts: Array::new(&self.watch_starts),
            watches: Array::new(&self.watches),
            scope_starts: Array::new(&self.scope_starts),
            scopes: Array::new(&self.scopes),
            phases: &self.phases,
            is_basic: false,
            check,
        }
    }

    /// Checks the indices that the arrays store, since a GPU only clamps those.
    pub fn assert_in_bounds(&self) {
        let Layout { variables, entailed, events, scheduled, queue, workspace, summary, cells, .. } =
            self.layout;
        let propagator_cells = self.layout.narrow_cells + self.layout.wide_cells;
        let event_cells = self.layout.hole_event(self.layout.bitsets + 1).div_ceil(32);
        let parts = [
            (0, 2 * variables),
            (entailed, propagator_cells),
            (events, event_cells),
            (scheduled, propagator_cells),
            (queue, Layout::QUEUE),
        ];
        // Each part of a node ends before the next starts.
        let edges = parts.into_iter().flat_map(|(start, len)| [start, start + len]).chain([workspace, cells]);
        let is_slot = |slot: u32| slot < 2 * variables;
        let fits = |start: u32, len: u32, size: usize| start as usize + len as usize <= size;
        let are_starts = |starts: &[u32], count: usize, size: usize| {
            starts.len() > count && starts.is_sorted() && starts.iter().all(|&start| start as usize <= size)
        };
        let is_valid = |p: &Propagator| {
            let list = match p.kind {
                Kind::SUM_AT_MOST | Kind::SUM_EQUAL => self.terms.len(),
                Kind::MEMBER => self.numbers.len(),
                _ => self.views.len(),
            };
            // A table's operands are numbers of cells, which the kernel checks.
            fits(p.start, p.len, list)
                && (p.kind == Kind::TABLE || [p.a, p.b, p.c].iter().all(|v| is_slot(v.slot)))
        };
        let watched_events = self.layout.fixed_event(variables) as usize;
        let spans = [Some(self.hints.costs), self.hints.relaxation.map(|(span, _)| span)];
        let checks = [
            ("layout", edges.is_sorted()),
            (
                "summary",
                summary == 0
                    || (workspace <= summary && fits(summary, summary_len(queue - events), cells as usize)),
            ),
            ("hints", spans.into_iter().flatten().all(|span| fits(span.start, span.len, self.views.len()))),
            ("propagators", self.propagators.iter().all(is_valid)),
            ("views", self.views.iter().all(|view| is_slot(view.slot))),
            ("terms", self.terms.iter().all(|term| is_slot(term.slot))),
            ("bitsets", self.bitsets.len() == self.layout.bitsets as usize),
            ("watch starts", are_starts(&self.watch_starts, watched_events, self.watches.len())),
            ("watches", self.watches.iter().all(|watch| (scheduled..queue).contains(&watch.cell))),
            ("scope starts", are_starts(&self.scope_starts, self.propagators.len(), self.scopes.len())),
            ("phases", self.phases.iter().all(|phase| fits(phase.start, phase.len, self.views.len()))),
        ];
        for (part, is_in_bounds) in checks {
            assert!(
                is_in_bounds,
                "the solver compiled an index out of bounds in its {part}; please report it"
            );
        }
    }
}
