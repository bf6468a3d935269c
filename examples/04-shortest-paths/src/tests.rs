use swingletree::{Backend, Options, simulate};

use super::*;

#[test]
fn whole_program() {
    main().unwrap();
}

#[test]
fn sim() {
    simulate(0..4, |runtime| Ok(find_distances(runtime, 500)?));
}

#[test]
#[ignore = "needs a GPU"]
fn cuda() {
    find_distances(&mut Runtime::with(Options::on(Backend::Cuda)).unwrap(), 200_000).unwrap();
}
