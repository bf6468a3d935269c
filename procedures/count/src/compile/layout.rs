//! Where each table of a tree lies in memory.
//!
//! A subtree gets a region, and leaves its root's table at one end. Its inputs leave theirs towards the other
//! end, and whatever else they used is free again once they are done. So memory is reused without an
//! allocator and without gaps, and a tree that fits cannot run out. For a bag with inputs A and B that run
//! one after the other:
//!
//! ```text
//! A runs:        |  A's subtree works here ...............| A |
//! B runs:        |  B's subtree works here ...........| B | A |
//! the bag runs:  | its table |          free          | B | A |
//! ```

use crate::graph::{Bag, DIGIT_BITS, MAX_INPUTS, Placement};

/// The GPU reads and writes its memory in sectors of this many bytes.
const ALIGN: u64 = 32;

/// Of the runtime's memory, the tables get five eighths and the arrays that describe their bags one.
pub(crate) fn memory_for_tables(limit: u64) -> u64 {
    limit / 8 * 5
}

/// The most bytes in use while a bag's inputs are computed one after another, and then its `table`. Each of
/// `inputs` is that subtree's own peak, and the size of the table that it leaves.
pub(super) fn sequential_peak(inputs: impl Iterator<Item = (u64, u64)>, table: u64) -> u64 {
    let (mut held, mut peak) = (0, 0);
    for (input_peak, input_table) in inputs {
        peak = peak.max(held + input_peak);
        held += input_table;
    }
    peak.max(held + table)
}

fn flag_bytes(row_bits: u32) -> u64 {
    (1u64 << row_bits.saturating_sub(DIGIT_BITS)).next_multiple_of(ALIGN)
}

/// The size of a table with the flags of its lines.
pub(super) fn table_bytes(row_bits: u32, entry_bytes: usize) -> u64 {
    flag_bytes(row_bits) + ((entry_bytes as u64) << row_bits).next_multiple_of(ALIGN)
}

/// What a subtree needs, in bytes.
#[derive(Clone, Copy, Default)]
struct Need {
    table: u64,
    /// If its bags run one at a time.
    sequential: u64,
    /// If all subtrees run at once.
    parallel: u64,
}

/// A range of memory, measured up or down from the end at which its subtree leaves its table.
#[derive(Clone, Copy, Default)]
struct Region {
    origin: u64,
    len: u64,
    downwards: bool,
}

impl Region {
    fn at(self, distance: u64) -> u64 {
        if self.downwards { self.origin - distance } else { self.origin + distance }
    }

    /// The `len` bytes that start `skipped` bytes from the other end.
    fn opposite(self, skipped: u64, len: u64) -> Self {
        Self { origin: self.at(self.len - skipped), len, downwards: !self.downwards }
    }
}

pub(crate) struct Layout<'a> {
    bags: &'a [Bag],
    needs: Vec<Need>,
}

impl<'a> Layout<'a> {
    /// `bags` are one tree, inputs first.
    pub fn new(bags: &'a [Bag], entry_bytes: usize) -> Self {
        let mut this = Self { bags, needs: Vec::with_capacity(bags.len()) };
        for bag in bags {
            let table = table_bytes(bag.row_bits, entry_bytes);
            let sequential =
                sequential_peak(this.inputs(bag).map(|(_, input)| (input.sequential, input.table)), table);
            let (_, largest, others) = this.largest_input(bag);
            let parallel = others + largest.parallel.max(largest.table + table);
            this.needs.push(Need { table, sequential, parallel });
        }
        this
    }

    /// The bytes without which the tree cannot be evaluated.
    pub fn least_bytes(&self) -> u64 {
        self.needs.last().map_or(0, |root| root.sequential)
    }

    /// The bytes beyond which more would not help.
    pub fn useful_bytes(&self) -> u64 {
        self.needs.last().map_or(0, |root| root.parallel.max(root.sequential))
    }

    fn inputs(&self, bag: &'a Bag) -> impl Iterator<Item = (usize, Need)> {
        let inputs = bag.inputs[..bag.input_count as usize].iter();
        inputs.map(|&input| (input as usize, self.needs[input as usize]))
    }

    /// The input that can use the most memory, its need, and what all the others need to run at once.
    fn largest_input(&self, bag: &'a Bag) -> (usize, Need, u64) {
        let (largest, need) = self.inputs(bag).max_by_key(|(_, need)| need.parallel).unwrap_or_default();
        (largest, need, self.inputs(bag).map(|(_, need)| need.parallel).sum::<u64>() - need.parallel)
    }

