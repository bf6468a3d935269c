//! Introduce, check, join and forget, fused for one tile of a table.
//!
//! All tables order their variables alike, so under one term a line reads from one line of each input. A
//! tile first works out, a line to a lane, which terms can matter to each of its lines. Then it computes
//! only those, a row to a lane.

use core::array::from_fn;
use core::marker::PhantomData;

use bytemuck::Zeroable;
use swingletree::{Cells, Group, Kind, Procedure, Task, Threads};

use super::{Arithmetic, DIGIT, DIGIT_BITS, Filled, Part, RootValue, Table, Tables, Wide};

/// Makes the tile of a table that the task's index names.
pub struct Fill<G>(PhantomData<G>);

impl<G: Tables> Procedure for Fill<G> {
    type Graph = G;
    type Payload = Table;
    /// For each line, a bit for each term that can matter to it.
    type Scratch = [u32; DIGIT as usize];
    const THREADS: Threads = Threads::preferably(DIGIT);
    const KIND: Kind = Kind::Range;

    fn run(table: Table, task: &impl Task<Self>) {
        // A constant number of inputs keeps their offsets in registers.
        match task.read(task.env().bags)[table.bag as usize].input_count {
            0 => fill::<G, 0>(table, task),
            1 => fill::<G, 1>(table, task),
            2 => fill::<G, 2>(table, task),
            3 => fill::<G, 3>(table, task),
            _ => fill::<G, 4>(table, task),
        }
    }
}

#[inline(always)]
fn fill<G: Tables, const INPUTS: usize>(table: Table, task: &impl Task<Fill<G>>) {
    let forest = task.env();
    let (bag, parts) = (&task.read(forest.bags)[table.bag as usize], task.read(forest.parts));
    let place = &task.read(forest.places)[table.bag as usize];
    let pass = &task.read(forest.passes)[table.pass as usize];
    let terms = bag.first_term as usize..(bag.first_term + bag.term_count) as usize;
    let first_line = (task.index() as u32) << place.tile_bits;
    let tile = Tile::<G::Numbers, INPUTS> {
        numbers: Arithmetic::of(pass.modulus),
        common: bag.locate(first_line, parts),
        rows: bag.digit(0, parts),
        lines: &bag.digit(1, parts)[(first_line % DIGIT) as usize..][..1 << place.tile_bits],
        terms: &task.read(forest.terms)[terms.clone()],
        weights: task.read(forest.weights).get(terms).unwrap_or_default(),
        projects: bag.projects != 0,
        memory: Memory(task.cells(forest.memory)),
        inputs: from_fn(|input| pass.start + place.inputs[input]),
    };
    let (output, live_lines) = (pass.start + place.table, tile.find_live_terms(task, task.scratch()));
    let non_zero = tile.compute(task, live_lines, task.scratch(), output, first_line);
    let (lines, rows) = (tile.lines.len() as u32, tile.rows.len() as u64);
    let mut line = task.lane();
    while line < lines {
        tile.memory.mark_line(output, first_line + line, non_zero >> line & 1 != 0);
        line += task.size();
    }
    if task.lane() == 0 {
        let work = u64::from(lines) * rows * bag.row_work();
        task.accumulate(Filled { work, rows: u64::from(live_lines.count_ones()) * rows });
        if table.bag == pass.root && non_zero != 0 {
            let words = from_fn(|word| tile.memory.entry(output, word as u32));
            task.emit(RootValue { pass: table.pass.into(), words });
        }
    }
}

/// The tables, each named by its offset in bytes. [`Place`](super::Place) has their layout.
struct Memory<'a>(Cells<'a, Wide>);

