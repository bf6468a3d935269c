use swingletree::{Backend, Options, simulate};

use super::*;

#[test]
fn whole_program() {
    main().unwrap();
}

#[test]
fn sim() {
    simulate(0..4, |runtime| Ok(pack(runtime, 24)?));
}

#[test]
#[ignore = "needs a GPU"]
fn cuda() {
    pack(&mut Runtime::with(Options::on(Backend::Cuda)).unwrap(), 56).unwrap();
}
