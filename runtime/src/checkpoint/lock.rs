//! One process at a time writes a checkpoint.
//!
//! Each write replaces the checkpoint's inode, so the lock is on an empty file beside it. The kernel
//! releases the lock when its process dies, so a file that is left behind does no harm.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tracing::warn;

use super::file;
use crate::error::{Error, Result};

/// The locks that this process holds. `flock` would also shut out a second request of our own.
static HELD: Mutex<Vec<Weak<Lock>>> = Mutex::new(Vec::new());

pub struct Lock {
    /// The checkpoint, with its symbolic links resolved.
    target: PathBuf,
    file: File,
    /// Held during a write, since two runtimes of this process may share the lock.
    writing: Mutex<()>,
}

impl Lock {
    pub fn acquire(path: &Path) -> Result<Arc<Self>> {
        let unwritable = |reason| Error::WriteCheckpoint { path: path.to_owned(), reason };
        let target = file::resolve(path).map_err(unwritable)?;
        let mut held = HELD.lock().unwrap_or_else(PoisonError::into_inner);
        held.retain(|lock| lock.strong_count() != 0);
        if let Some(lock) = held.iter().filter_map(Weak::upgrade).find(|lock| lock.target == target) {
            return Ok(lock);
        }
        let file =
            try_lock(&lock_path(&target)).map_err(unwritable)?.ok_or_else(|| Error::BadCheckpoint {
                path: path.to_owned(),
                reason: "another run is using it; stop that run first, or name another file".to_owned(),
            })?;
        let lock = Arc::new(Self { target, file, writing: Mutex::new(()) });
        held.push(Arc::downgrade(&lock));
        Ok(lock)
    }

    /// Calls `access` with the checkpoint's real path, while no other thread writes there.
    pub fn exclusively<T>(&self, access: impl FnOnce(&Path) -> T) -> T {
        let _guard = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        access(&self.target)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // One with contents is somebody else's file, which happens to have this name.
        if self.file.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            _ = fs::remove_file(lock_path(&self.target));
        }
        // Closing is not enough while a forked child has the descriptor too.
        _ = self.file.unlock();
    }
}

fn lock_path(target: &Path) -> PathBuf {
    target.with_added_extension("lock")
}

/// `None` if another process has the lock.
fn try_lock(path: &Path) -> io::Result<Option<File>> {
    loop {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            // Some cluster file systems are mounted without locks, and a run there still needs saving.
            Err(TryLockError::Error(error)) => {
                warn!("cannot lock {}: {error}; start no second run on this checkpoint", path.display());
                return Ok(Some(file));
            }
        }
        // The last holder may have removed the file between our opening and our locking it.
        let locked = file.metadata()?;
        match fs::metadata(path) {
            Ok(named) if (named.dev(), named.ino()) == (locked.dev(), locked.ino()) => return Ok(Some(file)),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
}
