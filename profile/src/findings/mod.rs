//! What cost time, in plain words, and what to try next. A finding quotes the figures that it rests on, and names
//! a cause only if they show it.

mod idleness;
mod kernel;
mod lanes;
mod overhead;
mod run;

pub use self::run::Run;
use self::run::{Loss, NOTABLE};
use crate::figures::Finding;

/// The costliest first.
pub fn find(run: &Run<'_>) -> Vec<Finding> {
    let mut losses = Vec::from_iter(overhead::host(run));
    if let Some(short) = overhead::short_run(run) {
        losses.push(short);
    } else {
        // A thread that has lost its core looks busy or idle, whichever it was.
        match overhead::oversubscribed(run) {
            Some(loss) => losses.push(loss),
            None => losses.extend(idleness::find(run).into_iter().chain(overhead::between_slices(run))),
        }
        losses
            .extend([overhead::small_tasks(run), lanes::find(run), kernel::find(run)].into_iter().flatten());
    }
    losses.retain(|loss| loss.cost >= NOTABLE);
    losses.sort_by(|a, b| b.cost.total_cmp(&a.cost));
    losses
        .into_iter()
        .map(|Loss { kind, text, advice, .. }| Finding { kind, text, advice: advice.into() })
        .collect()
}
