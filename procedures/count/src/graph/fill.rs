//! Computes one tile of a table. It fuses the textbook's introduce, check, join and forget nodes.
//!
//! All tables order their variables alike, so under one term, a line reads from just one line of each input.
//! There are two phases:
//!
//! 1. Each lane takes a line, and finds its *live* terms: those that can add anything to it.
//! 2. For each line that has live terms, each lane takes a row and sums them.

use core::array::from_fn;
use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use swingletree::{Cells, Graph, Group, Kind, Lists, Procedure, Task, Threads};

use super::arithmetic::{Arithmetic, Weight};
use super::bag::{Assignment, DIGIT, DIGIT_BITS, MAX_INPUTS};
use super::forest::{Filled, Forest, RootValue, Table};
use super::memory::Memory;

/// Room for the five arrays of a [`Tile`], each of 32 elements.
const SCRATCH_WORDS: usize = DIGIT as usize * (size_of::<Weight>() + 3 * size_of::<Assignment>() + 4) / 8;

/// A graph that can fill tables, and the arithmetic in which it does.
pub trait Fills: Graph<Env = Forest, Totals = Filled, Output = RootValue> + Lists<Fill<Self>> {
    type Numbers: Arithmetic;
}

/// Computes one tile of a table: the one with the task's index.
pub struct Fill<G>(PhantomData<G>);

impl<G: Fills> Procedure for Fill<G> {
    type Graph = G;
    type Payload = Table;
    type Scratch = [u64; SCRATCH_WORDS];
    const THREADS: Threads = Threads::preferably(DIGIT);
    const KIND: Kind = Kind::Range;

