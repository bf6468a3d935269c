//! A profile's folder.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use swingletree::Runtime;

use crate::error::Error;
use crate::summary::{FILE_NAME as SUMMARY, MOST_BYTES, Summary};
use crate::{page, trace};

const TRACE: &str = "trace.json";
const REPORT: &str = "report.html";

/// Writes `summary.json`, `trace.json` and `report.html` for all of `runtime`'s jobs so far, under
/// a `title` such as the command line. It makes `folder` if need be, and replaces an earlier profile there.
///
/// # Errors
/// If the runtime records no profile, a file cannot be written, or another kind of file has its name.
pub fn save(runtime: &Runtime, title: &str, folder: impl AsRef<Path>) -> Result<Summary, Error> {
    let (folder, profile) = (folder.as_ref(), runtime.profile().ok_or(Error::NotProfiled)?);
    let summary = Summary::of(runtime, title)?;
    prepare_folder(folder)?;
    write(folder.join(SUMMARY), |out| {
        serde_json::to_writer_pretty(&mut *out, &summary)?;
        writeln!(out)
    })?;
    write(folder.join(TRACE), |out| trace::write(out, &summary, profile))?;
    write(folder.join(REPORT), |out| page::write(out, &summary, profile))?;
    Ok(summary)
}

fn write(path: PathBuf, fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<(), Error> {
    let file = File::create(&path).map(BufWriter::new);
    file.and_then(|mut out| fill(&mut out).and_then(|()| out.flush()))
        .map_err(|reason| Error::Write { path, reason })
}

/// Whether a profile of any release wrote this `text` under `name`, perhaps only in part.
fn is_own(name: &str, text: &str) -> bool {
    let has = |mark: &str| text.contains(mark);
    text.is_empty()
        || match name {
            SUMMARY => [r#""format":"#, r#""virtual_time":"#, r#""occupancy":"#].into_iter().all(has),
            TRACE => {
                text.starts_with(r#"{"displayTimeUnit":"ns","otherData":{"#)
                    && [r#""time":"virtual""#, r#""time":"launches, end to end""#].into_iter().any(has)
            }
            _ => has("<title>swingletree profile</title>"),
        }
}

/// Whether `name` in `folder` may be replaced. It fails if that would fail for want of rights.
fn is_replaceable(folder: &Path, name: &str) -> io::Result<bool> {
    let path = folder.join(name);
    match fs::metadata(&path) {
        Ok(existing) if existing.is_file() => {
            let mut start = Vec::new();
            File::options().read(true).write(true).open(&path)?.take(MOST_BYTES).read_to_end(&mut start)?;
            Ok(is_own(name, &String::from_utf8_lossy(&start)))
        }
        Err(_) if !path.is_symlink() => {
            File::create_new(&path).and_then(|_| fs::remove_file(&path)).map(|()| true)
        }
        _ => Ok(false),
    }
}

/// Makes `folder` and checks that [`save`] can write there, so that a long run is not in vain.
///
/// # Errors
/// If a file cannot be written, or another kind of file has its name.
pub fn prepare_folder(folder: &Path) -> Result<(), Error> {
    fs::create_dir_all(folder).map_err(|reason| Error::Write { path: folder.to_owned(), reason })?;
    [SUMMARY, TRACE, REPORT].into_iter().try_for_each(|name| match is_replaceable(folder, name) {
        Ok(true) => Ok(()),
        Ok(false) => Err(Error::Foreign { path: folder.join(name) }),
        Err(reason) => Err(Error::Write { path: folder.join(name), reason }),
    })
}

#[cfg(test)]
mod tests {
    use swingletree::{Backend, Options};
    use swingletree_profile_known::{Fork, Mixed};

    use super::*;

    /// The worst case: 132 multiprocessors, which change their procedure and their load at random.
    #[test]
    fn ten_minutes_on_a_large_gpu_take_under_20_megabytes() {
        let mut options = Options::on(Backend::Cpu);
        options.profile = true;
        let mut runtime = Runtime::with(options).unwrap();
        runtime.job::<Mixed>(()).spawn::<Fork>([3]).run().unwrap();
        let (summary, mut profile) = (Summary::of(&runtime, "").unwrap(), runtime.profile().unwrap().clone());
        profile.nanos = 600_000_000_000;
        let widths: Vec<_> = (0..profile.columns())
            .map(|index| profile.column(index))
            .map(|time| (time.end - time.start) as f32)
            .collect();
        let mut random = fastrand::Rng::with_seed(1);
        let mut series =
            |most: f32| widths.iter().map(|width| width * most * random.f32()).collect::<Vec<_>>();
        profile.resident = vec![widths.iter().map(|width| 64.0 * width).collect(); 132];
        for procedure in &mut profile.graphs[0].procedures {
            procedure.running = (0..132).map(|_| series(16.0)).collect();
            procedure.depth = series(1e9).into_iter().map(f64::from).collect();
        }
        let mut bytes = serde_json::to_vec_pretty(&summary).unwrap();
        trace::write(&mut bytes, &summary, &profile).unwrap();
        page::write(&mut bytes, &summary, &profile).unwrap();
        println!("{} bytes", bytes.len());
        assert!((10_000_000..20_000_000).contains(&bytes.len()), "{} bytes", bytes.len());
    }
}
