//! Compiles a graph module to GPU kernels. A whole `build.rs`:
//!
//! ```no_run
//! swingletree_builder::Kernels::new("src/graph.rs").build();
//! ```
//!
//! It does nothing unless the `swingletree` crate has its `cuda` feature. Then it wraps the module
//! in a `no_std` crate, builds that for rustc's `nvptx64-nvidia-cuda` target, checks the PTX, and
//! leaves it, compressed, where `graph!` embeds it. If `ptxas` is found, machine code is embedded too.
//!
//! The kernel gets the package's features, dependency versions, overflow checks and debug assertions.
//!
//! | variable | meaning |
//! |---|---|
//! | `SWINGLETREE_ARCHS` | the compute capabilities to embed machine code for; `90` by default, and may be empty. Registers are chosen for the first |
//! | `SWINGLETREE_CHECKS` | `0` leaves overflow checks and debug assertions out of the kernels, whatever the profile says |
//! | `SWINGLETREE_FORMAT_PANICS` | `1` puts the values in the messages of panics, and `0` leaves them out of kernels that do not print; by default `1` with debug assertions |
//! | `SWINGLETREE_LINE_INFO` | `1` gives each instruction its place in the source, for Nsight Compute and `compute-sanitizer`, as `nvcc -lineinfo` does |
//! | `SWINGLETREE_PTXAS` | the assembler, if it is neither in `CUDA_LIBRARY_PATH` nor on the `PATH` |
//! | `SWINGLETREE_REQUIRE_INLINING` | `1` makes an error of the warning about a function that takes the task and is not inlined |
//! | `SWINGLETREE_RUST_SRC` | the `library` folder of the standard library's source, where rustup has none |
//! | `SWINGLETREE_SKIP_PASSES` | the speed passes over the PTX to leave out, by name, or `all` |

mod advice;
mod architectures;
mod assemble;
mod cargo;
mod compile;
mod cubin;
mod embed;
mod error;
mod files;
mod host;
mod jobs;
mod ptx;
mod registers;
mod toolchain;
mod workspace;
mod wrapper;

use std::env;
use std::path::{Path, PathBuf};

use crate::assemble::Assembler;
use crate::error::Error;
use crate::host::HostBuild;
use crate::toolchain::Toolchain;
use crate::wrapper::Wrapper;

/// The kernels of the graphs that one module declares.
#[derive(Clone, Debug)]
#[must_use = "nothing is compiled until `build` is called"]
pub struct Kernels {
    module: PathBuf,
    dependencies: Vec<String>,
    cfgs: Vec<(String, bool)>,
    is_for_common_gpus: bool,
    allows_local_memory: bool,
    /// Addition as the build script's own crate compiles it, which shows whether overflow is checked.
    add: fn(u8, u8) -> u8,
}

impl Kernels {
    /// `module` is the module's file, from the package's root: `src/graph.rs` or
    /// `src/graph/mod.rs`. It may have submodules, and use `core`, `swingletree` and `bytemuck`.
    /// The kernel's crate has it at the same path, as in `crate::graph`.
    pub fn new(module: impl Into<PathBuf>) -> Self {
        // This function is generic, so it is compiled in the caller's crate, and the closure with it.
        let add = |left: u8, right: u8| [left, right].into_iter().sum();
        Self {
            module: module.into(),
            dependencies: Vec::new(),
            cfgs: Vec::new(),
            is_for_common_gpus: false,
            allows_local_memory: false,
            add,
        }
    }

    /// Lets the module use another of the package's dependencies, by its name in `Cargo.toml`.
    /// That crate must be `no_std` on the GPU.
    pub fn dependency(mut self, name: &str) -> Self {
        self.dependencies.push(name.to_owned());
        self
    }

    /// Declares a `cfg`, such as `wide` or `lanes="4"`, and sets it if `is_set`: for the package and for
    /// its kernels. Use it in place of printing `cargo::rustc-cfg`, which reaches only the package.
    pub fn cfg(mut self, cfg: &str, is_set: bool) -> Self {
        self.cfgs.push((cfg.to_owned(), is_set));
        self
    }

    /// Has a release build embed machine code for the common GPUs, of compute capability 7.5 to 12.0, so
    /// that none of them compiles PTX as the program starts. That runs `ptxas` five times for each graph,
    /// and once more for the profiled kernel of a large one. `SWINGLETREE_ARCHS` overrides the GPUs.
    pub fn for_common_gpus(mut self) -> Self {
        self.is_for_common_gpus = true;
        self
    }

    /// Stops the warnings about spills and stack frames, once the graphs are measured to be fastest with them.
    pub fn allow_local_memory(mut self) -> Self {
        self.allows_local_memory = true;
        self
    }

