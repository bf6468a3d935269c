//! The moves of local search. Each gives one variable a new value.

use swingletree::{Cells, Task};

use crate::graph::random::Random;
use crate::graph::search::env::HasEnv;
use crate::graph::violation::{Relation, Row, RowTerm, Variable};

/// A variable's values, numbered from the least.
#[derive(Clone, Copy)]
pub(super) struct Domain<'a> {
    min: i64,
    size: u32,
    /// Empty if it has no holes.
    values: &'a [i32],
}

impl<'a> Domain<'a> {
    #[inline(always)]
    pub fn of<P: HasEnv>(task: &'a impl Task<P>, variable: u32) -> Self {
        let rows = &task.env().portfolio.rows;
        let Variable { min, max, values, .. } = task.read(rows.variables)[variable as usize];
        let size = if values.len == 0 { max.abs_diff(min) + 1 } else { values.len };
        Self {
            min: min.into(),
            size,
            values: &task.read(rows.values)[values.start as usize..values.end() as usize],
        }
    }

    /// How many values are below this one.
    #[inline(always)]
    fn rank(self, value: i64) -> u32 {
        match self.values {
            [] => (value - self.min).clamp(0, self.size.into()) as u32,
            values => values.partition_point(|&other| i64::from(other) < value) as u32,
        }
    }

    /// The value with this rank, or the greatest.
    #[inline(always)]
    pub fn nth(self, rank: u32) -> i32 {
        let rank = rank.min(self.size - 1);
        if self.values.is_empty() { (self.min + i64::from(rank)) as i32 } else { self.values[rank as usize] }
    }

    #[inline(always)]
    pub fn random(self, random: &mut Random) -> i32 {
        self.nth(random.below(self.size))
    }

    /// A value that changes a term so as to help its row, if there is any: half of the time the nearest.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn repair(self, term: RowTerm, row: Row, old: i32, random: &mut Random) -> i32 {
        let (is_nearest, is_up) = (random.one_in(2), random.one_in(2));
        // The values to leave, or else to go to.
        let (mut least, mut most) = (i64::from(term.least), i64::from(term.most));
        if !term.is_test() {
            let steps = match row.relation {
                Relation::DIFFERENT => 1,
                _ => row.sum.unsigned_abs().div_ceil(term.coefficient.unsigned_abs()).min(1 << 32) as i64,
            };
            let is_falling = (row.sum > 0) == (term.coefficient > 0);
            let (down, up) = (i64::from(old) - steps + 1, i64::from(old) + steps - 1);
            if row.relation != Relation::DIFFERENT {
                return self.nth(if is_falling {
                    self.rank(down).saturating_sub(1)
                } else {
                    self.rank(up + 1)
                });
            }
            (least, most) = (down, up);
        }
        let (first, end) = (self.rank(least), self.rank(most + 1));
        self.nth(match (least..=most).contains(&old.into()) {
            true if is_nearest => {
                if first == 0 || (is_up && end < self.size) {
                    end
                } else {
                    first - 1
                }
            }
            true => match random.below(self.size - (end - first)) {
                rank if rank < first => rank,
                rank => rank + (end - first),
            },
            false if is_nearest => {
                if i64::from(old) < least {
                    first
                } else {
                    end.saturating_sub(1)
                }
            }
            false => first + random.below(end - first),
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Move {
    pub variable: u32,
    pub value: i32,
}

impl Move {
    /// A random one that makes a row less violated.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn for_row<P: HasEnv>(
        task: &impl Task<P>,
        (index, row): (u32, Row),
        values: Cells<'_, i32>,
        random: &mut Random,
    ) -> Option<Self> {
        let rows = &task.env().portfolio.rows;
        let (starts, members, terms) =
            (task.read(rows.starts), task.read(rows.members), task.read(rows.terms));
        let members = &members[starts[index as usize] as usize..starts[index as usize + 1] as usize];
        let mut at = random.below(members.len() as u32) as usize;
        for _ in 0..members.len() {
            let term = terms[members[at] as usize];
            let old = values.get(term.variable as usize);
            let value = Domain::of(task, term.variable).repair(term, row, old, random);
            if row.violation(term.at(value).wrapping_sub(term.at(old))) < row.violation(0) {
                return Some(Self { variable: term.variable, value });
            }
            at = if at + 1 == members.len() { 0 } else { at + 1 };
        }
        None
    }

    /// Visits each row whose sum it changes, with that change.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn for_each_change<P: HasEnv>(self, task: &impl Task<P>, old: i32, mut visit: impl FnMut(u32, i64)) {
        let rows = &task.env().portfolio.rows;
        let span = task.read(rows.variables)[self.variable as usize].terms;
        let (terms, mut change) = (&task.read(rows.terms)[span.start as usize..span.end() as usize], 0i64);
        for (at, term) in terms.iter().enumerate() {
            change = change.wrapping_add(term.at(self.value)).wrapping_sub(term.at(old));
            if change != 0 && terms.get(at + 1).is_none_or(|next| next.row != term.row) {
                visit(term.row, core::mem::take(&mut change));
            }
        }
    }
}
