//! Records where this source came from, so that `swingletree new` can depend on the same.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets this"));
    // With a whole path, cargo runs this again for a copy elsewhere that shares the target folder.
    println!("cargo::rerun-if-changed={}", package.join("build.rs").display());
    let root = package.parent().unwrap_or(&package);
    if package.join("Cargo.toml.orig").exists() {
        // Only a packaged crate has that file. Its source is the registry.
    } else if let Some((url, revision)) = git_origin(root) {
        println!("cargo::rustc-env=SWINGLETREE_ORIGIN_URL={url}");
        println!("cargo::rustc-env=SWINGLETREE_ORIGIN_REVISION={revision}");
    } else {
        println!("cargo::rustc-env=SWINGLETREE_ORIGIN_FOLDER={}", root.display());
    }
}

/// Cargo checks a repository out to `git/checkouts/NAME/REVISION`, from its clone in `git/db/NAME`.
fn git_origin(root: &Path) -> Option<(String, String)> {
    let name = root.parent()?.file_name()?;
    let checkouts = root.ancestors().nth(2).filter(|folder| folder.ends_with("git/checkouts"))?;
    let fetched = fs::read_to_string(checkouts.with_file_name("db").join(name).join("FETCH_HEAD")).ok()?;
    // Its lines end in the URL, which has no spaces.
    let url = fetched.lines().next()?.split_whitespace().next_back()?;
    let read = |file: &str| Some(fs::read_to_string(root.join(".git").join(file)).ok()?.trim().to_owned());
    let whole = read("HEAD").and_then(|head| head.strip_prefix("ref: ").map_or(Some(head.clone()), read));
    Some((url.to_owned(), whole.unwrap_or(root.file_name()?.to_str()?.to_owned())))
}