    fn run(table: Table, task: &impl Task<Self>) {
        let tile = Tile::load(table, task);
        // A constant number of inputs keeps their offsets in registers. To hide the latency of memory, a warp
        // works on several lines at once: as many as its registers allow.
        let [live, non_zero] = match tile.input_count {
            0 => tile.fill::<0, 4>(task),
            1 => tile.fill::<1, 4>(task),
            2 => tile.fill::<2, 4>(task),
            3 => tile.fill::<3, 2>(task),
            _ => tile.fill::<4, 2>(task),
        };
        for line in lane_indices(task, tile.line_count) {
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

/// The arrays are copied to the task's scratch (shared memory on a GPU), because the L1 cache is invalidated
/// whenever a warp on the same multiprocessor takes over tasks from another.
struct Tile<'a, A> {
    numbers: A,
    /// For each row of a line, the assignment of its lowest digit.
    rows: Cells<'a, Assignment>,
    row_count: u32,
    /// For each line, the assignment of all the other digits.
    lines: Cells<'a, Assignment>,
    line_count: u32,
    first_line: u32,
    terms: Cells<'a, Assignment>,
    term_count: u32,
    weights: Option<Cells<'a, Weight>>,
    /// For each line, a bit for each of its live terms.
    live_terms: Cells<'a, u32>,
    memory: Memory<'a>,
    inputs: [u64; MAX_INPUTS],
    input_count: u32,
    output: u64,
    existential: bool,
    is_root: bool,
}

impl<'a, A: Arithmetic> Tile<'a, A> {
    #[inline(always)]
    fn load<G: Fills<Numbers = A>>(table: Table, task: &'a impl Task<Fill<G>>) -> Self {
        let (forest, mut scratch) = (task.env(), task.scratch());
        let (bag, digits) = (task.read(forest.bags)[table.bag as usize], task.read(forest.digits));
        let placement = task.read(forest.placements)[table.bag as usize];
        let pass = task.read(forest.passes)[table.pass as usize];
        let first_line = (task.index() as u32) << placement.tile_bits;
        let weights = take_array(&mut scratch);
        let tile = Self {
            numbers: A::of(pass.modulus),
            rows: take_array(&mut scratch),
            row_count: 1 << bag.row_bits.min(DIGIT_BITS),
            lines: take_array(&mut scratch),
            line_count: 1 << placement.tile_bits,
            first_line,
            terms: take_array(&mut scratch),
            term_count: bag.term_count,
            weights: (!forest.weights.is_empty()).then_some(weights),
            live_terms: take_array(&mut scratch),
            memory: Memory::new(task.cells(forest.memory)),
            inputs: from_fn(|input| pass.start + placement.inputs[input]),
            input_count: bag.input_count,
            output: pass.start + placement.table,
            existential: bag.existential != 0,
            is_root: table.bag == pass.root,
        };
        let common = bag.tile_assignment(first_line, digits);
        for row in lane_indices(task, tile.row_count) {
            tile.rows.set(row, bag.digit_assignment(0, row as u32, digits));
        }
        for line in lane_indices(task, tile.line_count) {
            tile.lines.set(line, common.and(bag.digit_assignment(1, first_line + line as u32, digits)));
        }
        for term in lane_indices(task, tile.term_count) {
            tile.terms.set(term, task.read(forest.terms)[bag.first_term as usize + term]);
            if let Some(weights) = tile.weights {
                let first_weight = pass.first_weight + (bag.first_term - pass.first_term);
                weights.set(term, task.read(forest.weights)[first_weight as usize + term]);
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

    /// A term is live unless it falsifies a clause in every row of the line, or reads a line of zeros from an
    /// input. Returns a bit for each line that has live terms.
    #[inline(always)]
    fn find_live_terms<const INPUTS: usize>(&self, group: &impl Group) -> u32 {
        // The clauses with none of the variables that vary within a line. Those are all false in the first row
        // and all true in the last, so only such clauses are unsatisfied in both.
        let beyond_rows =
            self.rows.get(0).unsatisfied & self.rows.get(self.row_count as usize - 1).unsatisfied;
        let mut live_lines = 0;
        for line in lane_indices(group, self.line_count) {
            let (assignment, mut live) = (self.lines.get(line), 0);
            for term in 0..self.term_count {
                let Assignment { offsets, unsatisfied } = assignment.and(self.terms.get(term as usize));
                let has_input = |input: usize| self.memory.has_line(self.inputs[input], offsets[input]);
                let is_live =
                    (0..INPUTS).fold(unsatisfied & beyond_rows == 0, |all, input| all & has_input(input));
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
        for row in lane_indices(group, self.row_count) {
            // Plain loops, here and below: the host's compiler leaves a call in `from_fn`.
            let mut rows = [self.rows.get(row); LINES];
            for slot in 0..LINES {
                rows[slot] = rows[slot].and(self.lines.get(lines[slot] as usize));
            }
            let sums = self.sums::<INPUTS, LINES>(rows, terms);
            for slot in 0..LINES {
                if terms[slot] != 0 {
                    let is_zero = self.numbers.is_zero(sums[slot]);
                    let value = if self.existential && !is_zero { self.numbers.one() } else { sums[slot] };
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
        rows: [Assignment; ROWS],
        terms: [u32; ROWS],
    ) -> [A::Value; ROWS] {
        let (numbers, zero) = (self.numbers, A::Value::zeroed());
        let (mut sums, mut rest) = ([zero; ROWS], terms.into_iter().fold(0, |all, terms| all | terms));
        while let Some(term) = take_lowest(&mut rest) {
            let assignment = self.terms.get(term as usize);
            let mut holds = [false; ROWS];
            for row in 0..ROWS {
                holds[row] =
                    (terms[row] >> term & 1 != 0) & (rows[row].unsatisfied & assignment.unsatisfied == 0);
            }
            if !holds.into_iter().fold(false, |any, holds| any | holds) {
                continue;
            }
            let mut entries = [[zero; INPUTS]; ROWS];
            for row in 0..ROWS {
                for (input, entry) in entries[row].iter_mut().enumerate() {
                    let offset = rows[row].offsets[input] | assignment.offsets[input];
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

/// Takes an array of 32 elements from the front of `scratch`.
#[inline(always)]
fn take_array<'a, T: Pod>(scratch: &mut Cells<'a, u64>) -> Cells<'a, T> {
    let words = DIGIT as usize * size_of::<T>() / 8;
    let front = scratch.slice(0..words);
    *scratch = scratch.slice(words..scratch.len());
    front.cast()
}

/// This lane's share of `0..count`, where `count` is at most 32.
#[inline(always)]
fn lane_indices(group: &impl Group, count: u32) -> impl Iterator<Item = usize> {
    let (lane, size) = (group.lane(), group.size());
    let indices = (0..DIGIT / size).map(move |round| round * size + lane);
    indices.take_while(move |&index| index < count).map(|index| index as usize)
}

/// Clears the lowest set bit, and returns its position.
#[inline(always)]
fn take_lowest(bits: &mut u32) -> Option<u32> {
    let lowest = (*bits != 0).then(|| bits.trailing_zeros());
    *bits &= bits.wrapping_sub(1);
    lowest
}
