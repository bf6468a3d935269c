//! Lays a network out as the arrays that the device reads.

use std::collections::BTreeMap;

use bytemuck::Zeroable;
use swingletree::Cells;

use super::drafts::Drafts;
use super::ordering::pivot_order;
use crate::error::Cause;
use crate::graph::network::{Layout, Network, Node, NodeKind, Shape, Space, Span};
use crate::graph::procedures::Register;
use crate::graph::{Instruction, Interval, OneLane};

/// The most variables, with those that stand for shared sums. A step's memory grows as the square of this.
const MOST_VARIABLES: usize = 4096;
/// The most entries of all nodes' gradients.
const MOST_ENTRIES: usize = 1 << 22;
/// As many nonlinear nodes may have a column as there are variables, and at least so many.
const FEWEST_SHARED: usize = 32;

/// Owns what a [`Network`] borrows.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    shape: Shape,
    nodes: Vec<Node>,
    indices: Vec<u32>,
    constants: Vec<Interval>,
    ranges: Vec<Interval>,
}

impl Tables {
    pub(super) fn new(drafts: Drafts) -> Result<Self, Cause> {
        let variables = drafts.variables.len();
        if variables > MOST_VARIABLES {
            return Err(Cause::TooMany { what: "variables and shared sums", limit: MOST_VARIABLES });
        }
        let mut tables = Self::default();
        let places = tables.place_nodes(&drafts);
        let placed = |nodes: &[usize]| nodes.iter().map(|&node| places[node]).collect::<Vec<_>>();
        tables.shape.variables = variables as u32;
        tables.shape.definitions = tables.list(placed(&drafts.definitions));
        tables.shape.rows = tables.list(placed(&drafts.rows));
        let columns = tables.choose_columns();
        tables.link_entries()?;
        tables.transpose(&placed(&drafts.rows), columns);
        Ok(tables)
    }

