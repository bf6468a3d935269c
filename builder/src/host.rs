//! How the package is being built for the CPU. The kernel copies that, so that both run one program.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::{env, panic};

use cargo_metadata::{MetadataCommand, Package};

use crate::cargo;
use crate::error::Error;
use crate::workspace::Workspace;

pub struct HostBuild {
    pub package: Package,
    pub workspace: Workspace,
    /// The package's features that are on.
    pub features: Vec<String>,
    /// The cfgs that the build script declares, and whether each is set.
    pub script_cfgs: Vec<(String, bool)>,
    /// The cfgs that `RUSTFLAGS` sets, for the dependencies too.
    pub flag_cfgs: Vec<String>,
    /// Whether the package has debug assertions.
    pub is_debug: bool,
    /// The package's two kinds of checks, unless `SWINGLETREE_CHECKS` keeps them out of kernels.
    pub debug_assertions: bool,
    pub overflow_checks: bool,
    /// Whether `SWINGLETREE_LINE_INFO` asks for each instruction's place in the source.
    pub line_info: bool,
}

impl HostBuild {
    /// `add` is addition as the build script's crate compiles it.
    pub fn read(out: &Path, script_cfgs: &[(String, bool)], add: fn(u8, u8) -> u8) -> Result<Self, Error> {
        let package = read_package()?;
        let text = |name| env::var(name).unwrap_or_default();
        let flags = text("CARGO_ENCODED_RUSTFLAGS");
        let flags: Vec<_> = flags.split('\x1f').collect();
        let has_checks = cargo::switch("SWINGLETREE_CHECKS") != Some(false);
        let debug_assertions = codegen_switch(&flags, "debug-assertions")
            .unwrap_or_else(|| env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some());
        let overflow_checks = codegen_switch(&flags, "overflow-checks")
            .unwrap_or_else(|| panics_on_overflow(add).unwrap_or(debug_assertions));
        Ok(Self {
            workspace: Workspace::find(&package, out)?,
            package,
            features: text("CARGO_CFG_FEATURE").split_terminator(',').map(str::to_owned).collect(),
            script_cfgs: script_cfgs.to_vec(),
            flag_cfgs: values_of(&flags, "--cfg").map(str::to_owned).collect(),
            is_debug: debug_assertions,
            debug_assertions: has_checks && debug_assertions,
            overflow_checks: has_checks && overflow_checks,
            line_info: cargo::switch("SWINGLETREE_LINE_INFO") == Some(true),
        })
    }
}

fn read_package() -> Result<Package, Error> {
    let manifest = PathBuf::from(cargo::variable("CARGO_MANIFEST_PATH")?);
    let name = cargo::variable("CARGO_PKG_NAME")?;
    let mut command = MetadataCommand::new();
    command.manifest_path(&manifest).no_deps().other_options(["--offline".to_owned()]);
    let metadata = command.exec().map_err(|error| Error::Metadata(error.to_string()))?;
    cargo::watch(&manifest);
    cargo::watch(metadata.workspace_root.join("Cargo.toml"));
    let package = metadata.packages.into_iter().find(|package| name == package.name.as_str());
    package.ok_or_else(|| Error::Metadata(format!("it does not list {}", name.display())))
}

/// Cargo does not tell a build script whether the profile checks for overflow, but it compiles the
/// script with the package's setting. So this tries it. `None` if a panic could not be caught.
fn panics_on_overflow(add: fn(u8, u8) -> u8) -> Option<bool> {
    cfg!(panic = "unwind").then(|| {
        let hook = panic::take_hook();
        panic::set_hook(Box::new(|_| {}));
        let panics = panic::catch_unwind(|| add(black_box(u8::MAX), 1)).is_err();
        panic::set_hook(hook);
        panics
    })
}

/// The values that rustc's `flags` give `option`: after it, joined to it, or joined by `=`.
fn values_of<'a>(flags: &[&'a str], option: &str) -> impl Iterator<Item = &'a str> {
    flags.iter().enumerate().filter_map(move |(index, flag)| match flag.strip_prefix(option)? {
        "" => flags.get(index + 1).copied(),
        joined => Some(joined.strip_prefix('=').unwrap_or(joined)),
    })
}

/// The last word of `flags` on a `-C` option that is on or off.
fn codegen_switch(flags: &[&str], name: &str) -> Option<bool> {
    let options = values_of(flags, "-C").chain(values_of(flags, "--codegen"));
    let settings = options.map(|option| option.split_once('=').unwrap_or((option, "on")));
    let (_, value) = settings.filter(|(key, _)| key.replace('_', "-") == name).last()?;
    Some(matches!(value, "y" | "yes" | "on" | "true"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_read_in_each_of_their_spellings() {
        let flags = ["--cfg", "a", "--cfg=b=\"c\"", "-Coverflow-checks", "-C", "debug_assertions=off"];
        assert_eq!(values_of(&flags, "--cfg").collect::<Vec<_>>(), ["a", "b=\"c\""]);
        let switches =
            ["overflow-checks", "debug-assertions", "lto"].map(|name| codegen_switch(&flags, name));
        assert_eq!(switches, [Some(true), Some(false), None]);
    }
}
