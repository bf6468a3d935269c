//! Compiles a graph module to GPU kernels. A whole `build.rs`:
//!
//! ```no_run
//! swingletree_builder::Kernels::new("src/graph.rs").build();
//! ```
//!
//! It does nothing unless the `swingletree` crate has its `cuda` feature. Then it wraps the module
//! in a `no_std` crate, builds that for rustc's `nvptx64-nvidia-cuda` target, checks the PTX, and
//! leaves it, compressed, where `graph!` embeds it. If `ptxas` is found, machine code is embedded too.
//!
//! | variable | meaning |
//! |---|---|
//! | `SWINGLETREE_ARCHS` | the compute capabilities to embed machine code for; `90` by default, and may be empty |
//! | `SWINGLETREE_FORMAT_PANICS` | `1` puts the values in the messages of panics, and `0` leaves them out of kernels that do not print; by default `1` with debug assertions |
//! | `SWINGLETREE_PTXAS` | the assembler, if it is neither in `CUDA_LIBRARY_PATH` nor on the `PATH` |
//! | `SWINGLETREE_RUST_SRC` | the `library` folder of the standard library's source, where rustup has none |

mod advice;
mod assemble;
mod compile;
mod embed;
mod error;
mod exits;
mod manifest;
mod peephole;
mod ptx;

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::error::{Context, Error};

/// The kernels of the graphs that one module declares.
#[derive(Clone, Debug)]
#[must_use = "nothing is compiled until `build` is called"]
pub struct Kernels {
    module: PathBuf,
    dependencies: Vec<String>,
}

impl Kernels {
    /// `module` is the module's file, from the package's root: `src/graph.rs` or
    /// `src/graph/mod.rs`. It may have submodules, and use `core`, `swingletree` and `bytemuck`.
    /// The kernel's crate has it at the same path, as in `crate::graph`.
    pub fn new(module: impl Into<PathBuf>) -> Self {
        Self { module: module.into(), dependencies: Vec::new() }
    }

    /// Lets the module use another of the package's dependencies, by its name in `Cargo.toml`.
    /// That crate must be `no_std` on the GPU.
    pub fn dependency(mut self, name: &str) -> Self {
        self.dependencies.push(name.to_owned());
        self
    }

    /// Compiles the kernels. On an error it prints the compiler's messages, and fails the build.
    pub fn build(self) {
        println!("cargo::rerun-if-changed=build.rs");
        println!("cargo::rustc-check-cfg=cfg(swingletree_kernels)");
        let Some(device) = env::var_os("DEP_SWINGLETREE_KERNEL_SOURCE") else { return };
        if let Err(error) = self.try_build(Path::new(&device)) {
            eprintln!("error: {error}");
            std::process::exit(1);
        }
        println!("cargo::rustc-cfg=swingletree_kernels");
    }

    fn try_build(&self, device: &Path) -> Result<(), Error> {
        let package = PathBuf::from(variable("CARGO_MANIFEST_DIR")?);
        let out = PathBuf::from(variable("OUT_DIR")?).join("swingletree");
        let wrapper =
            manifest::write_wrapper(&out.join("crate"), &package, &self.module, device, &self.dependencies)?;
        let module = compile::compile(&wrapper, &out)?;
        embed::write_table(&ptx::split(&module, formats_panics())?, &out)
    }
}

/// Whether every kernel is to format the values in its panics' messages, which makes it slower.
fn formats_panics() -> bool {
    setting("SWINGLETREE_FORMAT_PANICS")
        .map_or_else(|| env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some(), |choice| choice != "0")
}

fn variable(name: &'static str) -> Result<std::ffi::OsString, Error> {
    env::var_os(name).ok_or(Error::NotInBuildScript(name))
}

/// A variable that the user may set, and whose change rebuilds the kernels.
fn setting(name: &str) -> Option<std::ffi::OsString> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name)
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).at(path)
}

/// Leaves a file that is already right untouched, so that nothing is rebuilt for it.
fn write_if_changed(path: &Path, contents: impl AsRef<[u8]>) -> Result<bool, Error> {
    if fs::read(path).is_ok_and(|old| old == contents.as_ref()) {
        return Ok(false);
    }
    path.parent().map_or(Ok(()), fs::create_dir_all).at(path)?;
    fs::write(path, contents).at(path).map(|()| true)
}
