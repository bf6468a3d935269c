//! The lanes that work on one box of a network, and their memory.

use swingletree_device::Cells;

use super::layout::{Bank, Indices, Intervals, Layout, Numbers};
use super::node::{Node, NodeKind};
use super::tables::Network;
use crate::interval::Interval;
use crate::lanes::Team;
use crate::lockstep::{product, select};
use crate::scratch::{Register, Scratch};

/// One area of memory, as each type of item.
struct Area<'a> {
    intervals: Scratch<'a, Register>,
    numbers: Scratch<'a, f64>,
    words: Scratch<'a, u32>,
}

impl<'a> Area<'a> {
    #[inline(always)]
    fn new(cells: Cells<'a, Register>) -> Self {
        Self {
            intervals: Scratch::new(cells),
            numbers: Scratch::new(cells.cast()),
            words: Scratch::new(cells.cast()),
        }
    }
}

/// A box, the lanes that share it, and the memory in which they work. Every function that takes one is called by
/// all lanes, and ends with their writes visible to each other.
pub struct Space<'a, T> {
    team: &'a T,
    network: Network<'a>,
    layout: &'a Layout,
    node_area: Area<'a>,
    matrix_area: Area<'a>,
}

impl<'a, T: Team> Space<'a, T> {
    /// A space in areas of at least the layout's sizes, whose box has the range that `range` gives for each node.
    #[inline(always)]
    pub fn new(
        team: &'a T,
        network: Network<'a>,
        layout: &'a Layout,
        [node_area, matrix_area]: [Cells<'a, Register>; 2],
        range: impl Fn(usize) -> Interval,
    ) -> Self {
        let space = Self {
            team,
            network,
            layout,
            node_area: Area::new(node_area),
            matrix_area: Area::new(matrix_area),
        };
        team.share(network.nodes()).for_each(|node| space.set(Bank::RANGE, node, range(node)));
        team.share(space.mark_words()).for_each(|word| space.set_marks(word, 0));
        team.sync();
        space
    }

    #[inline(always)]
    pub fn variables(&self) -> usize {
        self.network.variables()
    }

    /// A node's range in the box. The first nodes are the variables.
    #[inline(always)]
    pub fn range(&self, node: usize) -> Interval {
        self.get(Bank::RANGE, node)
    }

    #[inline(always)]
    pub(super) fn team(&self) -> &'a T {
        self.team
    }

    #[inline(always)]
    pub(super) fn network(&self) -> &Network<'a> {
        &self.network
    }

    /// How many combinations are worked out at once, one by each lane.
    #[inline(always)]
    pub(super) fn batch(&self) -> usize {
        self.layout.batch().min(self.team.size())
    }

    #[inline(always)]
    pub(super) fn get(&self, bank: Bank, node: usize) -> Interval {
        self.node_area.intervals.get(self.layout.bank(bank) + node).into()
    }

    #[inline(always)]
    pub(super) fn set(&self, bank: Bank, node: usize, value: Interval) {
        self.node_area.intervals.set(self.layout.bank(bank) + node, value.into());
    }

    /// Raises the lower end of a node's range. Any lane may do so at any time, so ends only ever move inwards.
    #[inline(always)]
    pub(super) fn raise(&self, node: usize, low: f64) {
        self.node_area.numbers.fetch_max(2 * node, low);
    }

    /// Lowers the upper end of a node's range, as [`raise`](Self::raise) does the other.
    #[inline(always)]
    pub(super) fn lower(&self, node: usize, high: f64) {
        self.node_area.numbers.fetch_min(2 * node + 1, high);
    }

    /// The value of a sum, from those of its operands in a bank.
    #[inline(always)]
    pub(super) fn sum(&self, bank: Bank, node: &'a Node) -> Interval {
        let terms =
            self.network.terms(node).map(|(operand, factor)| product(self.get(bank, operand), factor));
        terms.fold(self.network.constant(node, 0), |sum, term| sum + term)
    }

    /// Works out a node's entries from its operands' by the chain rule. A sum has its own `slopes`.
    #[inline(always)]
    pub(super) fn chain(&self, node: &Node, slopes: [Interval; 2]) {
        for entry in node.entries.range() {
            let mut sum = Interval::ZERO;
            for (position, source) in self.network.chain(entry) {
                let slope = match node.kind {
                    NodeKind::SUM => self.network.constant(node, 1 + position),
                    _ => select(position == 0, slopes[0], slopes[1]),
                };
                sum = sum + product(slope, self.entry(source));
            }
            self.set_interval(Intervals::Entries, entry, sum);
        }
    }

    #[inline(always)]
    pub(super) fn entry(&self, entry: usize) -> Interval {
        select(entry == 0, Interval::ONE, self.interval(Intervals::Entries, entry))
    }

    #[inline(always)]
    pub(super) fn mark_words(&self) -> usize {
        self.network.nodes().div_ceil(32)
    }

    /// Has a node revised. Any lane may do so while nodes are revised; [`marks`](Self::marks) is read after a barrier.
    #[inline(always)]
    pub(super) fn mark(&self, node: usize) {
        let (word, bit) = (self.layout.marks() + node / 32, 1 << (node % 32));
        if self.node_area.words.get(word) & bit == 0 {
            self.node_area.words.fetch_or(word, bit);
        }
    }

    #[inline(always)]
    pub(super) fn marks(&self, word: usize) -> u32 {
        self.node_area.words.get(self.layout.marks() + word)
    }

    #[inline(always)]
    pub(super) fn set_marks(&self, word: usize, bits: u32) {
        self.node_area.words.set(self.layout.marks() + word, bits);
    }

    #[inline(always)]
    pub(super) fn queued(&self, position: usize) -> usize {
        self.node_area.words.get(self.layout.queue() + position) as usize
    }

    #[inline(always)]
    pub(super) fn set_queued(&self, position: usize, node: usize) {
        self.node_area.words.set(self.layout.queue() + position, node as u32);
    }

    #[inline(always)]
    pub(super) fn interval(&self, array: Intervals, index: usize) -> Interval {
        self.matrix_area.intervals.get(self.layout.intervals(array) + index).into()
    }

    #[inline(always)]
    pub(super) fn set_interval(&self, array: Intervals, index: usize, value: Interval) {
        self.matrix_area.intervals.set(self.layout.intervals(array) + index, value.into());
    }

    #[inline(always)]
    pub(super) fn number(&self, array: Numbers, index: usize) -> f64 {
        self.matrix_area.numbers.get(self.layout.numbers(array) + index)
    }

    #[inline(always)]
    pub(super) fn set_number(&self, array: Numbers, index: usize, value: f64) {
        self.matrix_area.numbers.set(self.layout.numbers(array) + index, value);
    }

    #[inline(always)]
    pub(super) fn index(&self, array: Indices, index: usize) -> usize {
        self.matrix_area.words.get(self.layout.indices(array) + index) as usize
    }

    #[inline(always)]
    pub(super) fn set_index(&self, array: Indices, index: usize, value: usize) {
        self.matrix_area.words.set(self.layout.indices(array) + index, value as u32);
    }
}
