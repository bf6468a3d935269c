//! Writes the `no_std` crate that wraps a graph module.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::error::{Context, Error};
use crate::{variable, write_if_changed};

pub struct Wrapper {
    pub manifest: PathBuf,
    /// Unique, since all kernels share one target folder.
    pub name: String,
}

pub fn write_wrapper(
    folder: &Path,
    package: &Path,
    module: &Path,
    device: &Path,
    extra: &[String],
) -> Result<Wrapper, Error> {
    let module = package.join(module);
    fs::metadata(&module).at(&module)?;
    let mut hasher = DefaultHasher::new();
    folder.hash(&mut hasher);
    let name = format!("kernel_{:016x}", hasher.finish());

    let metadata = read_metadata(package)?;
    let mut dependencies =
        format!("swingletree = {{ package = \"swingletree-device\", path = {} }}\n", json!(device));
    dependencies += "bytemuck = { version = \"1\", features = [\"derive\"] }\n";
    for wanted in extra.iter().filter(|name| *name != "bytemuck") {
        _ = writeln!(dependencies, "{} = {{ {} }}", json!(wanted), specification(&metadata, wanted)?);
    }
    if device.join("Cargo.toml.orig").exists() {
        // A dependency names the registry's device crate, and must get the same copy as the module.
        _ = writeln!(
            dependencies,
            "\n[patch.crates-io]\nswingletree-device = {{ path = {} }}",
            json!(device)
        );
    }
    let manifest = folder.join("Cargo.toml");
    let changed = write_if_changed(
        &manifest,
        format!(
            "[package]\nname = \"{name}\"\nedition = \"2024\"\n\n[lib]\npath = \"lib.rs\"\ncrate-type = [\"staticlib\"]\n\n\
             [dependencies]\n{dependencies}\n\
             [profile.release]\npanic = \"abort\"\nlto = \"fat\"\ncodegen-units = 1\n\n[workspace]\n"
        ),
    )?;
    // The kernel gets the same versions as the host.
    let lock = Path::new(metadata["workspace_root"].as_str().unwrap_or_default()).join("Cargo.lock");
    if changed && let Ok(versions) = fs::read_to_string(lock) {
        write_if_changed(&folder.join("Cargo.lock"), versions)?;
    }
    write_if_changed(&folder.join("lib.rs"), crate_root(&module))?;
    Ok(Wrapper { manifest, name })
}

/// Mounts the module's folder, so that its submodules are found as they are on the host.
fn crate_root(module: &Path) -> String {
    let named = if module.ends_with("mod.rs") { module.parent().unwrap_or(module) } else { module };
    let (name, folder) = (named.file_stem().unwrap_or_default().display(), named.parent().unwrap_or(named));
    format!(
        "#![no_std]\n#![feature(abi_ptx)]\n#![allow(warnings)]\n\n\
         #[path = {folder:?}]\nmod package {{\n    pub mod {name};\n}}\npub use package::{name};\n"
    )
}

fn read_metadata(package: &Path) -> Result<Value, Error> {
    let cargo = variable("CARGO")?;
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(&cargo).args(arguments).current_dir(package).output().at(&cargo)?;
    serde_json::from_slice(&output.stdout)
        .map_err(|_| Error::Metadata(String::from_utf8_lossy(&output.stderr).into_owned()))
}

/// The fields of the package's dependency `wanted`. A JSON string or list of them is TOML too.
fn specification(metadata: &Value, wanted: &str) -> Result<String, Error> {
    let list = |value: &'_ Value| value.as_array().cloned().unwrap_or_default();
    let own = list(&metadata["packages"])
        .into_iter()
        .find(|package| package["name"].as_str() == env::var("CARGO_PKG_NAME").ok().as_deref());
    let is_wanted = |entry: &Value| {
        entry["kind"].is_null() && entry["rename"].as_str().or(entry["name"].as_str()) == Some(wanted)
    };
    let entry = own.and_then(|own| list(&own["dependencies"]).into_iter().find(is_wanted));
    let entry = entry.ok_or_else(|| Error::UnknownDependency(wanted.to_owned()))?;
    let source = match (
        entry["path"].as_str(),
        entry["source"].as_str().and_then(|source| source.strip_prefix("git+")),
    ) {
        (Some(path), _) => format!("path = {}", json!(path)),
        (None, Some(address)) => match address
            .split_once('?')
            .and_then(|(address, query)| Some((address, query.split_once('=')?)))
        {
            Some((address, (key, value))) => format!("git = {}, {key} = {}", json!(address), json!(value)),
            None => format!("git = {}", json!(address)),
        },
        (None, None) => format!("version = {}", entry["req"]),
    };
    let (name, defaults, features) = (&entry["name"], &entry["uses_default_features"], &entry["features"]);
    Ok(format!("package = {name}, {source}, default-features = {defaults}, features = {features}"))
}
