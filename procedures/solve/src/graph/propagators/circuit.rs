//! At most one cycle. The list has each node's successor, counting from 0, and a node that is its own successor is
//! left out. Other propagators keep the successors different.
//!
//! The fixed successors form paths. A path may not close while some node outside it cannot be left out.

use crate::graph::cells::Cells;
use crate::graph::lanes::Lanes;
use crate::graph::program::Propagator;
use crate::graph::space::Space;

/// In the workspace, for a successor that is not fixed: whether the node can still be left out.
const OPTIONAL: i32 = -1;
const REQUIRED: i32 = -2;

/// A copy of the fixed successors, so that all lanes see the same paths; then whether each node is one of them.
#[derive(Clone, Copy)]
struct Paths<C> {
    cells: C,
    start: u32,
    nodes: u32,
}

impl<C: Cells> Paths<C> {
    #[inline(always)]
    fn successor(self, node: u32) -> i32 {
        self.cells.get(self.start + node)
    }

    #[inline(always)]
    fn entered(self, node: u32) -> u32 {
        self.start + self.nodes + node
    }

    /// The node at which the path from `head` ends or closes, and the number of its arcs. That is more than there
    /// are nodes if it runs into a cycle elsewhere.
    #[inline(always)]
    fn follow(self, head: u32) -> (u32, u32) {
        let (mut node, mut arcs) = (head, 0);
        while self.successor(node) >= 0 && arcs <= self.nodes && (arcs == 0 || node != head) {
            (node, arcs) = (self.successor(node) as u32, arcs + 1);
        }
        (node, arcs)
    }
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let paths = Paths { cells: space.cells(), start: space.program().layout.workspace, nodes: p.len };
    lanes.strided(0, p.len).for_each(|node| paths.cells.set(paths.entered(node), 0));
    lanes.sync();
    let (mut arcs, mut required, mut some_tail) = (0, 0, 0);
    for node in lanes.strided(0, p.len) {
        let view = space.view(p.start + node);
        let ((min, max), is_required) = (space.bounds(view), !space.contains(view, node.into()));
        let open = if is_required { REQUIRED } else { OPTIONAL };
        paths.cells.set(paths.start + node, if min == max { min as i32 } else { open });
        required += i64::from(is_required);
        if min == max {
            paths.cells.or(paths.entered(min as u32), 1);
            if min != i64::from(node) {
                (arcs, some_tail) = (arcs + 1, node);
            }
        }
    }
    let (arcs, required) = (lanes.sum(arcs), lanes.sum(required));

    let mut arcs_on_paths = 0;
    for head in lanes.strided(0, p.len) {
        if paths.successor(head) >= 0 && paths.cells.get(paths.entered(head)) == 0 {
            let (last, len) = paths.follow(head);
            arcs_on_paths += i64::from(len);
            if i64::from(len) + i64::from(paths.successor(last) == REQUIRED) < required {
                space.remove(space.view_at(p.start + last), head.into());
            }
        }
    }
    if lanes.sum(arcs_on_paths) >= arcs {
        return false;
    }
    // A cycle has closed. It must have every arc, and all other nodes are left out.
    let head = lanes.reduce(some_tail, u32::max);
    space.fail_if(paths.follow(head) != (head, arcs as u32));
    for node in lanes.strided(0, p.len).filter(|&node| paths.successor(node) < 0) {
        space.assign(space.view(p.start + node), node.into());
    }
    false
}
