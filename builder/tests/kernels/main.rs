//! The builder, run as a build script runs it, on a small package.

mod budgets;

use std::fs;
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

    /// What it tells cargo, or else its errors.
    fn build(&self) -> Result<String, String> {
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
        let output = script.env("CARGO", env!("CARGO")).env("RUSTC", "rustc").output().unwrap();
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

    package.write("src/graph/step.rs", &STEP.replace("helper::MARK", "std::process::id() as u64"));
    let errors = package.build().unwrap_err();
    assert!(errors.contains("step.rs:10") && errors.contains("no `std`"), "{errors}");
}
