use swingletree::{Backend, Options, simulate};

use super::*;

#[test]
fn whole_program() {
    main().unwrap();
}

#[test]
fn sim() {
    simulate(0..2, |runtime| Ok(draw(runtime, 128, 128).map(drop)?));
}

#[test]
#[ignore = "needs a GPU"]
fn cuda() {
    draw(&mut Runtime::with(Options::on(Backend::Cuda)).unwrap(), 1536, 1024).unwrap();
}
