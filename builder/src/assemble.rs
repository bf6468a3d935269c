//! Machine code from PTX, which saves the driver a compilation at start-up.

use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, fs, iter, thread};

use crate::error::{Context, Error};
use crate::setting;

pub struct Assembler {
    ptxas: Option<PathBuf>,
    capabilities: Vec<u32>,
}

impl Assembler {
    pub fn find() -> Result<Self, Error> {
        let (given, toolkits) =
            (setting("SWINGLETREE_PTXAS"), setting("CUDA_LIBRARY_PATH").unwrap_or_default());
        let path = env::var_os("PATH").unwrap_or_default();
        let mut folders =
            env::split_paths(&toolkits).map(|toolkit| toolkit.join("bin")).chain(env::split_paths(&path));
        let ptxas = given
            .map(PathBuf::from)
            .or_else(|| folders.find_map(|folder| Some(folder.join("ptxas")).filter(|file| file.is_file())));
        let list =
            setting("SWINGLETREE_ARCHS").map_or("90".to_owned(), |list| list.to_string_lossy().into_owned());
        let items = list.split([',', ' ']).filter(|item| !item.is_empty());
        let capabilities = items
            .map(|item| item.parse().map_err(|_| Error::Capability(item.to_owned())))
            .collect::<Result<_, _>>()?;
        Ok(Self { ptxas, capabilities })
    }

    /// A cubin for each source and capability, made by as many processes at once as cargo allows.
    pub fn assemble<'a>(&self, sources: &'a [PathBuf]) -> Result<Vec<Cubin<'a>>, Error> {
        let Some(ptxas) = &self.ptxas else { return Ok(Vec::new()) };
        let cubins_of = |source: &'a PathBuf| {
            self.capabilities.iter().map(move |&capability| Cubin { source, capability })
        };
        let cubins: Vec<_> = sources.iter().flat_map(cubins_of).collect();
        let jobs = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(1);
        let next = AtomicUsize::new(0);
        let work = || {
            iter::from_fn(|| cubins.get(next.fetch_add(1, Relaxed))).try_for_each(|cubin| cubin.make(ptxas))
        };
        thread::scope(|scope| {
            let helpers: Vec<_> = (1..cubins.len().min(jobs)).map(|_| scope.spawn(work)).collect();
            work()?;
            helpers
                .into_iter()
                .try_for_each(|helper| helper.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })?;
        Ok(cubins)
    }
}

/// The machine code of one file of PTX, for one compute capability.
pub struct Cubin<'a> {
    pub source: &'a Path,
    pub capability: u32,
}

impl Cubin<'_> {
    pub fn path(&self) -> PathBuf {
        self.source.with_extension(format!("sm_{}.cubin", self.capability))
    }

    /// A file that is newer than its source is kept.
    fn make(&self, ptxas: &Path) -> Result<(), Error> {
        let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
        if modified(&self.path()) >= modified(self.source) {
            return Ok(());
        }
        let mut command = Command::new(ptxas);
        // Only a kernel that formats has a stack of unknown depth, and the runtime gives that one more.
        command.arg(format!("-arch=sm_{}", self.capability)).arg("--suppress-stack-size-warning");
        let output = command.arg(self.source).arg("-o").arg(self.path()).output().at(ptxas)?;
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        if !output.status.success() {
            return Err(Error::Assemble { path: self.source.to_owned(), messages });
        }
        messages.lines().for_each(|warning| println!("cargo::warning={warning}"));
        Ok(())
    }
}
