//! Each finding is made for a graph that has its fault by construction, and not for the mended twin.

use std::thread::available_parallelism;

use swingletree::{Backend, Options, Runtime};
use swingletree_profile::Summary;
use swingletree_profile::summary::FindingKind::{self, *};
use swingletree_profile::summary::Limit;
use swingletree_profile_known::*;

/// One block of so many warps, or for a GPU as many blocks of them as it holds.
fn on(backend: Backend, warps: u32) -> Options {
    let mut options = Options::on(backend);
    (options.profile, options.threads, options.block_threads) = (true, Some(warps), Some(32 * warps));
    options.blocks = (backend == Backend::Sim).then_some(1);
    options
}

fn profile(options: Options, run: impl FnOnce(&mut Runtime)) -> Summary {
    let mut runtime = Runtime::with(options).unwrap();
    run(&mut runtime);
    Summary::of(&runtime, "").unwrap()
}

fn has(summary: &Summary, kind: FindingKind) -> bool {
    summary.findings.iter().any(|finding| finding.kind == kind)
}

/// Returns the finding's text and advice.
#[track_caller]
fn assert_found(kind: FindingKind, [faulty, mended]: [Summary; 2]) -> String {
    println!("{kind:?}, faulty {faulty}\n\n{kind:?}, mended {mended}\n");
    assert_eq!([has(&faulty, kind), has(&mended, kind)], [true, false], "{kind:?}");
    let finding = faulty.findings.into_iter().find(|finding| finding.kind == kind).unwrap();
    finding.text + " " + &finding.advice
}

/// Four warps, which start with some stints and relays.
fn relay(stints: &[u32], relays: &[[u32; 3]]) -> Summary {
    profile(on(Backend::Sim, 4), |runtime| {
        let job = runtime.job::<Known>(300).spawn::<Stint>(stints.iter().copied());
        job.spawn::<Relay>(relays.iter().copied()).run().unwrap();
    })
}

fn rows(options: Options, rounds: Rounds, rows: u64) -> Summary {
    profile(options, |runtime| {
        _ = runtime.job::<Uneven>(rounds).spawn_range::<Row>((), 0..rows).run().unwrap()
    })
}

fn tree(options: Options, [short, long]: [u32; 2], height: u32) -> Summary {
    let rounds = Rounds { short, long };
    profile(options, |runtime| _ = runtime.job::<Uneven>(rounds).spawn::<Node>([[height, 1]]).run().unwrap())
}

fn even(rounds: u32) -> Rounds {
    Rounds { short: rounds, long: rounds }
}

#[test]
fn a_chain() {
    assert_found(Chain, [relay(&[16], &[]), relay(&[4; 4], &[])]);
}

#[test]
fn a_slow_ramp_up() {
    assert_found(RampUp, [relay(&[], &[[30, 24, 1]]), relay(&[], &[[0, 54, 1]])]);
}

#[test]
fn a_tail_of_one_long_task() {
    let text = assert_found(Tail, [relay(&[4, 4, 4, 28], &[]), relay(&[10; 4], &[])]);
    assert!(text.contains("Split the longest tasks"), "{text}");
}

#[test]
fn a_tail_of_short_tasks_is_not_blamed_on_long_ones() {
    let summaries = [200, 0].map(|links| {
        profile(on(Backend::Sim, 4), |runtime| {
            runtime.job::<Known>(300).spawn::<Stint>([1; 8]).spawn::<Link>([4 * links]).run().unwrap();
        })
    });
    let text = assert_found(Tail, summaries);
    assert!(text.contains("The last tasks are short"), "{text}");
}

#[test]
fn a_narrow_stage_between_two_wide_ones() {
    assert_found(Idle, [relay(&[4; 3], &[[40, 24, 1]]), relay(&[4; 3], &[[4, 60, 1]])]);
}

