//! A short list of boxes that covers a long one.

use super::cluster::{Region, hull};
use crate::graph::Interval;

/// The most pending boxes that one problem reports. A GPU may stop with a million waiting.
const MOST_BOXES: usize = 1024;
/// How many boxes decide along which axis a group is cut.
const SAMPLE: usize = 32;

/// The boxes themselves if they are few, and otherwise the hulls of groups of neighbours.
pub(crate) fn cover(mut boxes: Vec<&[Interval]>) -> Vec<Region> {
    let mut hulls = Vec::new();
    add_hulls(&mut boxes, MOST_BOXES, &mut hulls);
    hulls
}

fn add_hulls(boxes: &mut [&[Interval]], most: usize, hulls: &mut Vec<Region>) {
    if boxes.len() <= most {
        return hulls.extend(boxes.iter().map(|sides| sides.to_vec()));
    }
    if most == 1 {
        return hulls.push(hull(boxes.iter()));
    }
    let spread = |axis: usize| {
        let ends = boxes
            .iter()
            .step_by(boxes.len().div_ceil(SAMPLE))
            .map(|sides| Interval::point(sides[axis].low()));
        ends.reduce(Interval::hull).map_or(0.0, Interval::width)
    };
    let axis = (0..boxes[0].len()).max_by(|&a, &b| spread(a).total_cmp(&spread(b))).unwrap_or(0);
    let middle = boxes.len() / 2;
    boxes.select_nth_unstable_by(middle, |a, b| a[axis].low().total_cmp(&b[axis].low()));
    let (lower, upper) = boxes.split_at_mut(middle);
    add_hulls(lower, most / 2, hulls);
    add_hulls(upper, most / 2, hulls);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_boxes_are_covered_by_few_small_ones() {
        let side = |k: u32| Interval::new(k.into(), (k + 1).into());
        let boxes: Vec<_> = (0..5000).map(|k| [side(0), side(k * 7 % 5000)]).collect();
        let hulls = cover(boxes.iter().map(|sides| &sides[..]).collect());
        assert_eq!(hulls.len(), MOST_BOXES);
        assert!(boxes.iter().all(|sides| hulls.iter().any(|hull| sides[1].is_within(hull[1]))));
        assert!(hulls.iter().all(|hull| hull[0] == side(0) && hull[1].width() <= 5.0));
    }
}
