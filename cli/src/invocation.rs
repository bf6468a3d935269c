//! What a run was asked, and with which files. A checkpoint keeps both, so that it needs nothing else.

use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use serde_bytes::{ByteBuf, Bytes};
use swingletree::{Checkpoint, Cluster, Runtime};

use crate::exit::bad_input;
use crate::options::Common;

/// The note that keeps the command line. Flags keep their meaning from release to release.
const ARGUMENTS: &str = "command.arguments";

pub struct Invocation {
    pub began: Instant,
    pub arguments: Vec<OsString>,
    /// Until the runtime takes it.
    pub cluster: Option<Cluster>,
    /// What is being resumed.
    pub checkpoint: Option<Checkpoint>,
    /// The files that have been read, by the names of their notes.
    files: Vec<(String, Arc<[u8]>)>,
}

/// An input file, or standard input. It prints as its name.
pub struct Source {
    pub path: PathBuf,
    most_bytes: u64,
    /// If it has been read already.
    contents: Option<Arc<[u8]>>,
}

impl Invocation {
    pub fn new(began: Instant, cluster: Option<Cluster>) -> Self {
        // Checkpoints travel between machines, so they do not say where the program is installed.
        let arguments = std::iter::once("swingletree".into()).chain(std::env::args_os().skip(1)).collect();
        Self { began, arguments, cluster, checkpoint: None, files: Vec::new() }
    }

    pub fn resumed(
        began: Instant,
        cluster: Option<Cluster>,
        checkpoint: Checkpoint,
    ) -> swingletree::Result<Self> {
        let arguments = checkpoint
            .required_note::<Vec<Vec<u8>>>(ARGUMENTS)?
            .into_iter()
            .map(OsString::from_vec)
            .collect();
        Ok(Self { began, arguments, cluster, checkpoint: Some(checkpoint), files: Vec::new() })
    }

    /// The checkpoint, unless it was written before the job began.
    pub fn saved_job(&self) -> Option<&Checkpoint> {
        self.checkpoint.as_ref().filter(|checkpoint| checkpoint.has_job())
    }

    /// The file that has this `role` in the command. It is read at once if checkpoints are to keep it.
    pub fn source(
        &mut self,
        role: &str,
        path: &Path,
        most_bytes: u64,
        common: &Common,
    ) -> anyhow::Result<Source> {
        match common.checkpoint {
            Some(_) => self.read_now(role, path, most_bytes),
            None => Ok(Source { path: path.to_owned(), most_bytes, contents: None }),
        }
    }

    /// Of a file that has more than `most_bytes`, it reads just enough for a parser to refuse it.
    pub fn read_now(&mut self, role: &str, path: &Path, most_bytes: u64) -> anyhow::Result<Source> {
        let (source, name) =
            (Source { path: path.to_owned(), most_bytes, contents: None }, format!("command.{role}"));
        let mut bytes = Vec::new();
        match &self.checkpoint {
            Some(checkpoint) => bytes = checkpoint.required_note::<ByteBuf>(&name)?.into_vec(),
            None => _ = source.open()?.read_to_end(&mut bytes).map_err(|error| source.unreadable(&error))?,
        }
        let contents = Arc::<[u8]>::from(bytes);
        self.files.push((name, Arc::clone(&contents)));
        Ok(Source { contents: Some(contents), ..source })
    }

    /// Puts the command and its files in the runtime's checkpoints.
    pub fn note_in(&self, runtime: &mut Runtime) {
        runtime.note(ARGUMENTS, &self.arguments.iter().map(|word| word.as_bytes()).collect::<Vec<_>>());
        self.files.iter().for_each(|(name, contents)| runtime.note(name, &Bytes::new(contents)));
    }
}

impl Source {
    pub fn open(&self) -> anyhow::Result<impl Read> {
        let whole: Box<dyn Read> = match &self.contents {
            Some(contents) => Box::new(&contents[..]),
            None if self.path == Path::new("-") => Box::new(io::stdin()),
            None => Box::new(File::open(&self.path).map_err(|error| self.unreadable(&error))?),
        };
        Ok(whole.take(self.most_bytes.saturating_add(1)))
    }

    pub fn unreadable(&self, error: &io::Error) -> anyhow::Error {
        bad_input(format_args!("cannot read {self}: {error}"))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path == Path::new("-") {
            out.write_str("standard input")
        } else {
            self.path.display().fmt(out)
        }
    }
}
