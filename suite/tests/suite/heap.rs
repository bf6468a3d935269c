//! The heap.

use swingletree::{Buffer, Error};
use swingletree_suite::graph::heap::{Heap, Hoard, Parcel, Relay, Return};
use swingletree_suite::graph::{Exactly, Ids, Preferably};

use crate::machine::Machine;
use crate::marks::complete;

everywhere! {
    tables_are_passed_on_and_their_memory_is_reused,
    every_byte_can_be_allocated,
    a_large_block_is_split_for_small_ones,
    a_full_heap_fails,
    only_the_heap_can_be_freed,
}

fn tables_are_passed_on_and_their_memory_is_reused(machine: &Machine) {
    let (mut runtime, chains, length) = (machine.start(), machine.scale(40), 60);
    let setup = machine.setup(&mut runtime, chains * length, 0, 256);
    let parcel = |chain| Parcel {
        table: Buffer::EMPTY,
        ids: Ids { first: chain * length, end: (chain + 1) * length },
    };
    let heap = 8192 * u64::from(chains);
    let outcome = complete::<Heap>(&mut runtime, setup, |job| {
        let job = job.heap(heap).spawn::<Relay<Preferably<32>>>((0..chains / 8).map(parcel));
        job.spawn::<Relay<Exactly<1>>>((chains / 8..chains).map(parcel))
    });
    assert!(outcome.totals > 3 * heap);
}

fn every_byte_can_be_allocated(machine: &Machine) {
    let (mut runtime, heap) = (machine.start(), 16 * u64::from(machine.scale(2000)) + 48);
    let setup = machine.setup(&mut runtime, 0, 0, 0);
    let hoarders = (0..machine.scale(70)).map(|hoarder| 16 << (hoarder % 5));
    assert_eq!(
        complete::<Heap>(&mut runtime, setup, |job| job.heap(heap).spawn::<Hoard>(hoarders)).totals,
        heap
    );
}

fn a_large_block_is_split_for_small_ones(machine: &Machine) {
    let (mut runtime, heap) = (machine.start(), 1 << 14);
    let setup = machine.setup(&mut runtime, 0, 0, heap);
    let outcome = complete::<Heap>(&mut runtime, setup, |job| job.heap(heap.into()).spawn::<Return>([64]));
    assert_eq!(outcome.totals, heap.into());
}

fn a_full_heap_fails(machine: &Machine) {
    let mut runtime = machine.start();
    for (heap, wanted) in [(0, 1), (1024, 1025), (1024, u32::MAX)] {
        let setup = machine.setup(&mut runtime, 0, 0, wanted);
        let error = runtime.job::<Heap>(setup).heap(heap).spawn::<Return>([16]).run().unwrap_err();
        assert!(matches!(error, Error::HeapFull { procedure: "Return", .. }), "{error}");
    }
}

fn only_the_heap_can_be_freed(machine: &Machine) {
    let mut runtime = machine.start();
    let setup = machine.setup(&mut runtime, 1, 0, 1);
    let table = runtime.buffer_from(&[swingletree_suite::graph::hash(0, 0)]).unwrap();
    let parcel = Parcel { table, ids: Ids::only(0) };
    let error = runtime.job::<Heap>(setup).heap(1024).spawn::<Relay<Exactly<1>>>([parcel]).run().unwrap_err();
    assert!(error.to_string().contains("not from the heap"), "{error}");
}
