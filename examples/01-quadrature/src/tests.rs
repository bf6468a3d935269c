use swingletree::{Backend, Options, simulate};

use super::*;

#[test]
fn whole_program() {
    main().unwrap();
}

#[test]
fn sim() {
    simulate(0..8, |runtime| Ok(integrate(runtime, 1e-9)?));
}

#[test]
#[ignore = "needs a GPU"]
fn cuda() {
    integrate(&mut Runtime::with(Options::on(Backend::Cuda)).unwrap(), 1e-18).unwrap();
}
