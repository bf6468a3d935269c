//! Every task runs once, whatever the shape of the tree, the payload and the grid.

use swingletree::{Backend, Runtime, Stats};
use swingletree_suite::graph::Ids;
use swingletree_suite::graph::payloads::{Cargo, Carry, Payloads};
use swingletree_suite::graph::trees::{Node, Trees};

use crate::machine::Machine;
use crate::marks::complete;

everywhere! {
    a_chain,
    random_trees,
    wide_fan_outs_from_divergent_loops,
    many_roots,
    no_roots,
    one_worker,
    more_blocks_than_fit,
    payloads_of_every_size,
}

#[track_caller]
pub fn grow(machine: &Machine, runtime: &mut Runtime, tasks: u32, most_children: u32) -> Stats {
    let setup = machine.setup(runtime, tasks, 0, most_children);
    let outcome = complete::<Trees>(runtime, setup, |job| job.spawn::<Node>([Ids::below(tasks)]));
    assert_eq!((outcome.totals, outcome.stats.tasks), (Ids::below(tasks).sum(), tasks.into()));
    outcome.stats
}

fn a_chain(machine: &Machine) {
    grow(machine, &mut machine.start(), machine.scale(200), 1);
}

fn random_trees(machine: &Machine) {
    let mut runtime = machine.start();
    for most_children in [2, 3, 8] {
        grow(machine, &mut runtime, machine.scale(6000), most_children);
    }
}

fn wide_fan_outs_from_divergent_loops(machine: &Machine) {
    let mut runtime = machine.start();
    let spills = [200, 20_000].map(|most| grow(machine, &mut runtime, machine.scale(10_000), most).spills);
    assert_ne!(spills, [0; 2]);
}

fn many_roots(machine: &Machine) {
    let (mut runtime, roots) = (machine.start(), machine.scale(1500) + 1);
    let setup = machine.setup(&mut runtime, 3 * roots, 0, 2);
    let roots = (0..roots).map(|root| Ids { first: 3 * root, end: 3 * root + 3 });
    complete::<Trees>(&mut runtime, setup, |job| job.spawn::<Node>(roots));
}

fn no_roots(machine: &Machine) {
    let mut runtime = machine.start();
    let setup = machine.setup(&mut runtime, 0, 0, 2);
    assert_eq!(complete::<Trees>(&mut runtime, setup, |job| job).stats.tasks, 0);
}

fn one_worker(machine: &Machine) {
    let stats = grow(machine, &mut machine.start_alone(), 10_000, 30);
    assert_eq!((stats.hand_overs, stats.launches), (0, 1));
}

fn more_blocks_than_fit(machine: &Machine) {
    let mut runtime = machine.start_with(|options| {
        // The simulator holds a random number of its blocks at once. 70 workers need two shards.
        options.blocks = Some(if machine.is(Backend::Sim) { 70 } else { 10_000 });
        (options.block_threads, options.threads, options.slice) = (Some(32), Some(70), None);
    });
    grow(machine, &mut runtime, machine.scale(10_000), 4);
}

fn payloads_of_every_size(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start(), machine.scale(500));
    let setup = machine.setup(&mut runtime, 2 * tasks, 1, tasks);
    complete::<Payloads>(&mut runtime, setup, |job| job.spawn::<Carry<[u32; 256]>>([Cargo::of(0)]));
}
