//! Searching the rest of the box, when one bad spot has used up the limit on undecided boxes.
//!
//! The search goes depth first, so it may have spent that limit on a speck of a curve and have reached nothing else.
//! A *survey* searches the whole box again with a coarse tolerance. It covers the bad spot with few boxes, and still
//! proves each root that is not very close to it.

use swingletree::{Result, Runtime};

use super::batch::Batch;
use super::job::{Engine, Plan};
use super::settings::{Ending, Settings};
use crate::graph::{Evaluator, Tolerance};
use crate::paving::{Examiner, Paving, Place, merged_groups};

/// The tolerances of the surveys. The first that ends within the limit is the last.
const TOLERANCES: [f64; 3] = [1e-6, 1e-3, 2e-2];

/// Runs a plan, and surveys its problem if that is needed. `examiner` takes the step.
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
        TOLERANCES.into_iter().filter_map(Tolerance::new).filter(|&coarse| coarse > settings.tolerance);
    for tolerance in coarser {
        let survey = plan.aside(step, Settings { tolerance, ..settings }).run(runtime, engine)?;
        let Paving { mut proved, undecided: left, .. } = survey.paving(step);
        proved.iter_mut().for_each(|region| examiner.narrow(region));
        paving.proved.append(&mut proved);
        if survey.ending() == Ending::Complete {
            // What a finer search could not resolve either is given up. Curves, and whatever is unclear, stay pending.
            paving.pending.clear();
            for (whole, group) in merged_groups(left) {
                let is_final = !matches!(examiner.diagnose(&whole), Place::Curve | Place::Unknown);
                if is_final { &mut paving.undecided } else { &mut paving.pending }.extend(group);
            }
        }
        if survey.ending() != Ending::Limit || survey.undecided() < settings.limits.undecided {
            break;
        }
    }
    Ok(Batch::of(step, Ending::Limit, plan.region(), &paving))
}
