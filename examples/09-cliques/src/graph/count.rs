//! Searches the matrices. A clique grows from its last row to its first, and `missing` counts the rows to come.

use core::array::from_fn;

use swingletree::math::Bits;
use swingletree::{Input, Payload, Task, TaskOf, graph, procedure};

use super::{Adjacency, Tile, triangle};

pub const SIZES: core::ops::RangeInclusive<u32> = 3..=16;
/// The words of a set. They stand for the rows in a matrix's `Corner`, and later rows are *wide*.
pub const WORDS: usize = 8;

type Corner = [Tile; triangle(WORDS)];

#[derive(Clone, Copy, Payload)]
pub struct Counting(pub Adjacency, pub Input<Tile>, pub u32);

/// The rows that are joined to all of a clique so far.
#[derive(Clone, Copy, Payload)]
pub struct Candidates([u32; WORDS]);

impl Candidates {
    fn size(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The band and the bit of a member.
    fn nth(self, mut rank: u32) -> (usize, u32) {
        let (mut band, mut word) = (0, self.0[0]);
        for next in 1..WORDS {
            if rank >= word.count_ones() {
                (rank, band, word) = (rank - word.count_ones(), next, self.0[next]);
            }
        }
        (band, word.nth_set_bit(rank).unwrap_or(0))
    }

    /// Those that remain once a member joins the clique.
    fn with(self, band: usize, bit: u32, tiles: &Corner) -> Self {
        let word = |column: usize| tiles[triangle(band) + column][bit as usize];
        Self(from_fn(|column| if column <= band { self.0[column] & word(column) } else { 0 }))
    }

    fn pairs(self, tiles: &Corner) -> u32 {
        let below =
            |band: usize| self.0[band].set_bits().rev().map(move |bit| self.with(band, bit, tiles).size());
        (0..WORDS).map(|band| below(band).sum::<u32>()).sum()
    }

    /// Those whose last row is in `BAND`. As a constant, it leaves out the work on all later words.
    fn triples<const BAND: usize>(self, tiles: &Corner) -> u32 {
        self.0[BAND].set_bits().map(|bit| self.with(BAND, bit, tiles).pairs(tiles)).sum()
    }

    fn all_triples(self, tiles: &Corner) -> u32 {
        let low = self.triples::<0>(tiles) + self.triples::<1>(tiles) + self.triples::<2>(tiles);
        let middle = self.triples::<3>(tiles) + self.triples::<4>(tiles) + self.triples::<5>(tiles);
        low + middle + self.triples::<6>(tiles) + self.triples::<7>(tiles)
    }
}

/// A range keeps the lanes of a batch in one matrix, where they share the lines of the cache.
fn search(set: Candidates, matrix: u32, missing: u32, task: &impl TaskOf<Count>) {
    task.spawn_range::<Extend>(Extend { set, matrix, missing }, (missing - 1).into()..set.size().into());
}

#[procedure(Count, kind = Range)]
pub fn start(task: &impl Task) {
    let (Counting(lists, _, size), vertex) = (*task.env(), task.index() as usize);
    let (rows, matrix) = (lists.neighbours(vertex, task).len() as u32, task.read(lists.matrices)[vertex]);
    let all = from_fn(|band| u32::MAX.bit_field(0, rows.saturating_sub(32 * band as u32)));
    search(Candidates(all), matrix, size - 1, task);
    task.spawn_range::<Widen>(Widen { path: from_fn(|_| 0), matrix, missing: size - 1 }, 256..rows.into());
}

/// Adds a wide row. Its candidates would not fit in a payload, so they are found anew from the clique's `path`.
#[procedure(Count, kind = Range)]
pub fn widen(path: [u16; *SIZES.end() as usize - 2], matrix: u32, missing: u32, task: &impl Task) {
    let (row, tiles) = (task.index() as usize, &task.read(task.env().1)[matrix as usize..]);
    let word = |path: &[u16], column: usize| {
        let rows = path.iter().map(|row| usize::from(*row)).take_while(|row| *row != 0);
        rows.fold(u32::MAX, |word, row| word & tiles[triangle(row / 32) + column][row % 32])
    };
    let is_candidate = word(&path, row / 32) >> (row % 32) & 1 == 1;
    let (path, missing) = (from_fn(|age| if age == 0 { row as u16 } else { path[age - 1] }), missing - 1);
    if is_candidate && missing == 1 {
        task.accumulate((0..=row / 32).map(|column| u64::from(word(&path, column).count_ones())).sum());
    } else if is_candidate {
        search(Candidates(from_fn(|column| word(&path, column))), matrix, missing, task);
        task.spawn_range::<Widen>(Widen { path, matrix, missing }, 256..row as u64);
    }
}

/// Adds one candidate. The last three levels are too little work for tasks, and are loops.
#[procedure(Count, kind = Range)]
pub fn extend(set: Candidates, matrix: u32, missing: u32, task: &impl Task) {
    let tiles = task.read(task.env().1)[matrix as usize..].first_chunk().expect("there are spare tiles");
    let (band, bit) = set.nth(task.index() as u32);
    let set = set.with(band, bit, tiles);
    match missing - 1 {
        1 => task.accumulate(set.size().into()),
        2 => task.accumulate(set.pairs(tiles).into()),
        3 => task.accumulate(set.all_triples(tiles).into()),
        missing => search(set, matrix, missing, task),
    }
}

// The inner loop waits for its loads, so more warps gain more than spills outside it cost.
graph! { pub Count { env: Counting, totals: u64, procedures: [Extend, Widen, Start], registers: 48 } }
