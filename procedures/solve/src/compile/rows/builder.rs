//! Collects the rows of local search, term by term.

use crate::compile::arrays::RowArrays;
use crate::compile::group::group_by_key;
use crate::graph::program::{Span, View};
use crate::graph::violation::{Indicator, Relation, Row, RowTerm, Variable};

/// Each search copies the rows, and goes through the terms when it begins. Constraints past these are left out.
pub(super) const MOST_ROWS: usize = 1 << 18;
const MOST_TERMS: usize = 1 << 21;

/// The least and the greatest value.
pub(super) type Range = (i64, i64);

#[derive(Default)]
pub(super) struct Builder {
    /// Its terms are still in the order of the rows.
    arrays: RowArrays,
    /// By variable.
    indicators: Vec<Option<Indicator>>,
    /// For the current row: its constant term, its conditions that are open or false, the largest magnitude of the
    /// rest, and the largest range of one term.
    constant: i128,
    conditions: i64,
    reach: i128,
    widest: i128,
}

impl Builder {
    /// `values` is empty unless it has holes.
    pub fn variable(&mut self, (min, max): Range, values: &[i32]) -> View {
        let span = Span { start: self.arrays.values.len() as u32, len: values.len() as u32 };
        self.arrays.values.extend(values);
        self.arrays.variables.push(Variable {
            min: min as i32,
            max: max as i32,
            values: span,
            ..Variable::default()
        });
        self.indicators.push(None);
        View::of(2 * (self.indicators.len() as u32 - 1))
    }

    pub fn bounds(&self, view: View) -> Range {
        let Variable { min, max, .. } = self.arrays.variables[view.variable() as usize];
        let (a, b) = (view.value_at(min), view.value_at(max));
        (a.min(b), a.max(b))
    }

    /// Whether so many more rows and terms are within the limits.
    pub fn has_room(&self, rows: i64, terms: i64) -> bool {
        rows <= (MOST_ROWS as i64 - self.arrays.rows.len() as i64)
            && terms <= (MOST_TERMS as i64 - self.arrays.terms.len() as i64)
    }

    /// The values of a view's variable at which the view is in a range.
    fn preimage(&self, view: View, (least, most): Range) -> Range {
        let Variable { min, max, .. } = self.arrays.variables[view.variable() as usize];
        let ((first, last), (min, max)) = (self.bounds(view), (i64::from(min), i64::from(max)));
        let (below, above) = (least.max(first) - first, last - most.min(last));
        if view.slot.is_multiple_of(2) { (min + below, max - above) } else { (min + above, max - below) }
    }

    /// Has the rows test `source` in the place of `flag`, which is true exactly if that is in a range. False if they
    /// cannot.
    pub fn substitute(&mut self, flag: View, source: View, range: Range) -> bool {
        let ((least, most), (min, max)) = (self.preimage(source, range), self.bounds(source));
        let can = least <= most
            && max - min > 1
            && self.bounds(flag) == (0, 1)
            && self.indicators[flag.variable() as usize].is_none();
        if can {
            let [outside, inside] = [0, 1].map(|truth| self.preimage(flag, (truth, truth)).0 as i32);
            let (variable, source, least, most) =
                (flag.variable(), source.variable(), least as i32, most as i32);
            self.indicators[variable as usize] =
                Some(Indicator { variable, source, least, most, inside, outside });
        }
        can
    }

    fn push(&mut self, coefficient: i64, variable: u32, (least, most): (i32, i32)) {
        let row = self.arrays.rows.len() as u32;
        self.arrays.terms.push(RowTerm { coefficient, least, most, variable, row });
    }

    /// Adds the part of `factor * [view in range]` that varies, and returns the factor of the constant part.
    fn push_test(&mut self, factor: i64, view: View, range: Range) -> i64 {
        let ((least, most), (min, max)) = (self.preimage(view, range), self.bounds(view));
        if least > most || most - least == max - min {
            return (least <= most).into();
        }
        match self.indicators[view.variable() as usize] {
            Some(indicator) => {
                let is_outside = least == i64::from(indicator.outside);
                self.push(
                    if is_outside { -factor } else { factor },
                    indicator.source,
                    (indicator.least, indicator.most),
                );
                is_outside.into()
            }
            None => {
                self.push(factor, view.variable(), (least as i32, most as i32));
                0
            }
        }
    }

    pub fn constant(&mut self, value: i64) -> &mut Self {
        self.constant += i128::from(value);
        self
    }

    /// Adds `factor * [view in range]` to the current row.
    pub fn test(&mut self, factor: i64, view: View, range: Range) -> &mut Self {
        if factor != 0 {
            self.constant += i128::from(factor * self.push_test(factor, view, range));
            self.reach += i128::from(factor.abs());
            self.widest = self.widest.max(factor.abs().into());
        }
        self
    }

    /// Adds `factor * view`.
    pub fn value(&mut self, factor: i64, view: View) -> &mut Self {
        let (min, max) = self.bounds(view);
        if max - min <= 1 || factor == 0 {
            return self.constant(factor * min).test(factor * (max - min), view, (max, max));
        }
        let sign = if view.slot.is_multiple_of(2) { 1 } else { -1 };
        let (least, most) = self.bounds(View::of(view.slot));
        self.push(sign * factor, view.variable(), (1, 0));
        self.constant += i128::from(factor) * i128::from(min - least);
        self.reach += i128::from(factor.abs()) * i128::from(most.max(-least));
        self.widest = self.widest.max(i128::from(factor.abs()) * i128::from(max - min));
        self
    }

    /// Makes the current row hold only while a view has this value.
    pub fn when(&mut self, view: View, value: i64) -> &mut Self {
        self.conditions += 1 - self.push_test(-Row::OFF, view, (value, value));
        self
    }

    /// Ends the current row. It is dropped if its condition is false, or it is too large.
    pub fn end(&mut self, relation: Relation) {
        let start = self.arrays.starts.last().copied().unwrap_or(0) as usize;
        let terms = &self.arrays.terms[start..];
        let open = terms.iter().filter(|term| term.coefficient == -Row::OFF).count() as i64;
        let fits = self.reach + self.constant.abs() < i128::from(Row::OFF / 4);
        if fits && !terms.is_empty() && self.conditions == open && self.has_room(1, 0) {
            let (sum, scale) =
                (self.constant as i64 + open * Row::OFF, (self.widest / 4).max(1).ilog2() as u16);
            self.arrays.rows.push(Row { sum, penalty: 0.0, relation, scale });
            self.arrays.starts.push(self.arrays.terms.len() as u32);
        } else {
            self.arrays.terms.truncate(start);
        }
        (self.constant, self.conditions, self.reach, self.widest) = (0, 0, 0, 0);
    }

    pub fn finish(self) -> RowArrays {
        let mut arrays = self.arrays;
        let places: Vec<_> = arrays.terms.iter().map(|term| term.variable).zip(0u32..).collect();
        let (starts, order) = group_by_key(arrays.variables.len(), &places);
        for (variable, ends) in arrays.variables.iter_mut().zip(starts.windows(2)) {
            variable.terms = Span { start: ends[0], len: ends[1] - ends[0] };
        }
        arrays.members = vec![0; order.len()];
        (0..).zip(&order).for_each(|(sorted, &place)| arrays.members[place as usize] = sorted);
        arrays.terms = order.iter().map(|&place| arrays.terms[place as usize]).collect();
        arrays.starts.insert(0, 0);
        arrays.indicators = self.indicators.into_iter().flatten().collect();
        arrays
    }
}
