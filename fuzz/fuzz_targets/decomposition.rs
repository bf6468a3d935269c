//! A formula, a zero byte, and a tree decomposition of it.

#![no_main]

use swingletree_count::{Cnf, TreeDecomposition};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut files = bytes.splitn(2, |byte| *byte == 0);
    let (Some(Ok(cnf)), Some(decomposition)) = (files.next().map(Cnf::read), files.next()) else { return };
    match TreeDecomposition::read(decomposition, &cnf) {
        Ok(decomposition) => assert!(decomposition.width() <= cnf.variable_count()),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
