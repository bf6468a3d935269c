//! Searching the rest of the box, when one bad spot has used up the limit on undecided boxes.
//!
//! The search goes depth first, so it may have spent that limit on a speck of a curve and have reached nothing else.
//! So the whole box is searched again with a coarse tolerance. That covers the bad spot with few boxes, and still
//! proves each root that is not very close to it.

use swingletree::{Result, Runtime};

use super::batch::Batch;
use super::job::{Engine, Plan};
use super::settings::{Ending, Settings};
use crate::graph::{Evaluator, Tolerance};
use crate::paving::{Diagnosis, Examiner, Paving, merged_groups};

/// The tolerances of the coarse searches. The first that ends within the limit is the last.
const TOLERANCES: [f64; 3] = [1e-6, 1e-3, 2e-2];

/// Runs a plan, and then coarse searches if they are needed. `examiner` takes the step.
pub(super) fn search_fairly<'a, E: Evaluator>(
    runtime: &mut Runtime,
    plan: &Plan,
    engine: &impl Engine,
    examiner: impl FnOnce(u32) -> Examiner<'a, E>,
) -> Result<Batch> {
    let (batch, settings) = (plan.run(runtime, engine)?, plan.settings());
    if batch.ending() != Ending::Limit
        || batch.steps().len() > 1
        || batch.undecided() < settings.limits.undecided
    {
        return Ok(batch);
    }
    let step = batch.steps().start;
    let (mut paving, mut examiner) = (batch.paving(step), examiner(step));
    let coarser =
        TOLERANCES.into_iter().filter_map(Tolerance::new).filter(|&wider| wider > settings.tolerance);
    for tolerance in coarser {
        let coarse = plan.rerun(step, Settings { tolerance, ..settings }).run(runtime, engine)?;
        let Paving { mut proved, undecided: left, .. } = coarse.paving(step);
        proved.iter_mut().for_each(|region| examiner.narrow(region));
        paving.proved.append(&mut proved);
        if coarse.ending() == Ending::Complete {
            // What a finer search could not resolve either is given up. Curves, and whatever is unclear, stay pending.
            paving.pending.clear();
            for (whole, group) in merged_groups(left) {
                let is_final = !matches!(examiner.diagnose(&whole), Diagnosis::Curve | Diagnosis::Unknown);
                if is_final { &mut paving.undecided } else { &mut paving.pending }.extend(group);
            }
        }
        if coarse.ending() != Ending::Limit || coarse.undecided() < settings.limits.undecided {
            break;
        }
    }
    Ok(Batch::of(step, Ending::Limit, plan.region(), &paving))
}
