//! A checkpoint, as the program that resumes it sees it.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;

use super::file::{self, Body};
use super::lock::Lock;
use crate::error::{Error, Result};
use crate::state::SavedJob;

/// A checkpoint that has been read, for [`Runtime::resume`](crate::Runtime::resume).
#[derive(Clone)]
pub struct Checkpoint {
    path: PathBuf,
    body: Body,
}

impl Checkpoint {
    /// Reads and checks a file. It never changes it.
    ///
    /// A runtime replaces a checkpoint from an earlier run only if its process has read that one.
    ///
    /// # Errors
    /// If the file is missing, cut short or altered, is no checkpoint, or is from a later release.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        match file::read(&path) {
            Ok(body) => Ok(Self { path, body }),
            Err(reason) => Err(Error::BadCheckpoint { path, reason: reason.to_string() }),
        }
    }

    /// Keeps other processes from writing checkpoints to `path` until the result is dropped. A runtime
    /// does that by itself; this is for a program that reads the checkpoint before it starts one.
    ///
    /// # Errors
    /// If another process has the lock, or the folder cannot be written.
    pub fn lock(path: &Path) -> Result<impl Send + Sync + use<>> {
        Lock::acquire(path)
    }

    /// Whether it holds a job, and not just notes.
    pub fn has_job(&self) -> bool {
        self.body.job.is_some()
    }

    /// Like [`note`](Self::note), for one that must be there.
    ///
    /// # Errors
    /// If it is missing, or is not a `T`.
    pub fn required_note<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.note(name)?
            .ok_or_else(|| self.refuse(format_args!("it has no note `{name}`, so another program wrote it")))
    }

    /// What [`Runtime::note`](crate::Runtime::note) or [`Job::note`](crate::Job::note) kept under `name`.
    ///
    /// # Errors
    /// If that is not a `T`. A note does not describe its type, so a new type needs a new name.
    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let decode = |bytes: &ByteBuf| match postcard::take_from_bytes(bytes) {
            Ok((value, [])) => Ok(value),
            _ => Err(self.refuse(format_args!("its note `{name}` is not what this program writes"))),
        };
        self.body.notes.get(name).map(decode).transpose()
    }

    /// The error for a checkpoint that does not suit the program that reads it.
    pub fn refuse(&self, reason: impl Display) -> Error {
        Error::BadCheckpoint { path: self.path.clone(), reason: reason.to_string() }
    }

    pub(crate) fn job(&self) -> Result<&SavedJob> {
        self.body.job.as_ref().ok_or_else(|| self.refuse("it holds no job"))
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Checkpoint").field("path", &self.path).finish_non_exhaustive()
    }
}
