//! Counts a few variables from the truth table of their [cover](super::cover). Each lane takes a word of 64 of the
//! cover's assignments at a time. Under each, a variable outside the cover has two values left, one or none.

use bytemuck::{Pod, Zeroable};
use swingletree::{Cells, TaskOf};

use super::Search;
use super::clause::PackedClause;
use super::cover::{MAX_INDEPENDENT, SIZE_BITS, Variables};
use super::residual::{MAX_NUMBERED, Numbering, Residual, SPARE_WORDS, own};
use super::value::{Semiring, Value};

/// The spare words hold a word for each lane, and then the clauses.
const MAX_CLAUSES: usize = (SPARE_WORDS - MAX_NUMBERED as usize) * size_of::<u32>() / size_of::<Clause>();

const WORD_VARIABLES: u32 = 6;
/// A variable's *place* is its bit in an assignment of the cover, or else this plus its rank in the independent set.
const FIRST_INDEPENDENT: u32 = 32;
/// There is a list of clauses for each literal of the independent set, and then this one of all other clauses.
const COVER_LIST: u32 = 2 * MAX_INDEPENDENT;

/// A larger table takes longer than branching does. Weights are summed a model at a time, so they get one word for
/// each lane.
#[inline(always)]
pub fn max_cover(numbers: Semiring) -> u32 {
    if numbers == Semiring::Integers { WORD_VARIABLES + 10 } else { WORD_VARIABLES + 5 }
}

/// A clause's literals in the cover.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
struct Clause {
    /// The assignments within a word that satisfy it.
    within: u64,
    /// Its literals beyond a word: the negative ones low, and the positive ones high.
    beyond: u32,
    /// The next of its list, counting from 1.
    next: u32,
}

/// The count of `clauses`, unless they or their cover are too many. They have `counts[0]` variables, of which
/// `counts[1]` are projected.
#[inline(always)]
pub fn count<T: TaskOf<Search>>(
    task: &T,
    residual: Residual<T>,
    clauses: Cells<PackedClause>,
    counts: [u32; 2],
) -> Option<Value> {
    if counts[0] > MAX_NUMBERED || clauses.len() > MAX_CLAUSES {
        return None;
    }
    let (numbers, numbering) = (task.env().numbers(), residual.into_numbering());
    let neighbours = neighbours(task, &numbering, clauses);
    let [cover, independent] = Variables::new(counts).divide(task, neighbours, numbers == Semiring::Integers);
    let [projected, existential] = [cover.projected, cover.existential].map(u32::count_ones);
    if cover.count() > max_cover(numbers) || projected.min(existential) > WORD_VARIABLES {
        return None;
    }
    Some(Table::new(task, numbering, clauses, cover, independent).count(task))
}

/// The variables that share a clause with this lane's. Each lane adds to the words of its clauses' variables.
#[inline(always)]
fn neighbours(task: &impl TaskOf<Search>, numbering: &Numbering, clauses: Cells<PackedClause>) -> u32 {
    let (all, number) = (numbering.spare, |literal: u32| numbering.numbers.get(literal as usize / 2));
    all.set(task.lane() as usize, 0);
    task.sync();
    for clause in own(task, clauses.len() as u32).map(|index| clauses.get(index as usize)) {
        let members = clause.literals().fold(0, |members, literal| members | 1 << number(literal));
        clause.literals().for_each(|literal| _ = all.fetch_or(number(literal).into(), members));
    }
    task.sync();
    all.get(task.lane() as usize)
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

struct Table<'a> {
    cover: Variables,
    /// Its projected variables come first.
    independent: Variables,
    /// The variable at each place of the cover.
    variables: Cells<'a, u32>,
    /// The first clause of each list, counting from 1. Each lane swaps in the clauses that it decodes.
    heads: Cells<'a, u32>,
    clauses: Cells<'a, Clause>,
}

impl<'a> Table<'a> {
    /// Whether the cover's existential variables take the bits of a word. If they are too many, the projected ones
    /// do, and all words are ORed.
    #[inline(always)]
    fn projects_within_words(&self) -> bool {
        self.cover.existential.count_ones() <= WORD_VARIABLES
    }

    #[inline(always)]
    fn new(
        task: &impl TaskOf<Search>,
        Numbering { numbers: places, variables, spare }: Numbering<'a>,
        clauses: Cells<PackedClause>,
        cover: Variables,
        independent: Variables,
    ) -> Self {
        let (lane, lanes) = (task.lane(), MAX_NUMBERED as usize);
        let (heads, rest) = (spare.slice(0..lanes), spare.slice(lanes..SPARE_WORDS));
        let table = Self { cover, independent, variables, heads, clauses: rest.cast() };
        let (variable, place) = (variables.get(lane as usize), table.place(lane));
        task.sync();
        heads.set(lane as usize, 0);
        if let Some(place) = place {
            places.set(variable as usize, place as u8);
            if place < FIRST_INDEPENDENT {
                variables.set(place as usize, variable);
            }
        }
        task.sync();
        own(task, clauses.len() as u32)
            .for_each(|index| table.insert(index, clauses.get(index as usize), places));
        task.sync();
        table
    }

