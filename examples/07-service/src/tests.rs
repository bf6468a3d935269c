use swingletree::{Backend, Options, simulate};

use super::*;

#[test]
fn whole_program() {
    main().unwrap();
}

#[test]
fn sim() {
    simulate(0..2, |runtime| Ok(serve(runtime, &CYCLES[..3])?));
}

#[test]
#[ignore = "needs a GPU"]
fn cuda() {
    serve(&mut Runtime::with(Options::on(Backend::Cuda)).unwrap(), &CYCLES).unwrap();
}
