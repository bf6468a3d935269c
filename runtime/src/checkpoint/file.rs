//! The file: a header, a body and a checksum. It is replaced whole or not at all.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::state::SavedJob;

const MAGIC: [u8; 12] = *b"swingletree\0";
/// It rises with any change to what [`Body`] holds. Every earlier format must still be read.
const FORMAT: u32 = 2;
/// The magic, the format and the body's length.
const HEADER: usize = MAGIC.len() + 4 + 8;
const CHECKSUM: usize = 4;
/// A checkpoint holds the job's input, so a new one is for its owner alone.
const PRIVATE_MODE: u32 = 0o600;
const GROUP_MODE: u32 = 0o070;

pub type Notes = BTreeMap<String, ByteBuf>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Body {
    pub notes: Notes,
    pub job: Option<SavedJob>,
}

/// A file's length and checksum, which tell one version of it from the next.
type Version = (u64, [u8; CHECKSUM]);

/// What this process last read at each resolved path. Reading a checkpoint is how a program goes on
/// from it, whether it then resumes the job or uses only the notes.
static READ: Mutex<BTreeMap<PathBuf, Version>> = Mutex::new(BTreeMap::new());

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is not a swingletree checkpoint")]
    Foreign,
    #[error("it has format {0}, and this release reads up to {FORMAT}; use a later one")]
    Format(u32),
    #[error("it is cut short, at {0} bytes")]
    Truncated(usize),
    #[error("it has been altered: {0}")]
    Altered(&'static str),
}

pub fn read(path: &Path) -> Result<Body, Fault> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    Read::by_ref(&mut file).take(HEADER as u64).read_to_end(&mut bytes)?;
    if !bytes.iter().zip(MAGIC).all(|(byte, expected)| *byte == expected) {
        return Err(Fault::Foreign);
    }
    let header = bytes.get(MAGIC.len()..HEADER).ok_or(Fault::Truncated(bytes.len()))?;
    let format = u32::from_le(bytemuck::pod_read_unaligned(&header[..4]));
    // Format 1 has the same fields. Its allocations have no tags, and its join frames may be in slabs.
    if !(1..=FORMAT).contains(&format) {
        return Err(if format == 0 { Fault::Foreign } else { Fault::Format(format) });
    }
    let rest = u64::from_le(bytemuck::pod_read_unaligned(&header[4..])).saturating_add(CHECKSUM as u64);
    match file.take(rest.saturating_add(1)).read_to_end(&mut bytes)? as u64 {
        found if found < rest => return Err(Fault::Truncated(bytes.len())),
        found if found > rest => return Err(Fault::Altered("there is more after its end")),
        _ => {}
    }
    let (covered, checksum) = bytes.split_at(bytes.len() - CHECKSUM);
    if crc32fast::hash(covered).to_le_bytes() != checksum {
        return Err(Fault::Altered("its checksum is wrong"));
    }
    let body =
        postcard::from_bytes(&covered[HEADER..]).map_err(|_| Fault::Altered("its contents are malformed"))?;
    if let Ok(target) = resolve(path) {
        let version = (bytes.len() as u64, bytemuck::pod_read_unaligned(checksum));
        READ.lock().unwrap_or_else(PoisonError::into_inner).insert(target, version);
    }
    Ok(body)
}

/// Whether `target` holds something that this process has not [`read`], or has changed since.
pub fn is_unread(target: &Path) -> bool {
    let version = |length: u64| -> io::Result<Version> {
        let mut checksum = [0; CHECKSUM];
        File::open(target)?.read_exact_at(&mut checksum, length.saturating_sub(CHECKSUM as u64))?;
        Ok((length, checksum))
    };
    let read = READ.lock().unwrap_or_else(PoisonError::into_inner).get(target).copied();
    occupant(target).is_some_and(|file| read.is_none() || read != version(file.len()).ok())
}

/// The file at `target`, unless it is empty, as one from `mktemp` is.
fn occupant(target: &Path) -> Option<Metadata> {
    fs::metadata(target).ok().filter(|file| file.len() != 0)
}

fn would_be_lost() -> io::Error {
    io::Error::other("something else is there already, and would be lost")
}

/// The regular file that `path` leads to through any symbolic links. It need not exist yet.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    match fs::metadata(path) {
        Ok(existing) if existing.is_file() => return fs::canonicalize(path),
        Ok(_) => return Err(would_be_lost()),
        // A cycle of links ends here.
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        Err(_) => {}
    }
    let path = std::path::absolute(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::NotFound)?;
    match fs::read_link(&path) {
        Ok(link) => resolve(&folder.join(link)),
        Err(_) => Ok(fs::canonicalize(folder)?.join(name)),
    }
}

/// Always the same, so that a process that is killed while it writes leaves one file behind at most.
fn temporary(target: &Path) -> PathBuf {
    target.with_added_extension("writing")
}

/// A new file, since somebody may have an old one open for reading.
fn create_private(path: &Path) -> io::Result<File> {
    _ = fs::remove_file(path);
    File::options().write(true).create_new(true).mode(PRIVATE_MODE).open(path)
}

/// Gives `new` the owner, group and mode of the file that it replaces, as far as we may.
fn copy_access(old: &Metadata, new: &File) {
    let keeps_group = fchown(new, None, Some(old.gid())).is_ok();
    let mode = if keeps_group { old.mode() } else { old.mode() & !GROUP_MODE };
    // Some file systems have no modes, and only root can give a file away.
    _ = new.set_permissions(Permissions::from_mode(mode));
    _ = fchown(new, Some(old.uid()), None);
}

/// Fails now if [`write()`] would fail for want of rights, or would destroy another kind of file.
pub fn check_writable(target: &Path) -> io::Result<()> {
    if occupant(target).is_some() {
        let mut start = Vec::new();
        File::open(target)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
        if start != MAGIC {
            return Err(would_be_lost());
        }
    }
    create_private(&temporary(target)).and_then(|_| fs::remove_file(temporary(target)))
}

/// `target` has been [resolved](resolve), so a symbolic link to it stays one.
pub fn write(target: &Path, body: &Body) -> io::Result<()> {
    let mut bytes = postcard::to_extend(body, vec![0; HEADER]).map_err(io::Error::other)?;
    let length = (bytes.len() - HEADER) as u64;
    bytes[..HEADER].copy_from_slice(&[&MAGIC[..], &FORMAT.to_le_bytes(), &length.to_le_bytes()].concat());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());

    let temporary = temporary(target);
    let fill = |mut file: File| {
        file.write_all(&bytes)?;
        occupant(target).inspect(|old| copy_access(old, &file));
        file.sync_all()
    };
    create_private(&temporary)
        .and_then(fill)
        .and_then(|()| fs::rename(&temporary, target))
        .inspect_err(|_| drop(fs::remove_file(&temporary)))?;
    // The new name is only safe from a power cut once its folder is synced.
    File::open(target.parent().unwrap_or(target))?.sync_all()
}
