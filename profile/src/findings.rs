//! What cost time, in plain words, and what to try next.

use bytesize::ByteSize;
use swingletree::profile::Profile;

use crate::summary::FindingKind::{self, *};
use crate::summary::{Finding, Limit, Procedure, Summary};
use crate::timeline::{procedures, stretches};
use crate::units::{count, duration, percent, ratio, share};

/// What costs a smaller share of the run than this is not mentioned.
const NOTABLE: f64 = 0.15;
/// With so many tasks waiting, the end of a run is a series of narrow stages, and not a few long tasks.
const MANY_WAITING: f64 = 64.0;

/// Findings, each with about the share of the run that it costs.
struct Findings<'a> {
    summary: &'a Summary,
    found: Vec<(f64, Finding)>,
}

pub fn find(summary: &Summary, profile: &Profile) -> Vec<Finding> {
    let mut findings = Findings { summary, found: Vec::new() };
    findings.idleness(profile);
    summary.procedures.iter().for_each(|procedure| findings.empty_lanes(procedure));
    for (procedure, recorded) in summary.procedures.iter().zip(procedures(profile)) {
        findings.spawn_loop(procedure, recorded.late_children);
    }
    findings.residency();
    findings.overhead();
    findings.found.sort_by(|a, b| b.0.total_cmp(&a.0));
    findings.found.into_iter().map(|(_, finding)| finding).collect()
}

/// The mean depth of all queues during the tail.
fn waiting_in_tail(profile: &Profile) -> f64 {
    let mut tail = stretches(profile, 0);
    tail.retain(|stretch| stretch.time.start + profile.tail_nanos >= profile.nanos);
    let areas = tail.iter().flat_map(|stretch| {
        procedures(profile).map(|procedure| stretch.mean(&procedure.depth) * stretch.nanos() as f64)
    });
    ratio(areas.sum(), profile.tail_nanos as f64)
}

