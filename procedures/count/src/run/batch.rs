//! The arrays that describe one launch.

use std::cmp::Reverse;
use std::ops::Range;

use swingletree::{Backend, Buffer, Runtime};

use crate::compile::{BagTree, Layout};
use crate::graph::{
    Assignment, Bag, DIGIT_BITS, ExtFloat, Forest, Modulus, NO_PASS, Pass, Placement, Request, Weight,
    ZERO_BYTES, row_work,
};

/// A large GPU has work for all its warps with two to the power of this many tiles.
const ENOUGH_TILE_BITS: u32 = 11;
/// The least that is worth a task, in lines times terms.
const LEAST_TILE_WORK: u32 = 64;

/// The logarithm of the lines in a tile. A warp computes its tile's lines one after another, and the bag's
/// parent waits for the slowest tile. So on a GPU, tiles are small until there are enough for all warps.
fn tile_bits(bag: &Bag, passes: usize, backend: Backend) -> u32 {
    let least = LEAST_TILE_WORK.div_ceil(bag.term_count.max(1)).ilog2();
    let enough = (bag.line_bits() + passes.ilog2()).saturating_sub(ENOUGH_TILE_BITS);
    if backend == Backend::Cpu { DIGIT_BITS } else { enough.max(least).min(DIGIT_BITS) }.min(bag.line_bits())
}

/// What a term weighs in a pass.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Weighing {
    /// 1.
    None,
    /// Its weight as a float.
    Floats,
    /// The same without the sign.
    Magnitudes,
    /// Its weight modulo the pass's modulus.
    Residues,
}

impl Weighing {
    fn weights(self, tree: &BagTree, modulus: Modulus) -> impl Iterator<Item = Weight> {
        (0..tree.terms().len()).map(|term| tree.weight(term)).map_while(move |weight| match self {
            Self::None => None,
            Self::Floats => Some(bytemuck::cast(weight.to_float())),
            Self::Magnitudes => Some(bytemuck::cast(weight.to_float().abs())),
            Self::Residues => Some(Weight([modulus.entry(weight.modulo(modulus.value())), 0])),
        })
    }
}

/// The passes that are wanted over one tree.
pub(super) struct TreePasses<'a> {
    pub tree: &'a BagTree,
    /// If it is `None` for one tree of a launch, it is for all.
    pub weighing: Weighing,
    /// One for each pass.
    pub moduli: Vec<Modulus>,
}

/// The host's side of a [`Forest`].
#[derive(Default)]
pub(super) struct Batch {
    passes: Vec<Pass>,
    bags: Vec<Bag>,
    placements: Vec<Placement>,
    digits: Vec<Assignment>,
    terms: Vec<Assignment>,
    weights: Vec<Weight>,
    /// The memory and the work of each pass.
    sizes: Vec<u64>,
    works: Vec<f64>,
    /// The totals of all passes.
    rows: f64,
    work: f64,
}

impl Batch {
    /// No pass may take more than `capacity` bytes.
    pub fn add(&mut self, request: &TreePasses, entry_bytes: usize, capacity: u64, backend: Backend) {
        let (tree, passes) = (request.tree, request.moduli.len() as f64);
        let work_before = self.work;
        let [bags, digits, terms] =
            [self.bags.len(), self.digits.len(), self.terms.len()].map(|len| len as u32);
        for bag in tree.bags() {
            self.bags.push(Bag {
                inputs: bag.inputs.map(|input| input.saturating_add(bags)),
                first_digit: bag.first_digit + digits,
                first_term: bag.first_term + terms,
                ..*bag
            });
            let rows = passes * f64::from(bag.row_bits).exp2();
            self.rows += rows;
            self.work += rows * row_work(bag.term_count) as f64;
        }
        self.digits.extend(tree.digits());
        self.terms.extend(tree.terms());

        let layout = Layout::new(tree.bags(), entry_bytes);
        let (size, root) = (layout.useful_bytes().min(capacity), self.bags.len() as u32 - 1);
        self.placements.extend(layout.placements(size, |bag| tile_bits(bag, request.moduli.len(), backend)));
        for &modulus in &request.moduli {
            let first_weight = self.weights.len() as u32;
            self.weights.extend(request.weighing.weights(tree, modulus));
            self.passes.push(Pass {
                modulus,
                start: 0,
                root,
                next: NO_PASS,
                first_term: terms,
                first_weight,
            });
        }
        self.sizes.resize(self.passes.len(), size);
        self.works.resize(self.passes.len(), (self.work - work_before) / passes);
    }

    pub fn rows(&self) -> f64 {
        self.rows
    }

    /// In the units of [`row_work`].
    pub fn work(&self) -> f64 {
        self.work
    }

    pub fn upload(&self, runtime: &mut Runtime, memory: Buffer<ExtFloat>) -> swingletree::Result<Forest> {
        Ok(Forest {
            passes: runtime.input(&self.passes)?,
            bags: runtime.input(&self.bags)?,
            placements: runtime.input(&self.placements)?,
            digits: runtime.input(&self.digits)?,
            terms: runtime.input(&self.terms)?,
            weights: runtime.input(&self.weights)?,
            memory,
        })
    }

    /// The task that starts a pass.
    pub fn request(&self, pass: u32) -> Request {
        Request::root(pass, &self.passes)
    }

    /// What [`upload`](Self::upload) takes.
    pub fn bytes(&self) -> u64 {
        let lookups =
            size_of_val(&self.digits[..]) + size_of_val(&self.terms[..]) + size_of_val(&self.weights[..]);
        (lookups
            + size_of_val(&self.bags[..])
            + size_of_val(&self.placements[..])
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

    /// Divides `capacity` bytes among `passes`, and returns those that fit and so start at once. Each of the
    /// others waits to reuse the memory of one that is at least as large.
    pub fn assign_memory(&mut self, passes: Range<usize>, capacity: u64) -> Vec<u32> {
        let mut largest_first: Vec<usize> = passes.collect();
        largest_first.sort_by_key(|&pass| Reverse(self.sizes[pass]));
        let (mut first, mut last, mut used) = (Vec::new(), std::collections::VecDeque::new(), 0);
        for pass in largest_first {
            if used + self.sizes[pass] <= capacity {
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
