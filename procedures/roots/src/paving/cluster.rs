//! Grouping and ordering boxes, by cutting at the gaps between them.

use crate::graph::Interval;

/// A box: an interval, or *side*, for each variable.
pub type Region = Vec<Interval>;

pub(super) fn touch(a: &[Interval], b: &[Interval]) -> bool {
    a.iter().zip(b).all(|(a, b)| a.intersect(*b).is_some())
}

/// The smallest box that holds some boxes, of which there is at least one.
pub(super) fn hull(regions: impl IntoIterator<Item = impl AsRef<[Interval]>>) -> Region {
    let mut regions = regions.into_iter();
    let mut hull = regions.next().map(|first| first.as_ref().to_vec()).unwrap_or_default();
    for region in regions {
        hull.iter_mut().zip(region.as_ref()).for_each(|(side, other)| *side = side.hull(*other));
    }
    hull
}

/// Divides items into groups that no plane along the axes separates. So boxes that touch share a group,
/// and the hulls of different groups do not touch.
///
/// The groups come sorted by their first side, and by the next where those overlap: an order that
/// rounding noise in a shared coordinate cannot upset.
pub(super) fn clusters<T>(items: Vec<T>, region: impl Fn(&T) -> &Region) -> Vec<Vec<T>> {
    let Some(axes) = items.first().map(|item| region(item).len()) else { return Vec::new() };
    // A group, the axis to try next, and how many axes are known to have no gap.
    let mut waiting = vec![(items, 0, 0)];
    let mut done = Vec::new();
    while let Some((mut group, axis, gapless)) = waiting.pop() {
        if group.len() == 1 || gapless == axes {
            done.push(group);
            continue;
        }
        group.sort_by(|a, b| region(a)[axis].low().total_cmp(&region(b)[axis].low()));
        let (mut parts, mut reach) = (Vec::<Vec<T>>::new(), f64::NEG_INFINITY);
        for item in group {
            let side = region(&item)[axis];
            match parts.last_mut() {
                Some(part) if side.low() <= reach => part.push(item),
                _ => parts.push(vec![item]),
            }
            reach = reach.max(side.high());
        }
        let gapless = if parts.len() == 1 { gapless + 1 } else { 1 };
        waiting.extend(parts.into_iter().rev().map(|part| (part, (axis + 1) % axes, gapless)));
    }
    done
}
