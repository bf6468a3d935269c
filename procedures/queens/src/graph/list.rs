//! A search that remembers where its queens stand, and sends each solution to the host.

use bytemuck::{Pod, Zeroable};
use swingletree::{Procedure, Task, graph};

use super::Board;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Partial {
    pub board: Board,
    /// The column of each row's queen.
    pub queens: [u8; 32],
    pub untried: u64,
}

pub struct Extend;

impl Procedure for Extend {
    type Graph = Listing;
    type Payload = Partial;
    type Scratch = ();
    const SELF_CONTAINED: bool = true;

    fn run(partial: Partial, task: &impl Task<Self>) {
        let column = partial.untried.trailing_zeros();
        let (board, mut queens) = (partial.board.with_next(1 << column), partial.queens);
        queens[partial.board.next_row() as usize] = column as u8;
        if board.is_full() {
            task.emit(queens);
        } else if board.free() != 0 {
            task.spawn::<Extend>(Partial { board, queens, untried: board.free().into() });
        }
        if partial.untried != 1 << column {
            task.spawn::<Extend>(Partial { untried: partial.untried ^ 1 << column, ..partial });
        }
    }
}

graph! { pub Listing { output: [u8; 32], procedures: [Extend] } }
