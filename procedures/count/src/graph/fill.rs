//! Introduce, check, join and forget, fused for one tile of a table.
//!
//! All tables order their variables alike, so under one term a line reads from one line of each input. A
//! tile first works out, a line to a lane, which terms can matter to each of its lines. Then it computes
//! only those, a row to a lane.

use core::array::from_fn;
use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use swingletree::{Cells, Group, Kind, Procedure, Task, Threads};

use super::memory::Memory;
use super::{Arithmetic, DIGIT, DIGIT_BITS, Filled, MAX_INPUTS, Part, RootValue, Table, Tables, Wide};

/// A weight, three parts and a mask for each value of a digit.
const SCRATCH_WORDS: usize = DIGIT as usize * (size_of::<Wide>() + 3 * size_of::<Part>() + 4) / 8;

/// Makes the tile of a table that the task's index names.
pub struct Fill<G>(PhantomData<G>);

impl<G: Tables> Procedure for Fill<G> {
    type Graph = G;
    type Payload = Table;
    type Scratch = [u64; SCRATCH_WORDS];
    const THREADS: Threads = Threads::preferably(DIGIT);
    const KIND: Kind = Kind::Range;

    fn run(table: Table, task: &impl Task<Self>) {
        let tile = Tile::load(table, task);
        // A constant number of inputs keeps their offsets in registers. A warp hides the latency of memory
        // by working on as many lines at once as those have room for.
        let [live, non_zero] = match tile.input_count {
            0 => tile.fill::<0, 4>(task),
            1 => tile.fill::<1, 4>(task),
            2 => tile.fill::<2, 4>(task),
            3 => tile.fill::<3, 2>(task),
            _ => tile.fill::<4, 2>(task),
        };
        for line in shared_out(task, tile.line_count) {
            tile.memory.mark_line(tile.output, tile.first_line + line as u32, non_zero >> line & 1 != 0);
        }
        if task.lane() == 0 {
            let work = u64::from(tile.line_count * tile.row_count) * row_work(tile.term_count);
            task.accumulate(Filled { work, rows: (live.count_ones() * tile.row_count).into() });
            if tile.is_root {
                let words = from_fn(|word| tile.memory.entry(tile.output, word as u32, non_zero != 0));
                task.emit(RootValue { pass: table.pass.into(), words });
            }
        }
    }
}

/// A measure of the work of one row, for the progress line.
#[inline(always)]
pub fn row_work(terms: u32) -> u64 {
    u64::from(1 + terms)
}

/// The lookups are copied to the scratch, because each hand-over nearby empties the GPU's cache.
struct Tile<'a, A> {
    numbers: A,
    /// What tells the rows of a line apart.
    rows: Cells<'a, Part>,
    row_count: u32,
    /// What the rows of each line have in common.
    lines: Cells<'a, Part>,
    line_count: u32,
    first_line: u32,
    terms: Cells<'a, Part>,
    term_count: u32,
    weights: Option<Cells<'a, Wide>>,
    /// For each line, a bit for each term that can matter to it.
    live_terms: Cells<'a, u32>,
    memory: Memory<'a>,
    inputs: [u64; MAX_INPUTS],
    input_count: u32,
    output: u64,
    projects: bool,
    is_root: bool,
}

impl<'a, A: Arithmetic> Tile<'a, A> {
    #[inline(always)]
    fn load<G: Tables<Numbers = A>>(table: Table, task: &'a impl Task<Fill<G>>) -> Self {
        let (forest, mut scratch) = (task.env(), task.scratch());
        let (bag, parts) = (task.read(forest.bags)[table.bag as usize], task.read(forest.parts));
        let place = task.read(forest.places)[table.bag as usize];
        let pass = task.read(forest.passes)[table.pass as usize];
        let first_line = (task.index() as u32) << place.tile_bits;
        let weights = carve(&mut scratch);
        let tile = Self {
            numbers: A::of(pass.modulus),
            rows: carve(&mut scratch),
            row_count: 1 << bag.row_bits.min(DIGIT_BITS),
            lines: carve(&mut scratch),
            line_count: 1 << place.tile_bits,
            first_line,
            terms: carve(&mut scratch),
            term_count: bag.term_count,
            weights: (!forest.weights.is_empty()).then_some(weights),
            live_terms: carve(&mut scratch),
            memory: Memory(task.cells(forest.memory)),
            inputs: from_fn(|input| pass.start + place.inputs[input]),
            input_count: bag.input_count,
            output: pass.start + place.table,
            projects: bag.projects != 0,
            is_root: table.bag == pass.root,
        };
        let common = bag.locate(first_line, parts);
        for row in shared_out(task, tile.row_count) {
            tile.rows.set(row, bag.part(0, row as u32, parts));
        }
        for line in shared_out(task, tile.line_count) {
            tile.lines.set(line, common.and(bag.part(1, first_line + line as u32, parts)));
        }
        for term in shared_out(task, tile.term_count) {
            tile.terms.set(term, task.read(forest.terms)[bag.first_term as usize + term]);
            if let Some(weights) = tile.weights {
                weights.set(term, task.read(forest.weights)[bag.first_term as usize + term]);
            }
        }
        task.sync();
        tile
    }

