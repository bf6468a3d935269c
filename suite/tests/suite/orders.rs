//! The order in which tasks run. It is strict only within one worker, and up to a batch.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use swingletree::{Lists, Procedure, Runtime};
use swingletree_suite::graph::orders::{Deal, Level, Levels, Priorities, Ranked, Relax, edges};

use crate::machine::Machine;
use crate::marks::complete;

everywhere! {
    oldest_first_on_all_workers,
    oldest_first_goes_level_by_level,
    priorities_on_all_workers,
    priorities_rank_tasks_and_procedures,
    shortest_paths_relaxes_less_with_priorities,
}

fn oldest_first_on_all_workers(machine: &Machine) {
    let mut runtime = machine.start();
    for children in [2, 50] {
        let setup = machine.setup(&mut runtime, machine.scale(2000), 0, children);
        complete::<Levels>(&mut runtime, setup, |job| job.spawn::<Level>([[0; 16]]));
    }
}

fn oldest_first_goes_level_by_level(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start_alone(), 2047);
    let setup = machine.setup(&mut runtime, tasks, tasks + 1, 2);
    complete::<Levels>(&mut runtime, setup, |job| job.spawn::<Level>([[0; 16]]));
    let turns = runtime.read(setup.cells).unwrap();
    for id in 0..tasks {
        let (level, turn) = ((id + 1).ilog2(), turns[id as usize] + 1);
        assert!(turn + 32 >= 1 << level && turn < (2 << level) + 32, "task {id} had turn {turn}");
    }
}

fn priorities_on_all_workers(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start(), machine.scale(1000));
    let setup = machine.setup(&mut runtime, tasks, 0, 0);
    complete::<Priorities>(&mut runtime, setup, |job| {
        job.spawn::<Deal>([tasks / 16]).spawn::<Ranked<0>>(tasks / 16..tasks)
    });
}

fn priorities_rank_tasks_and_procedures(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start_alone(), 1500);
    let setup = machine.setup(&mut runtime, tasks, tasks + 1, 0);
    complete::<Priorities>(&mut runtime, setup, |job| job.spawn::<Deal>([tasks]));
    let turns = runtime.read(setup.cells).unwrap();
    let mut ids: Vec<_> = (0..tasks).collect();
    ids.sort_by_key(|id| Ranked::<0>::priority(id, &setup, 0));
    let off: u32 = (0..).zip(ids).map(|(rank, id)| turns[id as usize].abs_diff(rank)).sum();
    println!("on average a task ran {} turns from its rank", off / tasks);
    // In a random order, a task is on average a third of the tasks away from its rank.
    assert!(off / tasks < tasks / 10);
}

fn dijkstra(vertices: u32) -> Vec<u32> {
    let (mut distances, mut open) = (vec![u32::MAX; vertices as usize], BinaryHeap::from([Reverse((0, 0))]));
    while let Some(Reverse((distance, vertex))) = open.pop() {
        if distance < distances[vertex as usize] {
            distances[vertex as usize] = distance;
            open.extend(edges(vertex, vertices).map(|(next, length)| Reverse((distance + length, next))));
        }
    }
    distances
}

fn shortest_paths_relaxes_less_with_priorities(machine: &Machine) {
    fn relaxations<P: Procedure<Graph = Priorities, Payload = [u32; 2]>>(
        machine: &Machine,
        runtime: &mut Runtime,
        expected: &[u32],
    ) -> u64
    where
        Priorities: Lists<P>,
    {
        let setup = machine.setup(runtime, 0, expected.len() as u32, 0);
        runtime.write(setup.cells, &vec![u32::MAX; expected.len()]).unwrap();
        let outcome = complete::<Priorities>(runtime, setup, |job| job.spawn::<P>([[0, 0]]));
        assert!(runtime.read(setup.cells).unwrap() == expected);
        outcome.totals
    }
    let (alone, expected) = (&mut machine.start_alone(), dijkstra(1500));
    let ranked = relaxations::<Relax<true>>(machine, alone, &expected);
    let unranked = relaxations::<Relax<false>>(machine, alone, &expected);
    println!("{ranked} relaxations with priorities, and {unranked} without");
    assert!(ranked < unranked * 2 / 3);
    relaxations::<Relax<true>>(machine, &mut machine.start(), &dijkstra(machine.scale(500)));
}
