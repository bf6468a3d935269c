//! `swingletree doctor`.

use std::io::{self, Write};

use bytesize::ByteSize;
use clap::Args;
use swingletree::{Backend, Error, Options, Runtime};
use swingletree_queens::{Problem, Size};

use crate::exit::Status;

/// Check the driver, the devices and this build, and say what to do about each gap
#[derive(Args)]
pub struct Doctor {}

const INSTALL_DRIVER: &str =
    "install NVIDIA's driver and check it with `nvidia-smi`; the cpu back end works without one";
const FOLLOW_ADVICE: &str =
    "see to that, and check the driver with `nvidia-smi`; the cpu back end works meanwhile";

impl Doctor {
    pub fn run(self) -> anyhow::Result<Status> {
        let mut out = io::stdout().lock();
        let gpus = swingletree::gpus();
        let has_cuda = !matches!(gpus, Err(Error::CudaNotBuilt));
        writeln!(out, "swingletree {}", env!("CARGO_PKG_VERSION"))?;
        writeln!(out, "back ends: {}cpu, sim", if has_cuda { "cuda, " } else { "" })?;
        writeln!(out, "cpu: {}", trial(Options::on(Backend::Cpu)).unwrap_or_else(|error| error.to_string()))?;
        writeln!(out, "  it may use {}", ByteSize(Runtime::with(Options::on(Backend::Cpu))?.memory_limit()))?;
        match gpus {
            Ok(gpus) => {
                if let Some((major, minor)) = gpus.first().map(|gpu| gpu.driver) {
                    writeln!(out, "driver: CUDA {major}.{minor}")?;
                }
                for (device, gpu) in (0..).zip(gpus) {
                    let mut options = Options::on(Backend::Cuda);
                    options.devices = vec![swingletree::Device::Cuda(device)];
                    let (major, minor, memory) =
                        (gpu.capability / 10, gpu.capability % 10, ByteSize(gpu.memory));
                    let verdict =
                        trial(options).unwrap_or_else(|error| format!("{error}\n  fix: {FOLLOW_ADVICE}"));
                    writeln!(out, "gpu {device}: {verdict}")?;
                    writeln!(
                        out,
                        "  compute capability {major}.{minor}, {} multiprocessors, {memory}",
                        gpu.multiprocessors
                    )?;
                    if gpu.watchdog {
                        writeln!(out, "  it has a watchdog, so jobs run in slices")?;
                    }
                }
            }
            Err(Error::CudaNotBuilt) => {
                let has_driver = std::process::Command::new("nvidia-smi")
                    .arg("-L")
                    .output()
                    .is_ok_and(|output| output.status.success());
                writeln!(
                    out,
                    "driver: {}",
                    if has_driver {
                        "found".to_owned()
                    } else {
                        format!("none found\n  fix: {INSTALL_DRIVER}")
                    }
                )?;
                writeln!(
                    out,
                    "gpu: this build has no GPU back end\n  fix: use `scripts/run` on a machine with a driver, or build with `--features cuda`"
                )?;
            }
            Err(error) => writeln!(out, "driver: {error}\n  fix: {FOLLOW_ADVICE}")?,
        }
        Ok(Status::Complete)
    }
}

/// Runs a small job, and says how that went.
fn trial(options: Options) -> anyhow::Result<String> {
    let mut runtime = Runtime::with(options)?;
    let found = Problem::new(Size::new(8)?).count(&mut runtime)?.solutions;
    anyhow::ensure!(found == 92, "8 queens gave {found} solutions instead of 92; please report this");
    Ok(format!("{}, works", runtime.devices()[0].name))
}
