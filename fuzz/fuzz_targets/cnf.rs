//! A formula in any dialect.

#![no_main]

use swingletree_count::{Cnf, Strictness};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for strictness in [Strictness::Strict, Strictness::AllowMissingClauses, Strictness::FirstRelease] {
        if let Err(error) = Cnf::read_with(bytes, strictness) {
            assert!(!error.to_string().is_empty());
        }
    }
});
