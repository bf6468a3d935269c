//! Counts are exact on every executor, and a stuck run says where it is.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use swingletree::{Backend, End, Options, Runtime};
use swingletree_profile::Summary;
use swingletree_profile_known::{Fork, Known, Link, Mixed, Node, Rounds, Row, Spin, Stuck, Uneven};

/// Two graphs, one of which runs twice and is paused again and again.
fn counts_are_exact(backend: Backend, seed: u64, height: u32) {
    let mut options = Options::on(backend);
    (options.profile, options.seed, options.threads) = (true, seed, Some(3));
    options.slice = Some(Duration::from_millis(if backend == Backend::Sim { 100 } else { 2 }));
    let mut runtime = Runtime::with(options).unwrap();
    runtime.job::<Mixed>(()).spawn::<Fork>([height]).run().unwrap();
    runtime.job::<Known>(1).spawn::<Link>([9]).run().unwrap();
    runtime.job::<Mixed>(()).spawn::<Fork>([height]).run().unwrap();

    let (summary, leaves) = (Summary::of(&runtime, "").unwrap(), 2 << height);
    println!("seed {seed}, {summary}\n");
    let tasks: Vec<_> = summary.procedures.iter().map(|procedure| procedure.tasks.0).collect();
    assert_eq!(tasks, [2 * leaves - 2, 5 * leaves, leaves, leaves, 10, 0, 0, 0]);
    assert_eq!(summary.tasks.0, runtime.stats().tasks);
    let spawns = summary.procedures.iter().flat_map(|parent| {
        parent.spawns.iter().map(|child| (parent.name.as_str(), child.name.as_str(), child.tasks.0))
    });
    assert_eq!(
        spawns.collect::<Vec<_>>(),
        [
            ("Fork", "Fork", 2 * leaves - 4),
            ("Fork", "Item", 5 * leaves),
            ("Fork", "Crew", leaves),
            ("Item", "Close", leaves),
            ("Link", "Link", 9)
        ]
    );
    let (crew, link) = (&summary.procedures[3], &summary.procedures[4]);
    assert_eq!((crew.batches.0, link.batches.0), (leaves, 10));
    assert!(link.peak_depth > 0.0 && link.peak_depth <= 1.0, "{}", link.peak_depth);
    assert!(summary.scheduler.hand_overs.0 >= runtime.stats().hand_overs);
    for graph in &summary.graphs {
        assert_eq!(graph.shared_memory.iter().map(|part| part.bytes).sum::<u32>(), graph.shared_bytes);
    }
}

#[test]
fn counts_are_exact_on_cpu() {
    counts_are_exact(Backend::Cpu, 0, 15);
}

#[test]
fn counts_are_exact_on_sim() {
    (0..6).for_each(|seed| counts_are_exact(Backend::Sim, seed, 5));
}

#[test]
#[ignore = "needs a GPU"]
fn counts_are_exact_on_cuda() {
    counts_are_exact(Backend::Cuda, 0, 18);
}

/// Checks the counts, and returns whether the spans have a quarter and three quarters of the time, as of the rounds.
fn probes_are_recorded(mut options: Options, rounds: u32, rows: u64) -> bool {
    (options.profile, options.threads) = (true, Some(1));
    let mut runtime = Runtime::with(options).unwrap();
    let job = runtime.job::<Uneven>(Rounds { short: rounds, long: rounds });
    job.spawn_range::<Row>((), 0..rows).spawn::<Node>([[3, 0]]).run().unwrap();
    let summary = Summary::of(&runtime, "").unwrap();
    println!("{summary}");
    for (procedure, tasks) in summary.procedures.iter().zip([rows, 15]) {
        let spans: Vec<_> = procedure.spans.iter().map(|span| (span.name.as_str(), span.entries.0)).collect();
        assert_eq!(spans, [("FIRST", tasks), ("REST", tasks)]);
        let counters: Vec<_> =
            procedure.counters.iter().map(|own| (own.name.as_str(), own.total.0)).collect();
        assert_eq!(counters, [("ROUNDS", tasks * u64::from(rounds))]);
    }
    let [first, rest] = [0, 1].map(|span| summary.procedures[0].spans[span].share.unwrap());
    // The simulator stalls lanes at random, and the others then wait outside the spans.
    (first / (first + rest) - 0.25).abs() < 0.1 && (summary.virtual_time || first + rest > 0.7)
}

#[test]
fn probes_are_recorded_on_cpu() {
    // A thread that loses its core is sampled again and again in one place.
    assert!((0..10).any(|_| probes_are_recorded(Options::on(Backend::Cpu), 4000, 8000)));
}

#[test]
fn probes_are_recorded_on_sim() {
    assert!(probes_are_recorded(Options::on(Backend::Sim), 400, 512));
}

#[test]
#[ignore = "needs a GPU"]
fn probes_are_recorded_on_cuda() {
    assert!(probes_are_recorded(Options::on(Backend::Cuda), 400, 1 << 20));
}

fn a_stuck_run_explains_itself(backend: Backend) {
    let mut options = Options::on(backend);
    (options.threads, options.blocks) = (Some(2), Some(1));
    let mut runtime = Runtime::with(options).unwrap();
    let ((sender, stalls), remote, quiet) = (mpsc::channel(), runtime.remote(), Duration::from_millis(200));
    runtime.on_stall(quiet, move |snapshot| _ = sender.send(snapshot.clone()));
    assert!(remote.snapshot(Duration::ZERO).is_none());
    let watcher = thread::spawn(move || {
        let seen = (stalls.recv_timeout(Duration::from_secs(30)), remote.snapshot(Duration::from_secs(30)));
        remote.cancel();
        seen
    });
    let counter = runtime.buffer(1).unwrap();
    assert_eq!(runtime.job::<Stuck>(counter).spawn::<Spin>([()]).run().unwrap().end, End::Cancelled);
    let (stall, asked) = watcher.join().unwrap();
    for snapshot in [stall.unwrap(), asked.unwrap()] {
        println!("{snapshot}");
        assert!(snapshot.quiet >= quiet && snapshot.idle > 0);
        assert_eq!((snapshot.procedures[0].name, snapshot.procedures[0].workers), ("Spin", 1));
    }
}

#[test]
fn a_stuck_run_explains_itself_on_cpu() {
    a_stuck_run_explains_itself(Backend::Cpu);
}

#[test]
fn a_stuck_run_explains_itself_on_sim() {
    a_stuck_run_explains_itself(Backend::Sim);
}

#[test]
#[ignore = "needs a GPU"]
fn a_stuck_run_explains_itself_on_cuda() {
    a_stuck_run_explains_itself(Backend::Cuda);
}
