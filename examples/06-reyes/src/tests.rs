use swingletree::{Backend, Options, simulate};

use super::*;

#[test]
fn whole_program() {
    main().unwrap();
}

#[test]
fn sim() {
    simulate(0..2, |runtime| Ok(render(runtime, 64).map(drop)?));
}

#[test]
#[ignore = "needs a GPU"]
fn cuda() {
    render(&mut Runtime::with(Options::on(Backend::Cuda)).unwrap(), 800).unwrap();
}
