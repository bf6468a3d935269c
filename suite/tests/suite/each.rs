//! Children that are given as an iterator.

use swingletree_suite::graph::each::{Iterated, Lone, forest};

use crate::checkpoints::relay;
use crate::machine::Machine;
use crate::marks::{assert_each_ran_once, complete};

everywhere! {
    each_item_is_one_task,
    the_rest_of_an_iterator_is_saved,
}

fn each_item_is_one_task(machine: &Machine) {
    let mut runtime = machine.start();
    for tasks in [0, 1, machine.scale(3000)] {
        let setup = machine.setup(&mut runtime, tasks, 0, 0);
        let outcome = complete::<Iterated>(&mut runtime, setup, |job| job.spawn::<Lone>(forest(tasks)));
        assert_eq!(outcome.stats.tasks, tasks.into());
    }
}

fn the_rest_of_an_iterator_is_saved(machine: &Machine) {
    let tasks = machine.scale(1500);
    let (mut runtime, setup, _) = relay::<Iterated>(machine, |runtime| {
        let setup = machine.setup(runtime, tasks, 0, 0);
        runtime.job(setup).spawn::<Lone>(forest(tasks))
    });
    assert_each_ran_once(&mut runtime, setup);
}
