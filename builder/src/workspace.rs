//! The workspace that cargo is building, whose lock file and patches choose the dependencies.
//!
//! That is not the package's own workspace if the package is someone else's dependency, and cargo
//! does not tell a build script which it is.

use std::fs;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};

use cargo_metadata::Package;
use toml::{Table, Value};

use crate::error::Error;
use crate::{cargo, files};

#[derive(Default)]
pub struct Workspace {
    /// The text of `Cargo.lock`.
    pub lock: String,
    /// The `[patch]` and `[replace]` tables, with whole paths.
    pub overrides: Table,
    /// A folder from which cargo finds the same `.cargo/config.toml` files as it did for the host.
    pub config_folder: PathBuf,
}

impl Workspace {
    /// The first whose lock file lists `package`: around cargo's working folder, `out`, or the package.
    pub fn find(package: &Package, out: &Path) -> Result<Self, Error> {
        let own = package.manifest_path.as_std_path().with_file_name("");
        let working = fs::read_link(format!("/proc/{}/cwd", parent_id())).unwrap_or_else(|_| own.clone());
        for (start, config_folder) in [(&*working, &working), (out, &own), (&own, &own)] {
            let Some(root) = start.ancestors().find(|folder| locks(folder, package)) else { continue };
            let (lock, manifest) = (root.join("Cargo.lock"), root.join("Cargo.toml"));
            let configs = config_folder.ancestors().map(|folder| folder.join(".cargo/config.toml"));
            configs
                .filter(|file| file.exists())
                .chain([lock.clone(), manifest.clone()])
                .for_each(cargo::watch);

            let mut overrides = read_toml(&manifest)?;
            overrides.retain(|key, _| matches!(key, "patch" | "replace"));
            anchor_paths(&mut overrides, root);
            return Ok(Self {
                lock: files::read_text(&lock)?,
                overrides,
                config_folder: config_folder.clone(),
            });
        }
        Ok(Self { config_folder: own, ..Self::default() })
    }
}

fn read_toml(path: &Path) -> Result<Table, Error> {
    files::read_text(path)?
        .parse()
        .map_err(|error| Error::Toml { path: path.to_owned(), source: Box::new(error) })
}

/// Whether `folder` is the root of a workspace that uses `package`.
fn locks(folder: &Path, package: &Package) -> bool {
    let Ok(lock) = read_toml(&folder.join("Cargo.lock")) else { return false };
    let version = package.version.to_string();
    let is_package = |entry: &Value| {
        let field = |name| entry.get(name).and_then(Value::as_str);
        field("name") == Some(&package.name) && field("version") == Some(&version)
    };
    let entries = lock.get("package").and_then(Value::as_array);
    entries.is_some_and(|entries| entries.iter().any(is_package)) && folder.join("Cargo.toml").exists()
}

/// Makes each `path` in `table`, at any depth, start from `root`.
fn anchor_paths(table: &mut Table, root: &Path) {
    for (key, value) in table {
        match value {
            Value::Table(inner) => anchor_paths(inner, root),
            Value::String(path) if key == "path" => *path = root.join(&*path).display().to_string(),
            _ => {}
        }
    }
}
