//! What a build script hears from cargo, and what it tells it.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use crate::error::Error;

/// A variable that cargo sets for every build script.
pub fn variable(name: &'static str) -> Result<OsString, Error> {
    env::var_os(name).ok_or(Error::NotInBuildScript(name))
}

/// A variable that the user may set, and whose change reruns the script.
pub fn setting(name: &str) -> Option<OsString> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name)
}

/// A setting that is `0` or `1`.
pub fn switch(name: &str) -> Option<bool> {
    setting(name).map(|value| value != "0")
}

/// A setting whose items are separated by commas or spaces.
pub fn list(name: &str) -> Option<Vec<String>> {
    let list = setting(name)?.to_string_lossy().into_owned();
    Some(list.split([',', ' ']).filter(|item| !item.is_empty()).map(str::to_owned).collect())
}

/// Reruns the script when `file` changes.
pub fn watch(file: impl AsRef<Path>) {
    println!("cargo::rerun-if-changed={}", file.as_ref().display());
}

pub fn warn(message: &str) {
    message.lines().for_each(|line| println!("cargo::warning={line}"));
}

/// Makes `cfg` known to the package's own build, and sets it there if `is_set`.
pub fn declare_cfg(cfg: &str, is_set: bool) {
    println!("cargo::rustc-check-cfg={}", check_cfg(cfg));
    if is_set {
        println!("cargo::rustc-cfg={cfg}");
    }
}

/// The argument of rustc's `--check-cfg` that allows the name of `cfg`, with any value.
pub fn check_cfg(cfg: &str) -> String {
    format!("cfg({}, values(any()))", cfg.split_once('=').map_or(cfg, |(name, _)| name))
}
