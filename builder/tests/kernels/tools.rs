//! Compilers, assemblers and cargo settings other than the usual ones.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, thread};

use crate::package::Package;

/// An assembler whose machine code is its `version` and its input. It notes each input in `runs`.
fn fake_ptxas(package: &Package, folder: &str, version: &str) -> PathBuf {
    let script = format!(
        r#"[ "$1" = --version ] && echo {version} && exit
           [ {version} = 11.7 ] && echo "Value 'sm_90' is not defined for option 'gpu-name'" >&2 && exit 255
           echo "$2" >>runs; (echo {version}; cat "$2") >"$4""#
    );
    package.write_program(&format!("{folder}/ptxas"), &script)
}

#[test]
#[ignore = "needs rust-src"]
fn with_rust_src_an_old_assembler_is_passed_over_and_cubins_are_kept_by_content() {
    let package = Package::new("assemblers");
    let (old, new) = (fake_ptxas(&package, "old/bin", "11.7"), fake_ptxas(&package, "new/bin", "12.0"));
    let build = |assemblers: &[&Path]| {
        let toolkits = assemblers.iter().map(|ptxas| ptxas.ancestors().nth(2).unwrap());
        let path = env::var_os("PATH").unwrap();
        let path = env::split_paths(&path).filter(|folder| !folder.join("ptxas").exists());
        package.build_with(|cargo| {
            cargo.env("CUDA_LIBRARY_PATH", env::join_paths(toolkits).unwrap());
            cargo.env("PATH", env::join_paths(path).unwrap()).env_remove("SWINGLETREE_ARCHS")
        })
    };
    let alone = build(&[&old]);
    assert!(!fs::read_to_string(alone.out().join("kernels.rs")).unwrap().contains(".cubin"));
    assert!(alone.said.contains("cannot assemble for sm_90"), "{}", alone.said);
    let named =
        package.build_with(|cargo| cargo.env("SWINGLETREE_ARCHS", "90").env("SWINGLETREE_PTXAS", &old));
    assert!(named.errors().contains("'sm_90' is not defined"));

    let cubin = build(&[&old, &new]).file("sm_90.cubin");
    let code = || fs::read_to_string(&cubin).unwrap();
    assert!(code().starts_with("12.0"));
    fs::remove_file(package.folder.join("runs")).unwrap();
    build(&[&new]).out();
    assert!(!fs::read_to_string(package.folder.join("runs")).unwrap().contains("Walk"));

    build(&[&fake_ptxas(&package, "newer/bin", "13.0")]).out();
    assert!(code().starts_with("13.0"));
    let tomorrow = SystemTime::now() + Duration::from_hours(24);
    fs::File::options().append(true).open(&cubin).unwrap().set_modified(tomorrow).unwrap();
    package.set_body("black_box(7700001);");
    build(&[&package.folder.join("newer/bin/ptxas")]).out();
    assert!(code().contains("7700001"));
}

#[test]
#[ignore = "needs rust-src"]
fn with_rust_src_a_build_folder_in_cargos_configuration_does_not_hang_the_build() {
    let package = Package::new("build-dir");
    // The folder that the other tests use, where most is built already.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("builder/target");
    package.write(".cargo/config.toml", &format!("build.build-dir = {folder:?}"));
    let mut cargo = package.cargo();
    cargo.env("CARGO_TARGET_DIR", package.folder.join("target")).arg("--quiet").stdout(Stdio::null());
    let (mut cargo, deadline) = (cargo.spawn().unwrap(), Instant::now() + Duration::from_mins(15));
    while cargo.try_wait().unwrap().is_none() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(100));
    }
    _ = cargo.kill();
    assert!(cargo.wait().unwrap().success());
    assert!(!folder.join("nvptx64-nvidia-cuda").exists(), "the kernel was built in the host's folder");
}

/// A build script. The test below runs it in a process of its own.
#[test]
#[ignore = "a part of the test below"]
fn build_script() {
    swingletree_builder::Kernels::new("src/graph.rs").build();
}

#[test]
fn an_untested_compiler_is_named_and_so_is_the_command_that_installs_its_source() {
    let package = Package::new("no-source");
    let rustc = package.write_program("rustc", "echo rustc 1.2.3");
    let run = |change: fn(&mut Command) -> &mut Command| {
        let mut script = Command::new(env::current_exe().unwrap());
        script.args(["--ignored", "--exact", "--nocapture", "tools::build_script"]);
        script.env("DEP_SWINGLETREE_KERNEL_SOURCE", "device").env("OUT_DIR", &package.folder);
        let output = change(script.env("RUSTC", &rustc).env_remove("SWINGLETREE_RUST_SRC")).output().unwrap();
        assert!(!output.status.success());
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let with_rustup = run(|script| script.env("RUSTUP_TOOLCHAIN", "stable"));
    assert!(with_rustup.contains("tested with Rust 1.95 and 1.96, and this is 1.2.3"), "{with_rustup}");
    assert!(with_rustup.contains("\n    rustup component add rust-src\n"), "{with_rustup}");
    let without = run(|script| script.env_remove("RUSTUP_TOOLCHAIN"));
    assert!(without.contains("rust-src=1.2.3") && !without.contains("rustup component"), "{without}");
}
