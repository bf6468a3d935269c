//! A checkpoint, whose length and checksum are put right so that its body is reached.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use swingletree::{Backend, Checkpoint, Options, Runtime};
use swingletree_suite::graph::medley::{Branch, Grow, Light, Rich};
use tempfile::NamedTempFile;

const LENGTH: std::ops::Range<usize> = 16..24;

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

fn open(checkpoint: &Checkpoint) -> swingletree::Result<Vec<[Branch; 1]>> {
    swingletree_count::Plan::resume(checkpoint)?;
    let mut options = Options::on(Backend::Cpu);
    options.memory = Some(64 << 20);
    Runtime::with(options)?.resume::<Rich>(checkpoint)?.pending::<Grow<Rich, Light>>()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    if let Some(length) = bytes.len().checked_sub(LENGTH.end + 4) {
        bytes.truncate(LENGTH.end + length);
        bytes[LENGTH].copy_from_slice(&(length as u64).to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    }
    fs::write(FILE.path(), bytes).unwrap();
    if let Err(error) = Checkpoint::read(FILE.path()).and_then(|checkpoint| open(&checkpoint)) {
        assert!(!error.to_string().is_empty());
    }
});
