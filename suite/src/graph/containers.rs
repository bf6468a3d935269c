//! Tasks that share sets, a map and a vector, and the cells' ordered and wide atomics.

use swingletree::{Buffer, Input, Map, Payload, Set, Task, TaskOf, Vector, fence, graph, procedure};

#[derive(Clone, Copy, Payload)]
pub struct Stores {
    pub odd: Set<[u8; 3]>,
    pub narrow: Set<u32>,
    pub medium: Set<u64>,
    pub wide: Set<[u64; 2]>,
    pub long: Set<Long>,
    pub visits: Map<u32, u64>,
    pub squares: Map<[u8; 21], u64>,
    pub log: Vector<[u32; 3]>,
}

#[derive(Clone, Copy, Debug, Payload, PartialEq, Eq, PartialOrd, Ord)]
pub struct Long {
    low: Option<u8>,
    high: [u32; 4],
}

/// The key of a number's square.
pub fn name(number: u32) -> [u8; 21] {
    core::array::from_fn(|index| if index < 18 { 0 } else { number.to_le_bytes()[index - 18] })
}

/// A different key of each kind for each number below 2^24. Among them are zeros, and wide keys with a zero half.
pub fn keys(number: u32) -> ([u8; 3], u32, u64, [u64; 2], Long) {
    let ([first, second, third, _], wide) = (number.to_le_bytes(), u64::from(number));
    let halves = [if number.is_multiple_of(3) { 0 } else { wide }, if number % 3 == 1 { 0 } else { wide }];
    (
        [first, second, third],
        number,
        wide << 32,
        halves,
        Long { high: [0, 0, 0, number / 4], low: (!number.is_multiple_of(4)).then_some(number as u8 % 4) },
    )
}

/// The containers that tasks add each number to, but for `visits`.
pub const KINDS: u64 = 6;

fn add_number(number: u32, task: &impl TaskOf<Containers>) {
    let (stores, (odd, narrow, medium, wide, long)) = (task.env(), keys(number));
    let square = u64::from(number).pow(2);
    let is_new = [
        task.set(stores.odd).insert(odd),
        task.set(stores.narrow).insert(narrow),
        task.set(stores.medium).insert(medium),
        task.set(stores.wide).insert(wide),
        task.set(stores.long).insert(long),
        task.map(stores.squares).insert(name(number), square),
    ];
    assert!(task.map(stores.squares).get(name(number)) == Some(square));
    task.accumulate(is_new.into_iter().map(u64::from).sum());
    task.map(stores.visits).entry(number).fetch_add(0, 1);
    task.spawn::<Reread>([task.vector(stores.log).push([number; 3]) as u32, number]);
}

/// Adds its index over the payload, so that neighbouring lanes race for a key. The totals count new keys.
#[procedure(Containers, kind = Range)]
pub fn add(repeats: u32, task: &impl Task) {
    add_number(task.index() as u32 / repeats, task);
}

/// Adds all the numbers below its payload, in one batch.
#[procedure(Containers)]
pub fn add_all(end: u32, task: &impl Task) {
    (0..end).for_each(|number| add_number(number, task));
}

#[procedure(Containers)]
pub fn reread([index, number]: [u32; 2], task: &impl Task) {
    assert!(task.vector(task.env().log).get(index as usize) == [number; 3]);
}

/// Appends up to 36 numbered items to one of two vectors, from only some of a warp's lanes.
#[procedure(Containers, kind = Range)]
pub fn append(even: Vector<[u32; 2]>, odd: Vector<[u32; 2]>, task: &impl Task) {
    let number = task.index() as u32;
    if !number.is_multiple_of(5) {
        let vector = task.vector(if number.is_multiple_of(2) { even } else { odd });
        let places = vector.extend((0..number % 37).map(|item| [number, item]));
        assert!(places.map(|place| vector.get(place)).eq((0..number % 37).map(|item| [number, item])));
    }
}

/// Counts the containers that have its index.
#[procedure(Containers, kind = Range)]
pub fn find(task: &impl Task) {
    let (stores, (odd, narrow, medium, wide, long)) = (task.env(), keys(task.index() as u32));
    let found = [
        task.set(stores.odd).contains(odd),
        task.set(stores.narrow).contains(narrow),
        task.set(stores.medium).contains(medium),
        task.set(stores.wide).contains(wide),
        task.set(stores.long).contains(long),
        task.map(stores.squares).get(name(task.index() as u32)).is_some(),
    ];
    task.accumulate(found.into_iter().map(u64::from).sum());
}

/// Sums one more than each key of `narrow`, or if the payload is 1 each key of `visits` times its value.
#[procedure(Containers, kind = Range)]
pub fn visit(of_map: u32, task: &impl Task) {
    task.accumulate(match of_map {
        0 => task.set(task.env().narrow).slot(task.index()).map_or(0, |key| u64::from(key) + 1),
        _ => {
            task.map(task.env().visits).slot(task.index()).map_or(0, |(key, visits)| u64::from(key) * visits)
        }
    });
}

/// Adds 1 to the low half of a cell and 3 to its high half, at once.
#[procedure(Containers, kind = Range)]
pub fn step(cell: Buffer<u128>, task: &impl Task) {
    let mut old = 0;
    while let Err(found) = task.cells(cell).compare_exchange(0, old, old + 1 + (3 << 64)) {
        assert!(found >> 64 == 3 * u128::from(found as u64), "a torn value");
        old = found;
    }
}

/// Lowers the first cell, and raises the second, to its index less 100.5.
#[procedure(Containers, kind = Range)]
pub fn bound(bounds: Buffer<f64>, task: &impl Task) {
    let (bounds, value) = (task.cells(bounds), task.index() as f64 - 100.5);
    let narrow = bounds.slice(2..3).cast::<f32>();
    bounds.fetch_min(0, value);
    bounds.fetch_max(1, value);
    narrow.fetch_min(0, value as f32);
    narrow.fetch_max(1, -1.0 - value.abs() as f32);
}

/// Publishes a message, and reads its neighbour's if that is published. The last cell counts the tasks, and the last of those
/// sums all messages.
#[procedure(Containers, kind = Range)]
pub fn publish(cells: Buffer<u32>, task: &impl Task) {
    let (cells, own) = (task.cells(cells), 2 * task.index() as usize);
    let count = cells.len() / 2;
    cells.set(own, 7);
    cells.store_release(own + 1, 1);
    assert!(cells.load_acquire((own ^ 2) + 1) == 0 || cells.get(own ^ 2) == 7);
    fence();
    if cells.fetch_add(2 * count, 1) as usize == count - 1 {
        fence();
        task.accumulate((0..count).map(|index| u64::from(cells.get(2 * index))).sum());
    }
}

/// Doubles the first cell, and pauses the job until that is over 100.
#[procedure(Containers)]
pub fn double(cell: Buffer<u32>, task: &impl Task) {
    let value = 2 * task.cells(cell).get(0);
    task.cells(cell).set(0, value);
    if value <= 100 {
        task.pause();
        task.spawn::<Self>(cell);
    }
}

#[procedure(Containers, kind = Range)]
pub fn sum(values: Input<u32>, task: &impl Task) {
    task.accumulate(task.read(values)[task.index() as usize].into());
}

graph! {
    pub Containers {
        env: Stores,
        totals: u64,
        procedures: [Add, Append, AddAll, Reread, Find, Visit, Step, Bound, Publish, Double, Sum],
        registers: 96,
    }
}
