//! Counts a few variables from their truth table. Each lane takes a word of 64 assignments at a time.

use swingletree::{Cells, TaskOf};

use super::Search;
use super::clause::PackedClause;
use super::residual::Residual;
use super::value::{Semiring, Value};

const WORD_VARIABLES: u32 = 6;

/// With no more, the projected variables or the existential ones fit within a word. Weights are summed a model at
/// a time, so they get one word for each lane.
#[inline(always)]
pub fn max_variables(numbers: Semiring) -> u32 {
    if numbers == Semiring::Integers { 2 * WORD_VARIABLES + 1 } else { WORD_VARIABLES + 5 }
}

/// The assignments within a word in which this bit is 0.
#[inline(always)]
fn without_bit(bit: u32) -> u64 {
    match bit {
        0 => 0x5555_5555_5555_5555,
        1 => 0x3333_3333_3333_3333,
        2 => 0x0f0f_0f0f_0f0f_0f0f,
        3 => 0x00ff_00ff_00ff_00ff,
        4 => 0x0000_ffff_0000_ffff,
        _ => 0x0000_0000_ffff_ffff,
    }
}

/// The count of `clauses`, which have `used` variables of which `projected` are.
#[inline(always)]
pub fn count<T: TaskOf<Search>>(
    task: &T,
    residual: Residual<T>,
    clauses: Cells<PackedClause>,
    [used, projected]: [u32; 2],
) -> Value {
    // Few projected variables take the lowest bits, and all words are ORed. Otherwise the existential ones do.
    let has_few = projected <= WORD_VARIABLES;
    let first = if has_few { 0 } else { used - projected };
    let existential_in_word = if has_few { projected..used.min(WORD_VARIABLES) } else { 0..first };
    let (bits, variables) = residual.into_numbering(first, used);
    let (numbers, weights) = (task.env().numbers(), task.read(task.env().weights));

    let weigh = |word: u32, models: u64| {
        let project = |models: u64, bit| (models | models >> (1 << bit)) & without_bit(bit);
        let (mut models, mut sum) = (existential_in_word.clone().fold(models, project), Value::ZERO);
        if weights.is_empty() {
            return numbers.natural(models.count_ones());
        }
        while models != 0 {
            let model = word << WORD_VARIABLES | models.trailing_zeros();
            let weight = |bit: u32| weights[(2 * variables.get(bit as usize) + (model >> bit & 1)) as usize];
            let product = (first..first + projected)
                .map(weight)
                .fold(numbers.one(), |all, next| numbers.multiply(all, next));
            (sum, models) = (numbers.add(sum, product), models & (models - 1));
        }
        sum
    };
    let (words, mut start, mut sum, mut any) = (1 << used.saturating_sub(WORD_VARIABLES), 0, Value::ZERO, 0);
    while start < words {
        let word = start + task.lane();
        let models = models(task, clauses, bits, word) & u64::MAX >> (64 - (1 << used.min(WORD_VARIABLES)));
        if word < words && has_few {
            any |= models;
        } else if word < words {
            sum = numbers.add(sum, weigh(word, models));
        }
        start += task.size();
    }
    match has_few {
        true => weigh(0, task.reduce(any, |one, other| one | other)),
        false => task.reduce(sum, |one, other| numbers.add(one, other)),
    }
}

/// One word of the truth table. Each lane decodes a clause, and then all apply each lane's.
#[inline(always)]
fn models(task: &impl TaskOf<Search>, clauses: Cells<PackedClause>, bits: Cells<u8>, word: u32) -> u64 {
    // The literals beyond a word that hold in this one: the negative ones low, and the positive ones high.
    let holding = word << 16 | !word & 0xffff;
    let (mut models, mut start, count) = (u64::MAX, 0, clauses.len() as u32);
    while start < count {
        let (place, mut within, mut beyond) = (start + task.lane(), 0, 0u32);
        let clause = if place < count { clauses.get(place as usize) } else { PackedClause::EMPTY };
        for literal in clause.literals() {
            match u32::from(bits.get(literal as usize / 2)) {
                bit @ ..WORD_VARIABLES => {
                    within |= if literal % 2 == 0 { without_bit(bit) } else { !without_bit(bit) }
                }
                bit => beyond |= 1 << (bit - WORD_VARIABLES + literal % 2 * 16),
            }
        }
        for lane in 0..task.size().min(count - start) {
            let (within, beyond) = (task.shuffle(within, lane), task.shuffle(beyond, lane));
            models &= if beyond & holding == 0 { within } else { u64::MAX };
        }
        start += task.size();
    }
    models
}
