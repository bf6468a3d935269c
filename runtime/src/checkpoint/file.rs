//! The file: a header, a body and a checksum. It is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::Body;

const MAGIC: [u8; 12] = *b"swingletree\0";
/// It rises with any change to what [`Body`] holds. Every earlier format must still be read.
const FORMAT: u32 = 1;
/// The magic, the format and the body's length.
const HEADER: usize = MAGIC.len() + 4 + 8;
const CHECKSUM: usize = 4;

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
    if format != FORMAT {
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
    postcard::from_bytes(&covered[HEADER..]).map_err(|_| Fault::Altered("its contents are malformed"))
}

/// Always the same, so that a process that is killed while it writes leaves one file behind at most.
fn temporary(path: &Path) -> PathBuf {
    path.with_added_extension("writing")
}

/// Fails now if [`write`] would fail for want of rights, or would destroy another kind of file.
pub fn check_place(path: &Path) -> io::Result<()> {
    if let Ok(existing) = fs::metadata(path) {
        let mut start = Vec::new();
        if existing.is_file() {
            File::open(path)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
        }
        if !existing.is_file() || !MAGIC.starts_with(&start) {
            return Err(io::Error::other("something else is there already, and would be lost"));
        }
    }
    File::create(temporary(path)).and_then(|_| fs::remove_file(temporary(path)))
}

pub fn write(path: &Path, body: &Body) -> io::Result<()> {
    let mut bytes = postcard::to_extend(body, vec![0; HEADER]).map_err(io::Error::other)?;
    let length = (bytes.len() - HEADER) as u64;
    bytes[..HEADER].copy_from_slice(&[&MAGIC[..], &FORMAT.to_le_bytes(), &length.to_le_bytes()].concat());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());

    let temporary = temporary(path);
    File::create(&temporary)
        .and_then(|mut file| file.write_all(&bytes).and_then(|()| file.sync_all()))
        .and_then(|()| fs::rename(&temporary, path))
        .inspect_err(|_| drop(fs::remove_file(&temporary)))?;
    // The new name is only safe from a power cut once its folder is synced.
    File::open(std::path::absolute(path)?.parent().unwrap_or(path))?.sync_all()
}
