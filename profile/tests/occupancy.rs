//! Graphs of known occupancy are measured within five points, and get the right finding.

use swingletree::{Backend, Job, Options, Runtime};
use swingletree_profile::Summary;
use swingletree_profile::summary::FindingKind;
use swingletree_profile_known::{Eight, Known, Link, Rounds, Row, Stint, Uneven};

/// The warps of a block.
const WARPS: u32 = 4;

fn profile(
    (backend, seed): (Backend, u64),
    blocks: Option<u32>,
    rounds: u32,
    spawn: impl FnOnce(Job<'_, Known>) -> Job<'_, Known>,
) -> Summary {
    let mut options = Options::on(backend);
    (options.profile, options.seed, options.blocks, options.block_threads) =
        (true, seed, blocks, Some(32 * WARPS));
    let mut runtime = Runtime::with(options).unwrap();
    assert!(spawn(runtime.job(rounds)).run().unwrap().is_complete());
    let summary = Summary::of(&runtime, "").unwrap();
    println!("seed {seed}, {summary}\n");
    assert_eq!(summary.tasks.0, runtime.stats().tasks);
    summary
}

#[track_caller]
fn assert_near(name: &str, measured: f64, known: f64) {
    println!("{name}: measured {:.1}%, known {:.1}%", 100.0 * measured, 100.0 * known);
    assert!((measured - known).abs() <= 0.05, "{name} is {measured}, not {known}");
}

/// The findings, but for those that come from the test's small launch.
fn findings(summary: &Summary) -> Vec<FindingKind> {
    let kinds = summary.findings.iter().map(|finding| finding.kind);
    kinds.filter(|kind| ![FindingKind::Residency, FindingKind::Host].contains(kind)).collect()
}

fn one_chain(on: (Backend, u64), rounds: u32) {
    let summary = profile(on, Some(1), rounds, |job| job.spawn::<Link>([20]));
    assert_near("chain, busy", summary.occupancy.busy, 1.0 / f64::from(WARPS));
    assert_near("chain, lanes", summary.occupancy.lanes, 1.0 / 32.0);
    assert_eq!(findings(&summary)[0], FindingKind::Chain);
}

/// One first task for each of the launch's `warps`. A warp with empty lanes would take any that were left.
fn eight_lanes(on: (Backend, u64), blocks: Option<u32>, warps: usize, rounds: u32) -> Summary {
    let summary = profile(on, blocks, rounds, |job| job.spawn::<Eight>(vec![10; warps]));
    assert_near("eight lanes, lanes", summary.occupancy.lanes, 0.25);
    assert_eq!(findings(&summary)[0], FindingKind::ShortQueue);
    assert!(summary.findings.iter().any(|finding| finding.text.starts_with("`Link` fills 8 of 32 lanes")));
    summary
}

/// Every warp works for one stint, and one goes on for `more`, which are the share `tail` of the time.
fn long_tail(on: (Backend, u64), blocks: u32, rounds: u32, more: u32, tail: f64) {
    let warps = blocks * WARPS;
    let stints = (0..warps).map(|warp| if warp == 0 { 1 + more } else { 1 });
    let summary = profile(on, Some(blocks), rounds, |job| job.spawn::<Stint>(stints));
    assert_near("tail, busy", summary.occupancy.busy, 1.0 - tail + tail / f64::from(warps));
    assert_near("tail, lanes", summary.occupancy.lanes, 1.0);
    assert_near("tail, length", summary.scheduler.tail_seconds / summary.seconds.kernel, tail);
    assert_eq!(findings(&summary), [FindingKind::Tail]);
}

/// One lane of 32 works four times as long as the others.
fn one_long_task_in_each_batch((backend, seed): (Backend, u64), short: u32, batches: u64) {
    let mut options = Options::on(backend);
    (options.profile, options.seed, options.blocks, options.block_threads) = (true, seed, Some(1), Some(32));
    let mut runtime = Runtime::with(options).unwrap();
    runtime
        .job::<Uneven>(Rounds { short, long: 4 * short })
        .spawn_range::<Row>((), 0..32 * batches)
        .run()
        .unwrap();
    let (summary, recorded) =
        (Summary::of(&runtime, "").unwrap(), &runtime.profile().unwrap().graphs[0].procedures[0]);
    println!("seed {seed}, {summary}\n");
    assert_near("one long task, filled", summary.occupancy.filled, 1.0);
    assert_near("one long task, steps", recorded.steps / recorded.longest_steps, 35.0 / 128.0);
    if backend == Backend::Cuda {
        assert_near("one long task, lanes", summary.occupancy.lanes, 35.0 / 128.0);
    }
}

#[test]
fn one_chain_on_sim() {
    (0..3).for_each(|seed| one_chain((Backend::Sim, seed), 20_000));
}

#[test]
fn eight_lanes_on_sim() {
    (0..3).for_each(|seed| _ = eight_lanes((Backend::Sim, seed), Some(1), WARPS as usize, 1000));
}

#[test]
fn a_long_tail_on_sim() {
    // The simulator's clock counts the steps of all lanes, so stints that run side by side add up.
    (0..3).for_each(|seed| long_tail((Backend::Sim, seed), 1, 5000, 6, 6.0 / f64::from(WARPS + 6)));
}

#[test]
fn one_long_task_in_each_batch_on_sim() {
    (0..3).for_each(|seed| one_long_task_in_each_batch((Backend::Sim, seed), 100, 8));
}

#[test]
#[ignore = "needs a GPU"]
fn one_long_task_in_each_batch_on_cuda() {
    one_long_task_in_each_batch((Backend::Cuda, 0), 400, 400);
}

#[test]
#[ignore = "needs a GPU"]
fn one_chain_on_cuda() {
    one_chain((Backend::Cuda, 0), 20_000);
}

#[test]
#[ignore = "needs a GPU"]
fn eight_lanes_on_cuda() {
    let resident = profile((Backend::Cuda, 0), None, 1, |job| job.spawn::<Link>([0])).graphs[0].warps;
    let warps = resident as usize * swingletree::gpus().unwrap()[0].multiprocessors as usize;
    let summary = eight_lanes((Backend::Cuda, 0), None, warps, 20_000);
    // The driver's own count of the blocks that fit.
    let graph = &summary.graphs[0];
    assert_near(
        "eight lanes, resident",
        summary.occupancy.resident,
        graph.warps / f64::from(graph.most_warps),
    );
}

#[test]
#[ignore = "needs a GPU"]
fn a_long_tail_on_cuda() {
    // So few warps do not slow each other.
    long_tail((Backend::Cuda, 0), 8, 200_000, 3, 0.75);
}