    /// Places every table within `capacity` bytes. Subtrees run at once wherever they fit.
    pub fn placements(&self, capacity: u64, tile_bits: impl Fn(&Bag) -> u32) -> Vec<Placement> {
        let mut regions =
            vec![Region { origin: 0, len: capacity / ALIGN * ALIGN, downwards: false }; self.bags.len()];
        let mut placements =
            vec![
                Placement { table: 0, inputs: [0; MAX_INPUTS], is_sequential: 0, tile_bits: 0 };
                self.bags.len()
            ];
        for (id, bag) in self.bags.iter().enumerate().rev() {
            let (region, Need { table, sequential, .. }) = (regions[id], self.needs[id]);
            assert!(sequential <= region.len, "the plan promised that each tree fits");
            let (largest, need, others) = self.largest_input(bag);
            let is_sequential = others + need.sequential.max(need.table + table) > region.len;
            let mut used = 0;
            for (input, need) in self.inputs(bag) {
                let (start, len, kept) = match () {
                    () if is_sequential => (used, region.len - used, need.table),
                    () if input == largest => (others, region.len - others, 0),
                    () => (used, need.parallel, need.parallel),
                };
                regions[input] = region.opposite(start, len);
                used += kept;
            }
            placements[id].table = region.at(0).min(region.at(table)) + flag_bytes(bag.row_bits);
            placements[id].is_sequential = is_sequential.into();
            placements[id].tile_bits = tile_bits(bag);
        }
        for (id, bag) in self.bags.iter().enumerate() {
            for (slot, (input, _)) in self.inputs(bag).enumerate() {
                placements[id].inputs[slot] = placements[input].table;
            }
        }
        placements
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;
    use rand::{Rng, SeedableRng, rngs::StdRng};

    use super::*;

    /// Appends a random subtree, and returns its root.
    fn grow(bags: &mut Vec<Bag>, depth: u32, random: &mut StdRng) -> u32 {
        let mut bag = Bag { row_bits: random.random_range(0..14), ..Bag::zeroed() };
        bag.input_count = random.random_range(0..=depth);
        for slot in 0..bag.input_count as usize {
            bag.inputs[slot] = grow(bags, depth - 1, random);
        }
        bags.push(bag);
        bags.len() as u32 - 1
    }

    /// Runs the bags in a random order that the graph allows.
    fn check_that_live_tables_never_overlap(
        bags: &[Bag],
        placements: &[Placement],
        capacity: u64,
        random: &mut StdRng,
    ) {
        let (mut asked, mut done) = (vec![false; bags.len()], vec![false; bags.len()]);
        let mut live: Vec<(u32, std::ops::Range<u64>)> = Vec::new();
        asked[bags.len() - 1] = true;
        while !done[bags.len() - 1] {
            let id = random.random_range(0..bags.len());
            let inputs = &bags[id].inputs[..bags[id].input_count as usize];
            let missing: Vec<_> = inputs.iter().filter(|&&input| !done[input as usize]).collect();
            if asked[id] && !missing.is_empty() {
                let wanted = if placements[id].is_sequential != 0 { 1 } else { missing.len() };
                missing[..wanted].iter().for_each(|&&input| asked[input as usize] = true);
            } else if asked[id] && !done[id] {
                let start = placements[id].table - flag_bytes(bags[id].row_bits);
                let end = start + table_bytes(bags[id].row_bits, 8);
                assert!(
                    end <= capacity && live.iter().all(|(_, other)| other.end <= start || end <= other.start)
                );
                live.retain(|(other, _)| !inputs.contains(other));
                live.push((id as u32, start..end));
                done[id] = true;
            }
        }
    }

    #[test]
    fn any_capacity_from_the_least_up_will_do() {
        let (mut random, mut sequential_bags) = (StdRng::seed_from_u64(0), 0);
        for _ in 0..300 {
            let mut bags = Vec::new();
            grow(&mut bags, MAX_INPUTS as u32, &mut random);
            let layout = Layout::new(&bags, 8);
            let (sequential, parallel) = (layout.needs[bags.len() - 1].sequential, layout.useful_bytes());
            for capacity in [sequential, random.random_range(sequential..=parallel), parallel] {
                let placements = layout.placements(capacity, |_| 0);
                check_that_live_tables_never_overlap(&bags, &placements, capacity, &mut random);
                let sequential_here =
                    placements.iter().filter(|placement| placement.is_sequential != 0).count();
                assert!(capacity < parallel || sequential_here == 0);
                sequential_bags += sequential_here;
            }
        }
        assert!(sequential_bags > 100);
    }
}
