//! N-Queens with a task for each queen, in three forms: a loop of spawns, an iterator, and two spawns by hand.

use bytemuck::{Pod, Zeroable};
use swingletree::math::{Bits, SingleBits};
use swingletree::{Procedure, Task, graph, procedure};

/// The free columns, and the squares of the next row that the diagonals attack.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Board {
    columns: u32,
    rising: u32,
    falling: u32,
}

impl Board {
    pub fn empty(side: u32) -> Self {
        Self { columns: u32::MAX >> (32 - side), rising: 0, falling: 0 }
    }

    #[inline(always)]
    pub fn free(self) -> u32 {
        self.columns & !(self.rising | self.falling)
    }

    /// With a queen on the first of `squares`.
    #[inline(always)]
    fn with_first(self, squares: u32) -> Self {
        self.with(squares & squares.wrapping_neg())
    }

    #[inline(always)]
    fn with(self, queen: u32) -> Self {
        Self {
            columns: self.columns ^ queen,
            rising: (self.rising | queen) >> 1,
            falling: (self.falling | queen) << 1,
        }
    }
}

/// Spawns a task for each free square of the next row.
pub struct EachSquare;

impl Procedure for EachSquare {
    type Graph = LoopingQueens;
    type Payload = Board;
    type Scratch = ();

    #[inline(always)]
    fn run(board: Board, task: &impl Task<Self>) {
        task.accumulate((board.columns == 0).into());
        let mut free = board.free();
        while free != 0 {
            task.spawn::<Self>(board.with_first(free));
            free &= free - 1;
        }
    }
}

graph! { pub LoopingQueens { totals: u64, procedures: [EachSquare] } }

#[procedure(IteratingQueens, each = SingleBits<u32>)]
pub fn place(board: Board, queen: u32, task: &impl Task) {
    let board = board.with(queen);
    task.accumulate((board.columns == 0).into());
    task.spawn_each::<Place>(board, board.free().single_bits());
}

graph! { pub IteratingQueens { totals: u64, procedures: [Place] } }

/// A board, and the squares of its next row that are still to be tried.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    board: Board,
    untried: u32,
}

impl Row {
    #[inline(always)]
    pub fn of(board: Board) -> Self {
        Self { board, untried: board.free() }
    }
}

/// Takes one square, and spawns the row below and the rest of this one.
pub struct OneSquare;

impl Procedure for OneSquare {
    type Graph = SteppingQueens;
    type Payload = Row;
    type Scratch = ();

    #[inline(always)]
    fn run(Row { board, untried }: Row, task: &impl Task<Self>) {
        let (below, rest) =
            (Row::of(board.with_first(untried)), Row { board, untried: untried & (untried - 1) });
        task.accumulate((below.board.columns == 0).into());
        if below.untried != 0 {
            task.spawn::<Self>(below);
        }
        if rest.untried != 0 {
            task.spawn::<Self>(rest);
        }
    }
}

graph! { pub SteppingQueens { totals: u64, procedures: [OneSquare] } }
