//! A small package with a graph, which cargo builds.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::Message;

const BUILDER: &str = env!("CARGO_MANIFEST_DIR");

const GRAPH: &str = "
mod step;
swingletree::graph! { pub Walk { env: [u8; 24], totals: u64, procedures: [step::Step<3>] } }
";

const STEP: &str = "
use core::hint::black_box;
use swingletree::{Lists, Procedure, Task};
pub struct Step<const BY: u32>;
impl<const BY: u32> Procedure for Step<BY> where crate::graph::Walk: Lists<Self> {
    type Graph = crate::graph::Walk;
    type Payload = u32;
    type Scratch = ();
    fn run(left: u32, task: &impl Task<Self>) {
        BODY
        if left >= BY {
            task.spawn::<Self>(left - BY);
        }
    }
}
";

pub struct Package {
    pub folder: PathBuf,
    name: String,
}

impl Package {
    /// Its graph may use the crate `helper`. Its library is empty, so that only the kernel takes time.
    pub fn new(name: &str) -> Self {
        let base = Path::new(env!("CARGO_TARGET_TMPDIR")).join("builder").join(name);
        _ = fs::remove_dir_all(&base);
        let package = Self { folder: base.join("my package"), name: name.to_owned() };
        package.set_manifest("helper = { path = '../helper' }");
        package.write("Cargo.lock", &fs::read_to_string(Path::new(BUILDER).join("../Cargo.lock")).unwrap());
        package.set_script("");
        package.write_crate("../helper", "name = 'helper'", "pub const MARK: u64 = 987654321;");
        package.write("src/lib.rs", "");
        package.write("src/graph.rs", GRAPH);
        package.set_body("");
        package
    }

    pub fn write(&self, file: &str, text: &str) {
        let path = self.folder.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn write_program(&self, file: &str, script: &str) -> PathBuf {
        self.write(file, &format!("#!/bin/sh\n{script}\n"));
        let path = self.folder.join(file);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// `manifest` continues the table `[package]`.
    pub fn write_crate(&self, folder: &str, manifest: &str, code: &str) {
        self.write(
            &format!("{folder}/Cargo.toml"),
            &format!("[workspace]\n[package]\nedition = '2024'\n{manifest}\n"),
        );
        self.write(&format!("{folder}/src/lib.rs"), &format!("#![no_std]\n{code}\n"));
    }

    /// `rest` continues the table `[dependencies]`.
    pub fn set_manifest(&self, rest: &str) {
        let manifest = format!(
            "[workspace]\n[package]\nname = '{}'\nedition = '2024'\n\
             [profile.dev]\ndebug = false\nincremental = false\n\
             [build-dependencies]\nswingletree-builder = {{ path = {BUILDER:?} }}\n[dependencies]\n{rest}\n",
            self.name
        );
        self.write("Cargo.toml", &manifest);
    }

    /// `calls` come before `.build()`.
    pub fn set_script(&self, calls: &str) {
        let kernels = r#"swingletree_builder::Kernels::new("src/graph.rs").dependency("helper")"#;
        self.write("build.rs", &format!("fn main() {{ {kernels}{calls}.build() }}"));
    }

    /// The procedure's statements, which may use `left`, `task` and `black_box`.
    pub fn set_body(&self, body: &str) {
        self.write("src/graph/step.rs", &STEP.replace("BODY", body));
    }

    /// Builds kernels as a release has them, and no machine code.
    pub fn cargo(&self) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&self.folder).args([
            "check",
            "--offline",
            "--message-format=json",
            "--color=never",
        ]);
        cargo.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("builder/target"));
        // The `swingletree` crate sets this, with its `cuda` feature.
        cargo.env("DEP_SWINGLETREE_KERNEL_SOURCE", Path::new(BUILDER).with_file_name("device"));
        cargo.envs([
            ("SWINGLETREE_CHECKS", "0"),
            ("SWINGLETREE_FORMAT_PANICS", "0"),
            ("SWINGLETREE_ARCHS", ""),
        ]);
        for name in [
            "SWINGLETREE_REQUIRE_INLINING",
            "SWINGLETREE_SKIP_PASSES",
            "SWINGLETREE_PTXAS",
            "CARGO_BUILD_BUILD_DIR",
        ] {
            cargo.env_remove(name);
        }
        cargo
    }

    pub fn build(&self) -> Build {
        self.build_with(|cargo| cargo)
    }

    pub fn build_with(&self, change: impl FnOnce(&mut Command) -> &mut Command) -> Build {
        let output = change(&mut self.cargo()).output().unwrap();
        let out = Message::parse_stream(&output.stdout[..]).find_map(|message| match message.unwrap() {
            Message::BuildScriptExecuted(script)
                if script.cfgs.iter().any(|cfg| cfg == "swingletree_kernels") =>
            {
                Some(script.out_dir.join("swingletree").into())
            }
            _ => None,
        });
        let said = String::from_utf8(output.stderr).unwrap();
        Build { out: out.filter(|_| output.status.success()), said }
    }
}

pub struct Build {
    out: Option<PathBuf>,
    /// Cargo's standard error.
    pub said: String,
}

impl Build {
    /// The folder of the builder's files.
    #[track_caller]
    pub fn out(&self) -> PathBuf {
        self.out.clone().unwrap_or_else(|| panic!("the build failed:\n{}", self.said))
    }

    #[track_caller]
    pub fn file(&self, extension: &str) -> PathBuf {
        self.out().join("swingletree_Walk_3").with_extension(extension)
    }

    #[track_caller]
    pub fn ptx(&self) -> String {
        fs::read_to_string(self.file("ptx")).unwrap()
    }

    /// Which of `texts` the kernel has.
    #[track_caller]
    pub fn has<const N: usize>(&self, texts: [&str; N]) -> [bool; N] {
        let ptx = self.ptx();
        texts.map(|text| ptx.contains(text))
    }

    /// What the build script wrote to its standard error as it failed.
    #[track_caller]
    pub fn errors(&self) -> String {
        let (_, errors) = self.said.split_once("--- stderr\n").unwrap_or_else(|| panic!("{}", self.said));
        let lines = errors.lines().take_while(|line| line.is_empty() || line.starts_with("  "));
        lines.map(|line| format!("{}\n", line.get(2..).unwrap_or_default())).collect()
    }
}
