//! Runs cargo on the wrapper crate.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs};

use cargo_metadata::{Artifact, Message};

use crate::error::{Context, Error};
use crate::host::HostBuild;
use crate::toolchain::Toolchain;
use crate::wrapper::{PROFILE, Wrapper};
use crate::{cargo, files};

const TARGET: &str = "nvptx64-nvidia-cuda";

const FLAGS: &[&str] = &[
    "-Ctarget-cpu=sm_75",
    "-Ctarget-feature=+ptx77",
    // A symbol then has its function's type arguments, which show whether it takes the task.
    "-Csymbol-mangling-version=v0",
    // Debug assertions in the graph would also check the preconditions of the scheduler's `unsafe` calls.
    "-Zub-checks=no",
    // Neither compiler may copy a vote or a barrier into both arms of a branch. LLVM spares an intrinsic, but not
    // a call that leads to one, unless the callee is `convergent`. It drops the mark where it is not needed.
    "-Zmir-enable-passes=-JumpThreading",
    "-Cllvm-args=-force-attribute=convergent",
    // Whatever a call is passed by reference must live in local memory, even if the call is rare. This leaves
    // only recursion, `#[inline(never)]` and calls through pointers.
    "-Cllvm-args=-inline-all-viable-calls",
    // So must an array that a loop indexes, unless the loop is unrolled.
    "-Cllvm-args=-unroll-threshold=1000",
    // `ptxas` unrolls the other loops itself, where that pays.
    "-Cllvm-args=-unroll-runtime=false",
    "-Cllvm-args=-unroll-allow-partial=false",
];

/// What the outer cargo sets for the host's build, and must not reach this one.
const HOST_VARIABLES: [&str; 3] = ["RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS"];

/// Returns the PTX of the whole module, and tells cargo what it was made from.
pub fn compile(
    wrapper: &Wrapper,
    host: &HostBuild,
    toolchain: &Toolchain,
    out: &Path,
) -> Result<String, Error> {
    let (assembly, stamp) = (out.join("module.s"), out.join("module.stamp"));
    let mut command = command(wrapper, host, toolchain, out)?;
    command.arg(format!("--emit=asm={}", assembly.display()));
    let mut build = Build::run(&mut command, wrapper)?;
    // Cargo does not know of the PTX file. If it reuses a library from some earlier settings, that file
    // is from other ones, so the stamp says which library it was made with.
    if build.is_reused && !(assembly.exists() && files::holds(&stamp, build.digest()?)) {
        let root = fs::File::options().append(true).open(&wrapper.root);
        root.and_then(|file| file.set_modified(SystemTime::now())).at(&wrapper.root)?;
        build = Build::run(&mut command, wrapper)?;
    }
    files::write_if_changed(&stamp, build.digest()?)?;
    build.watch_inputs(out)?;
    files::read_text(&assembly)
}

/// Cargo's command, up to and with the arguments for the wrapper's own `rustc`.
fn command(wrapper: &Wrapper, host: &HostBuild, toolchain: &Toolchain, out: &Path) -> Result<Command, Error> {
    // It joins the outer cargo's jobserver, through `CARGO_MAKEFLAGS`.
    let mut command = Command::new(cargo::variable("CARGO")?);
    command.current_dir(&host.workspace.config_folder);
    command.args(["rustc", "--profile", PROFILE, "--target", TARGET, "-Zbuild-std=core"]);
    command.args(["--message-format=json-render-diagnostics", "--color=never"]);
    command.arg("--manifest-path").arg(&wrapper.manifest);
    command.args(["--no-default-features", "--features", &host.features.join(",")]);
    // The outer cargo holds the lock on its own build folder, so a `build.build-dir` in the user's
    // configuration would make this one wait forever.
    let folder = shared_folder(out);
    command.arg("--target-dir").arg(&folder).env("CARGO_BUILD_BUILD_DIR", &folder);

    let names = env::vars_os().map(|(name, _)| name);
    let profile = names.filter(|name| name.to_string_lossy().starts_with("CARGO_PROFILE_"));
    for name in profile.chain(HOST_VARIABLES.map(Into::into)) {
        command.env_remove(name);
    }
    let cfg_flags = host.flag_cfgs.iter().map(|cfg| format!("--cfg={cfg}"));
    let flags: Vec<_> = FLAGS.iter().map(ToString::to_string).chain(cfg_flags).collect();
    command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    command.env("__CARGO_TESTS_ONLY_SRC_ROOT", &toolchain.source);

    command.arg("--");
    for cfg in host.script_cfgs.iter().map(|(cfg, _)| cfg).chain(&host.flag_cfgs) {
        command.arg(format!("--check-cfg={}", cargo::check_cfg(cfg)));
    }
    // The features are known, so one that the package lacks is off on the host too.
    command.arg(format!("--check-cfg={}", cargo::check_cfg("feature")));
    let set = host.script_cfgs.iter().filter(|(_, is_set)| *is_set);
    command.args(set.map(|(cfg, _)| format!("--cfg={cfg}")));
    Ok(command)
}

