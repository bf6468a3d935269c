//! Makes a paving into an answer: one box for each root, and few boxes for what is undecided.

use super::cluster::{Region, clusters, hull, merged_groups, touch, trim};
use super::examiner::{Examiner, Holds};
use super::roots::Roots;
use crate::domain::Variable;
use crate::graph::{Evaluator, Interval};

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
    /// Removes duplicates, merges, classifies and sorts.
    pub(crate) fn settle(self, examiner: &mut Examiner<impl Evaluator>) -> Roots {
        let (Self { proved, mut undecided, mut pending }, variables) = (self, examiner.variables());
        let clip = |region: &Region| -> Option<Region> {
            variables.iter().zip(region).map(|(variable, side)| variable.range().intersect(*side)).collect()
        };

        let mut proved = distinct(proved, &mut undecided, examiner);
        proved.retain_mut(|region| {
            let mut holds = examiner.is_admitted(region).min(examiner.meets_surplus(region));
            if holds == Holds::Perhaps || variables.iter().zip(&*region).any(hides_its_digits) {
                examiner.narrow(region);
                *region = examiner.exact_root(region).unwrap_or(std::mem::take(region));
                holds = examiner.is_admitted(region).min(examiner.meets_surplus(region));
            }
            // Intervals cannot show that more equations than variables have a common root, except at a point.
            if holds == Holds::Perhaps && examiner.meets_surplus(region) == Holds::Perhaps {
                undecided.push(region.clone());
                return false;
            }
            holds != Holds::Nowhere
        });
        undecided.retain(|region| examiner.is_admitted(region) != Holds::Nowhere);
        demote_touching(&mut proved, &mut undecided);

        let (unique, boundary) =
            proved.into_iter().partition(|region| examiner.is_admitted(region) == Holds::Everywhere);
        pending = pending.iter().filter_map(clip).collect();
        pending.sort_by(|a, b| {
            let mut orders = a.iter().zip(b).map(|(a, b)| a.low().total_cmp(&b.low()));
            orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
        });
        let undecided = merged_groups(undecided.iter().filter_map(clip).collect());
        let mut undecided: Vec<_> = undecided.into_iter().map(|(whole, _)| whole).collect();
        if variables.len() == 1 {
            undecided.iter_mut().for_each(|region| region[0] = examiner.trim_ends(region[0]));
        }
        Roots::new([unique, boundary, undecided, pending])
    }
}

/// Whether a root is so small that the tolerance, which is absolute there, leaves few of its digits known.
fn hides_its_digits((variable, side): (&Variable, &Interval)) -> bool {
    let size = if side.contains(0.0) { variable.range().magnitude() } else { side.magnitude() };
    size < 1e-3 && side.width() > 1e-9 * size
}

/// One box for each root, sorted. Boxes that overlap need not hold the same root, so that is proved
/// too; where it cannot be, they become undecided.
fn distinct(
    proved: Vec<Region>,
    undecided: &mut Vec<Region>,
    examiner: &mut Examiner<impl Evaluator>,
) -> Vec<Region> {
    let mut roots = Vec::new();
    for mut overlapping in clusters(proved, |region| region) {
        if overlapping.len() == 1 {
            roots.append(&mut overlapping);
            continue;
        }
        overlapping.iter_mut().for_each(|region| examiner.narrow(region));
        for mut group in clusters(overlapping, |region| region) {
            let whole = hull(&group);
            // The hull holds just one root if it is itself one of the proved boxes.
            if group.contains(&whole) || examiner.prove(&whole).is_some() {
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