    /// Returns a bit for each line that it computed, and one for each that is not all zero.
    #[inline(always)]
    fn fill<const INPUTS: usize, const LINES: usize>(&self, group: &impl Group) -> [u32; 2] {
        let live = self.find_live_terms::<INPUTS>(group);
        let (mut rest, mut non_zero) = (live, 0);
        while rest != 0 {
            non_zero |= if group.size() == 1 {
                self.compute::<INPUTS, 1>(group, &mut rest)
            } else {
                self.compute::<INPUTS, LINES>(group, &mut rest)
            };
        }
        [live, if live == 0 { 0 } else { group.reduce(non_zero, |one, other| one | other) }]
    }

    /// Leaves out the terms that falsify a clause in all of a line, or meet a line of zeros in an input.
    /// Returns a bit for each line that has any left.
    #[inline(always)]
    fn find_live_terms<const INPUTS: usize>(&self, group: &impl Group) -> u32 {
        // Whatever a row of the line can satisfy, the first or the last does.
        let beyond_rows = self.rows.get(0).open & self.rows.get(self.row_count as usize - 1).open;
        let mut live_lines = 0;
        for line in shared_out(group, self.line_count) {
            let (part, mut live) = (self.lines.get(line), 0);
            for term in 0..self.term_count {
                let Part { offsets, open } = part.and(self.terms.get(term as usize));
                let has_input = |input: usize| self.memory.has_line(self.inputs[input], offsets[input]);
                let is_live = (0..INPUTS).fold(open & beyond_rows == 0, |all, input| all & has_input(input));
                live |= u32::from(is_live) << term;
            }
            self.live_terms.set(line, live);
            live_lines |= u32::from(live != 0) << line;
        }
        group.sync();
        group.reduce(live_lines, |one, other| one | other)
    }

    /// Takes up to `LINES` lines from `rest`, and writes them. Returns a bit for each in which this lane
    /// wrote anything but zero.
    #[inline(always)]
    fn compute<const INPUTS: usize, const LINES: usize>(&self, group: &impl Group, rest: &mut u32) -> u32 {
        let (mut lines, mut terms, mut non_zero) = ([0; LINES], [0; LINES], 0);
        for slot in 0..LINES {
            if let Some(line) = take_lowest(rest) {
                (lines[slot], terms[slot]) = (line, self.live_terms.get(line as usize));
            }
        }
        for row in shared_out(group, self.row_count) {
            let rows = from_fn(|slot| self.rows.get(row).and(self.lines.get(lines[slot] as usize)));
            let sums = self.sums::<INPUTS, LINES>(rows, terms);
            for slot in 0..LINES {
                if terms[slot] != 0 {
                    let is_zero = self.numbers.is_zero(sums[slot]);
                    let value = if self.projects && !is_zero { self.numbers.one() } else { sums[slot] };
                    let row = (self.first_line + lines[slot]) << DIGIT_BITS | row as u32;
                    self.memory.set_entry(self.output, row, self.numbers.finish(value));
                    non_zero |= u32::from(!is_zero) << lines[slot];
                }
            }
        }
        non_zero
    }

    /// For each row, the sum over its `terms`.
    #[inline(always)]
    fn sums<const INPUTS: usize, const ROWS: usize>(
        &self,
        rows: [Part; ROWS],
        terms: [u32; ROWS],
    ) -> [A::Value; ROWS] {
        let (numbers, zero) = (self.numbers, A::Value::zeroed());
        let (mut sums, mut rest) = ([zero; ROWS], terms.into_iter().fold(0, |all, terms| all | terms));
        while let Some(term) = take_lowest(&mut rest) {
            let part = self.terms.get(term as usize);
            let holds: [bool; ROWS] =
                from_fn(|row| (terms[row] >> term & 1 != 0) & (rows[row].open & part.open == 0));
            if !holds.into_iter().fold(false, |any, holds| any | holds) {
                continue;
            }
            let mut entries = [[zero; INPUTS]; ROWS];
            for row in 0..ROWS {
                for (input, entry) in entries[row].iter_mut().enumerate() {
                    let offset = rows[row].offsets[input] | part.offsets[input];
                    *entry = self.memory.entry(self.inputs[input], offset, holds[row]);
                }
            }
            let weight = self.weights.map(|weights| weights.get(term as usize));
            for row in 0..ROWS {
                let factors = entries[row];
                let first = factors.first().copied().unwrap_or(if holds[row] { numbers.one() } else { zero });
                let product =
                    (1..INPUTS).fold(first, |product, input| numbers.multiply(product, factors[input]));
                sums[row] = numbers.add(sums[row], numbers.weigh(product, weight));
            }
        }
        sums
    }
}

/// Takes a cell for each value of a digit from the front of `scratch`.
#[inline(always)]
fn carve<'a, T: Pod>(scratch: &mut Cells<'a, u64>) -> Cells<'a, T> {
    let words = DIGIT as usize * size_of::<T>() / 8;
    let front = scratch.slice(0..words);
    *scratch = scratch.slice(words..scratch.len());
    front.cast()
}

/// This lane's share of `0..count`, which is at most a digit.
#[inline(always)]
fn shared_out(group: &impl Group, count: u32) -> impl Iterator<Item = usize> {
    let (lane, size) = (group.lane(), group.size());
    let indices = (0..DIGIT / size).map(move |round| round * size + lane);
    indices.take_while(move |&index| index < count).map(|index| index as usize)
}

/// Clears the lowest one, and returns its position.
#[inline(always)]
fn take_lowest(bits: &mut u32) -> Option<u32> {
    let lowest = (*bits != 0).then(|| bits.trailing_zeros());
    *bits &= bits.wrapping_sub(1);
    lowest
}
