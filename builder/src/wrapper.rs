//! Writes the `no_std` crate that wraps a graph module.

use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{Dependency, DependencyKind};
use toml::{Table, Value, toml};

use crate::error::{Context, Error};
use crate::files::{digest, write_if_changed};
use crate::host::HostBuild;
use crate::ptx::{LANE_EXITED, REMAINDERS, STACK_OVERFLOW};

/// The cargo profile of a kernel. Under a name of its own, no setting for `release` replaces its keys.
pub const PROFILE: &str = "kernel";
/// Features of a dependency that by convention add only what a GPU cannot have.
const HOST_ONLY_FEATURES: [&str; 2] = ["std", "alloc"];

pub struct Wrapper {
    pub manifest: PathBuf,
    pub root: PathBuf,
    /// Unique, since all kernels share one target folder.
    pub name: String,
}

impl Wrapper {
    /// `device` is the source of `swingletree-device`, and `dependencies` are the package's names for others.
    pub fn write(
        folder: &Path,
        host: &HostBuild,
        module: &Path,
        device: &Path,
        dependencies: &[String],
    ) -> Result<Self, Error> {
        let module = host.package.manifest_path.as_std_path().with_file_name("").join(module);
        fs::metadata(&module).at(&module)?;
        let name = format!("kernel_{}", digest(folder));
        let wrapper = Self { manifest: folder.join("Cargo.toml"), root: folder.join("lib.rs"), name };
        write_if_changed(
            &wrapper.manifest,
            manifest(&wrapper.name, host, device, dependencies)?.to_string(),
        )?;
        write_if_changed(&wrapper.root, crate_root(&module))?;
        // Cargo keeps the versions in it that the kernel needs, and drops the rest.
        write_if_changed(&folder.join("Cargo.lock"), &host.workspace.lock)?;
        Ok(wrapper)
    }
}

fn manifest(name: &str, host: &HostBuild, device: &Path, wanted: &[String]) -> Result<Table, Error> {
    let device_path = device.display().to_string();
    let mut dependencies = toml! {
        swingletree = { package = "swingletree-device", path = (device_path.as_str()) }
        bytemuck = { version = "1", features = ["derive"] }
    };
    for name in wanted.iter().filter(|name| *name != "bytemuck") {
        dependencies.insert(name.clone(), dependency(host, name)?.into());
    }
    // Here a feature only sets its cfg: `dependency` has passed on the rest.
    let features: Table =
        host.package.features.keys().map(|name| (name.clone(), Value::Array(Vec::new()))).collect();

    let mut manifest = toml! {
        cargo-features = ["profile-rustflags"]
        dependencies = dependencies
        features = features
        workspace = { resolver = "3" }
        lib = { path = "lib.rs", crate-type = ["staticlib"] }

        [package]
        name = name
        version = (host.package.version.to_string())
        edition = (host.package.edition.as_str())
    };
    subtable(&mut manifest, "profile").insert(PROFILE.to_owned(), profile(host).into());
    manifest.extend(host.workspace.overrides.clone());
    // Only a packaged crate has this file. A dependency then names the registry's device crate, and
    // must get the same copy as the module.
    if device.join("Cargo.toml.orig").exists() {
        let patches = subtable(subtable(&mut manifest, "patch"), "crates-io");
        patches.insert("swingletree-device".to_owned(), toml! { path = device_path }.into());
    }
    Ok(manifest)
}

fn subtable<'a>(table: &'a mut Table, key: &str) -> &'a mut Table {
    table.entry(key).or_insert(Table::new().into()).as_table_mut().expect("cargo has accepted it as a table")
}

