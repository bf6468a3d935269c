//! Why a kernel could not be built.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use crate::advice::explain;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{0}` is not set; call this from a build script")]
    NotInBuildScript(&'static str),

    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },

    #[error("`cargo metadata` failed: {0}")]
    Metadata(String),

    #[error("the graph module uses `{0}`, which is not among the package's `[dependencies]`")]
    UnknownDependency(String),

    #[error("a GPU build needs the standard library's source. Install it with:\n\n{}", rust_source_command())]
    NoRustSource,

    #[error("the graph module does not compile for the GPU\n\n{}", explain(.0).trim_end())]
    Compile(String),

    #[error("the module declares no graph; name the file that has the `graph!`")]
    NoGraph,

    #[error("the kernel calls `{0}`, which nothing defines on the GPU; use the `libm` crate for mathematics")]
    Unresolved(String),

    #[error("the kernel has `{instruction}`, {problem}")]
    Trap { instruction: String, problem: &'static str },

    #[error("`SWINGLETREE_ARCHS` has `{0}`; it lists compute capabilities, as in `80,90`")]
    Capability(String),

    #[error("`ptxas` rejects {}:\n{messages}", path.display())]
    Assemble { path: PathBuf, messages: String },
}

/// Rustup's command if that runs this build, and conda-forge's for when it does not, or cannot.
fn rust_source_command() -> String {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let said = Command::new(rustc).arg("--version").output().map(|output| output.stdout).unwrap_or_default();
    let said = String::from_utf8_lossy(&said);
    let version = said.split(' ').nth(1).unwrap_or(env!("CARGO_PKG_RUST_VERSION"));
    let conda = format!(
        "    micromamba create -y -p ~/.swingletree/rust-src -c conda-forge --no-deps rust-src={version} && \
         export SWINGLETREE_RUST_SRC=~/.swingletree/rust-src/lib/rustlib/src/rust/library\n"
    );
    match env::var_os("RUSTUP_TOOLCHAIN") {
        Some(_) => format!("    rustup component add rust-src\n\nor, if rustup cannot fetch it:\n\n{conda}"),
        None => conda,
    }
}

pub trait Context<T> {
    /// Names the file that an error is about.
    fn at(self, path: impl AsRef<Path>) -> Result<T, Error>;
}

impl<T> Context<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T, Error> {
        self.map_err(|source| Error::Io { path: path.as_ref().to_owned(), source })
    }
}
