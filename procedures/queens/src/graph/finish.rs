//! The last rows, where nearly all nodes are: a depth-first search on a stack in the scratch.
//!
//! The diagonals fit in 32 bits there. Going down a row rotates them, so that those of queens
//! placed further down, on the board's edges, come in from the other end.

use bytemuck::{Pod, Zeroable};
use swingletree::{Procedure, Task, Totals};

use super::{Board, Counts, Queens};

/// The most empty rows that one task searches. The distances between them take 5 bits each, and must fit in a `u64`.
pub const MOST_ROWS: u32 = 13;
/// The last row has one square, so it leaves nothing on the stack.
const DEPTH: usize = MOST_ROWS as usize;
/// A rotation takes its amount from the lowest five bits.
const GAP_BITS: u32 = 5;

/// A row with squares still to try.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Level {
    columns: u32,
    rising: u32,
    falling: u32,
    untried: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tail {
    stack: [Level; DEPTH],
    /// How far down each row is from the one before, for 12 rows left, then 11, and so on.
    gaps: u64,
    share: f32,
    top: u16,
    weight: u16,
}

impl Tail {
    /// Whether the diagonals that cross the empty rows and columns are at most 32.
    #[inline(always)]
    pub fn fits(board: &Board) -> bool {
        let extent = |lines: u32| 32 - lines.leading_zeros() - lines.trailing_zeros();
        extent(board.columns) + extent(board.rows) <= 33
    }

    #[inline(always)]
    pub fn new(board: &Board, weight: u32, share: f64) -> Self {
        let (row, left) = (board.next_row(), board.columns.trailing_zeros());
        let (width, below) =
            (32 - board.columns.leading_zeros() - left, 31 - board.rows.leading_zeros() - row);
        let crossing = u32::MAX >> (32 - width - below);
        let mut stack = [Level::zeroed(); DEPTH];
        stack[0] = Level {
            columns: board.columns >> left,
            rising: (board.rising >> (row + left)) as u32 & crossing,
            falling: ((board.falling >> (31 - row - below + left)) as u32 & crossing).rotate_right(below),
            untried: board.free() >> left,
        };
        let (mut gaps, mut rows) = (0, board.rows >> row);
        while rows > 1 {
            let gap = (rows - 1).trailing_zeros();
            rows >>= gap;
            gaps |= u64::from(gap) << gap_offset(rows.count_ones());
        }
        Self { stack, gaps, share: share as f32, top: 0, weight: weight as u16 }
    }
}

/// Where the gap is that leads to the first of `rows` rows.
#[inline(always)]
fn gap_offset(rows: u32) -> u32 {
    (GAP_BITS * (MOST_ROWS - 1)).wrapping_sub(GAP_BITS * rows) % 64
}

impl Level {
    /// The level `gap` rows further down. Only the lowest five bits of `gap` count.
    #[inline(always)]
    fn down(self, gap: u32) -> Self {
        let (rising, falling) = (self.rising.rotate_right(gap), self.falling.rotate_left(gap));
        Self { rising, falling, untried: self.columns & !(rising | falling), ..self }
    }
}

/// With `AHEAD`, a queen is also rejected if it leaves the second or third next row no square.
pub struct Finish<const AHEAD: bool>;

impl<const AHEAD: bool> Procedure for Finish<AHEAD>
where
    Queens: swingletree::Lists<Self>,
{
    type Graph = Queens;
    type Payload = Tail;
    type Scratch = [Level; DEPTH];
    const SELF_CONTAINED: bool = true;

    #[inline(always)]
    fn run(mut tail: Tail, task: &impl Task<Self>) {
        let stack = task.scratch();
        for depth in 0..DEPTH {
            stack.set(depth, tail.stack[depth]);
        }
        let (mut top, mut steps, mut solutions) = (u32::from(tail.top), 0, 0);
        let mut level = stack.get(top as usize);
        // A GPU counts a word's bits in one instruction, and a plain x86-64 in twelve. So a CPU keeps count of the rows.
        let (on_gpu, mut rows_at) = (cfg!(target_arch = "nvptx64"), [0; DEPTH]);
        if !on_gpu {
            (0..=top as usize).for_each(|depth| rows_at[depth] = stack.get(depth).columns.count_ones());
        }
        let mut rows = level.columns.count_ones();
        'search: while steps < task.env().steps {
            for _ in 0..4 {
                // The queen's square is free, so `+` and `-` give the same as `|` and `^`, and take load
                // off the GPU's logic pipeline.
                let queen = level.untried & level.untried.wrapping_neg();
                let rest = level.untried - queen;
                // A store that is not needed costs a CPU less than a branch that it cannot predict.
                if rest != 0 || !on_gpu {
                    stack.set(top as usize, Level { untried: rest, ..level });
                }
                if !on_gpu {
                    rows_at[top as usize] = rows;
                }
                let columns = level.columns - queen;
                rows = if on_gpu { columns.count_ones() } else { rows.wrapping_sub(1) };
                let gaps = (tail.gaps >> gap_offset(rows)) as u32;
                level = Level {
                    columns,
                    rising: level.rising + queen,
                    falling: level.falling + queen,
                    untried: 0,
                }
                .down(gaps);
                let second = level.down(gaps >> GAP_BITS);
                let third = second.down(gaps >> (2 * GAP_BITS));
                let alive = (level.untried != 0) & (!AHEAD | (second.untried != 0) & (third.untried != 0));
                solutions += u32::from(columns == 0);
                steps += 1;
                top = (top + u32::from(rest != 0)).wrapping_sub(u32::from(!alive));
                if top >= DEPTH as u32 {
                    break 'search;
                }
                if !alive {
                    level = stack.get(top as usize);
                    rows = if on_gpu { 0 } else { rows_at[top as usize] };
                }
            }
        }
        let mut counts = Counts {
            solutions: (solutions * u32::from(tail.weight)).into(),
            nodes: steps.into(),
            ..Counts::EMPTY
        };
        if top < DEPTH as u32 {
            stack.set(top as usize, level);
            for depth in 0..DEPTH {
                tail.stack[depth] = stack.get(depth);
            }
            task.spawn::<Self>(Tail { top: top as u16, ..tail });
        } else {
            counts.done = tail.share.into();
        }
        task.accumulate(counts);
    }
}
