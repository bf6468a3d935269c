//! Runs cargo on the wrapper crate.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::error::{Context, Error};
use crate::manifest::Wrapper;
use crate::{setting, variable};

const TARGET: &str = "nvptx64-nvidia-cuda";

const FLAGS: &[&str] = &[
    "-Ctarget-cpu=sm_75",
    "-Ctarget-feature=+ptx77",
    // It would copy a warp's vote into both arms of a branch.
    "-Zmir-enable-passes=-JumpThreading",
    // A call makes everything that it is passed live in local memory.
    "-Cllvm-args=-inline-threshold=2000",
    // An array in a loop that stays rolled lives in local memory.
    "-Cllvm-args=-unroll-threshold=1000",
    // The assembler unrolls loops itself, where that pays.
    "-Cllvm-args=-unroll-runtime=false",
    "-Cllvm-args=-unroll-allow-partial=false",
];

/// What the outer cargo sets for the host's build, and must not reach this one.
const INHERITED: [&str; 6] = [
    "RUSTFLAGS",
    "RUSTC_WORKSPACE_WRAPPER",
    "CLIPPY_ARGS",
    "CARGO_TARGET_DIR",
    "CARGO_BUILD_TARGET",
    "CARGO_BUILD_BUILD_DIR",
];

/// Returns the PTX of the whole module, and tells cargo which sources it came from.
pub fn compile(wrapper: &Wrapper, out: &Path) -> Result<String, Error> {
    // `core` takes half a minute to build, so all kernels of all profiles share one folder.
    let shared = out.ancestors().nth(5).unwrap_or(out).join("swingletree-kernels");
    let (cargo, assembly) = (variable("CARGO")?, out.join("module.s"));
    let mut command = Command::new(&cargo);
    command.args(["rustc", "--release", "--target", TARGET, "-Zbuild-std=core"]);
    command.arg("--manifest-path").arg(&wrapper.manifest).arg("--target-dir").arg(&shared);
    command.arg("--").arg(format!("--emit=asm={}", assembly.display()));
    let profile = env::vars_os()
        .map(|(name, _)| name)
        .filter(|name| name.to_string_lossy().starts_with("CARGO_PROFILE_"));
    for name in profile.chain(INHERITED.map(Into::into)) {
        command.env_remove(name);
    }
    command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_ENCODED_RUSTFLAGS", FLAGS.join("\x1f"));
    command.env("__CARGO_TESTS_ONLY_SRC_ROOT", rust_source()?);
    let products = shared.join(TARGET).join("release");
    if !assembly.exists() {
        // Cargo does not know that it makes this file, so it must see a change to make it again.
        let root = wrapper.manifest.with_file_name("lib.rs");
        fs::File::options()
            .append(true)
            .open(&root)
            .and_then(|file| file.set_modified(std::time::SystemTime::now()))
            .at(root)?;
    }
    let output = command.env("CARGO_TERM_COLOR", "never").output().at(&cargo)?;
    if !output.status.success() {
        return Err(Error::Compile(String::from_utf8_lossy(&output.stderr).into_owned()));
    }
    let listing = products.join(format!("lib{}.d", wrapper.name));
    for source in
        sources(&fs::read_to_string(&listing).at(listing)?).filter(|source| !source.starts_with(out))
    {
        println!("cargo::rerun-if-changed={}", source.display());
    }
    fs::read_to_string(&assembly).at(assembly)
}

/// The files that a rule in Make's syntax depends on.
fn sources(rule: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let list = rule.split_once(": ").map_or("", |(_, list)| list).replace("\\ ", "\0");
    list.split_whitespace().map(|path| path.replace('\0', " ").into()).collect::<Vec<_>>().into_iter()
}

fn rust_source() -> Result<PathBuf, Error> {
    let rustc = variable("RUSTC")?;
    let sysroot = Command::new(&rustc).arg("--print=sysroot").output().at(&rustc)?.stdout;
    let installed = Path::new(String::from_utf8_lossy(&sysroot).trim()).join("lib/rustlib/src/rust/library");
    let given = setting("SWINGLETREE_RUST_SRC").map(PathBuf::from);
    given
        .into_iter()
        .chain([installed])
        .find(|library| library.join("core").is_dir())
        .ok_or(Error::NoRustSource)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_may_have_spaces() {
        let found: Vec<_> = sources("/out/a.a: /my\\ files/graph.rs /b.rs\n").collect();
        assert_eq!(found, [Path::new("/my files/graph.rs"), Path::new("/b.rs")]);
    }
}
