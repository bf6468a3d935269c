//! A Minibex file, or equations and their box with a zero byte between them. A sweep may follow another.

#![no_main]

use std::num::NonZeroU32;

use swingletree_roots::{Problem, SweepOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let mut parts = text.split('\0');
    let (equations, ranges) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let sweep = parts.next().map(|range| SweepOptions { range, steps: NonZeroU32::MAX });
    let problem = match ranges {
        "" => Problem::from_minibex(equations, sweep),
        _ => Problem::from_equations(equations, ranges, sweep),
    };
    if let Err(error) = problem {
        assert!(!error.to_string().is_empty());
    }
});
