//! The builder, run as a build script runs it, on a small package.

mod budgets;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const GRAPH: &str = "
mod step;
swingletree::graph! { pub Walk { env: [u8; 24], totals: u64, procedures: [step::Step<3>] } }
";

const STEP: &str = "
use swingletree::{Lists, Procedure, Task};
pub struct Step<const BY: u32>;
impl<const BY: u32> Procedure for Step<BY> where crate::graph::Walk: Lists<Self> {
    type Graph = crate::graph::Walk;
    type Payload = u32;
    type Scratch = ();
    fn run(left: u32, task: &impl Task<Self>) {
        let (text, half) = (task.env(), left as usize % 12);
        task.accumulate(u64::from(text[..half] == text[half..2 * half]) + helper::MARK);
        if left >= BY {
            task.spawn::<Self>(left - BY);
        }
    }
}
";

/// The build script. The test below runs it in a process of its own, with cargo's variables.
#[test]
#[ignore = "a part of the test below"]
fn build_script() {
    swingletree_builder::Kernels::new("src/graph.rs").dependency("helper").build();
}

struct Package {
    folder: PathBuf,
    out: PathBuf,
}

impl Package {
    fn new(name: &str) -> Self {
        // As deep in the target folder as cargo puts it, so that `core` is shared with the real kernels.
        let base = Path::new(env!("CARGO_TARGET_TMPDIR")).join("builder").join(name);
        _ = fs::remove_dir_all(&base);
        let package = Self { folder: base.join("my package"), out: base.join("out") };
        let head = |name| format!("[package]\nname = '{name}'\nedition = '2024'\n");
        package.write(
            "Cargo.toml",
            &(head("walk") + "[dependencies]\nhelper = { path = 'helper' }\n[workspace]\n"),
        );
        package.write(
            "Cargo.lock",
            &fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../Cargo.lock")).unwrap(),
        );
        package.write("helper/Cargo.toml", &head("helper"));
        package.write("helper/src/lib.rs", "#![no_std]\npub const MARK: u64 = 987654321;\n");
        package.write("src/lib.rs", "mod graph;\n");
        package.write("src/graph.rs", GRAPH);
        package.write("src/graph/step.rs", STEP);
        package
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.folder.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn script(&self) -> Command {
        let mut script = Command::new(std::env::current_exe().unwrap());
        script.args(["--ignored", "--exact", "--nocapture", "build_script"]);
        script.env(
            "DEP_SWINGLETREE_KERNEL_SOURCE",
            Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("device"),
        );
        script
            .env("CARGO_MANIFEST_DIR", &self.folder)
            .env("CARGO_PKG_NAME", "walk")
            .env("OUT_DIR", &self.out)
            .env("SWINGLETREE_FORMAT_PANICS", "0");
        script.env("CARGO", env!("CARGO")).env("RUSTC", "rustc");
        script
    }

    /// What it tells cargo, or else its errors.
    fn build(&self) -> Result<String, String> {
        let output = self.script().output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }

    fn ptx(&self) -> PathBuf {
        self.out.join("swingletree/swingletree_Walk_3.ptx")
    }
}

#[test]
#[ignore = "needs rust-src"]
fn with_rust_src_a_module_of_several_files_becomes_a_kernel() {
    let package = Package::new("walk");
    let directives = package.build().unwrap();
    let watches =
        |file| directives.contains(&format!("rerun-if-changed={}\n", package.folder.join(file).display()));
    assert!(
        watches("src/graph.rs") && watches("src/graph/step.rs") && watches("helper/src/lib.rs"),
        "{directives}"
    );
    assert!(!watches("src/lib.rs"));
    assert!(fs::read_to_string(package.ptx()).unwrap().contains("98765432"));

    let modified = || fs::metadata(package.ptx()).unwrap().modified().unwrap();
    let before = modified();
    package.build().unwrap();
    assert_eq!(modified(), before);
}

/// After a change to a message, `TRYBUILD=overwrite` renews the snapshots, as it does the others.
#[test]
#[ignore = "needs rust-src"]
fn with_rust_src_what_a_gpu_lacks_is_explained() {
    let package = Package::new("mistakes");
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mistakes");
    for case in ["allocation", "float_method", "host_item", "printing", "standard_library", "typing_error"] {
        package
            .write("src/graph/step.rs", &fs::read_to_string(cases.join(case).with_extension("rs")).unwrap());
        let errors = package.build().unwrap_err().replace(package.folder.to_str().unwrap(), "$PACKAGE");
        let snapshot = cases.join(case).with_extension("stderr");
        if std::env::var_os("TRYBUILD").is_some_and(|mode| mode == "overwrite") {
            fs::write(&snapshot, &errors).unwrap();
        }
        assert!(errors.contains("--> $PACKAGE/src/graph/step.rs:"), "{errors}");
        assert_eq!(errors, fs::read_to_string(snapshot).unwrap(), "{case}");
    }
}

#[test]
fn without_the_standard_librarys_source_the_command_that_installs_it_is_printed() {
    let package = Package::new("no-source");
    package.write("rustc", "#!/bin/sh\necho rustc 1.2.3\n");
    let rustc = package.folder.join("rustc");
    fs::set_permissions(&rustc, fs::Permissions::from_mode(0o755)).unwrap();
    let errors = |script: &mut Command| {
        let output = script.env("RUSTC", &rustc).env_remove("SWINGLETREE_RUST_SRC").output().unwrap();
        assert!(!output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    let toolchain = std::env::var_os("RUSTUP_TOOLCHAIN").unwrap_or("stable".into());
    let with_rustup = errors(package.script().env("RUSTUP_TOOLCHAIN", toolchain));
    assert!(with_rustup.contains("\n    rustup component add rust-src\n"), "{with_rustup}");
    let without = errors(package.script().env_remove("RUSTUP_TOOLCHAIN"));
    assert!(without.contains("rust-src=1.2.3") && !without.contains("rustup"), "{without}");
}
