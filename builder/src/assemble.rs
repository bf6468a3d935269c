//! Machine code from PTX, which saves the driver a compilation at start-up.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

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

    /// A cubin beside `ptx` for each capability. One that is newer than the file is kept.
    pub fn assemble(&self, ptx: &Path) -> Result<Vec<(u32, PathBuf)>, Error> {
        let Some(ptxas) = &self.ptxas else { return Ok(Vec::new()) };
        let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
        let assemble = |&capability: &u32| {
            let cubin = ptx.with_extension(format!("sm_{capability}.cubin"));
            if modified(&cubin) < modified(ptx) {
                let output = Command::new(ptxas)
                    .arg(format!("-arch=sm_{capability}"))
                    .arg(ptx)
                    .arg("-o")
                    .arg(&cubin)
                    .output()
                    .at(ptxas)?;
                if !output.status.success() {
                    return Err(Error::Assemble {
                        path: ptx.to_owned(),
                        messages: String::from_utf8_lossy(&output.stderr).into_owned(),
                    });
                }
                String::from_utf8_lossy(&output.stderr)
                    .lines()
                    .for_each(|warning| println!("cargo::warning={warning}"));
            }
            Ok((capability, cubin))
        };
        self.capabilities.iter().map(assemble).collect()
    }
}
