//! Ranges of every order and width, alone and under joins.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use swingletree::{Kind, Order, Procedure, Reply, Task, Threads, graph};

use super::{Exactly, Ids, Preferably, Setup, Width, hash, mark};

/// The index of task 0, so that ranges cross from 32 bits to 64.
pub const BASE: u64 = (1 << 32) - 100;

/// Marks its index, signs its cell, and adds its number to the reply's field; some leave that to
/// a child.
pub struct Visit<W, const ORDER: u32>(PhantomData<W>);

impl<W: Width, const ORDER: u32> Procedure for Visit<W, ORDER> {
    type Graph = Ranges;
    type Payload = Reply<u64>;
    type Scratch = ();
    const THREADS: Threads = W::THREADS;
    const ORDER: Order = [Order::NewestFirst, Order::OldestFirst, Order::Priority][ORDER as usize];
    const KIND: Kind = Kind::Range;

    fn run(sum: Reply<u64>, task: &impl Task<Self>) {
        let id = (task.index() - BASE) as u32;
        assert!(task.all(task.broadcast(id) == id));
        mark(task, id);
        if task.lane() != task.size() - 1 {
            return;
        }
        task.cells(task.env().cells).set(id as usize, !id);
        if id.is_multiple_of(16) {
            task.share(sum, 1);
            task.spawn::<Late>(Debt { sum, id });
        } else {
            task.contribute(sum, u64::from(id));
        }
    }

    fn priority(sum: &Reply<u64>, setup: &Setup, _: u64) -> u32 {
        hash(bytemuck::cast(*sum), setup.seed)
    }
}

pub type Newest = Visit<Exactly<1>, 0>;
pub type Oldest = Visit<Exactly<1>, 1>;
pub type Ranked = Visit<Preferably<2>, 2>;
pub type Grouped = Visit<Exactly<5>, 0>;
pub type Teamed = Visit<Preferably<64>, 1>;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Debt {
    sum: Reply<u64>,
    id: u32,
}

pub struct Late;

impl Procedure for Late {
    type Graph = Ranges;
    type Payload = Debt;
    type Scratch = ();

    fn run(Debt { sum, id }: Debt, task: &impl Task<Self>) {
        task.contribute(sum, u64::from(id));
        task.reply(sum.done(), ());
    }
}

/// Cuts its ids into pieces of at most `knob`, and each piece into two ranges under one join.
pub struct Divide;

impl Procedure for Divide {
    type Graph = Ranges;
    type Payload = Ids;
    type Scratch = ();

    fn run(ids: Ids, task: &impl Task<Self>) {
        let seed = task.env().seed;
        if ids.len() > task.env().knob {
            let middle = ids.rest().cut(seed)[0].end.min(ids.end - 1);
            task.spawn::<Self>(Ids { end: middle, ..ids });
            return task.spawn::<Self>(Ids { first: middle, ..ids });
        }
        let sum = task.join::<Audit>(Piece { sum: 0, ids }, 1).field(|piece| &piece.sum);
        task.share(sum, 1);
        for part in ids.cut(seed) {
            let (range, done) = (BASE + u64::from(part.first)..BASE + u64::from(part.end), sum.done());
            match hash(part.end, seed) % 5 {
                0 => task.spawn_range_then::<Newest>(sum, range, done),
                1 => task.spawn_range_then::<Oldest>(sum, range, done),
                2 => task.spawn_range_then::<Ranked>(sum, range, done),
                3 => task.spawn_range_then::<Grouped>(sum, range, done),
                _ => task.spawn_range_then::<Teamed>(sum, range, done),
            }
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Piece {
    sum: u64,
    ids: Ids,
}

/// Checks a piece's sum and cells, and adds its length to the totals.
pub struct Audit;

impl Procedure for Audit {
    type Graph = Ranges;
    type Payload = Piece;
    type Scratch = ();
    const THREADS: Threads = Threads::preferably(64);
    const KIND: Kind = Kind::Continuation;

    fn run(Piece { sum, ids }: Piece, task: &impl Task<Self>) {
        assert!(sum == ids.sum());
        for id in (ids.first + task.lane()..ids.end).step_by(task.size() as usize) {
            assert!(task.cells(task.env().cells).get(id as usize) == !id);
            task.accumulate(1);
        }
    }
}

/// Looks for an index whose hash is a multiple of `knob`, and then cancels the job.
pub struct Seek;

impl Procedure for Seek {
    type Graph = Ranges;
    type Payload = ();
    type Scratch = ();
    const KIND: Kind = Kind::Range;

    fn run((): (), task: &impl Task<Self>) {
        task.accumulate(1);
        if Self::finds(task.index(), task.env().knob) {
            task.emit(task.index());
            task.cancel();
        }
    }
}

impl Seek {
    #[inline(always)]
    pub fn finds(index: u64, odds: u32) -> bool {
        hash(index as u32, (index >> 32) as u32).checked_rem(odds) == Some(0)
    }
}

/// Spawns a range of one [`Seek`], and on top of that some of one length.
pub struct Pile;

impl Procedure for Pile {
    type Graph = Ranges;
    type Payload = [u32; 2];
    type Scratch = ();

    fn run([ranges, len]: [u32; 2], task: &impl Task<Self>) {
        task.spawn_range::<Seek>((), 0..1);
        (0..ranges).for_each(|_| task.spawn_range::<Seek>((), 0..len.into()));
    }
}

graph! {
    pub Ranges {
        env: Setup,
        totals: u64,
        output: u64,
        procedures: [Newest, Oldest, Ranked, Grouped, Teamed, Late, Divide, Audit, Seek, Pile],
    }
}
