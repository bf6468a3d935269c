//! One node of the search: the work of a warp. Its first lane spawns, replies and frees.

use swingletree::{Buffer, Reply, Task, procedure};

use super::cache::{self, Cache, Key};
use super::clause::PackedClause;
use super::residual::{Residual, own};
use super::value::Value;
use super::{Combine, Either, Question, Search, Searched, leaf};

/// Answers a question, or asks smaller ones.
#[procedure(Search, threads = exactly(32), scratch = [u32])]
pub fn branch(question: Question, task: &impl Task) {
    let Question { clauses: given, literal, mut share, mut reply } = question;
    let (is_leader, numbers) = (task.lane() == 0, task.env().numbers());
    let residual = Residual::new(task, task.scratch(), literal);
    let left = residual.propagate(task.shared_cells(given));
    let block = left.map(|left| residual.copy_and_score(task.shared_cells(given), left));
    if is_leader {
        task.release(given);
    }
    let Some(mut block) = block else { return answer(task, reply, share, Value::ZERO) };
    block = residual.without_pure_literals(block);
    let factor = residual.settled_weight();
    if block.is_empty() {
        return answer(task, reply, share, factor);
    }

    let (literal, mut counts) = (residual.best_literal(), residual.count_used());
    if counts[0] > leaf::max_cover(numbers)
        && let Some([connected, others]) = residual.split_off(task.cells(block), literal)
    {
        share /= 2.0;
        if is_leader {
            task.free(block);
            let product = Combine { counts: [Value::ZERO; 2], key: None, factor: numbers.one(), reply };
            let product = task.join::<Combine>(product, 2);
            let others = task.share_block(others, 1);
            task.spawn::<Branch>(Question {
                clauses: others,
                literal: 0,
                share,
                reply: product.field(|it| &it.counts[0]),
            });
            reply = product.field(|it| &it.counts[1]);
        }
        (block, counts) = (connected, residual.count_used());
    }

    let count = if let Some(count) = leaf::count(task, residual, task.cells(block), counts) {
        count
    } else if counts[1] == 0 {
        return find_model(task, block, literal, share, factor, reply);
    } else {
        let key = key(task, block);
        // One lane's reading counts, since another warp may write between theirs.
        let cached = Cache::new(task.cells(task.env().cache)).get(key);
        if !task.broadcast(cached.is_some()) {
            return add_branches(
                task,
                block,
                literal,
                share,
                Combine { counts: [Value::ZERO; 2], key: Some(key), factor, reply },
            );
        }
        cached.unwrap_or(Value::ZERO)
    };
    task.sync();
    if is_leader {
        task.free(block);
    }
    answer(task, reply, share, numbers.multiply(count, factor));
}

#[inline(always)]
fn answer(task: &impl Task<Branch>, reply: Reply<Value>, share: f32, count: Value) {
    if task.lane() == 0 {
        task.accumulate(Searched { decisions: 0, done: share.into() });
        task.reply(reply, count);
    }
}

#[inline(always)]
fn key(task: &impl Task<Branch>, block: Buffer<PackedClause>) -> Key {
    let (clauses, seeds) = (task.cells(block), task.env().seeds);
    let hashes = own(task, clauses.len() as u32).map(|place| cache::hash(clauses.get(place as usize), seeds));
    task.reduce(hashes.fold([0; 2], cache::add), cache::add)
}

/// Asks for the counts under `literal` and under its opposite.
#[inline(always)]
fn add_branches(
    task: &impl Task<Branch>,
    block: Buffer<PackedClause>,
    literal: u32,
    share: f32,
    sum: Combine,
) {
    task.sync();
    if task.lane() == 0 {
        let (sum, clauses, share) = (task.join::<Combine>(sum, 2), task.share_block(block, 2), share / 2.0);
        task.accumulate(Searched { decisions: 1, done: 0.0 });
        task.spawn::<Branch>(Question { clauses, literal, share, reply: sum.field(|sum| &sum.counts[0]) });
        task.spawn::<Branch>(Question {
            clauses,
            literal: literal ^ 1,
            share,
            reply: sum.field(|sum| &sum.counts[1]),
        });
    }
}

/// Asks for a model under `literal`, and leaves its opposite for later.
#[inline(always)]
fn find_model(
    task: &impl Task<Branch>,
    block: Buffer<PackedClause>,
    literal: u32,
    share: f32,
    factor: Value,
    reply: Reply<Value>,
) {
    task.sync();
    if task.lane() == 0 {
        let second =
            Question { clauses: task.share_block(block, 2), literal: literal ^ 1, share: 0.0, reply };
        let reply = task
            .join::<Either>(Either { first: Value::ZERO, second, factor }, 1)
            .field(|either| &either.first);
        task.accumulate(Searched { decisions: 1, done: 0.0 });
        task.spawn::<Branch>(Question { literal, share, reply, ..second });
    }
}
