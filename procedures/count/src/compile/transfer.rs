//! Evaluates a narrow tree with a long count on the host, in nearly linear time.
//!
//! Residues repeat the whole tree for each 62 bits of the count, which is quadratic. But a bag's table is a
//! linear function of any one input, so a path of bags is a product of *transfer matrices*. Multiplying them
//! in a balanced tree keeps most of the numbers short. The paths follow each bag's largest subtree, so a
//! number passes through only a logarithmic number of them.

use super::bag_tree::BagTree;
use crate::graph::{Assignment, Bag, DIGIT_BITS, MAX_ROW_BITS};
use crate::number::Number;

/// This many bags are applied one after another. Their counts mostly fit in a [`Number::Small`].
const RUN: usize = 16;
/// One multiplication and addition of small numbers.
const SMALL_SECONDS: f64 = 2e-8;
/// A balanced product of `n` words in all takes about this times `n^1.5`.
const LARGE_SECONDS: f64 = 3e-8;

pub(crate) struct Transfer<'a> {
    tree: &'a BagTree,
    /// The number of bags in each subtree.
    sizes: Vec<u32>,
}

/// A table for each row of some earlier table: what it would be if that row were 1 and all others 0.
struct Matrix {
    columns: usize,
    /// Row by row.
    entries: Vec<Number>,
}

impl Matrix {
    fn identity(size: usize) -> Self {
        let entry = |index| Number::Small((index % (size + 1) == 0).into());
        Self { columns: size, entries: (0..size * size).map(entry).collect() }
    }

    fn row(&self, row: usize) -> &[Number] {
        &self.entries[row * self.columns..][..self.columns]
    }

    fn times(&self, right: &Self) -> Self {
        let mut entries = vec![Number::ZERO; self.entries.len() / self.columns * right.columns];
        for (sums, factors) in entries.chunks_mut(right.columns).zip(self.entries.chunks(self.columns)) {
            factors.iter().enumerate().for_each(|(row, factor)| add_multiple(sums, factor, right.row(row)));
        }
        Self { columns: right.columns, entries }
    }
}

fn add_multiple(sums: &mut [Number], factor: &Number, row: &[Number]) {
    for (sum, entry) in sums.iter_mut().zip(row).filter(|(_, entry)| !entry.is_zero() && !factor.is_zero()) {
        *sum += &(factor * entry);
    }
}

fn inputs(bag: &Bag) -> &[u32] {
    &bag.inputs[..bag.input_count as usize]
}

fn terms(bag: &Bag) -> std::ops::Range<usize> {
    bag.first_term as usize..(bag.first_term + bag.term_count) as usize
}

impl<'a> Transfer<'a> {
    /// The weights of `tree` are integers.
    pub fn new(tree: &'a BagTree) -> Self {
        let mut sizes = Vec::with_capacity(tree.bags().len());
        for bag in tree.bags() {
            sizes.push(inputs(bag).iter().map(|&input| sizes[input as usize]).sum::<u32>() + 1);
        }
        Self { tree, sizes }
    }

    /// About the most bits that the count can have.
    pub fn bits(&self) -> f64 {
        let weight_bits = |term| self.tree.weight(term).to_float().exponent();
        let bits = |bag: &Bag| {
            f64::from(bag.term_count.max(1)).log2() + terms(bag).map(weight_bits).max().unwrap_or(0) as f64
        };
        self.tree.bags().iter().filter(|bag| bag.existential == 0).map(bits).sum()
    }

    /// A rough time for [`count`](Self::count).
    pub fn seconds(&self) -> f64 {
        let rows = |bag: &Bag| f64::from(bag.row_bits).exp2();
        let size = self.tree.bags().iter().map(rows).fold(1.0, f64::max);
        let summands: f64 = self.tree.bags().iter().map(|bag| rows(bag) * f64::from(bag.term_count)).sum();
        size * summands * SMALL_SECONDS + size.powi(3) * (self.bits() / 64.0).powf(1.5) * LARGE_SECONDS
    }

    pub fn count(&self) -> Number {
        self.table(self.tree.bags().len() as u32 - 1).swap_remove(0)
    }

    fn bag(&self, id: u32) -> &'a Bag {
        &self.tree.bags()[id as usize]
    }

    fn largest_input(&self, id: u32) -> Option<u32> {
        inputs(self.bag(id)).iter().copied().max_by_key(|&input| self.sizes[input as usize])
    }

    fn table(&self, id: u32) -> Vec<Number> {
        let mut path: Vec<u32> = std::iter::successors(Some(id), |&id| self.largest_input(id)).collect();
        path.reverse();
        // OR is not linear. But existential bags come first, and their numbers stay short.
        let linear = path.iter().rposition(|&id| self.bag(id).existential != 0).map_or(0, |last| last + 1);
        let start = path[..linear].iter().fold(Matrix::identity(1), |below, &id| self.apply(id, &below));
        self.product(&path[linear..], start).entries
    }

    /// Applies the bags of `path` to `start`, the lowest first.
    fn product(&self, path: &[u32], start: Matrix) -> Matrix {
        if path.len() <= RUN {
            return path.iter().fold(start, |below, &id| self.apply(id, &below));
        }
        // The cut is at the smallest table near the middle.
        let row_bits = |cut: usize| self.bag(path[cut - 1]).row_bits;
        let cuts = path.len() / 3..2 * path.len() / 3;
        let cut = cuts.min_by_key(|&cut| (row_bits(cut), cut.abs_diff(path.len() / 2))).expect("it is long");
        let (lower, upper) = rayon::join(
            || self.product(&path[..cut], start),
            || self.product(&path[cut..], Matrix::identity(1 << row_bits(cut))),
        );
        upper.times(&lower)
    }

    /// The bag's table for each column of `below`, which stands for its largest input.
    fn apply(&self, id: u32, below: &Matrix) -> Matrix {
        let (bag, largest) = (self.bag(id), self.largest_input(id));
        let slot_below = inputs(bag).iter().position(|&input| Some(input) == largest);
        let others = inputs(bag).iter().enumerate().filter(|&(slot, _)| Some(slot) != slot_below);
        let others: Vec<_> = others.map(|(slot, &input)| (slot, self.table(input))).collect();
        let mut entries = vec![Number::ZERO; below.columns << bag.row_bits];
        for (row, sums) in (0u32..).zip(entries.chunks_mut(below.columns)) {
            let digit = |digit| bag.digit_assignment(digit, row >> (digit * DIGIT_BITS), self.tree.digits());
            let row =
                (0..MAX_ROW_BITS.div_ceil(DIGIT_BITS)).map(digit).fold(Assignment::EMPTY, Assignment::and);
            for term in terms(bag) {
                let Assignment { offsets, unsatisfied: 0 } = row.and(self.tree.terms()[term]) else {
                    continue;
                };
                let mut factor = self.tree.weight(term).clone();
                others.iter().for_each(|(slot, table)| factor *= &table[offsets[*slot] as usize]);
                add_multiple(sums, &factor, below.row(slot_below.map_or(0, |slot| offsets[slot] as usize)));
            }
            if bag.existential != 0 {
                sums.iter_mut().filter(|sum| !sum.is_zero()).for_each(|sum| *sum = Number::ONE);
            }
        }
        Matrix { columns: below.columns, entries }
    }
}