/// Always optimised. The module and its dependencies have the host's checks; `core` has none, as on the
/// host, and nor has the scheduler, whose checks are for the simulator.
fn profile(host: &HostBuild) -> Table {
    let unchecked = toml! {
        rustflags = []
        debug-assertions = false
        overflow-checks = false
    };
    // What `core` compiles for itself, and not in its callers, is mostly formatting. Inlined and unrolled,
    // that of one float takes `ptxas` half a minute. The last two flags undo what `s` does to other crates.
    let mut core = unchecked.clone();
    core.extend(toml! {
        opt-level = "s"
        rustflags = ["-Zinline-llvm=no", "-Zinline-mir=yes", "-Zshare-generics=no"]
    });
    toml! {
        inherits = "release"
        opt-level = 3
        debug = (if host.line_info { "line-directives-only" } else { "none" })
        incremental = false
        panic = "abort"
        lto = "fat"
        codegen-units = 1
        debug-assertions = (host.debug_assertions)
        overflow-checks = (host.overflow_checks)
        // Unless rustc inlines its iterator, LLVM cannot unroll `for x in [a, b, c]`, which then takes local memory.
        rustflags = ["-Zinline-mir-hint-threshold=300"]

        [build-override]
        rustflags = []
        opt-level = 0
        codegen-units = 256
        debug-assertions = false
        overflow-checks = false

        [package]
        core = core
        compiler_builtins = (unchecked.clone())
        swingletree-device = unchecked
    }
}

/// The package's dependency `name`, with the features that its entry and the package's features ask for.
fn dependency(host: &HostBuild, name: &str) -> Result<Table, Error> {
    let is_wanted = |entry: &&Dependency| {
        entry.kind == DependencyKind::Normal && entry.rename.as_ref().unwrap_or(&entry.name) == name
    };
    let entry = host.package.dependencies.iter().find(is_wanted);
    let entry = entry.ok_or_else(|| Error::UnknownDependency(name.to_owned()))?;

    let enabled = host.features.iter().filter_map(|feature| host.package.features.get(feature)).flatten();
    let forwarded = enabled
        .filter_map(|value| value.split_once('/'))
        .filter(|(dependency, _)| dependency.trim_end_matches('?') == name)
        .map(|(_, feature)| feature);
    let listed = entry.features.iter().map(String::as_str);
    let features: Vec<_> =
        listed.chain(forwarded).filter(|name| !HOST_ONLY_FEATURES.contains(name)).collect();

    let mut table = toml! {
        package = (entry.name.as_str())
        default-features = (entry.uses_default_features)
        features = features
    };
    table.extend(source(entry).into_iter().map(|(key, value)| (key.to_owned(), value.into())));
    Ok(table)
}

/// The keys that say where a dependency comes from.
fn source(entry: &Dependency) -> Vec<(&str, String)> {
    if let Some(path) = &entry.path {
        return vec![("path", path.to_string())];
    }
    let Some(git) = entry.source.as_ref().and_then(|source| source.repr.strip_prefix("git+")) else {
        let registry = entry.registry.clone().map(|index| ("registry-index", index));
        return [("version", entry.req.to_string())].into_iter().chain(registry).collect();
    };
    // Such as `URL?branch=main`.
    let (address, query) = git.split_once('?').unwrap_or((git, ""));
    let reference = query.split_once('=').map(|(key, value)| (key, value.to_owned()));
    [("git", address.to_owned())].into_iter().chain(reference).collect()
}

/// Mounts the module's folder, so that its submodules are found as they are on the host.
///
/// An unknown cfg is refused, since the build script may have set it for the host alone. The functions
/// are for the passes over the PTX to call.
fn crate_root(module: &Path) -> String {
    let named = if module.ends_with("mod.rs") { module.parent().unwrap_or(module) } else { module };
    let (name, folder) = (named.file_stem().unwrap_or_default().display(), named.parent().unwrap_or(named));
    let [single, double] = REMAINDERS;
    format!(
        r#"#![no_std]
#![feature(abi_ptx)]
#![allow(warnings)]
#![deny(unexpected_cfgs)]

#[path = {folder:?}]
mod package {{
    pub mod {name};
}}
pub use package::{name};

#[unsafe(no_mangle)]
extern "C" fn {STACK_OVERFLOW}() -> ! {{
    panic!("calls are nested too deeply for a GPU thread's stack; spawn a task for each level of a recursion, or use a loop")
}}

#[unsafe(no_mangle)]
extern "C" fn {LANE_EXITED}() -> ! {{
    panic!("a lane is missing from its warp's vote; all threads of a task must make the same group calls")
}}

#[unsafe(no_mangle)]
extern "C" fn {single}(x: f32, y: f32) -> f32 {{
    swingletree::math::routines::remainder(x, y)
}}

#[unsafe(no_mangle)]
extern "C" fn {double}(x: f64, y: f64) -> f64 {{
    swingletree::math::routines::remainder(x, y)
}}
"#
    )
}