impl Memory<'_> {
    #[inline(always)]
    fn entry<T: bytemuck::Pod>(&self, table: u64, row: u32) -> T {
        self.0.cast().get(table as usize / size_of::<T>() + row as usize)
    }

    #[inline(always)]
    fn set_entry<T: bytemuck::Pod>(&self, table: u64, row: u32, value: T) {
        self.0.cast().set(table as usize / size_of::<T>() + row as usize, value);
    }

    /// Whether the line that holds `row` has an entry that is not zero.
    #[inline(always)]
    fn has_line(&self, table: u64, row: u32) -> bool {
        self.0.cast::<u8>().get(table as usize - 1 - (row >> DIGIT_BITS) as usize) != 0
    }

    #[inline(always)]
    fn mark_line(&self, table: u64, line: u32, non_zero: bool) {
        self.0.cast().set(table as usize - 1 - line as usize, u8::from(non_zero));
    }
}

struct Tile<'a, A, const INPUTS: usize> {
    numbers: A,
    /// What all its rows have in common, what tells those of a line apart, and what tells its lines apart.
    common: Part,
    rows: &'a [Part],
    lines: &'a [Part],
    terms: &'a [Part],
    weights: &'a [Wide],
    projects: bool,
    memory: Memory<'a>,
    inputs: [u64; INPUTS],
}

impl<A: Arithmetic, const INPUTS: usize> Tile<'_, A, INPUTS> {
    /// Leaves out the terms that falsify a clause in all of a line, or meet a line of zeros in an input.
    /// Returns a bit for each line that has any left.
    #[inline(always)]
    fn find_live_terms(&self, group: &impl Group, live_terms: Cells<'_, u32>) -> u32 {
        // Whatever a row of the line can satisfy, the first or the last does.
        let beyond_rows = self.rows[0].open & self.rows[self.rows.len() - 1].open;
        let (mut live_lines, mut line) = (0, group.lane() as usize);
        while let Some(part) = self.lines.get(line) {
            let mut live = 0;
            for (term, bit) in self.terms.iter().zip(0..DIGIT) {
                let Part { offsets, open } = self.common.and(*part).and(*term);
                let has_input = |input: usize| self.memory.has_line(self.inputs[input], offsets[input]);
                let is_live = (0..INPUTS).fold(open & beyond_rows == 0, |all, input| all & has_input(input));
                live |= u32::from(is_live) << bit;
            }
            live_terms.set(line, live);
            live_lines |= u32::from(live != 0) << line;
            line += group.size() as usize;
        }
        group.sync();
        group.reduce(live_lines, |one, other| one | other)
    }

    /// Writes the live lines to `output`, from its `first_line` on. Returns a bit for each that is not all zero.
    #[inline(always)]
    fn compute(
        &self,
        group: &impl Group,
        live_lines: u32,
        live_terms: Cells<'_, u32>,
        output: u64,
        first_line: u32,
    ) -> u32 {
        let mut non_zero = 0;
        for line in bits(live_lines) {
            let (common, terms) = (self.common.and(self.lines[line as usize]), live_terms.get(line as usize));
            let mut row = group.lane();
            while let Some(part) = self.rows.get(row as usize) {
                let value = self.row(common.and(*part), terms);
                self.memory.set_entry(output, (first_line + line) << DIGIT_BITS | row, value);
                non_zero |= u32::from(!self.numbers.is_zero(value)) << line;
                row += group.size();
            }
        }
        group.reduce(non_zero, |one, other| one | other)
    }

    #[inline(always)]
    fn row(&self, row: Part, terms: u32) -> A::Value {
        let (numbers, mut sum) = (self.numbers, A::Value::zeroed());
        for term in bits(terms).map(|term| term as usize) {
            let Part { offsets, open } = row.and(self.terms[term]);
            if open == 0 {
                let entry = |input: usize| self.memory.entry(self.inputs[input], offsets[input]);
                let first = if INPUTS == 0 { numbers.one() } else { entry(0) };
                let product =
                    (1..INPUTS).fold(first, |product, input| numbers.multiply(product, entry(input)));
                sum = numbers.add(sum, numbers.weigh(product, self.weights.get(term)));
            }
        }
        if self.projects && !numbers.is_zero(sum) { numbers.one() } else { sum }
    }
}

/// The positions of the ones, lowest first.
#[inline(always)]
fn bits(mut mask: u32) -> impl Iterator<Item = u32> {
    core::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        lowest
    })
}