/// `core` takes half a minute to build, so all kernels share a folder beside cargo's profiles.
/// Each of cargo's layouts has `out` somewhere below `PROFILE/build`.
fn shared_folder(out: &Path) -> PathBuf {
    let mut above = out.ancestors().skip_while(|folder| !folder.ends_with("build"));
    above.nth(2).unwrap_or(out).join("swingletree-kernels")
}

/// What one run of cargo made.
struct Build {
    /// The wrapper's static library.
    library: PathBuf,
    is_reused: bool,
    /// Of every crate in it.
    manifests: Vec<PathBuf>,
}

impl Build {
    fn run(command: &mut Command, wrapper: &Wrapper) -> Result<Self, Error> {
        let output = command.output().at(command.get_program())?;
        let artifacts: Vec<Artifact> = Message::parse_stream(&output.stdout[..])
            .filter_map(|message| match message {
                Ok(Message::CompilerArtifact(artifact)) => Some(artifact),
                _ => None,
            })
            .collect();
        match artifacts.iter().find(|artifact| artifact.target.name == wrapper.name) {
            Some(own) if output.status.success() => Ok(Self {
                library: own.filenames[0].clone().into(),
                is_reused: own.fresh,
                manifests: artifacts.iter().map(|artifact| artifact.manifest_path.clone().into()).collect(),
            }),
            _ => Err(Error::Compile(String::from_utf8_lossy(&output.stderr).into_owned())),
        }
    }

    fn digest(&self) -> Result<String, Error> {
        files::read(&self.library).map(files::digest)
    }

    /// Has the build script rerun for any change that makes cargo rebuild the same code for the host.
    fn watch_inputs(&self, out: &Path) -> Result<(), Error> {
        let sources = prerequisites(&files::read_text(&self.library.with_extension("d"))?);
        for file in sources.iter().chain(&self.manifests).filter(|file| !file.starts_with(out)) {
            cargo::watch(file);
            for name in variables_read(&fs::read_to_string(file).unwrap_or_default()) {
                cargo::setting(name);
            }
        }
        Ok(())
    }
}

/// The files that a rule in Make's syntax depends on.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let list = rule.split_once(": ").map_or("", |(_, list)| list).replace("\\ ", "\0");
    list.split_whitespace().map(|path| path.replace('\0', " ").into()).collect()
}

/// The names that `source` gives to `env!` and `option_env!`.
fn variables_read(source: &str) -> impl Iterator<Item = &str> {
    let arguments = source.split("env!(").skip(1);
    let names = arguments.filter_map(|rest| Some(rest.trim_start().strip_prefix('"')?.split_once('"')?.0));
    names.filter(|name| !name.contains('\n'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_may_have_spaces() {
        let found = prerequisites("/out/a.a: /my\\ files/graph.rs /b.rs\n");
        assert_eq!(found, [Path::new("/my files/graph.rs"), Path::new("/b.rs")]);
    }

    #[test]
    fn kernels_share_a_folder_in_both_of_cargos_layouts() {
        for out in ["/t/debug/build/walk-12ab/out/swingletree", "/t/release/build/walk/12ab/out/swingletree"]
        {
            assert_eq!(shared_folder(Path::new(out)), Path::new("/t/swingletree-kernels"));
        }
    }
}
