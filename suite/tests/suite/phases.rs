//! Phases.

use swingletree::{Runtime, Stats};
use swingletree_suite::graph::Ids;
use swingletree_suite::graph::phases::{Phases, Start};

use crate::machine::Machine;
use crate::marks::complete;

everywhere! {
    wide_phases_do_not_overlap,
    phases_repeat_within_one_launch,
    phases_hold_while_tasks_overflow_to_the_host,
}

#[track_caller]
fn cycle(machine: &Machine, mut runtime: Runtime, width: u32, rounds: u32) -> Stats {
    let setup = machine.setup(&mut runtime, 3 * rounds * width, width, rounds);
    complete::<Phases>(&mut runtime, setup, |job| job.spawn::<Start>([Ids::below(width)])).stats
}

fn wide_phases_do_not_overlap(machine: &Machine) {
    cycle(machine, machine.start(), machine.scale(300), 3);
}

fn phases_repeat_within_one_launch(machine: &Machine) {
    assert_eq!(cycle(machine, machine.start_with(|options| options.slice = None), 5, 40).launches, 1);
}

fn phases_hold_while_tasks_overflow_to_the_host(machine: &Machine) {
    // Tiny stacks fill little of a chunk. With others, the last phase's slots alone pass a mebibyte.
    let width = if machine.is_tiny() { 8000 } else { 40_000 };
    let runtime = machine.start_with(|options| {
        (options.threads, options.blocks, options.block_threads) = (Some(2), Some(1), Some(64));
        // The marks and the cells count too.
        options.memory = Some((1 << 20) + 16 * u64::from(width));
    });
    assert_ne!(cycle(machine, runtime, width, 1).overflow, 0);
}
