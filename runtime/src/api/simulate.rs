//! One test, under many of the simulator's seeds.

use std::env;
use std::error::Error;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};

use super::runtime::Runtime;
use crate::options::{Backend, Options};

const VARIABLE: &str = "SWINGLETREE_SEEDS";

/// Runs `test` on the simulator once for each seed, and names the first seed that fails.
///
/// Each seed interleaves the GPU's lanes in another way, and always in the same way. The variable
/// `SWINGLETREE_SEEDS` replaces `seeds`: `7` replays one, and `0..1000` searches more.
///
/// ```
/// swingletree::simulate(0..20, |runtime| {
///     let buffer = runtime.buffer_from(&[1, 2, 3])?;
///     assert_eq!(runtime.read(buffer)?, [1, 2, 3]);
///     Ok(())
/// });
/// ```
///
/// # Panics
/// If `test` panics or gives an error, or there is no seed to try.
#[track_caller]
pub fn simulate(seeds: Range<u64>, mut test: impl FnMut(&mut Runtime) -> Result<(), Box<dyn Error>>) {
    let seeds = match env::var_os(VARIABLE) {
        None => seeds,
        Some(text) => text.to_str().and_then(parse).unwrap_or_else(|| {
            panic!("`{VARIABLE}` is {text:?}; give one seed, such as `7`, or a range, such as `0..1000`")
        }),
    };
    assert!(!seeds.is_empty(), "the seeds {seeds:?} are none, so nothing would be tested");
    for seed in seeds {
        let attempt = || test(&mut Runtime::with(Options { seed, ..Options::on(Backend::Sim) })?);
        let cause = match panic::catch_unwind(AssertUnwindSafe(attempt)) {
            Ok(Ok(())) => continue,
            Ok(Err(error)) => error.to_string(),
            Err(_) => "the panic above".to_owned(),
        };
        panic!("seed {seed} fails with {cause}\nreplay it with {VARIABLE}={seed}");
    }
}

fn parse(text: &str) -> Option<Range<u64>> {
    let number = |text: &str| text.trim().parse::<u64>().ok();
    match text.split_once("..") {
        Some((first, end)) => Some(number(first)?..number(end)?),
        None => number(text).and_then(|seed| Some(seed..seed.checked_add(1)?)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variable_holds_a_seed_or_a_range() {
        assert_eq!([parse("7"), parse(" 0 .. 1000 ")], [Some(7..8), Some(0..1000)]);
        for wrong in ["", "x", "-1", "1..", "0..=3", &u64::MAX.to_string()] {
            assert_eq!(parse(wrong), None, "{wrong}");
        }
    }
}
