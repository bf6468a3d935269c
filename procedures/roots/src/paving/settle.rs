//! Makes a paving into an answer: one box for each root, and few boxes for what is undecided.

use std::cell::Cell;

use super::cluster::{Region, clusters, hull, touch};
use super::roots::Roots;
use crate::domain::Variable;
use crate::graph::{Evaluator, Interval, OneLane, Tolerance, Verdict, Workspace, refine, workspace_cells};

/// The widest gap between two boxes that are merged, relative to the larger of 1 and the coordinate's size.
const WIDEST_GAP: f64 = 1e-3;

/// The boxes at which the search of one problem ended, in any order. Together they hold all its roots.
#[derive(Clone, Debug, Default)]
pub struct Paving {
    /// Each holds exactly one root, which another may hold too.
    pub proved: Vec<Region>,
    /// Those that the search gave up.
    pub undecided: Vec<Region>,
    /// Those that it did not reach.
    pub pending: Vec<Region>,
}

impl Paving {
    /// Removes duplicates, merges, classifies and sorts. `system` evaluates the equations that were
    /// searched; it is used only for roots that touch each other or a face of the box.
    pub fn settle(self, variables: &[Variable], system: &mut impl Evaluator) -> Roots {
        let Self { proved, mut undecided, mut pending } = self;
        let is_inside =
            |region: &Region| variables.iter().zip(region).all(|(range, side)| range.surely_holds(*side));
        let clip = |region: &Region| -> Option<Region> {
            variables.iter().zip(region).map(|(variable, side)| variable.range().intersect(*side)).collect()
        };

        let mut proved = distinct(proved, &mut undecided, system);
        for region in proved.iter_mut().filter(|region| !is_inside(region)) {
            narrow(region, system);
            if let Some(point) = exact_root(region, variables, system) {
                *region = point;
            }
        }
        proved.retain(|region| clip(region).is_some());
        demote_touching(&mut proved, &mut undecided);

        let (unique, boundary) = proved.into_iter().partition(is_inside);
        pending = pending.iter().filter_map(clip).collect();
        pending.sort_by(|a, b| {
            let mut orders = a.iter().zip(b).map(|(a, b)| a.low().total_cmp(&b.low()));
            orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
        });
        Roots::new([unique, boundary, merge(undecided.iter().filter_map(clip).collect()), pending])
    }
}

/// If `region` can be proved to hold at most one root, a box around that root, as narrow as can be.
fn prove(region: &Region, system: &mut impl Evaluator) -> Option<Region> {
    let memory = vec![Cell::new(0.0); workspace_cells(region.len())];
    let workspace = Workspace::new(&OneLane, memory.as_slice(), region.len());
    let verdict = refine(&workspace, system, |variable| region[variable], Tolerance::EXHAUSTIVE);
    (verdict == Verdict::Root).then(|| (0..region.len()).map(|variable| workspace.side(variable)).collect())
}

/// Narrows a box that is known to hold exactly one root.
fn narrow(region: &mut Region, system: &mut impl Evaluator) {
    if let Some(enclosure) = prove(region, system) {
        trim(region, &enclosure);
    }
}

/// The root in a proved box, if it is a multiple of 2⁻¹⁶ or an end of the range in each variable, and the
/// equations are exactly zero there. Only a point can show that a root on a face of the searched box is inside.
fn exact_root(region: &Region, variables: &[Variable], system: &mut impl Evaluator) -> Option<Region> {
    const SCALE: f64 = 65536.0;
    let guess = |(side, variable): (&Interval, &Variable)| {
        let guesses = [variable.low.high(), variable.high.low(), (side.midpoint() * SCALE).round() / SCALE];
        guesses.into_iter().find(|&guess| side.contains(guess)).map(Interval::point)
    };
    let point: Region = region.iter().zip(variables).map(guess).collect::<Option<_>>()?;
    point.iter().enumerate().for_each(|(variable, side)| system.set_side(variable, *side));
    (0..point.len()).all(|equation| system.range(equation).range == Interval::ZERO).then_some(point)
}

/// Intersects two enclosures of the same root.
fn trim(region: &mut Region, other: &Region) {
    region.iter_mut().zip(other).for_each(|(side, other)| *side = side.intersect(*other).unwrap_or(*side));
}

/// One box for each root, sorted. Boxes that overlap need not hold the same root, so that is proved
/// too; where it cannot be, they become undecided.
fn distinct(proved: Vec<Region>, undecided: &mut Vec<Region>, system: &mut impl Evaluator) -> Vec<Region> {
    let mut roots = Vec::new();
    for mut overlapping in clusters(proved, |region| region) {
        if overlapping.len() == 1 {
            roots.append(&mut overlapping);
            continue;
        }
        overlapping.iter_mut().for_each(|region| narrow(region, system));
        for mut group in clusters(overlapping, |region| region) {
            let whole = hull(&group);
            // The hull holds just one root if it is itself one of the proved boxes.
            if group.contains(&whole) || prove(&whole, system).is_some() {
                let mut root = group.swap_remove(0);
                group.iter().for_each(|other| trim(&mut root, other));
                roots.push(root);
            } else {
                undecided.push(whole);
            }
        }
    }
    roots
}

/// A root that touches an undecided box might be reported by both, so it joins that box.
fn demote_touching(proved: &mut Vec<Region>, undecided: &mut Vec<Region>) {
    if proved.is_empty() || undecided.is_empty() {
        return;
    }
    let mut is_demoted = vec![false; proved.len()];
    for group in clusters(proved.iter().chain(&*undecided).enumerate().collect(), |item| item.1) {
        let (roots, others): (Vec<_>, Vec<_>) = group.into_iter().partition(|item| item.0 < proved.len());
        for (index, root) in roots {
            is_demoted[index] = others.iter().any(|other| touch(root, other.1));
        }
    }
    let mut is_demoted = is_demoted.into_iter();
    undecided.extend(proved.extract_if(.., |_| is_demoted.next() == Some(true)));
}

/// Merges boxes that touch, and then those that lie within their own size of each other: rounding
/// errors leave gaps between the boxes around a multiple root.
fn merge(undecided: Vec<Region>) -> Vec<Region> {
    let mut merged: Vec<Region> = clusters(undecided, |region| region).iter().map(hull).collect();
    loop {
        let count = merged.len();
        let groups =
            clusters(merged.into_iter().map(|region| (with_margin(&region), region)).collect(), |item| {
                &item.0
            });
        merged = groups.iter().map(|group| hull(group.iter().map(|item| &item.1))).collect();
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
