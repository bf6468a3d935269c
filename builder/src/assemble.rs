//! Machine code (cubins) from PTX, which saves the driver a compilation at start-up.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Context, Error};
use crate::ptx::{self, Kernel};
use crate::{cargo, cubin, files};

/// What `ptxas` made of a kernel.
pub struct Assembled {
    pub registers: u32,
    pub spilled_bytes: u32,
    pub code_bytes: u32,
}

/// A `ptxas`, and a compute capability that it can assemble for.
pub struct Assembler {
    ptxas: PathBuf,
    /// What it says to `--version`.
    version: Vec<u8>,
    capability: u32,
    /// Whether the GPU has the instructions of a kernel's newer text, and this `ptxas` knows them.
    takes_newer_text: bool,
    out: PathBuf,
}

impl Assembler {
    /// One for each wanted capability that some `ptxas` knows. The driver compiles the PTX for the rest.
    pub fn find_all(capabilities: &[u32], out: &Path) -> Result<Vec<Self>, Error> {
        let given = cargo::setting("SWINGLETREE_PTXAS").map(PathBuf::from);
        let candidates = given.clone().map_or_else(installed, |ptxas| vec![ptxas]);
        let mut assemblers = Vec::new();
        for &capability in capabilities {
            let mut tries = candidates.iter().map(|ptxas| Self::try_out(ptxas, capability, out));
            match tries.next() {
                None => {}
                Some(Ok(assembler)) => assemblers.push(assembler),
                Some(Err(error)) if given.is_some() => return Err(error),
                Some(Err(_)) => match tries.find_map(Result::ok) {
                    Some(assembler) => assemblers.push(assembler),
                    None => cargo::warn(&format!(
                        "{} cannot assemble for sm_{capability}, so such a GPU compiles the kernel when it first \
                         loads it. Name a newer `ptxas` in `SWINGLETREE_PTXAS`, or other GPUs in `SWINGLETREE_ARCHS`",
                        candidates[0].display()
                    )),
                },
            }
        }
        Ok(assemblers)
    }

    fn try_out(ptxas: &Path, capability: u32, out: &Path) -> Result<Self, Error> {
        let version = Command::new(ptxas).arg("--version").output().at(ptxas)?.stdout;
        let assembler = Self {
            ptxas: ptxas.to_owned(),
            version,
            capability,
            takes_newer_text: false,
            out: out.to_owned(),
        };
        let probe = |header: &str| {
            let source = out.join("probe.s");
            files::write_if_changed(&source, format!("{header}.address_size 64\n"))?;
            assembler.run(&source, false)
        };
        let takes_newer_text = capability >= ptx::NEWER && probe(ptx::NEWER_HEADER).is_ok();
        if !takes_newer_text {
            probe(".version 7.7\n.target sm_75\n")?;
        }
        Ok(Self { takes_newer_text, ..assembler })
    }

    pub fn capability(&self) -> u32 {
        self.capability
    }

    /// Where [`assemble`](Self::assemble) leaves a kernel's machine code.
    pub fn cubin(&self, kernel: &Kernel) -> PathBuf {
        self.out.join(format!("{}.sm_{}.cubin", kernel.symbol, self.capability))
    }

    /// What [`assemble`](Self::assemble) last made of a kernel.
    pub fn assembled(&self, kernel: &Kernel) -> Result<Assembled, Error> {
        let report = files::read_text(&self.trial(kernel).with_extension("txt"))?;
        let registers = report.split_once("Used ").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
        Ok(Assembled {
            registers: registers.unwrap_or(kernel.registers),
            spilled_bytes: spilled_bytes(&report, &kernel.symbol).unwrap_or(0),
            code_bytes: cubin::code_bytes(&files::read(&self.cubin(kernel))?).unwrap_or(0),
        })
    }

    fn trial(&self, kernel: &Kernel) -> PathBuf {
        self.out.join(format!("trials/{}_{}_{}", kernel.symbol, self.capability, kernel.registers))
    }

    /// Returns the bytes that the kernel spills. A trial at some limit is kept while its stamp shows that the
    /// same assembler made it from the same text.
    pub fn assemble(&self, kernel: &Kernel) -> Result<u32, Error> {
        let text = kernel.newer_text.as_ref().filter(|_| self.takes_newer_text).unwrap_or(&kernel.text);
        let trial = self.trial(kernel);
        let [source, cubin, report, stamp] =
            ["s", "cubin", "txt", "stamp"].map(|kind| trial.with_extension(kind));
        let digest = || {
            Ok::<_, Error>(files::digest((text, &self.version, files::read(&cubin)?, files::read(&report)?)))
        };
        if !digest().is_ok_and(|digest| files::holds(&stamp, digest)) {
            files::write_if_changed(&source, text)?;
            files::write_if_changed(&report, self.run(&source, kernel.checks_stack)?)?;
            files::write_if_changed(&stamp, digest()?)?;
        }
        files::write_if_changed(&self.cubin(kernel), files::read(&cubin)?)?;
        let report = files::read_text(&report)?;
        report.lines().filter(|line| line.contains("warning")).for_each(cargo::warn);
        Ok(spilled_bytes(&report, &kernel.symbol).unwrap_or(0))
    }

    /// Writes a cubin beside `source`, and returns the report.
    fn run(&self, source: &Path, checks_stack: bool) -> Result<String, Error> {
        let mut command = Command::new(&self.ptxas);
        command.arg(format!("-arch=sm_{}", self.capability)).arg(source);
        command.arg("-o").arg(source.with_extension("cubin")).arg("--verbose");
        // `ptxas` warns of a stack whose depth it cannot work out. That is harmless only with the checks.
        command.args(checks_stack.then_some("--suppress-stack-size-warning"));
        let output = command.output().at(&self.ptxas)?;
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() {
            Ok(messages)
        } else {
            Err(Error::Assemble { path: source.to_owned(), messages })
        }
    }
}

/// The kernel's own spills. Those of the functions that it calls are mostly the scheduler's.
fn spilled_bytes(report: &str, symbol: &str) -> Option<u32> {
    let mut lines =
        report.lines().skip_while(|line| !line.ends_with(&format!("Function properties for {symbol}")));
    lines.nth(1)?.split_once(" bytes spill stores")?.0.rsplit(' ').next()?.parse().ok()
}

/// Every `ptxas` in `CUDA_LIBRARY_PATH`, and then on the `PATH`.
fn installed() -> Vec<PathBuf> {
    let toolkits = cargo::setting("CUDA_LIBRARY_PATH").unwrap_or_default();
    let path = env::var_os("PATH").unwrap_or_default();
    let folders =
        env::split_paths(&toolkits).map(|toolkit| toolkit.join("bin")).chain(env::split_paths(&path));
    folders.map(|folder| folder.join("ptxas")).filter(|file| file.is_file()).collect()
}
