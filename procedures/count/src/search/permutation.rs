//! An array whose items are only ever moved, so that a range keeps its set of items while its parts are sorted.

use std::ops::Range;

pub(super) struct Permutation<T> {
    items: Vec<T>,
    /// Items with their parts, during [`group`](Self::group).
    scratch: Vec<(T, u32)>,
}

impl<T: Copy> Permutation<T> {
    pub fn new(items: impl Iterator<Item = T>) -> Self {
        Self { items: items.collect(), scratch: Vec::new() }
    }

    #[inline(always)]
    pub fn get(&self, range: Range<usize>) -> &[T] {
        &self.items[range]
    }

    pub fn all(&self) -> Range<usize> {
        0..self.items.len()
    }

    /// Moves the items of `range` that are `wanted` to its front, and returns their range.
    #[inline(always)]
    pub fn keep(&mut self, range: Range<usize>, mut wanted: impl FnMut(T) -> bool) -> Range<usize> {
        let (start, items, mut kept) = (range.start, &mut self.items[range], 0);
        // Swapping every item avoids a branch that cannot be predicted.
        for place in 0..items.len() {
            let is_wanted = wanted(items[place]);
            items.swap(place, kept);
            kept += usize::from(is_wanted);
        }
        start..start + kept
    }

    /// Sorts `range` by part, and sets that `field` of each part to its range.
    pub fn group<P>(
        &mut self,
        range: Range<usize>,
        parts: &mut [P],
        part_of: impl Fn(T) -> usize,
        field: impl Fn(&mut P) -> &mut Range<usize>,
    ) {
        parts.iter_mut().for_each(|part| *field(part) = 0..0);
        self.scratch.clear();
        for &item in &self.items[range.clone()] {
            let part = part_of(item);
            field(&mut parts[part]).end += 1;
            self.scratch.push((item, part as u32));
        }
        parts
            .iter_mut()
            .fold(range.start, |start, part| start + std::mem::replace(field(part), start..start).end);
        for &(item, part) in &self.scratch {
            let filled = field(&mut parts[part as usize]);
            self.items[filled.end] = item;
            filled.end += 1;
        }
    }
}
