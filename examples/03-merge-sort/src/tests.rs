use swingletree::{Backend, Options, simulate};

use super::*;

#[test]
fn whole_program() {
    main().unwrap();
}

#[test]
fn sim() {
    simulate(0..4, |runtime| Ok(sort(runtime, 3001)?));
}

#[test]
#[ignore = "needs a GPU"]
fn cuda() {
    sort(&mut Runtime::with(Options::on(Backend::Cuda)).unwrap(), 4_000_001).unwrap();
}
