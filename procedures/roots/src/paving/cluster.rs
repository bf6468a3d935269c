//! Grouping and ordering boxes, by cutting at the gaps between them.

use crate::graph::Interval;

/// The widest gap between two boxes that are merged, relative to the larger of 1 and the coordinate's size.
const WIDEST_GAP: f64 = 1e-3;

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

/// Intersects two enclosures of the same root.
pub(super) fn trim(region: &mut Region, other: &Region) {
    region.iter_mut().zip(other).for_each(|(side, other)| *side = side.intersect(*other).unwrap_or(*side));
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

/// Groups boxes that touch, and then groups that lie within their own size of each other: rounding errors leave
/// gaps between the boxes around a multiple root. Each group comes after its hull.
pub(crate) fn merged_groups(boxes: Vec<Region>) -> Vec<(Region, Vec<Region>)> {
    let with_hull = |group: Vec<Region>| (hull(&group), group);
    let mut merged: Vec<_> = clusters(boxes, |region| region).into_iter().map(with_hull).collect();
    loop {
        let count = merged.len();
        let widened = merged.into_iter().map(|(whole, group)| (with_margin(&whole), group)).collect();
        let join =
            |groups: Vec<(Region, Vec<Region>)>| groups.into_iter().flat_map(|group| group.1).collect();
        merged = clusters(widened, |group| &group.0).into_iter().map(join).map(with_hull).collect();
        if merged.len() == count {
            return merged;
        }
    }
}

fn with_margin(region: &Region) -> Region {
    let widen = |side: &Interval| {
        let margin = side.width().min(WIDEST_GAP * side.mignitude().max(1.0));
        *side + Interval::new(-margin, margin)
    };
    region.iter().map(widen).collect()
}
