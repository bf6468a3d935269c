//! The search as a graph, for a formula that is small but wide. It learns no clauses, and makes up for that with
//! thousands of warps.
//!
//! [`Branch`] assigns a literal, propagates, and copies what is left of the clauses to the heap. It splits off one
//! connected component, and counts that from a truth table, from the cache, or by two more branches. [`Combine`]
//! joins the counts of two tasks.

mod branch;
mod cache;
mod clause;
mod cover;
mod leaf;
mod residual;
mod value;

use swingletree::{Buffer, Input, Payload, Reply, Shared, Task, Totals, graph, procedure};

pub use self::branch::Branch;
pub use self::cache::Entry;
use self::cache::{Cache, Key};
pub use self::clause::{MAX_LITERALS, MAX_VARIABLES, PackedClause};
pub use self::residual::{MAX_OCCURRENCES, scratch_words};
pub use self::value::{Semiring, Value};

/// A formula. Its variables are numbered from 1, and the existential ones are last.
#[derive(Clone, Copy, Payload)]
pub struct Problem {
    pub clauses: Input<PackedClause>,
    /// For each literal, or none if all are 1.
    pub weights: Input<Value>,
    /// Its length is a power of two.
    pub cache: Buffer<Entry>,
    /// Random, for the cache's keys.
    pub seeds: [u64; 2],
    pub first_existential: u32,
    /// One past the last variable.
    pub end: u32,
}

impl Problem {
    #[inline(always)]
    pub fn numbers(&self) -> Semiring {
        if self.weights.is_empty() { Semiring::Integers } else { Semiring::Floats }
    }
}

#[derive(Clone, Copy, Payload, Totals)]
pub struct Searched {
    pub decisions: u64,
    /// The share of the tree that is done, as if all branches were equal.
    pub done: f64,
}

/// Asks for the count of the variables of `clauses`, with `literal` true unless it is 0.
#[derive(Clone, Copy, Payload)]
pub struct Question {
    clauses: Shared<PackedClause>,
    literal: u32,
    /// See [`Searched::done`].
    share: f32,
    reply: Reply<Value>,
}

/// Copies the formula to the heap, and asks for its count.
#[procedure(Search)]
pub fn start(task: &impl Task) {
    let clauses = task.read(task.env().clauses);
    let block = task.alloc(clauses.len());
    clauses.iter().enumerate().for_each(|(place, &clause)| task.cells(block).set(place, clause));
    let reply = task.join::<Finish>(Value::ZERO, 1).field(|count| count);
    task.spawn::<Branch>(Question { clauses: task.share_block(block, 1), literal: 0, share: 1.0, reply });
}

#[procedure(Search, kind = Continuation)]
pub fn finish(count: Value, task: &impl Task) {
    task.emit(count);
}

/// Multiplies the counts of two components, or else adds those of two branches and caches the sum under `key`.
/// Then it replies with that times `factor`.
#[procedure(Search, kind = Continuation)]
pub fn combine(counts: [Value; 2], key: Option<Key>, factor: Value, reply: Reply<Value>, task: &impl Task) {
    let (numbers, [one, other]) = (task.env().numbers(), counts);
    let count = if key.is_some() { numbers.add(one, other) } else { numbers.multiply(one, other) };
    if let Some(key) = key {
        Cache::new(task.cells(task.env().cache)).insert(key, count);
    }
    if numbers.has_overflowed(count) {
        task.cancel();
    }
    task.reply(reply, numbers.multiply(count, factor));
}

/// Follows the first branch of a component with no projected variable, which counts as 1 or 0. The `second` is
/// needed only if the first has no model.
#[procedure(Search, kind = Continuation)]
pub fn either(first: Value, second: Question, factor: Value, task: &impl Task) {
    if first.is_zero() {
        let one = task.env().numbers().one();
        let product = Combine { counts: [Value::ZERO, one], key: None, factor, reply: second.reply };
        let reply = task.join::<Combine>(product, 1).field(|product| &product.counts[0]);
        task.spawn::<Branch>(Question { reply, ..second });
    } else {
        task.release(second.clauses);
        task.reply(second.reply, factor);
    }
}

// A branch mostly waits for loads, so more warps gain more than the spills cost.
graph! {
    pub Search {
        env: Problem,
        totals: Searched,
        output: Value,
        procedures: [Start, Branch, Combine, Either, Finish],
        registers: 64,
    }
}
