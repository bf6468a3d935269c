//! The file of `--plot`, which may replace an earlier plot and nothing else.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use swingletree_roots::output::is_plot;

use crate::exit::bad_input;
use crate::options::Common;

/// Fails now, and not after a long search, if the plot cannot be written or would destroy something.
pub fn check(path: &Path, common: &Common) -> anyhow::Result<()> {
    probe(path, common).map_err(|error| bad_input(failure(path, &error)))
}

pub fn write(path: &Path, plot: &str) -> anyhow::Result<()> {
    // Another file may have been put there during the search.
    let written = check_contents(path).and_then(|()| fs::write(path, plot));
    written.map_err(|error| anyhow::anyhow!(failure(path, &error)))
}

fn failure(path: &Path, error: &io::Error) -> String {
    format!("cannot write the plot to {}: {error}", path.display())
}

fn check_contents(path: &Path) -> io::Result<()> {
    let has_contents = fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() != 0);
    if has_contents && !is_plot(File::open(path)?)? {
        return Err(io::Error::other("that file is no earlier plot, and would be lost; name another"));
    }
    Ok(())
}

/// Creates the file for a moment, since only then can it be recognised under its other names.
fn probe(path: &Path, common: &Common) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A pipe or a device has nothing to lose, and opening it twice may disturb its reader.
    if existing.as_ref().is_some_and(|file| !file.is_file() && !file.is_dir()) {
        return Ok(());
    }
    check_contents(path)?;
    let identity = |file: Metadata| (file.dev(), file.ino());
    let plot = identity(File::options().append(true).create(true).open(path)?.metadata()?);
    let clash = other_outputs(common).find(|(other, _)| fs::metadata(other).map(identity).ok() == Some(plot));
    if existing.is_none() {
        fs::remove_file(fs::canonicalize(path)?)?;
    }
    clash.map_or(Ok(()), |(_, role)| {
        Err(io::Error::other(format!("{role} goes there too; name another file")))
    })
}

fn other_outputs(common: &Common) -> impl Iterator<Item = (PathBuf, &'static str)> {
    let streams = [("/dev/stdout".into(), "standard output"), ("/dev/stderr".into(), "standard error")];
    let profile = common.profile.iter().flat_map(|folder| {
        ["summary.json", "trace.json", "report.html"].map(|name| (folder.join(name), "the profile"))
    });
    common.checkpoint.iter().map(|file| (file.clone(), "the checkpoint")).chain(profile).chain(streams)
}
