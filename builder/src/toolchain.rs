//! The compiler: whether it is a tested one, and where its standard library's source is.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cargo;
use crate::error::{Context, Error};

/// The GPU build uses unstable options and reads the compiler's PTX as text, so any release may break it.
const TESTED: [&str; 2] = ["1.95", "1.96"];

pub struct Toolchain {
    /// The `library` folder, from which `core` is built for the GPU.
    pub source: PathBuf,
}

impl Toolchain {
    pub fn find() -> Result<Self, Error> {
        let rustc = cargo::variable("RUSTC")?;
        let ask = |question| {
            let output = Command::new(&rustc).arg(question).output().at(&rustc)?;
            Ok::<_, Error>(String::from_utf8_lossy(&output.stdout).trim().to_owned())
        };
        let banner = ask("--version")?;
        let version = banner.split(' ').nth(1).unwrap_or(&banner);
        if !is_tested(version) {
            let [.., newest] = TESTED;
            cargo::warn(&format!(
                "swingletree's GPU build is tested with Rust {}, and this is {version}. If a kernel does not \
                 build, or is slow or wrong, use a tested one: `rustup override set {newest}`",
                TESTED.join(" and ")
            ));
        }
        let given = cargo::setting("SWINGLETREE_RUST_SRC").map(PathBuf::from);
        let installed = Path::new(&ask("--print=sysroot")?).join("lib/rustlib/src/rust/library");
        match given.into_iter().chain([installed]).find(|library| library.join("core").is_dir()) {
            Some(source) => Ok(Self { source }),
            None => Err(Error::NoRustSource { command: install_command(version) }),
        }
    }
}

/// Any patch release counts, but no beta or nightly.
fn is_tested(version: &str) -> bool {
    version.rsplit_once('.').is_some_and(|(minor, patch)| TESTED.contains(&minor) && !patch.contains('-'))
}

/// Rustup's command if that runs this build, and conda-forge's for when it does not, or cannot.
fn install_command(version: &str) -> String {
    let conda = format!(
        "    micromamba create -y -p ~/.swingletree/rust-src -c conda-forge --no-deps rust-src={version} && \
         export SWINGLETREE_RUST_SRC=~/.swingletree/rust-src/lib/rustlib/src/rust/library\n"
    );
    match env::var_os("RUSTUP_TOOLCHAIN") {
        Some(_) => format!("    rustup component add rust-src\n\nor, if rustup cannot fetch it:\n\n{conda}"),
        None => conda,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_stable_releases_on_the_list_are_tested() {
        assert!(is_tested(concat!(env!("CARGO_PKG_RUST_VERSION"), ".0")) && is_tested("1.96.1"));
        for version in ["1.9.5", "1.950.0", "1.97.0", "1.96.0-nightly", "1.96.0-beta.2", ""] {
            assert!(!is_tested(version), "{version}");
        }
    }
}
