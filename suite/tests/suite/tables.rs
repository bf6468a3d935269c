//! Tables in shared memory.

use std::time::Duration;

use swingletree::{Backend, Error, Job, Runtime};
use swingletree_suite::graph::hash;
use swingletree_suite::graph::tables::{Look, Lookups, Sources};

use crate::checkpoints::relay;
use crate::machine::Machine;

everywhere! {
    each_block_has_the_tables,
    tables_reach_other_devices_and_are_saved,
    a_paused_job_takes_larger_tables,
    tables_that_do_not_fit_are_refused,
}

/// Tables of these lengths, and the sum of what [`Look`] takes from them. The bytes start at an odd address.
fn sources(runtime: &mut Runtime, lens: [u32; 3]) -> (Sources, u64) {
    let [bytes, words, triples] = lens.map(|len| (0..len).map(move |index| hash(index, len)));
    let bytes: Vec<_> = [0].into_iter().chain(bytes.map(|bits| bits as u8)).collect();
    let words: Vec<_> = words.map(|bits| u64::from(bits) << 8).collect();
    let triples: Vec<_> = triples.map(|bits| [1, 2, bits as u16]).collect();
    let narrow =
        bytes.iter().map(|byte| u64::from(*byte)).chain(triples.iter().map(|triple| triple[2].into()));
    let sources = Sources {
        bytes: runtime.input(&bytes).unwrap().slice(1..bytes.len()),
        nested: (true, runtime.input(&words).unwrap()),
        triples: runtime.input(&triples).unwrap(),
    };
    (sources, narrow.chain(words.iter().copied()).sum())
}

fn look(runtime: &mut Runtime, sources: Sources, tasks: u32) -> Job<'_, Lookups> {
    runtime.job(sources).spawn_range::<Look>((), 0..tasks.into())
}

fn each_block_has_the_tables(machine: &Machine) {
    let mut runtime = machine.start();
    for lens in [[37, 100, 11], [0, 0, 0], [1, 0, 1000], [1000, 1000, 3]] {
        let (sources, sum) = sources(&mut runtime, lens);
        assert_eq!(
            look(&mut runtime, sources, machine.scale(1024)).run().unwrap().totals,
            2 * sum,
            "{lens:?}"
        );
    }
}

fn tables_reach_other_devices_and_are_saved(machine: &Machine) {
    let mut expected = 0;
    let (.., outcome) = relay(machine, |runtime| {
        let (sources, sum) = sources(runtime, [2000, 1500, 2048]);
        expected = 2 * sum;
        look(runtime, sources, machine.scale(2048))
    });
    assert_eq!(outcome.totals, expected);
}

fn a_paused_job_takes_larger_tables(machine: &Machine) {
    let mut runtime = machine.start();
    let ((small, first), (large, second)) =
        (sources(&mut runtime, [5, 6, 7]), sources(&mut runtime, [900; 3]));
    let mut job = look(&mut runtime, small, 64);
    assert_eq!(job.run().unwrap().totals, 2 * first);
    let mut job = job.spawn_range::<Look>((), 0..1024).time_limit(Duration::ZERO).with_env(large);
    job.run().unwrap();
    assert_eq!(job.time_limit(Duration::MAX).run().unwrap().totals, 2 * (first + second));
}

/// A CPU thread has room for them.
fn tables_that_do_not_fit_are_refused(machine: &Machine) {
    let mut runtime = machine.start();
    let (large, sum) = sources(&mut runtime, [0, 30_000, 0]);
    match look(&mut runtime, large, 30_016).run() {
        Ok(outcome) => assert!(machine.is(Backend::Cpu) && outcome.totals == 2 * sum),
        Err(error) => {
            assert!(matches!(error, Error::TablesTooLarge { .. }) && !machine.is(Backend::Cpu), "{error}");
            assert!(error.to_string().starts_with("the tables of `Lookups` take 234.4 KiB"), "{error}");
        }
    }
}
