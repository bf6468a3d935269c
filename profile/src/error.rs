//! What can go wrong.

use std::io;
use std::path::PathBuf;

/// Why a profile could not be saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("this runtime records no profile; start it with `Options::profile`")]
    NotProfiled,

    #[error("cannot write {}: {reason}", path.display())]
    Write { path: PathBuf, reason: io::Error },

    #[error("{} is not part of a profile, and would be lost; move it, or name another folder", path.display())]
    Foreign { path: PathBuf },

    #[error("cannot read {}: {reason}; name a folder that `--profile` wrote", path.display())]
    Read { path: PathBuf, reason: io::Error },

    #[error("{} is not the summary of a profile: {reason}", path.display())]
    Malformed { path: PathBuf, reason: String },

    #[error("{} has format {found}, and this version reads formats 1 to {latest}; profile the run again", path.display())]
    Format { path: PathBuf, found: u64, latest: u32 },
}