    /// `None` if no variable has this number.
    #[inline(always)]
    fn place(&self, number: u32) -> Option<u32> {
        let Variables { projected, existential } = self.cover;
        let [low, high] =
            if self.projects_within_words() { [existential, projected] } else { [projected, existential] };
        let rank = |set: u32| (set >> number & 1 == 1).then_some((set & ((1 << number) - 1)).count_ones());
        rank(low)
            .or(rank(high).map(|rank| low.count_ones() + rank))
            .or(rank(self.independent.projected | self.independent.existential)
                .map(|rank| FIRST_INDEPENDENT + rank))
    }

    #[inline(always)]
    fn insert(&self, index: u32, clause: PackedClause, places: Cells<u8>) {
        let (mut within, mut beyond, mut list) = (0, 0, COVER_LIST);
        for literal in clause.literals() {
            let sign = literal % 2;
            match u32::from(places.get(literal as usize / 2)) {
                bit @ ..WORD_VARIABLES => {
                    within |= if sign == 0 { without_bit(bit) } else { !without_bit(bit) }
                }
                bit @ ..FIRST_INDEPENDENT => beyond |= 1 << (bit - WORD_VARIABLES + 16 * sign),
                place => list = 2 * (place - FIRST_INDEPENDENT) + sign,
            }
        }
        let next = self.heads.swap(list as usize, index + 1);
        self.clauses.set(index as usize, Clause { within, beyond, next });
    }

    #[inline(always)]
    fn count(&self, task: &impl TaskOf<Search>) -> Value {
        let (numbers, bits) = (task.env().numbers(), self.cover.count());
        let (words, rows) = (1 << bits.saturating_sub(WORD_VARIABLES), 1 << bits.min(WORD_VARIABLES));
        let (mut sum, mut any) = (Value::ZERO, 0);
        for word in own(task, words) {
            let (models, free) = self.evaluate(word);
            let models = models & u64::MAX >> (64 - rows);
            if self.projects_within_words() {
                let projection = project(models, 0..self.cover.existential.count_ones());
                sum = numbers.add(sum, self.weigh(task, word, projection, free));
            } else {
                any |= models;
            }
        }
        if self.projects_within_words() {
            return task.reduce(sum, |one, other| numbers.add(one, other));
        }
        let models = task.reduce(any, |one, other| one | other);
        self.weigh(
            task,
            0,
            project(models, self.cover.projected.count_ones()..WORD_VARIABLES),
            [0; SIZE_BITS],
        )
    }

    /// The assignments of a word that extend to a model. And for each, how many projected variables of the
    /// independent set can have either value, as a binary number with a word for each digit.
    #[inline(always)]
    fn evaluate(&self, word: u32) -> (u64, [u64; SIZE_BITS]) {
        let holding = word << 16 | !word & 0xffff;
        let satisfying = |list: u32| {
            let (mut models, mut next) = (u64::MAX, self.heads.get(list as usize));
            while next != 0 {
                let clause = self.clauses.get(next as usize - 1);
                models &= if clause.beyond & holding == 0 { clause.within } else { u64::MAX };
                next = clause.next;
            }
            models
        };
        let (mut models, mut free) = (satisfying(COVER_LIST), [0; SIZE_BITS]);
        for rank in 0..self.independent.count() {
            let (if_true, if_false) = (satisfying(2 * rank), satisfying(2 * rank + 1));
            models &= if_true | if_false;
            let mut carry =
                if rank < self.independent.projected.count_ones() { if_true & if_false } else { 0 };
            for digit in &mut free {
                (*digit, carry) = (*digit ^ carry, *digit & carry);
            }
        }
        (models, free)
    }

    /// The count of some `models` of a word, each with so many `free` variables.
    #[inline(always)]
    fn weigh(&self, task: &impl TaskOf<Search>, word: u32, mut models: u64, free: [u64; SIZE_BITS]) -> Value {
        let (numbers, weights) = (task.env().numbers(), task.read(task.env().weights));
        if weights.is_empty() {
            let with_free = |count: u32| {
                let matches = |digit: usize| if count >> digit & 1 == 1 { free[digit] } else { !free[digit] };
                (0..SIZE_BITS).fold(models, |models, digit| models & matches(digit)).count_ones() << count
            };
            return numbers.natural((0..self.independent.projected.count_ones() + 1).map(with_free).sum());
        }
        let first = if self.projects_within_words() { self.cover.existential.count_ones() } else { 0 };
        let mut sum = Value::ZERO;
        while models != 0 {
            let model = word << WORD_VARIABLES | models.trailing_zeros();
            let weight =
                |bit: u32| weights[(2 * self.variables.get(bit as usize) + (model >> bit & 1)) as usize];
            let product = (first..first + self.cover.projected.count_ones())
                .map(weight)
                .fold(numbers.one(), |all, next| numbers.multiply(all, next));
            (sum, models) = (numbers.add(sum, product), models & (models - 1));
        }
        sum
    }
}

/// ORs the assignments that differ only in these `bits` into the first of them.
#[inline(always)]
fn project(models: u64, bits: core::ops::Range<u32>) -> u64 {
    bits.fold(models, |models, bit| (models | models >> (1 << bit)) & without_bit(bit))
}
