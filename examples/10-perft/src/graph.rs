pub mod chess;

use chess::{Move, Position};
use swingletree::{Cells, Map, Payload, Task, TaskOf, Totals, graph, procedure};

/// The positions after some moves, and how many paths lead to each. The key is the whole position.
pub type Ply = Map<Position, u64>;

/// The slots of a ply that one task opens.
pub const SLOTS: u64 = 2048;
/// The moves that a task lists at a time.
const LIST: usize = 1536;

#[derive(Clone, Copy, Payload)]
pub struct Goal {
    /// With a table, the job plays one move and merges the positions there. Without, it goes to the full depth.
    pub table: Option<Ply>,
}

#[derive(Clone, Copy, Payload, Totals)]
pub struct Counts {
    pub paths: u128,
    /// Those in the table.
    pub positions: usize,
}

/// A position, and how many paths lead to it.
#[derive(Clone, Copy, Default, Payload)]
pub struct Node(Position, u64);

fn children(Node(position, paths): Node) -> impl Iterator<Item = Node> {
    position.targets().moves().map(move |chosen| Node(position.play(chosen), paths))
}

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
    match (task.env().table, depth) {
        (Some(table), _) => play_all(nodes, task.scratch(), task, |Node(position, paths)| {
            let is_new = task.map(table).entry(position).fetch_add(0, paths) == 0;
            task.accumulate(Counts { paths: paths.into(), positions: is_new.into() });
        }),
        (None, 2) => play_all(nodes, task.scratch(), task, |node| count_moves(node, task)),
        (None, 3) => play_all(nodes.flat_map(children), task.scratch(), task, |node| count_moves(node, task)),
        (None, _) => nodes.for_each(|node| task.spawn::<Search>(Search { node, depth })),
    }
}

/// `depth` is four or more.
#[procedure(Perft, threads = preferably(32), scratch = [u32; LIST])]
pub fn search(node: Node, depth: u8, task: &impl Task) {
    let own = children(node).skip(task.lane() as usize).step_by(task.size() as usize);
    match depth {
        4 => play_all(own.flat_map(children), task.scratch(), task, |node| count_moves(node, task)),
        _ => own.for_each(|node| task.spawn::<Search>(Search { node, depth: depth - 1 })),
    }
}

fn count_moves(Node(position, paths): Node, task: &impl TaskOf<Perft>) {
    task.accumulate(Counts { paths: u128::from(paths) * u128::from(position.targets().count), positions: 0 });
}

/// Visits the children of each thread's `nodes`. Positions differ in their numbers of moves, so the
/// threads put the moves of one node each in a list, and share that out evenly.
fn play_all(
    mut nodes: impl Iterator<Item = Node>,
    list: Cells<u32>,
    task: &impl TaskOf<Perft>,
    visit: impl Fn(Node),
) {
    loop {
        let next = nodes.next();
        if !task.any(next.is_some()) {
            return;
        }
        // An empty board has no moves.
        let node = next.unwrap_or_default();
        let targets = node.0.targets();
        let end = task.scan(targets.count, |left, right| left + right);
        let total = task.shuffle(end, task.size() - 1);
        for start in (0..total).step_by(LIST) {
            let len = (total - start).min(LIST as u32);
            let places = (end - targets.count..end).map(|place| place.wrapping_sub(start));
            for (place, chosen) in places.zip(targets.moves()).filter(|(place, _)| *place < len) {
                list.set(place as usize, task.lane() << 16 | u32::from(chosen));
            }
            task.sync();
            for place in (0..len).step_by(task.size() as usize).map(|first| first + task.lane()) {
                let entry = list.get(place.min(len - 1) as usize);
                let Node(position, paths) = task.shuffle(node, entry >> 16);
                if place < len {
                    visit(Node(position.play(entry as Move), paths));
                }
            }
            task.sync();
        }
    }
}

graph! { pub Perft { env: Goal, totals: Counts, procedures: [Seed, Open, Search], registers: 168 } }
