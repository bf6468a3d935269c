//! What a runtime has besides its first device.

use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};

use tracing::warn;

use crate::checkpoint::Saver;
use crate::executor::cores;
use crate::fleet::Fleet;
use crate::site::Site;
use crate::{Backend, Device, DeviceStats, Error, Options, Progress, Result};

pub type ProgressHandler = Box<dyn FnMut(&Progress) + Send>;

pub struct Host {
    pub fleet: Fleet,
    /// By their numbers. The CPU of a head start comes after the GPU that took over.
    pub devices: Vec<DeviceStats>,
    pub saver: Option<Saver>,
    pub on_progress: Option<ProgressHandler>,
    pub starting: Starting,
    /// Why the CPU does what a GPU was to do.
    pub fallback: Option<Error>,
}

/// The GPU that is starting, during a head start, and the options that it was given.
#[derive(Default)]
pub struct Starting(Option<(JoinHandle<Result<Site>>, Options)>);

impl Starting {
    /// Begins to start the GPU, and returns the CPU that works until then. That has half of the
    /// cores: with all of them busy, the driver takes half as long again.
    pub fn gpu(options: Options) -> Result<(Self, Site)> {
        let (for_gpu, mut for_cpu) = (options.clone(), options.clone());
        let gpu = thread::spawn(move || Site::start(Device::Cuda(0), for_gpu, 0, 1));
        let starting = Self(Some((gpu, options)));
        for_cpu.threads.get_or_insert_with(|| cores().div_ceil(2));
        Ok((starting, Site::start(Device::Cpu, for_cpu, 0, 1)?))
    }

    pub fn is_pending(&self) -> bool {
        self.0.is_some()
    }

    pub fn is_done(&self) -> bool {
        self.0.as_ref().is_some_and(|(gpu, _)| gpu.is_finished())
    }

    fn join(&mut self) -> Option<(Result<Site>, Options)> {
        let (gpu, options) = self.0.take()?;
        Some((gpu.join().unwrap_or_else(|panic| resume_unwind(panic)), options))
    }
}

/// A driver that is still starting does not survive the end of `main`.
impl Drop for Starting {
    fn drop(&mut self) {
        drop(self.0.take().map(|(gpu, _)| gpu.join()));
    }
}

impl Host {
    /// Whether the CPU may take the place of `site`, which is so for a GPU that nobody asked for.
    pub fn may_fall_back(&self, site: &Site) -> bool {
        let is_gpu = site.executor.device().backend == Backend::Cuda;
        is_gpu && self.fleet.size() == 1 && site.options.named_devices().is_empty()
    }

    /// Lets `take_over` move to the CPU, from a GPU that has started but cannot load a kernel.
    pub fn fall_back(
        &mut self,
        reason: Error,
        options: Options,
        take_over: impl FnOnce(Site) -> Result<()>,
    ) -> Result<()> {
        warn!("using the CPU, because {reason}");
        let cpu = Site::start(Device::Cpu, options, 0, 1)?;
        let device = cpu.introduce();
        take_over(cpu)?;
        self.fallback = Some(reason);
        let gpu = self.devices.remove(0);
        match self.devices.first_mut() {
            Some(of_head_start) => of_head_start.name = device.name,
            None => self.devices.push(device),
        }
        self.devices.extend((gpu.tasks != 0).then_some(gpu));
        Ok(())
    }

    /// Waits for the GPU that is starting, and lets `take_over` move to it. If there is none, or it
    /// has no room, the move is to all of the CPU.
    pub fn end_head_start(&mut self, mut take_over: impl FnMut(Site) -> Result<()>) -> Result<()> {
        let Some((started, options)) = self.starting.join() else { return Ok(()) };
        let mut move_to = |site: Site| {
            let device = site.introduce();
            take_over(site).map(|()| device)
        };
        match started.and_then(&mut move_to) {
            Ok(device) => {
                self.devices.retain(|cpu| cpu.tasks != 0);
                self.devices.insert(0, device);
            }
            Err(reason @ (Error::NoGpu { .. } | Error::OutOfMemory { .. } | Error::Allocation { .. })) => {
                warn!("using the CPU, because {reason}");
                self.fallback = Some(reason);
                self.devices[0].name = move_to(Site::start(Device::Cpu, options, 0, 1)?)?.name;
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
