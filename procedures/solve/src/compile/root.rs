//! Propagates the root on the host, with the code that will search, and feeds the result back into the IR.

use std::cell::Cell;

use super::arrays::Arrays;
use super::emit::Sources;
use super::ir::Ir;
use crate::domain::Domain;
use crate::graph::engine::{self, Engine, Outcome};
use crate::graph::index_check::IndexCheck;
use crate::graph::lanes::SingleLane;
use crate::graph::program::View;
use crate::graph::scan;
use crate::graph::space::Space;
use crate::operand::Operand;

/// The host leaves the rest of a slow fixpoint to the search, which can be stopped.
const ROOT_ROUNDS: u32 = 256;

/// A large model is emitted again only if that changes one in so many of its rules or variables.
const RULES_PER_CHANGE: usize = 256;

/// Narrows `arrays.root`. False if that shows that there is no solution.
pub(super) fn propagate(arrays: &mut Arrays) -> bool {
    let mut cells = std::mem::take(&mut arrays.root);
    cells.resize(arrays.layout.cells as usize, 0);
    let check = IndexCheck::default();
    let program = arrays.program(&check);
    let space_cells = Cell::from_mut(&mut cells[..]).as_slice_of_cells();
    let mut space = Space::new(&program, space_cells);
    scan::mark_all(&program.layout, space_cells, &mut SingleLane);
    let outcome = Engine::new(&mut space, true, &mut 0).propagate(&mut SingleLane, ROOT_ROUNDS);
    cells.truncate(arrays.layout.queue as usize);
    arrays.root = cells;
    !matches!(outcome, Outcome::Failed { .. })
}

/// Copies the root's domains into the IR, and drops the rules that are entailed there. Says whether
/// that makes the IR so much smaller that it is worth emitting again.
pub(super) fn feed_back(ir: &mut Ir, arrays: &Arrays, sources: &Sources) -> bool {
    let check = IndexCheck::default();
    let (program, cells) =
        (arrays.program(&check), arrays.root.iter().copied().map(Cell::new).collect::<Vec<_>>());
    let space = Space::new(&program, &cells[..]);
    let mut changes = 0;
    for (place, &variable) in (0..).zip(&sources.variables) {
        let view = View::of(2 * place);
        let (min, max) = space.bounds(view);
        if !space.has_bitset(view) && (min, max) == ir.domains()[variable as usize].bounds() {
            continue;
        }
        let domain = match space.has_bitset(view) {
            true => (min..=max).filter(|&value| space.contains(view, value)).collect(),
            false => Domain::range(min, max),
        };
        changes += usize::from(domain.width() < ir.domains()[variable as usize].width());
        ir.restrict(Operand::of(variable), &domain);
    }
    let mut is_entailed = vec![false; ir.rules().len()];
    for (index, rule) in (0..).zip(&sources.rules) {
        if let Some(rule) = *rule {
            is_entailed[rule] = engine::is_entailed(&space, index);
        }
    }
    let (mut rules, mut flags) = (ir.take_rules(), is_entailed.iter());
    rules.retain(|_| flags.next() == Some(&false));
    ir.put_back(rules);
    changes + is_entailed.iter().filter(|&&is_entailed| is_entailed).count()
        > is_entailed.len() / RULES_PER_CHANGE
}
