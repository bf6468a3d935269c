//! What a runtime has besides its first device.

use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};

use tracing::warn;

use crate::checkpoint::Saver;
use crate::fleet::Fleet;
use crate::site::Site;
use crate::{Device, DeviceStats, Error, Options, Progress, Result};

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

/// The GPU that is starting, during a head start.
#[derive(Default)]
pub struct Starting(Option<JoinHandle<Result<Site>>>);

impl Starting {
    pub fn gpu(options: Options) -> Self {
        Self(Some(thread::spawn(move || Site::start(Device::Cuda(0), options, 0, 1))))
    }

    pub fn is_pending(&self) -> bool {
        self.0.is_some()
    }

    pub fn is_done(&self) -> bool {
        self.0.as_ref().is_some_and(JoinHandle::is_finished)
    }

    fn join(&mut self) -> Option<Result<Site>> {
        Some(self.0.take()?.join().unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

/// A driver that is still starting does not survive the end of `main`.
impl Drop for Starting {
    fn drop(&mut self) {
        drop(self.0.take().map(JoinHandle::join));
    }
}

impl Host {
    /// Waits for the GPU that is starting, and lets `take_over` move to it. If there is none, or it
    /// has no room, the CPU goes on.
    pub fn end_head_start(&mut self, take_over: impl FnOnce(Site) -> Result<()>) -> Result<()> {
        let Some(started) = self.starting.join() else { return Ok(()) };
        let moved = started.and_then(|site| {
            let device = site.introduce();
            take_over(site).map(|()| device)
        });
        match moved {
            Ok(device) => {
                self.devices.retain(|cpu| cpu.tasks != 0);
                self.devices.insert(0, device);
            }
            Err(reason @ (Error::NoGpu { .. } | Error::OutOfMemory { .. } | Error::Allocation { .. })) => {
                warn!("using the CPU, because {reason}");
                self.fallback = Some(reason);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