impl Findings<'_> {
    fn add(&mut self, cost: f64, kind: FindingKind, text: String, advice: &str) {
        if cost >= NOTABLE {
            self.found.push((cost, Finding { kind, text, advice: advice.to_owned() }));
        }
    }

    fn idleness(&mut self, profile: &Profile) {
        let (summary, scheduler, workers) = (self.summary, &self.summary.scheduler, self.summary.workers());
        let stretches = stretches(profile, 0);
        let most_busy = stretches.iter().map(|stretch| stretch.busy()).fold(0.0, f64::max);
        let most_resident = stretches.iter().map(|stretch| stretch.resident()).fold(0.0, f64::max);
        if most_busy < 1.5 && most_resident > 1.5 {
            return self.add(
                scheduler.idle,
                Chain,
                format!("The run is one chain: only one of {most_resident:.0} {workers} at a time has work."),
                "Spawn independent tasks before the long work, or start the job with many.",
            );
        }
        let [ramp_up, tail] = [scheduler.ramp_up_seconds, scheduler.tail_seconds]
            .map(|time| share(time, summary.seconds.kernel));
        let tail = if waiting_in_tail(profile) < MANY_WAITING { tail } else { 0.0 };
        let (ramp_up_cost, tail_cost) = (ramp_up.min(scheduler.idle), tail.min(scheduler.idle));
        self.add(
            tail_cost,
            Tail,
            format!(
                "A tail takes {} of the run ({}): a few {workers} go on after most have run dry.",
                percent(tail),
                duration(scheduler.tail_seconds)
            ),
            "Split the longest tasks, let them `hand_over` when `work_wanted`, or start them first.",
        );
        self.add(
            ramp_up_cost,
            RampUp,
            format!(
                "The ramp-up takes {} of the run ({}): work is slow to reach the {workers}.",
                percent(ramp_up),
                duration(scheduler.ramp_up_seconds)
            ),
            "Start the job with more tasks or with a range, or give the device a larger problem.",
        );
        self.add(
            scheduler.idle - ramp_up_cost - tail_cost,
            Idle,
            format!(
                "The {workers} are idle {} of the time, and not only at the ends: at most {most_busy:.0} of {most_resident:.0} have work.",
                percent(scheduler.idle)
            ),
            "Expose more tasks at once: split them finer, or use fewer phases and joins.",
        );
    }

    fn empty_lanes(&mut self, procedure: &Procedure) {
        let Procedure { name, lanes, most_lanes, threads, .. } = procedure;
        // Where most warps are idle, empty lanes are the lesser loss.
        let weight = procedure.share * (1.0 - self.summary.scheduler.idle).max(0.2);
        self.add(
            weight * (most_lanes - lanes),
            ShortQueue,
            format!("{name} fills {:.0} of 32 lanes: its queue is usually short.", 32.0 * lanes),
            "Spawn more of its tasks at once, or give each more threads with `Threads::preferably`.",
        );
        let (cause, advice) = if (32.0 * most_lanes).round() as u32 + threads <= 32 {
            (
                "the scratch of more tasks does not fit".to_owned(),
                "Shrink its scratch, or give each task more threads.",
            )
        } else {
            (format!("its {threads} threads do not divide a warp"), "Give it 1, 2, 4, 8, 16 or 32 threads.")
        };
        self.add(
            weight * (1.0 - most_lanes),
            NarrowBatch,
            format!("{name} can fill only {:.0} of 32 lanes: {cause}.", 32.0 * most_lanes),
            advice,
        );
    }

    fn spawn_loop(&mut self, procedure: &Procedure, late_children: u64) {
        // One lane with a third child holds up its whole batch, which then takes about twice as long.
        let slowed = share(late_children as f64, procedure.batches.0 as f64);
        self.add(
            procedure.share * (1.0 - self.summary.scheduler.idle) * slowed / 2.0,
            SpawnLoop,
            format!(
                "{} spawns in a loop: {} of its tasks were a third or later child, and a batch lasts as long as its longest loop.",
                procedure.name,
                percent(share(late_children as f64, procedure.tasks.0 as f64))
            ),
            "Put the loop's state in the payload. Let a task take one turn of the loop, and spawn that child and then the rest of the loop.",
        );
    }

    fn residency(&mut self) {
        let Some(graph) = self.summary.main_graph() else { return };
        let advice = match graph.limit {
            Limit::Nothing => return,
            Limit::Registers => "If its tasks wait for memory, lower `registers:` in its `graph!`.",
            Limit::SharedMemory => "Shrink the largest scratch, or move its procedure to a graph of its own.",
            Limit::BlockSize => "Choose task widths that divide a smaller block.",
            Limit::Launch => "Leave `--blocks` out, or raise `--memory`.",
        };
        // Half of the warps hide most latency, and more are no use while some are idle.
        let missing = 1.0 - 2.0 * ratio(graph.warps, graph.most_warps.into());
        let text = format!("{} has {}.", graph.name, graph.residency());
        self.add(missing * (1.0 - self.summary.scheduler.idle), Residency, text, advice);
    }

    fn overhead(&mut self) {
        let (summary, scheduler) = (self.summary, &self.summary.scheduler);
        self.add(
            scheduler.queue_work,
            QueueWork,
            format!(
                "Queue work takes {} of the time (spills: {}).",
                percent(scheduler.queue_work),
                count(scheduler.spills.0)
            ),
            "Do more in each task, merge procedures that take turns, or shrink the payloads.",
        );
        self.add(
            scheduler.hand_over,
            HandOver,
            format!(
                "Hand-overs take {} of the time ({} in all).",
                percent(scheduler.hand_over),
                count(scheduler.hand_overs.0)
            ),
            "The tasks that are handed over end too soon; make them larger, or launch fewer blocks.",
        );
        let outside = if summary.virtual_time {
            0.0
        } else {
            share(summary.seconds.run - summary.seconds.kernel, summary.seconds.run)
        };
        self.add(
            outside,
            Host,
            format!(
                "{} of the run is outside the kernel (launches: {}; copied: {}).",
                percent(outside),
                count(scheduler.launches.0),
                ByteSize(scheduler.bytes_copied.0)
            ),
            if scheduler.overflow_bytes.0 != 0 {
                "Tasks overflowed to the host; raise `--memory`, or run them newest-first."
            } else {
                "Do more in each job: phases and joins can take the place of further jobs."
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use swingletree::{Backend, Options, Runtime};
    use swingletree_profile_known::{Fork, Mixed};

    use super::*;

    #[test]
    fn an_idle_end_is_a_tail_only_if_few_tasks_wait() {
        let mut options = Options::on(Backend::Cpu);
        (options.profile, options.threads) = (true, Some(1));
        let mut runtime = Runtime::with(options).unwrap();
        runtime.job::<Mixed>(()).spawn::<Fork>([3]).run().unwrap();
        let (mut summary, mut profile) =
            (Summary::of(&runtime, "").unwrap(), runtime.profile().unwrap().clone());
        (profile.nanos, profile.tail_nanos, summary.seconds.kernel) = (1_000_000, 800_000, 1e-3);
        let scheduler = &mut summary.scheduler;
        (scheduler.idle, scheduler.ramp_up_seconds, scheduler.tail_seconds) = (0.8, 0.0, 8e-4);
        let widths: Vec<_> = stretches(&profile, 0).iter().map(|stretch| stretch.nanos() as f64).collect();
        for (depth, expected, other) in [(1.0, Tail, Idle), (300.0, Idle, Tail)] {
            profile.graphs[0].procedures[0].depth = widths.iter().map(|width| depth * width).collect();
            let kinds: Vec<_> = find(&summary, &profile).iter().map(|finding| finding.kind).collect();
            assert!(kinds.contains(&expected) && !kinds.contains(&other), "{kinds:?}");
        }
    }
}
