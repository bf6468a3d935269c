//! A formula in any dialect.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(error) = swingletree_count::Cnf::read(bytes) {
        assert!(!error.to_string().is_empty());
    }
});