#[test]
fn tasks_that_wait_behind_a_long_one() {
    // No warp is idle yet when the relay spawns, so its own keeps the stints.
    assert_found(Imbalance, [100, 1].map(|last| relay(&[10; 3], &[[0, 6, last]])));
}

#[test]
fn workers_that_only_start_and_stop() {
    let [faulty, mended] = [relay(&[0], &[]), relay(&[4; 4], &[])];
    assert!(!has(&faulty, Tail), "{faulty}");
    assert_found(NoTask, [faulty, mended]);
}

#[test]
fn a_short_queue() {
    let summaries = [1, 32].map(|chains| {
        profile(on(Backend::Sim, 1), |runtime| {
            _ = runtime.job::<Known>(200).spawn::<Link>(vec![20; chains]).run().unwrap()
        })
    });
    let text = assert_found(ShortQueue, summaries);
    assert!(text.contains("`Link` fills 1 of 32 lanes. On average a warp holds 1.0"), "{text}");
}

#[test]
fn a_width_that_does_not_divide_a_warp() {
    let faulty = |runtime: &mut Runtime| {
        _ = runtime.job::<Shapes>(100).spawn_range::<Wide<20>>((), 0..16).run().unwrap()
    };
    let mended = |runtime: &mut Runtime| {
        _ = runtime.job::<Shapes>(100).spawn_range::<Wide<16>>((), 0..16).run().unwrap()
    };
    assert_found(NarrowBatch, [profile(on(Backend::Sim, 1), faulty), profile(on(Backend::Sim, 1), mended)]);
}

#[test]
fn a_loop_of_spawns() {
    let fan = |backend, width: u32, height| {
        profile(on(backend, 1), |runtime| {
            runtime.job::<Fans>(width).spawn::<Fan>([height]).run().unwrap();
            let parents = (u64::from(width).pow(height) - 1) / u64::from(width - 1);
            assert_eq!(
                runtime.profile().unwrap().graphs[0].procedures[0].late_children,
                u64::from(width - 2) * parents
            );
        })
    };
    assert_found(SpawnLoop, [fan(Backend::Sim, 5, 6), fan(Backend::Sim, 2, 12)]);
    // A thread has no batch to hold up.
    assert!(!has(&fan(Backend::Cpu, 5, 9), SpawnLoop));
}

fn divergence(options: &Options, height: u32) {
    let uneven = Rounds { short: 20, long: 400 };
    assert_found(Divergence, [uneven, even(32)].map(|rounds| rows(options.clone(), rounds, 1 << height)));
    assert_found(Divergence, [[20, 400], [32, 32]].map(|rounds| tree(options.clone(), rounds, height)));
}

#[test]
fn divergence_on_sim() {
    divergence(&on(Backend::Sim, 1), 10);
}

#[test]
#[ignore = "needs a GPU"]
fn divergence_on_cuda() {
    divergence(&on(Backend::Cuda, 8), 25);
}

fn small_tasks(options: Options, [empty, working]: [u32; 2]) {
    let faulty =
        profile(options.clone(), |runtime| _ = runtime.job::<Fans>(2).spawn::<Fan>([empty]).run().unwrap());
    assert_found(SmallTasks, [faulty, tree(options, [500; 2], working)]);
}

#[test]
fn small_tasks_on_cpu() {
    small_tasks(on(Backend::Cpu, 1), [23, 14]);
}

#[test]
#[ignore = "needs a GPU"]
fn small_tasks_on_cuda() {
    small_tasks(on(Backend::Cuda, 8), [31, 21]);
}

#[test]
fn procedures_that_take_turns() {
    let turns = profile(on(Backend::Sim, 1), |runtime| {
        _ = runtime.job::<Known>(0).spawn::<Relay>([[0, 1, 1]]).run().unwrap()
    });
    assert_found(QueueWork, [turns, tree(on(Backend::Sim, 1), [100; 2], 8)]);
}

