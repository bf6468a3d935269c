//! Tasks of several threads: their group operations and their scratch.

use swingletree::{Backend, Error, Lists, Procedure, Runtime};
use swingletree_suite::graph::groups::{Family, Narrow, Probe, Teams, Widest};
use swingletree_suite::graph::scratch::{Bulky, Fill, Scratches};
use swingletree_suite::graph::{Block, Exactly, Ids, Preferably, Width};

use crate::machine::Machine;
use crate::marks::complete;

everywhere! {
    a_group_at_each_place_among_idle_neighbours,
    groups_of_mixed_sizes,
    teams_of_mixed_sizes,
    teams_that_overlap,
    the_widest_teams,
    a_scan_of_the_largest_value,
    scratch_that_the_job_sizes,
    scratch_that_is_too_large,
}

fn a_group_at_each_place_among_idle_neighbours(machine: &Machine) {
    fn check<W: Width>(machine: &Machine, runtime: &mut Runtime, threads: u32)
    where
        Narrow: Lists<Probe<Narrow, W>>,
    {
        let places = 32 / threads;
        for place in 0..places {
            let setup = machine.setup(runtime, 1, 0, 0);
            let batch = (0..places).map(|other| Ids::below((other == place).into()));
            complete::<Narrow>(runtime, setup, |job| job.spawn::<Probe<Narrow, W>>(batch));
        }
    }
    let runtime = &mut machine.start_alone();
    check::<Exactly<1>>(machine, runtime, 1);
    check::<Exactly<2>>(machine, runtime, 2);
    check::<Exactly<3>>(machine, runtime, 3);
    check::<Exactly<8>>(machine, runtime, 8);
    check::<Exactly<11>>(machine, runtime, 11);
    check::<Preferably<16>>(machine, runtime, 16);
    check::<Exactly<17>>(machine, runtime, 17);
    check::<Exactly<32>>(machine, runtime, 32);
}

#[track_caller]
fn probe<G: Family + Lists<Probe<G, W>>, W: Width>(machine: &Machine, mut runtime: Runtime, tasks: u32) {
    let setup = machine.setup(&mut runtime, tasks, 0, 0);
    let outcome = complete::<G>(&mut runtime, setup, |job| job.spawn::<Probe<G, W>>([Ids::below(tasks)]));
    assert_eq!((outcome.totals, outcome.stats.tasks), (2 * u64::from(tasks), 2 * u64::from(tasks) + 1));
}

fn groups_of_mixed_sizes(machine: &Machine) {
    probe::<Narrow, Exactly<3>>(machine, machine.start(), machine.scale(400));
}

fn teams_of_mixed_sizes(machine: &Machine) {
    probe::<Teams, Block>(machine, machine.start(), machine.scale(60));
}

/// In blocks of four warps, the teams of three share two of them.
fn teams_that_overlap(machine: &Machine) {
    let runtime = machine.start_with(|options| options.block_threads = Some(128));
    probe::<Teams, Exactly<96>>(machine, runtime, machine.scale(100));
}

fn the_widest_teams(machine: &Machine) {
    let tasks = if machine.is(Backend::Cuda) { machine.scale(8) } else { 4 };
    probe::<Widest, Exactly<1024>>(machine, machine.start(), tasks);
}

fn a_scan_of_the_largest_value(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start(), machine.scale(4));
    let setup = machine.setup(&mut runtime, tasks, 0, 0);
    complete::<Scratches>(&mut runtime, setup, |job| job.spawn::<Bulky>(0..tasks));
}

fn scratch_that_the_job_sizes(machine: &Machine) {
    type Single = Fill<Exactly<1>>;
    type Grouped = Fill<Exactly<4>>;
    type Teamed = Fill<Preferably<64>>;
    let mut runtime = machine.start();
    // A warp has room for 32 of the small ones, and for only a few of the largest.
    for (len, tasks) in [(0, 40), (1, 40), (37, 80), (3000, 6)] {
        let tasks = machine.scale(tasks);
        let setup = machine.setup(&mut runtime, 3 * tasks, 0, len);
        let third = |number: u32| [Ids { first: number * tasks, end: (number + 1) * tasks }];
        complete::<Scratches>(&mut runtime, setup, |job| {
            let len = len as usize;
            let job = job.scratch::<Single>(len).scratch::<Grouped>(len).scratch::<Teamed>(len);
            job.spawn::<Single>(third(0)).spawn::<Grouped>(third(1)).spawn::<Teamed>(third(2))
        });
    }
}

fn scratch_that_is_too_large(machine: &Machine) {
    fn check<P: Procedure<Graph = Scratches, Payload = Ids>>(machine: &Machine, len: usize)
    where
        Scratches: Lists<P>,
    {
        let mut runtime = machine.start();
        let setup = machine.setup(&mut runtime, 1, 0, 0);
        let error = runtime.job(setup).scratch::<P>(len).spawn::<P>([Ids::only(0)]).run().unwrap_err();
        assert!(
            matches!(error, Error::ScratchTooLarge { procedure, .. } if procedure.starts_with("Fill")),
            "{error}"
        );
    }
    let past_the_block = if machine.is(Backend::Cpu) { 1 << 28 } else { 60_000 };
    for len in [past_the_block, (1 << 32) + 1, usize::MAX] {
        check::<Fill<Exactly<1>>>(machine, len);
        check::<Fill<Preferably<64>>>(machine, len);
    }
}
