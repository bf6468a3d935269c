//! Sets of integers, on the host.

use smallvec::{SmallVec, smallvec};

/// Sorted ranges that neither overlap nor touch. The ends of `i64` stand for no bound.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub(crate) struct Domain(SmallVec<[(i64, i64); 1]>);

impl Domain {
    pub fn range(min: i64, max: i64) -> Self {
        Self(if min <= max { smallvec![(min, max)] } else { SmallVec::new() })
    }

    pub fn unbounded() -> Self {
        Self::range(i64::MIN, i64::MAX)
    }

    pub fn ranges(&self) -> &[(i64, i64)] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_gaps(&self) -> bool {
        self.0.len() > 1
    }

    /// The least and the greatest value; both 0 if there is none.
    pub fn bounds(&self) -> (i64, i64) {
        self.0.first().zip(self.0.last()).map_or((0, 0), |(first, last)| (first.0, last.1))
    }

    /// The number of integers from the least to the greatest value.
    pub fn width(&self) -> i64 {
        let (min, max) = self.bounds();
        max.saturating_sub(min).saturating_add(1)
    }

    pub fn values(&self) -> impl Iterator<Item = i64> + '_ {
        self.0.iter().flat_map(|&(min, max)| min..=max)
    }

    fn first_reaching(&self, value: i64) -> usize {
        self.0.partition_point(|range| range.1 < value)
    }

    pub fn contains(&self, value: i64) -> bool {
        self.0.get(self.first_reaching(value)).is_some_and(|range| range.0 <= value)
    }

    /// Keeps the values within bounds.
    pub fn clamp(&mut self, min: i64, max: i64) {
        self.0.drain(..self.first_reaching(min));
        self.0.truncate(if min <= max { self.0.partition_point(|range| range.0 <= max) } else { 0 });
        if let Some(first) = self.0.first_mut() {
            first.0 = first.0.max(min);
        }
        if let Some(last) = self.0.last_mut() {
            last.1 = last.1.min(max);
        }
    }

    pub fn remove(&mut self, value: i64) {
        if self.contains(value) {
            let at = self.first_reaching(value);
            let (min, max) = self.0[at];
            let parts = [(min < value).then(|| (min, value - 1)), (value < max).then(|| (value + 1, max))];
            self.0.remove(at);
            self.0.insert_many(at, parts.into_iter().flatten());
        }
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let (short, long) = if self.0.len() <= other.0.len() { (self, other) } else { (other, self) };
        let overlaps = |&(min, max): &(i64, i64)| {
            let ranges = long.0[long.first_reaching(min)..].iter().take_while(move |range| range.0 <= max);
            ranges.map(move |range| (range.0.max(min), range.1.min(max)))
        };
        Self(short.0.iter().flat_map(overlaps).collect())
    }

    pub fn complement(&self) -> Self {
        let starts = [Some(i64::MIN)].into_iter().chain(self.0.iter().map(|range| range.1.checked_add(1)));
        let ends = self.0.iter().map(|range| range.0.checked_sub(1)).chain([Some(i64::MAX)]);
        Self(starts.zip(ends).filter_map(|(start, end)| start.zip(end)).collect())
    }

    /// The values `sign * value + offset`, without those that leave `i64`. The sign is 1 or -1.
    pub fn mapped(&self, sign: i64, offset: i64) -> Self {
        let map = |value: i64| i128::from(sign) * i128::from(value) + i128::from(offset);
        let image = |&(min, max): &(i64, i64)| {
            let (min, max) = (map(min).min(map(max)), map(min).max(map(max)));
            min.max(i64::MIN.into()).try_into().ok().zip(max.min(i64::MAX.into()).try_into().ok())
        };
        let mut ranges: SmallVec<_> = self.0.iter().filter_map(image).collect();
        if sign < 0 {
            ranges.reverse();
        }
        Self(ranges)
    }
}

impl FromIterator<i64> for Domain {
    fn from_iter<I: IntoIterator<Item = i64>>(values: I) -> Self {
        let mut values: Vec<i64> = values.into_iter().collect();
        values.sort_unstable();
        let runs = values.chunk_by(|a, b| *b <= a.saturating_add(1));
        Self(runs.map(|run| (run[0], run[run.len() - 1])).collect())
    }
}
