//! Recursions whose results come back through joins.

use bytemuck::{Pod, Zeroable};
use swingletree::{Kind, Procedure, Reply, Task, Threads, graph};

use super::{Ids, Setup, hash, mark};

/// A knob that makes the recursion a chain, with a join waiting at every level.
pub const CHAIN: u32 = 1;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Call {
    pub ids: Ids,
    pub sum: Reply<u64>,
}

/// Replies with the sum of its ids. Its continuation takes the mark `cells.len()` after its own.
pub struct Sum;

impl Procedure for Sum {
    type Graph = Joins;
    type Payload = Call;
    type Scratch = ();

    fn run(call: Call, task: &impl Task<Self>) {
        let Call { ids, sum } = call;
        if ids.is_empty() {
            return task.reply(sum, 0);
        }
        mark(task, ids.first);
        task.cells(task.env().cells).set(ids.first as usize, !ids.first);
        let parts = match task.env().knob {
            CHAIN => [Ids::below(0), ids.rest()],
            _ => ids.rest().cut(task.env().seed),
        };
        let join = task.join::<Add>(Sums { parts: [0; 2], call, unused: 0 }, 2);
        task.spawn::<Self>(Call { ids: parts[0], sum: join.field(|sums| &sums.parts[0]) });
        task.spawn::<Self>(Call { ids: parts[1], sum: join.field(|sums| &sums.parts[1]) });
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sums {
    parts: [u64; 2],
    call: Call,
    unused: u32,
}

pub struct Add;

impl Procedure for Add {
    type Graph = Joins;
    type Payload = Sums;
    type Scratch = ();
    const KIND: Kind = Kind::Continuation;

    fn run(Sums { parts, call, .. }: Sums, task: &impl Task<Self>) {
        let (ids, cells) = (call.ids, task.cells(task.env().cells));
        mark(task, cells.len() as u32 + ids.first);
        for id in [ids.end - 1, ids.first + hash(ids.end, ids.first) % ids.len()] {
            assert!(cells.get(id as usize) == !id, "a descendant's write is not visible");
        }
        let sum = u64::from(ids.first) + parts[0] + parts[1];
        assert!(sum == ids.sum());
        if call.sum.is_none() {
            task.accumulate(sum);
        }
        task.reply(call.sum, sum);
    }
}

const FIELDS: usize = 24;

/// Each of its threads makes several joins in one batch, with from none to `FIELDS` children.
pub struct Scatter;

impl Scatter {
    pub const JOINS: u32 = 12;
}

impl Procedure for Scatter {
    type Graph = Joins;
    type Payload = u32;
    type Scratch = ();
    const THREADS: Threads = Threads::preferably(4);

    fn run(number: u32, task: &impl Task<Self>) {
        for id in
            (number * Self::JOINS + task.lane()..(number + 1) * Self::JOINS).step_by(task.size() as usize)
        {
            let len = hash(id, task.env().seed) % (FIELDS as u32 + 1);
            let join = task.join::<Gather>(Row { id, len, fields: [0; FIELDS] }, len);
            for place in 0..len {
                let field = join.field(|row| &row.fields[place as usize]);
                task.spawn::<Answer>(Question { field, value: hash(id, place) });
            }
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Question {
    field: Reply<u32>,
    value: u32,
}

pub struct Answer;

impl Procedure for Answer {
    type Graph = Joins;
    type Payload = Question;
    type Scratch = ();

    fn run(Question { field, value }: Question, task: &impl Task<Self>) {
        task.reply(field, value);
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    id: u32,
    len: u32,
    fields: [u32; FIELDS],
}

pub struct Gather;

impl Procedure for Gather {
    type Graph = Joins;
    type Payload = Row;
    type Scratch = ();
    const THREADS: Threads = Threads::preferably(8);
    const KIND: Kind = Kind::Continuation;

    fn run(row: Row, task: &impl Task<Self>) {
        for place in (task.lane()..FIELDS as u32).step_by(task.size() as usize) {
            assert!(row.fields[place as usize] == if place < row.len { hash(row.id, place) } else { 0 });
        }
        mark(task, row.id);
    }
}

/// Makes a join that waits for two replies, and gives it as many as its payload says.
pub struct Miscount;

impl Procedure for Miscount {
    type Graph = Joins;
    type Payload = u32;
    type Scratch = ();

    fn run(replies: u32, task: &impl Task<Self>) {
        let join = task.join::<Gather>(Row::zeroed(), 2);
        (0..replies).for_each(|_| task.reply(join.done(), ()));
    }
}

graph! { pub Joins { env: Setup, totals: u64, procedures: [Sum, Add, Scatter, Answer, Gather, Miscount] } }
