//! The arrays that describe one launch.

use std::cmp::Reverse;
use std::ops::Range;

use swingletree::Backend;

use crate::graph::{Bag, DIGIT_BITS, Modulus, NO_PASS, Part, Pass, Place, Wide, ZERO_BYTES, row_work};
use crate::plan::{Bags, Layout};

/// A large GPU has work for all its warps with two to the power of this many tiles.
const AMPLE_TILES: u32 = 11;
/// The least that is worth a task, in lines times terms.
const LEAST_TILE_WORK: u32 = 64;

/// A warp computes its lines one after another, and a bag's parent waits for the slowest. So tiles are small
/// until there are enough of them.
fn tile_bits(bag: &Bag, passes: usize, backend: Backend) -> u32 {
    let least = LEAST_TILE_WORK.div_ceil(bag.term_count.max(1)).ilog2();
    let ample = (bag.line_bits() + passes.ilog2()).saturating_sub(AMPLE_TILES);
    if backend == Backend::Cpu { DIGIT_BITS } else { ample.max(least).min(DIGIT_BITS) }.min(bag.line_bits())
}

/// The passes that are wanted over one tree.
pub(super) struct Order<'a> {
    pub tree: &'a Bags,
    /// One for each of its terms, or none.
    pub weights: &'a [Wide],
    /// One for each pass.
    pub moduli: Vec<Modulus>,
}

/// The host's side of a [`Forest`](crate::graph::Forest).
#[derive(Default)]
pub(super) struct Batch {
    pub passes: Vec<Pass>,
    pub bags: Vec<Bag>,
    pub places: Vec<Place>,
    pub parts: Vec<Part>,
    pub terms: Vec<Part>,
    pub weights: Vec<Wide>,
    /// The memory and the work of each pass.
    sizes: Vec<u64>,
    works: Vec<f64>,
    /// Of all passes.
    pub rows: f64,
    pub work: f64,
}

impl Batch {
    /// No pass may take more than `room` bytes.
    pub fn add(&mut self, order: &Order, entry_bytes: usize, room: u64, backend: Backend) {
        let (tree, passes) = (order.tree, order.moduli.len() as f64);
        let work_before = self.work;
        let [bags, parts, terms] =
            [self.bags.len(), self.parts.len(), self.terms.len()].map(|len| len as u32);
        for bag in &tree.bags {
            self.bags.push(Bag {
                inputs: bag.inputs.map(|input| input.saturating_add(bags)),
                first_part: bag.first_part + parts,
                first_term: bag.first_term + terms,
                ..*bag
            });
            let rows = passes * f64::from(bag.row_bits).exp2();
            self.rows += rows;
            self.work += rows * row_work(bag.term_count) as f64;
        }
        self.parts.extend(&tree.parts);
        self.terms.extend(&tree.terms);
        self.weights.extend(order.weights);

        let layout = Layout::new(&tree.bags, entry_bytes);
        let (size, root) = (layout.ample().min(room), self.bags.len() as u32 - 1);
        self.places.extend(layout.places(size, |bag| tile_bits(bag, order.moduli.len(), backend)));
        self.passes.extend(order.moduli.iter().map(|&modulus| Pass {
            modulus,
            start: 0,
            root,
            next: NO_PASS,
        }));
        self.sizes.resize(self.passes.len(), size);
        self.works.resize(self.passes.len(), (self.work - work_before) / passes);
    }

    pub fn bytes(&self) -> u64 {
        let lookups =
            size_of_val(&self.parts[..]) + size_of_val(&self.terms[..]) + size_of_val(&self.weights[..]);
        (lookups
            + size_of_val(&self.bags[..])
            + size_of_val(&self.places[..])
            + size_of_val(&self.passes[..])) as u64
    }

    /// Cuts the passes into about `count` runs of equal work.
    pub fn groups(&self, count: f64) -> Vec<Range<usize>> {
        let (mut groups, mut start, mut work) = (Vec::new(), 0, 0.0);
        for (pass, more) in self.works.iter().enumerate() {
            work += more;
            if count > 1.0 && work * count >= self.work || pass + 1 == self.works.len() {
                groups.push(start..pass + 1);
                (start, work) = (pass + 1, 0.0);
            }
        }
        groups
    }

    /// Shares `room` bytes out among some `passes`, and returns those that start at once. Each of the others
    /// follows one that is at least as large.
    pub fn share(&mut self, passes: Range<usize>, room: u64) -> Vec<u32> {
        let mut largest_first: Vec<usize> = passes.collect();
        largest_first.sort_by_key(|&pass| Reverse(self.sizes[pass]));
        let (mut first, mut last, mut used) = (Vec::new(), std::collections::VecDeque::new(), 0);
        for pass in largest_first {
            if used + self.sizes[pass] <= room {
                self.passes[pass].start = ZERO_BYTES + used;
                used += self.sizes[pass];
                first.push(pass as u32);
            } else {
                let before: usize = last.pop_front().expect("the largest pass fits");
                self.passes[before].next = pass as u32;
                self.passes[pass].start = self.passes[before].start;
            }
            last.push_back(pass);
        }
        first
    }
}
