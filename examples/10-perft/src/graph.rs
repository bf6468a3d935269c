pub mod chess;

use chess::{Move, Position};
use swingletree::{Cells, Map, Payload, Task, TaskOf, Totals, graph, procedure};

/// The positions after some moves, and how many paths lead to each. The key is the whole position.
pub type Ply = Map<Position, u64>;

/// The slots of a ply that one task opens.
pub const SLOTS: u64 = 2048;
/// The moves that a task lists at a time.
const LIST: usize = 1536;

/// With a table, the job plays one move and merges the positions there. Without, it goes to the full depth.
#[derive(Clone, Copy, Payload)]
pub struct Goal(pub Option<Ply>);

#[derive(Clone, Copy, Payload, Totals)]
pub struct Counts {
    pub paths: u128,
    /// Those in the table.
    pub positions: usize,
}

/// A position, and how many paths lead to it.
#[derive(Clone, Copy, Default, Payload)]
pub struct Node(Position, u64);

#[procedure(Perft)]
pub fn seed(ply: Ply, position: Position, task: &impl Task) {
    task.map(ply).insert(position, 1);
}

/// Goes on from a part of a ply, which has `depth` moves to go: two or more.
#[procedure(Perft, kind = Range, threads = preferably(32), scratch = [u32; LIST])]
pub fn open(ply: Ply, slots: u64, depth: u8, task: &impl Task) {
    let first = task.index() * SLOTS;
    let own = (first + u64::from(task.lane())..slots.min(first + SLOTS)).step_by(task.size() as usize);
    let nodes =
        own.filter_map(|slot| task.map(ply).slot(slot)).map(|(position, paths)| Node(position, paths));
    descend(nodes, depth, task.scratch(), task);
}

/// `depth` is three or more.
#[procedure(Perft, threads = preferably(32), scratch = [u32; LIST])]
pub fn search(node: Node, depth: u8, task: &impl Task) {
    let (Node(position, paths), targets) = (node, node.0.targets());
    let own = (task.lane()..targets.count).step_by(task.size() as usize);
    let children = own.map(|number| Node(position.play(targets.nth(number)), paths));
    descend(children, depth - 1, task.scratch(), task);
}

/// Goes on from each thread's `nodes`. Positions differ in their numbers of moves, so for the last two plies the
/// threads put the moves of one node each in a list, and share that out evenly.
fn descend(mut nodes: impl Iterator<Item = Node>, depth: u8, list: Cells<u32>, task: &impl TaskOf<Perft>) {
    if depth > 2 && task.env().0.is_none() {
        return nodes.for_each(|node| task.spawn::<Search>(Search { node, depth }));
    }
    // No paths lead to the empty board, which has no moves.
    let mut node = nodes.next().unwrap_or_default();
    while task.any(node.1 != 0) {
        let targets = node.0.targets();
        let end = task.scan(targets.count, |left, right| left + right);
        let (fits, start, owner) = (end as usize <= LIST, end - targets.count, task.lane() << 16);
        if fits {
            targets.for_each(|number, chosen| list.set((start + number) as usize, owner | u32::from(chosen)));
        }
        task.sync();
        let len = task.shuffle(end, task.count(fits) - 1);
        for place in (0..len).step_by(task.size() as usize).map(|first| first + task.lane()) {
            let entry = list.get(place.min(len - 1) as usize);
            let Node(parent, paths) = task.shuffle(node, entry >> 16);
            if place < len {
                visit(parent.play(entry as Move), paths, task);
            }
        }
        task.sync();
        node = if fits { nodes.next().unwrap_or_default() } else { node };
    }
}

fn visit(position: Position, paths: u64, task: &impl TaskOf<Perft>) {
    let (times, is_new) = match task.env().0 {
        Some(table) => (1, task.map(table).entry(position).fetch_add(0, paths) == 0),
        None => (position.count_moves(), false),
    };
    task.accumulate(Counts { paths: u128::from(paths) * u128::from(times), positions: is_new.into() });
}

graph! { pub Perft { env: Goal, totals: Counts, procedures: [Seed, Open, Search], registers: 168 } }
