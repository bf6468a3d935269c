//! Files, with errors that name them.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::error::{Context, Error};

pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).at(path)
}

pub fn read_text(path: &Path) -> Result<String, Error> {
    fs::read_to_string(path).at(path)
}

pub fn holds(path: &Path, contents: impl AsRef<[u8]>) -> bool {
    fs::read(path).is_ok_and(|found| found == contents.as_ref())
}

/// Leaves a file that is already right untouched, so that nothing is rebuilt for it.
pub fn write_if_changed(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    if holds(path, &contents) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), fs::create_dir_all).at(path)?;
    fs::write(path, contents).at(path)
}

/// Sixteen hexadecimal digits that stand for `value`.
pub fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
