//! Derived payloads and totals: their bits, and jobs that use them.

use std::fmt::Debug;

use bytemuck::Zeroable;
use swingletree::{Backend, Checkpoint, End, Job, Outcome, Payload, Reply, Runtime, Totals};
use swingletree_suite::graph::Ids;
use swingletree_suite::graph::derived::{
    Census, Derived, Descend, Extent, Finding, Holding, Own, Owner, Owning, Rules, Sample, Step, Summary,
};

use crate::checkpoints::relay;
use crate::machine::Machine;
use crate::marks::assert_all_once;

everywhere! {
    derived_types_go_everywhere,
    derived_types_are_saved,
    owned_blocks_are_saved,
    owned_blocks_travel,
}

fn bytes(value: impl Payload) -> Vec<u8> {
    bytemuck::bytes_of(&value.to_bits()).to_vec()
}

/// Checkpoints hold these bytes, so they may never change.
#[test]
fn the_widest_fields_come_first_and_gaps_are_zero() {
    #[derive(Clone, Copy, Payload)]
    struct Mixed(bool, u32, Option<u16>, (), u8);
    #[derive(Clone, Copy, Payload)]
    struct Generic<T>(u8, Option<T>);
    #[derive(Clone, Copy, Payload)]
    struct Unit;

    assert_eq!(bytes(Mixed(true, 0x0504_0302, Some(0x0706), (), 8)), [2, 3, 4, 5, 6, 7, 1, 0, 1, 8, 0, 0]);
    assert_eq!(bytes(Mixed(false, 0, None, (), 8)), [0, 0, 0, 0, 0, 0, 0, 0, 0, 8, 0, 0]);
    assert_eq!(bytes(Step::Place { job: 3, cost: 4 }), [4, 0, 0, 0, 0, 0, 0, 0, 3, 1, 0, 0, 0, 0, 0, 0]);
    assert_eq!(bytes(Step::Swap(5, Some(true))), [5, 0, 1, 1, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0]);
    assert_eq!(bytes(Generic(9, Some(0x0201u16))), [9, 1, 2, 1]);
    assert_eq!(bytes(Generic(9, Some(true))), [9, 1, 1]);
    assert_eq!((bytes(Unit), bytes(true), bytes([1u16, 2])), (vec![], vec![1], vec![1, 0, 2, 0]));
}

/// Any bits give a value, whose own bits give it back.
fn survives_any_bits<T: Payload + Debug>(random: &mut fastrand::Rng) {
    let mut bits = T::Bits::zeroed();
    let most = [1, 3, u8::MAX][random.usize(..3)];
    bytemuck::bytes_of_mut(&mut bits).fill_with(|| random.u8(..=most));
    let value = T::from_bits(bits);
    let again = T::from_bits(value.to_bits());
    assert_eq!((bytes(again), format!("{again:?}")), (bytes(value), format!("{value:?}")));
}

#[test]
fn values_and_bits_come_back() {
    let random = &mut fastrand::Rng::with_seed(1);
    for id in 0..2000 {
        assert_eq!(Sample::from_bits(Sample::<3>::of(id).to_bits()), Sample::<3>::of(id));
        survives_any_bits::<Sample<3>>(random);
        survives_any_bits::<Census>(random);
        survives_any_bits::<Finding>(random);
        survives_any_bits::<char>(random);
    }
    assert_eq!(char::from_bits(bytemuck::cast(0xd800u32)), '\0');
    assert_eq!(bytes(Step::from_bits([u64::MAX; 2]))[..4], [255, 255, 1, 1]);
}

#[test]
fn totals_merge_field_by_field() {
    let [three, seven, eight] = [3, 7, 8].map(|id| Census::of(id, &rules(0)));
    let [a, b] = [three, seven].map(|census| census.extents[1].least);
    let extents = [eight.extents[0], Extent { least: a.min(b), greatest: -4.0 }];
    let merged = [three, seven, eight].into_iter().fold(Census::EMPTY, Census::merge);
    assert_eq!(merged, Census { saw_seven: true, weight: 4 + 8 + 1, wrapping: 18, extents });
}

fn rules(seed: u32) -> Rules {
    Rules { is_checked: true, weights: [1, 2, 3, 4, 5, 6, 7, 8], seed: Some(seed), step: Step::of(4) }
}

fn descent(runtime: &mut Runtime, seed: u32, tasks: u32) -> Job<'_, Derived> {
    let root = Descend { sample: Sample::of(0), ids: Ids::below(tasks), parent: Reply::NONE };
    runtime.job(rules(seed)).spawn::<Descend>([root])
}

fn check_descent(outcome: &Outcome<Derived>, tasks: u32) {
    let census = (0..tasks).map(|id| Census::of(id, &rules(0))).fold(Census::EMPTY, Census::merge);
    assert_eq!((outcome.end, outcome.totals), (End::Complete, census));
    let mut findings = outcome.outputs.clone();
    findings.sort_by_key(|finding| if let Finding::Rare(id, _) = finding { *id } else { tasks });
    let rare = (0..tasks).step_by(64).map(|id| Finding::Rare(id, Step::of(id)));
    assert!(findings.into_iter().eq(rare.chain([Finding::Root(Summary { root: Step::of(0), tasks })])));
}

fn derived_types_go_everywhere(machine: &Machine) {
    let (mut runtime, tasks) = (machine.start(), machine.scale(500));
    let mut job = descent(&mut runtime, machine.seed(), tasks);
    assert_eq!(job.env(), rules(machine.seed()));
    assert_eq!(job.pending::<Descend>().unwrap()[0].sample, Sample::of(0));
    check_descent(&job.run().unwrap(), tasks);
}

fn derived_types_are_saved(machine: &Machine) {
    let tasks = machine.scale(1000);
    check_descent(&relay(machine, |runtime| descent(runtime, machine.seed(), tasks)).2, tasks);
}

fn owners(runtime: &mut Runtime, seed: u32, tasks: u32) -> Job<'_, Owning> {
    let constant = runtime.buffer(1).unwrap();
    runtime.write(constant, &[77]).unwrap();
    let root = Owner { holding: Holding::Nothing, constant, ids: Ids::below(tasks) };
    runtime.job(seed).heap(256 * u64::from(tasks)).spawn::<Own<5>>([root])
}

fn check_owners(outputs: &[[u32; 2]], tasks: u32) {
    let mut marks = vec![0; tasks as usize];
    outputs.iter().for_each(|[id, _]| marks[*id as usize] += 1);
    assert_all_once(&marks);
}

fn owned_blocks_are_saved(machine: &Machine) {
    let tasks = machine.scale_outputs(400);
    check_owners(&relay(machine, |runtime| owners(runtime, machine.seed(), tasks)).2.outputs, tasks);
}

/// The job is saved with many tasks that own blocks, which are then dealt to all devices before any runs.
fn owned_blocks_travel(machine: &Machine) {
    let (folder, tasks) = (tempfile::tempdir().unwrap(), 400);
    let file = folder.path().join("job.checkpoint");
    let mut first = machine.start_with(|options| {
        (options.backend, options.threads) = (Some(Backend::Cpu), Some(1));
        options.checkpoint = Some(file.clone());
    });
    assert_eq!(owners(&mut first, 0, tasks).best(0).resumable().run().unwrap().end, End::Paused);

    let mut runtime = machine.start_several();
    let outputs = runtime.resume::<Owning>(&Checkpoint::read(&file).unwrap()).unwrap().run().unwrap().outputs;
    check_owners(&outputs, tasks);
    assert!(outputs.iter().any(|[_, device]| *device != 0));
}
