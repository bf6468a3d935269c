//! When checkpoints are written, and by which thread.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::Serialize;
use tracing::{info_span, warn};

use super::file::{self, Body, Notes};
use super::lock::Lock;
use crate::error::{Error, Result};
use crate::options::Options;
use crate::remote::Remote;
use crate::state::SavedJob;

/// However short the interval, a job runs this many times as long as the last checkpoint paused it.
const WORK_PER_PAUSE: u32 = 4;

pub struct Saver {
    path: PathBuf,
    lock: Arc<Lock>,
    /// Whether the file has been found free to replace. From then on it is this runtime's.
    owns_file: bool,
    every: Option<Duration>,
    /// When the next one is to be written.
    due: Option<Instant>,
    /// When the job last asked whether one is due. After a yes, that is when it began to pause.
    paused: Instant,
    notes: Notes,
    writing: Option<JoinHandle<()>>,
}

pub fn encode(note: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(note).expect("a note can be serialised")
}

impl Saver {
    pub fn open(options: &Options) -> Result<Option<Self>> {
        let Some(path) = options.checkpoint.clone() else { return Ok(None) };
        let lock = Lock::acquire(&path)?;
        lock.exclusively(file::check_writable)
            .map_err(|reason| Error::WriteCheckpoint { path: path.clone(), reason })?;
        let every = options.checkpoint_every.map(|every| every.max(Duration::from_millis(1)));
        let due = every.and_then(|every| Instant::now().checked_add(every));
        Ok(Some(Self {
            path,
            lock,
            owns_file: false,
            every,
            due,
            paused: Instant::now(),
            notes: Notes::new(),
            writing: None,
        }))
    }

    pub fn note(&mut self, name: &str, bytes: Vec<u8>) {
        self.notes.insert(name.to_owned(), bytes.into());
    }

    /// Refuses to replace a saved run that the program does not go on from. It cannot be known in
    /// [`open`](Self::open), since a program may read its checkpoint after it has started the runtime.
    fn claim_file(&mut self) -> Result<()> {
        if !self.owns_file && self.lock.exclusively(file::is_unread) {
            let reason = "it holds a saved run, which this one would replace; resume that run, \
                          or remove the file to start afresh";
            return Err(Error::BadCheckpoint { path: self.path.clone(), reason: reason.to_owned() });
        }
        self.owns_file = true;
        Ok(())
    }

    /// Whether a checkpoint is wanted, and the last has been written.
    pub fn is_due(&mut self, remote: &Remote) -> bool {
        if self.claim_file().is_err() {
            // A job that can never be saved must not run for hours. The write at its stop gives the error.
            remote.pause();
            return false;
        }
        if remote.take_checkpoint() {
            self.due = Some(Instant::now());
        }
        let is_free = self.writing.as_ref().is_none_or(JoinHandle::is_finished);
        self.paused = Instant::now();
        is_free && self.due.is_some_and(|due| due <= self.paused)
    }

    /// A failure is only logged: the job is worth more than its checkpoint.
    pub fn write_in_background(&mut self, job: Option<SavedJob>) {
        let write = self.writer(job);
        self.writing = Some(thread::spawn(move || write().unwrap_or_else(|error| warn!("{error}"))));
        let wait = self.every.map(|every| every.max(WORK_PER_PAUSE * self.paused.elapsed()));
        self.due = wait.and_then(|wait| Instant::now().checked_add(wait));
    }

    pub fn write(&mut self, job: Option<SavedJob>) -> Result<()> {
        self.writer(job)()
    }

    fn writer(&mut self, job: Option<SavedJob>) -> impl FnOnce() -> Result<()> + use<> {
        drop(self.writing.take().map(JoinHandle::join));
        let (claim, path, lock) = (self.claim_file(), self.path.clone(), Arc::clone(&self.lock));
        let body = Body { notes: self.notes.clone(), job };
        move || {
            let _span = info_span!("checkpoint").entered();
            claim?;
            lock.exclusively(|target| file::write(target, &body))
                .map_err(|reason| Error::WriteCheckpoint { path, reason })
        }
    }
}

impl Drop for Saver {
    fn drop(&mut self) {
        drop(self.writing.take().map(JoinHandle::join));
    }
}