    /// The compiled equations.
    pub fn network(&self) -> Network<'_> {
        Network::new(&self.shape, &self.nodes, &self.indices, &self.constants)
    }

    /// What [`Network::new`] takes.
    pub(crate) fn parts(&self) -> (Shape, &[Node], &[u32], &[Interval]) {
        (self.shape, &self.nodes, &self.indices, &self.constants)
    }

    /// Each node's range at any root in the problem's box.
    pub(crate) fn ranges(&self) -> &[Interval] {
        &self.ranges
    }

    /// Runs `work` on the host, on a box that has these `sides` for the declared variables. They may reach outside
    /// the problem's box.
    pub fn with_box<T>(
        &self,
        sides: &[Interval],
        parameter: Interval,
        work: impl FnOnce(&Space<OneLane>) -> T,
    ) -> T {
        let (network, mut ranges) = (self.network(), vec![Interval::entire(); self.nodes.len()]);
        ranges[..sides.len()].copy_from_slice(sides);
        ranges[network.variables()] = parameter;
        self.indices[self.shape.rows.range()]
            .iter()
            .for_each(|&row| ranges[row as usize] = self.ranges[row as usize]);
        let layout = Layout::new(&network, 1);
        let [mut node_area, mut matrix_area] =
            [layout.node_cells(), layout.matrix_cells()].map(|len| vec![Register::zeroed(); len]);
        let memory = [Cells::from_mut(&mut node_area), Cells::from_mut(&mut matrix_area)];
        work(&Space::new(&OneLane, network, &layout, memory, |node| ranges[node]))
    }

    fn list(&mut self, items: impl IntoIterator<Item = u32>) -> Span {
        let start = self.indices.len() as u32;
        self.indices.extend(items);
        Span { start, end: self.indices.len() as u32 }
    }

    /// Appends lists, and then where each starts and the last ends. The span is of the latter.
    fn lists(&mut self, lists: Vec<Vec<u32>>) -> Span {
        let mut starts = vec![self.indices.len() as u32];
        starts.extend(lists.into_iter().map(|list| self.list(list).end));
        self.list(starts)
    }

    /// Sorts the nodes by level, and within one by what they compute, so that neighbouring lanes do the same. Gives
    /// the place of each draft.
    fn place_nodes(&mut self, drafts: &Drafts) -> Vec<u32> {
        let mut levels = Vec::new();
        for draft in &drafts.nodes {
            let highest = draft.operands.iter().map(|&operand| levels[operand]).max().unwrap_or(0);
            levels.push(if draft.kind == NodeKind::LEAF { 0 } else { highest + 1 });
        }
        let mut order: Vec<_> = (0..levels.len()).filter(|&node| levels[node] > 0).collect();
        order.sort_by_key(|&node| (levels[node], drafts.nodes[node].kind, drafts.nodes[node].operation));
        order.splice(0..0, drafts.variables.iter().copied().chain([drafts.parameter]));
        let starts = (1..order.len()).filter(|&place| levels[order[place]] != levels[order[place - 1]]);
        self.shape.levels = self.list(starts.chain([order.len()]).map(|place| place as u32));

        let (mut places, mut users) = (vec![0; order.len()], vec![Vec::new(); order.len()]);
        for (place, &node) in (0..).zip(&order) {
            places[node] = place;
            drafts.nodes[node].operands.iter().for_each(|&operand| users[operand].push(place));
        }
        for node in order {
            let (draft, start) = (&drafts.nodes[node], self.constants.len() as u32);
            self.constants.extend(&draft.constants);
            let node = Node {
                instruction: Instruction::new(draft.operation, 0, 0),
                kind: draft.kind,
                column: Node::NO_COLUMN,
                operands: self.list(draft.operands.iter().map(|&operand| places[operand])),
                constants: Span { start, end: self.constants.len() as u32 },
                users: self.list(users[node].iter().copied()),
                entries: Span::default(),
            };
            self.nodes.push(node);
            self.ranges.push(draft.range);
        }
        places
    }

    /// Gives a column to each variable, and to the nonlinear nodes with the most users. Counts the columns.
    fn choose_columns(&mut self) -> usize {
        let (variables, nodes) = (self.shape.variables as usize, &mut self.nodes);
        let is_shared = |node: &Node| node.kind > NodeKind::SUM && node.users.range().len() > 1;
        let mut shared: Vec<_> = (0..nodes.len()).filter(|&node| is_shared(&nodes[node])).collect();
        shared.sort_by_key(|&node| std::cmp::Reverse(nodes[node].users.range().len()));
        shared.truncate(variables.max(FEWEST_SHARED));
        (0..)
            .zip((0..variables).chain(shared.iter().copied()))
            .for_each(|(column, node)| nodes[node].column = column);
        self.shape.columns = (variables + shared.len()) as u32;
        variables + shared.len()
    }

    /// Gives each node an entry for each column that it depends on, with the terms of its chain rule.
    fn link_entries(&mut self) -> Result<(), Cause> {
        let (mut columns, mut chains) = (vec![0], vec![Vec::new()]);
        for index in 0..self.nodes.len() {
            let mut gradient = BTreeMap::<u32, Vec<u32>>::new();
            for (position, &operand) in (0..).zip(&self.indices[self.nodes[index].operands.range()]) {
                let Node { column, entries, .. } = self.nodes[operand as usize];
                let inherited = (entries.start..entries.end).map(|entry| (columns[entry as usize], entry));
                for (column, entry) in inherited.chain((column != Node::NO_COLUMN).then_some((column, 0))) {
                    gradient.entry(column).or_default().extend([position, entry]);
                }
            }
            let start = columns.len() as u32;
            columns.extend(gradient.keys());
            chains.extend(gradient.into_values());
            self.nodes[index].entries = Span { start, end: columns.len() as u32 };
            if columns.len() > MOST_ENTRIES {
                return Err(Cause::TooMany { what: "partial derivatives", limit: MOST_ENTRIES });
            }
        }
        self.shape.entries = columns.len() as u32;
        self.shape.entry_columns = self.list(columns);
        self.shape.chain_starts = self.lists(chains);
        Ok(())
    }

    /// Lists the rows' entries by column, and orders the pivots.
    fn transpose(&mut self, rows: &[u32], columns: usize) {
        let (variables, entry_columns) =
            (self.shape.variables, &self.indices[self.shape.entry_columns.range()]);
        let (mut by_column, mut jacobian) = (vec![Vec::new(); columns], Vec::new());
        for (row, &node) in (0..).zip(rows) {
            let entries = self.nodes[node as usize].entries;
            let columns = &entry_columns[entries.range()];
            (entries.start..)
                .zip(columns)
                .for_each(|(entry, &column)| by_column[column as usize].extend([row, entry]));
            jacobian.push(columns.iter().copied().filter(|&column| column < variables).collect());
        }
        self.shape.column_starts = self.lists(by_column);
        self.shape.pivot_order = self.list(pivot_order(&jacobian[..variables as usize]));
    }
}
