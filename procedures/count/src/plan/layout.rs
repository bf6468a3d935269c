//! Where each table of a tree lies in memory.
//!
//! A subtree gets a region, and leaves its table at one end. Its inputs leave theirs towards the other end,
//! and whatever else they used is free again once they are done. So memory is reused without an allocator
//! and without gaps, and a tree that fits cannot run out.

use crate::graph::{Bag, DIGIT_BITS, MAX_INPUTS, Place};

/// A sector of the GPU's memory.
const ALIGN: u64 = 32;

fn flag_bytes(row_bits: u32) -> u64 {
    (1u64 << row_bits.saturating_sub(DIGIT_BITS)).next_multiple_of(ALIGN)
}

/// The size of a table with the flags of its lines.
pub(crate) fn table_bytes(row_bits: u32, entry_bytes: usize) -> u64 {
    flag_bytes(row_bits) + ((entry_bytes as u64) << row_bits).next_multiple_of(ALIGN)
}

/// What a subtree needs, in bytes.
#[derive(Clone, Copy, Default)]
struct Need {
    table: u64,
    /// If its bags run one at a time.
    least: u64,
    /// If none waits for memory.
    ample: u64,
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
            let (mut held, mut least) = (0, 0);
            for (_, input) in this.inputs(bag) {
                least = least.max(held + input.least);
                held += input.table;
            }
            let (_, main, others) = this.main_input(bag);
            let ample = others + main.ample.max(main.table + table);
            this.needs.push(Need { table, least: least.max(held + table), ample });
        }
        this
    }

    /// The bytes beyond which more would not help.
    pub fn ample(&self) -> u64 {
        self.needs.last().map_or(0, |root| root.ample.max(root.least))
    }

    fn inputs(&self, bag: &'a Bag) -> impl Iterator<Item = (usize, Need)> {
        let inputs = bag.inputs[..bag.input_count as usize].iter();
        inputs.map(|&input| (input as usize, self.needs[input as usize]))
    }

    /// The input that can use the most memory, its need, and what is ample for all the others.
    fn main_input(&self, bag: &'a Bag) -> (usize, Need, u64) {
        let (main, need) = self.inputs(bag).max_by_key(|(_, need)| need.ample).unwrap_or_default();
        (main, need, self.inputs(bag).map(|(_, need)| need.ample).sum::<u64>() - need.ample)
    }

    /// Places every table within `room` bytes. Subtrees run at once wherever that leaves room for them.
    pub fn places(&self, room: u64, tile_bits: impl Fn(&Bag) -> u32) -> Vec<Place> {
        let mut regions =
            vec![Region { origin: 0, len: room / ALIGN * ALIGN, downwards: false }; self.bags.len()];
        let mut places =
            vec![Place { table: 0, inputs: [0; MAX_INPUTS], in_turn: 0, tile_bits: 0 }; self.bags.len()];
        for (id, bag) in self.bags.iter().enumerate().rev() {
            let (region, Need { table, least, .. }) = (regions[id], self.needs[id]);
            assert!(least <= region.len, "the plan promised that each tree fits");
            let (main, need, others) = self.main_input(bag);
            let in_turn = others + need.least.max(need.table + table) > region.len;
            let mut used = 0;
            for (input, need) in self.inputs(bag) {
                let (start, len, kept) = match () {
                    () if in_turn => (used, region.len - used, need.table),
                    () if input == main => (others, region.len - others, 0),
                    () => (used, need.ample, need.ample),
                };
                regions[input] = region.opposite(start, len);
                used += kept;
            }
            places[id].table = region.at(0).min(region.at(table)) + flag_bytes(bag.row_bits);
            places[id].in_turn = in_turn.into();
            places[id].tile_bits = tile_bits(bag);
        }
        for (id, bag) in self.bags.iter().enumerate() {
            for (slot, (input, _)) in self.inputs(bag).enumerate() {
                places[id].inputs[slot] = places[input].table;
            }
        }
        places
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
    fn check_that_live_tables_never_overlap(bags: &[Bag], places: &[Place], room: u64, random: &mut StdRng) {
        let (mut asked, mut done) = (vec![false; bags.len()], vec![false; bags.len()]);
        let mut live: Vec<(u32, std::ops::Range<u64>)> = Vec::new();
        asked[bags.len() - 1] = true;
        while !done[bags.len() - 1] {
            let id = random.random_range(0..bags.len());
            let inputs = &bags[id].inputs[..bags[id].input_count as usize];
            let missing: Vec<_> = inputs.iter().filter(|&&input| !done[input as usize]).collect();
            if asked[id] && !missing.is_empty() {
                let wanted = if places[id].in_turn != 0 { 1 } else { missing.len() };
                missing[..wanted].iter().for_each(|&&input| asked[input as usize] = true);
            } else if asked[id] && !done[id] {
                let start = places[id].table - flag_bytes(bags[id].row_bits);
                let end = start + table_bytes(bags[id].row_bits, 8);
                assert!(
                    end <= room && live.iter().all(|(_, other)| other.end <= start || end <= other.start)
                );
                live.retain(|(other, _)| !inputs.contains(other));
                live.push((id as u32, start..end));
                done[id] = true;
            }
        }
    }

    #[test]
    fn any_room_from_the_least_up_will_do() {
        let (mut random, mut turns) = (StdRng::seed_from_u64(0), 0);
        for _ in 0..300 {
            let mut bags = Vec::new();
            grow(&mut bags, MAX_INPUTS as u32, &mut random);
            let layout = Layout::new(&bags, 8);
            let (least, ample) = (layout.needs[bags.len() - 1].least, layout.ample());
            for room in [least, random.random_range(least..=ample), ample] {
                let places = layout.places(room, |_| 0);
                check_that_live_tables_never_overlap(&bags, &places, room, &mut random);
                let in_turn = places.iter().filter(|place| place.in_turn != 0).count();
                assert!(room < ample || in_turn == 0);
                turns += in_turn;
            }
        }
        assert!(turns > 100);
    }
}