    /// Compiles the kernels. On an error it prints the compiler's messages, and fails the build.
    pub fn build(self) {
        cargo::watch("build.rs");
        for (cfg, is_set) in &self.cfgs {
            cargo::declare_cfg(cfg, *is_set);
        }
        let device = env::var_os("DEP_SWINGLETREE_KERNEL_SOURCE");
        cargo::declare_cfg("swingletree_kernels", device.is_some());
        if let Some(Err(error)) = device.map(|device| self.try_build(Path::new(&device))) {
            eprintln!("error: {error}");
            std::process::exit(1);
        }
    }

    fn try_build(&self, device: &Path) -> Result<(), Error> {
        let out = PathBuf::from(cargo::variable("OUT_DIR")?).join("swingletree");
        let toolchain = Toolchain::find()?;
        let host = HostBuild::read(&out, &self.cfgs, self.add)?;
        let options = ptx::Options {
            formats_panics: cargo::switch("SWINGLETREE_FORMAT_PANICS").unwrap_or(host.is_debug),
            passes: ptx::Pass::all_but(&cargo::list("SWINGLETREE_SKIP_PASSES").unwrap_or_default())?,
        };
        let wrapper = Wrapper::write(&out.join("crate"), &host, &self.module, device, &self.dependencies)?;
        let mut kernels = ptx::kernels(&compile::compile(&wrapper, &host, &toolchain, &out)?, &options)?;
        report_task_calls(&kernels)?;
        let assemblers = Assembler::find_all(&architectures::wanted(self.is_for_common_gpus)?, &out)?;
        // Checks take registers that the release will not need.
        let is_as_released = !(host.debug_assertions || host.overflow_checks);
        assemble_all(&mut kernels, &assemblers, is_as_released && !self.allows_local_memory)?;
        let first = assemblers.first().filter(|_| self.is_for_common_gpus && is_as_released);
        let twins = first.map_or(Ok(Vec::new()), |first| assemble_large_twins(&kernels, first))?;
        embed::write_table(&kernels, &twins, &assemblers, &out)
    }
}

/// The first assembler settles each plain kernel's registers.
fn assemble_all(kernels: &mut [ptx::Kernel], assemblers: &[Assembler], warns: bool) -> Result<(), Error> {
    jobs::run_all(kernels.iter_mut().filter(|kernel| !kernel.is_profiled()).map(|kernel| {
        move || {
            let spilled = assemblers
                .first()
                .map_or(Ok(0), |first| registers::choose(kernel, |trial| first.assemble(trial)))?;
            // Formatting has frames of its own.
            if warns && !kernel.formats {
                registers::warnings(kernel, spilled).iter().for_each(|warning| cargo::warn(warning));
            }
            Ok(())
        }
    }))?;
    let plain = kernels.iter().filter(|kernel| !kernel.is_profiled());
    jobs::run_all(
        plain.flat_map(|kernel| assemblers.iter().skip(1).map(|other| || other.assemble(kernel).map(drop))),
    )
}

/// Most profiled kernels are left to the driver, since few runs need them. But it takes tens of seconds over one
/// that has a megabyte of PTX. Each gets the registers that its plain kernel uses, as it would from the runtime.
fn assemble_large_twins(kernels: &[ptx::Kernel], assembler: &Assembler) -> Result<Vec<ptx::Kernel>, Error> {
    const LARGE_BYTES: usize = 900_000;
    let mut twins = Vec::new();
    for plain in kernels {
        let is_its_twin =
            |twin: &&ptx::Kernel| twin.symbol.strip_suffix(ptx::PROFILED) == Some(&plain.symbol);
        if let Some(mut twin) =
            kernels.iter().find(is_its_twin).filter(|twin| twin.text.len() >= LARGE_BYTES).cloned()
        {
            twin.set_registers(assembler.assembled(plain)?.registers.next_multiple_of(8).clamp(32, 255));
            twins.push(twin);
        }
    }
    jobs::run_all(twins.iter().map(|twin| || assembler.assemble(twin).map(drop)))?;
    Ok(twins)
}

/// A function that takes the task, and is not inlined, forces the task into local memory.
fn report_task_calls(kernels: &[ptx::Kernel]) -> Result<(), Error> {
    let is_refused = cargo::switch("SWINGLETREE_REQUIRE_INLINING") == Some(true);
    let Some(function) = kernels.iter().find_map(|kernel| kernel.task_call.clone()) else { return Ok(()) };
    let error = Error::TaskCall(function);
    if is_refused {
        return Err(error);
    }
    cargo::warn(&error.to_string());
    Ok(())
}
