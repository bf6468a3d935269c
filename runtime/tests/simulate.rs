//! `simulate` tries each seed, and names the first that fails.

use std::error::Error;
use std::ops::Range;
use std::panic;

use swingletree::{Backend, Runtime, simulate};

fn seed(runtime: &Runtime) -> u64 {
    runtime.devices()[0].name.strip_prefix("simulator, seed ").unwrap().parse().unwrap()
}

fn failure(seeds: Range<u64>, test: fn(u64) -> Result<(), Box<dyn Error>>) -> String {
    let outcome = panic::catch_unwind(|| simulate(seeds, |runtime| test(seed(runtime))));
    *outcome.unwrap_err().downcast().unwrap()
}

#[test]
fn every_seed_is_tried_on_the_simulator() {
    let mut tried = Vec::new();
    simulate(3..6, |runtime| {
        tried.push((runtime.backend(), seed(runtime)));
        Ok(())
    });
    assert_eq!(tried, [3, 4, 5].map(|seed| (Backend::Sim, seed)));
}

#[test]
fn the_first_seed_that_fails_is_named() {
    let erred = failure(0..9, |seed| if seed < 4 { Ok(()) } else { Err("a wrong sum".into()) });
    assert_eq!(erred, "seed 4 fails with a wrong sum\nreplay it with SWINGLETREE_SEEDS=4");
    let panicked = failure(0..9, |seed| if seed < 7 { Ok(()) } else { panic!("a wrong sum") });
    assert!(panicked.starts_with("seed 7 fails"), "{panicked}");
    assert!(failure(5..5, |_| Ok(())).contains("nothing would be tested"));
}