#[test]
fn hand_overs_of_tasks_that_end_at_once() {
    let stints = |rounds, seed| {
        let mut options = on(Backend::Sim, 2);
        options.seed = seed;
        profile(options, |runtime| {
            _ = runtime.job::<Known>(rounds).spawn::<Relay>([[0, 300, 1]]).run().unwrap()
        })
    };
    // The seed sets how often the simulator's workers poll.
    let seed = (0..32).find(|seed| has(&stints(0, *seed), HandOver)).unwrap();
    assert_found(HandOver, [0, 100].map(|rounds| stints(rounds, seed)));
}

#[test]
fn many_small_jobs() {
    let jobs = |runtime: &mut Runtime| {
        (0..300).for_each(|_| _ = runtime.job::<Fans>(2).spawn::<Fan>([0]).run().unwrap())
    };
    assert_found(Host, [profile(on(Backend::Cpu, 1), jobs), rows(on(Backend::Cpu, 1), even(4000), 20_000)]);
}

#[test]
fn more_threads_than_cores() {
    let cores = available_parallelism().unwrap().get() as u32;
    let summaries = [4 * cores, 1].map(|threads| {
        let mut options = on(Backend::Cpu, 1);
        options.threads = Some(threads);
        rows(options, even(4000), 2000 * u64::from(cores))
    });
    assert!([Idle, Tail, RampUp, Imbalance].iter().all(|kind| !has(&summaries[0], *kind)));
    assert_found(Oversubscribed, summaries);
}

#[test]
fn a_run_too_short_to_judge() {
    // A thread may lose its core for a millisecond, but not every time.
    let attempts = (0..100).map(|_| rows(on(Backend::Cpu, 1), even(0), 1));
    let short = attempts.into_iter().find(|summary| summary.seconds.kernel < 1e-3).unwrap();
    assert_eq!((short.scheduler.hand_over, short.scheduler.hand_overs.0), (0.0, 0));
    assert_found(ShortRun, [short, rows(on(Backend::Cpu, 1), even(4000), 2000)]);
}

#[test]
#[ignore = "needs a GPU"]
fn scratch_that_leaves_few_warps_resident_on_cuda() {
    let summaries = [4096, 16].map(|words| {
        profile(on(Backend::Cuda, 4), |runtime| {
            let job = runtime.job::<Shapes>(1000).scratch::<Wide<16>>(words);
            job.spawn_range::<Wide<16>>((), 0..1 << 20).run().unwrap();
        })
    });
    let graph = &summaries[0].graphs[0];
    assert_eq!((graph.limit, graph.limited_by.as_deref()), (Limit::SharedMemory, Some("Wide<16>")));
    assert!(assert_found(Residency, summaries).contains("Shrink the largest scratch"));

    let beside = profile(on(Backend::Cuda, 4), |runtime| {
        let job = runtime.job::<Shapes>(1000).scratch::<Wide<16>>(4096);
        job.spawn_range::<Tally<1>>((), 0..1 << 24).run().unwrap();
    });
    assert!(beside.findings.iter().any(|finding| finding.advice.contains("`cold`")), "{beside}");
}

#[test]
#[ignore = "needs a GPU"]
fn an_array_in_local_memory_on_cuda() {
    let faulty = |runtime: &mut Runtime| {
        _ = runtime.job::<Shapes>(1000).spawn_range::<Tally<64>>((), 0..1 << 22).run().unwrap()
    };
    let mended = |runtime: &mut Runtime| {
        _ = runtime.job::<Shapes>(1000).spawn_range::<Tally<1>>((), 0..1 << 24).run().unwrap()
    };
    let summaries = [profile(on(Backend::Cuda, 4), faulty), profile(on(Backend::Cuda, 4), mended)];
    assert!(summaries[0].graphs[0].code.as_ref().unwrap().local_bytes >= 4 * 64);
    assert!(assert_found(LocalMemory, summaries).contains("`Tally<64>`"));
}
