pub mod chess;

use chess::{Move, Moves, Position};
use swingletree::{Map, Payload, Task, Totals, graph, procedure};

/// The positions after some moves, and how many paths lead to each. The key is the whole position.
pub type Ply = Map<Position, u64>;

/// With a table, the job plays one move and merges the positions there. Without, it goes to the full depth.
#[derive(Clone, Copy, Payload)]
pub struct Goal(pub Option<Ply>);

#[derive(Clone, Copy, Payload, Totals)]
pub struct Counts {
    pub paths: u128,
    /// Those in the table.
    pub positions: usize,
}

#[derive(Clone, Copy, Payload)]
pub struct Node {
    pub position: Position,
    /// How many lead to it.
    pub paths: u64,
    /// The moves to go: two or more.
    pub depth: u8,
}

/// Goes on from one slot of a ply.
#[procedure(Perft, kind = Range)]
pub fn open(ply: Ply, depth: u8, task: &impl Task) {
    if let Some((position, paths)) = task.map(ply).slot(task.index()) {
        task.spawn::<List>(Node { position, paths, depth });
    }
}

/// Positions differ in their numbers of moves. With a task for each, no lane waits for another's.
#[procedure(Perft)]
pub fn list(node: Node, task: &impl Task) {
    let mut moves = Moves::default();
    for chosen in node.position.targets().moves() {
        if moves.push(chosen) {
            task.spawn_each::<Play>(node, core::mem::take(&mut moves));
        }
    }
    task.spawn_each::<Play>(node, moves);
}

#[procedure(Perft, each = Moves)]
pub fn play(Node { position, paths, depth }: Node, chosen: Move, task: &impl Task) {
    let position = position.play(chosen);
    if let Goal(Some(table)) = *task.env() {
        let is_new = task.map(table).entry(position).fetch_add(0, paths) == 0;
        task.accumulate(Counts { paths: paths.into(), positions: is_new.into() });
    } else if depth == 2 {
        task.accumulate(Counts {
            paths: u128::from(paths) * u128::from(position.targets().count),
            positions: 0,
        });
    } else {
        task.spawn::<List>(Node { position, paths, depth: depth - 1 });
    }
}

graph! { pub Perft { env: Goal, totals: Counts, procedures: [Open, List, Play] } }
