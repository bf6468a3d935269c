//! A FlatZinc model, read and compiled.

#![no_main]

use swingletree_solve::{CompileOptions, compile, read};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(error) = read(bytes).and_then(|model| compile(&model, CompileOptions::default())) {
        assert!(!error.to_string().is_empty());
    }
});
