//! Workers without tasks: in the ramp-up, in the tail, and in between.

use swingletree::profile::Period;

use super::run::{Loss, Run};
use crate::figures::FindingKind::{self, *};
use crate::timeline::{procedures, stretches};
use crate::units::{count, duration, percent, ratio, share, tasks};

pub fn find(run: &Run<'_>) -> Vec<Loss> {
    let stages = &run.profile.stages;
    let ramp_up = (
        RampUp,
        "Start the job with more tasks or a range, let a long first task `hand_over` its children, or \
         take a larger problem.",
    );
    let tail = (
        Tail,
        "The last tasks are short, but too few are ready to fill all workers. Start the longest chains first.",
    );
    vec![end(run, "ramp-up", &stages.ramp_up, ramp_up), end(run, "tail", &stages.tail, tail), middle(run)]
}

fn share_of_run(run: &Run<'_>, period: &Period) -> f64 {
    share(period.nanos as f64, run.profile.nanos as f64)
}

/// The mean numbers of busy workers and of queued tasks.
fn levels(period: &Period) -> [f64; 2] {
    [period.busy, period.queued].map(|integral| ratio(integral, period.nanos as f64))
}

/// The mean number of queued tasks between the ramp-ups and the tails, weighted by the workers that had none. A plain
/// mean would credit a narrow stage with the queues of the wide ones around it.
fn queued_while_idle(run: &Run<'_>) -> f64 {
    let (mut queued, mut idle) = (0.0, 0.0);
    for stretch in stretches(run.profile, 0) {
        if run.profile.steady.iter().any(|steady| steady.contains(&stretch.time.start)) {
            let weight = (f64::from(run.workers()) - stretch.busy()).max(0.0) * stretch.nanos() as f64;
            queued +=
                weight * procedures(run.profile).map(|procedure| stretch.mean(&procedure.depth)).sum::<f64>();
            idle += weight;
        }
    }
    ratio(queued, idle)
}

fn describe(run: &Run<'_>, [busy, queued]: [f64; 2]) -> String {
    let workers = run.terms().workers;
    let (all, queued) = (count(run.workers().into()), tasks(queued.round() as u64));
    format!(
        "on average {busy:.1} of {all} {workers} are busy, and the others wait while all queues hold {queued}"
    )
}

/// If the queues held a full batch for every worker, too few tasks are not the cause.
fn imbalance(run: &Run<'_>, queued: f64) -> Option<(FindingKind, &'static str)> {
    let main = run.procedures.iter().max_by(|a, b| a.share.total_cmp(&b.share))?;
    let batch = if run.terms().has_warps { (32 / main.threads).max(1) } else { 1 };
    let advice = "There are tasks enough, but they are slow to reach idle workers, as when they wait behind a long one or \
                  for a later phase. `hand_over` before long work, and use fewer phases.";
    (queued >= f64::from(run.workers() * batch)).then_some((Imbalance, advice))
}

/// The ramp-up or the tail. `scarcity` is the finding if the cause is that few tasks are ready.
fn end(run: &Run<'_>, name: &str, period: &Period, scarcity: (FindingKind, &'static str)) -> Loss {
    let (cost, seconds) = (share_of_run(run, period), period.nanos as f64 / 1e9);
    let takes = format!("The {name} takes {} of the run ({})", percent(cost), duration(seconds));
    let taskless = share(period.taskless, period.nanos as f64);
    if taskless >= 0.5 {
        let advice = "That is the cost of starting and stopping the workers. Give each job more to do, or use fewer workers.";
        return Loss {
            cost,
            kind: NoTask,
            text: format!("{takes}, and no task runs in {} of it.", percent(taskless)),
            advice,
        };
    }
    let text = format!("{takes}: {}.", describe(run, levels(period)));
    let bins = run.procedures.iter().filter_map(|procedure| procedure.histogram.last());
    let longest = bins.map(|bin| bin.under_seconds).fold(0.0, f64::max) / 2.0;
    if scarcity.0 == Tail && longest >= seconds / run.scheduler.launches.0 as f64 / 4.0 {
        let text = format!("{text} The longest tasks take over {}.", duration(longest));
        let advice = "Split the longest tasks, let them `hand_over` when `work_wanted`, or start them first.";
        return Loss { cost, kind: Tail, text, advice };
    }
    let (kind, advice) = imbalance(run, levels(period)[1]).unwrap_or(scarcity);
    Loss { cost, kind, text, advice }
}

fn middle(run: &Run<'_>) -> Loss {
    let (stages, terms, all) = (&run.profile.stages, run.terms(), f64::from(run.workers()));
    let idle_in = |period| share_of_run(run, period) * (1.0 - share(levels(period)[0], all));
    let cost = run.scheduler.idle - idle_in(&stages.ramp_up) - idle_in(&stages.tail);
    let most_busy = stretches(run.profile, 0).iter().map(|stretch| stretch.busy()).fold(0.0, f64::max);
    let (busy, queued) = (levels(&stages.steady)[0], queued_while_idle(run));
    let imbalance = imbalance(run, queued);
    if most_busy < 1.5 && all > 1.0 && imbalance.is_none() {
        let text = format!("The run is one chain: only one of {all} {} at a time has work.", terms.workers);
        let advice = "Spawn independent tasks before the long work, or start the job with many.";
        return Loss { cost, kind: Chain, text, advice };
    }
    let text = format!(
        "The {} are idle for {} of their time. Between the ramp-up and the tail, {}.",
        terms.workers,
        percent(run.scheduler.idle),
        describe(run, [busy, queued])
    );
    let scarcity = (Idle, "Have more tasks ready at once: split them finer, or use fewer phases and joins.");
    let (kind, advice) = imbalance.unwrap_or(scarcity);
    Loss { cost, kind, text, advice }
}
