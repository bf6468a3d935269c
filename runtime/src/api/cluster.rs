//! The ranks of an MPI launch, each with one device.

use std::env;
use std::time::Instant;

use tracing::warn;

use super::runtime::Runtime;
use crate::any_graph::AnyGraph;
use crate::backend::gpus;
use crate::checkpoint::Saver;
use crate::cluster::{DeviceGroup, follow};
use crate::coordinator::DeviceList;
use crate::device::DeviceContext;
use crate::error::{Error, Result};
use crate::options::{Device, Options};

/// This process's place among the ranks that `mpirun` or `srun` started.
///
/// Rank 0 runs the program, on a runtime that it [leads](Self::lead). The others [serve](Self::serve)
/// its jobs. Dropping a cluster on rank 0 shuts them down.
pub struct Cluster {
    group: DeviceGroup,
    /// This rank's place among those on its machine, and their number.
    neighbours: (u32, u32),
}

impl Cluster {
    /// Meets the other ranks. `None` unless this process is one of several. Call it once.
    ///
    /// # Errors
    /// If there are other ranks, but this build has no `mpi` feature, or its MPI library cannot reach
    /// them or does not allow threads.
    pub fn join() -> Result<Option<Self>> {
        // Starting MPI alone would cost every other run a good part of a second.
        let size = |name| env::var(name).ok()?.parse::<u32>().ok();
        let by_slurm = size("PMIX_RANK").and(size("SLURM_STEP_NUM_TASKS"));
        match size("OMPI_COMM_WORLD_SIZE").or(size("PMI_SIZE")).or(by_slurm) {
            None | Some(..=1) => Ok(None),
            #[cfg(feature = "mpi")]
            Some(ranks) => {
                let (group, neighbours) = crate::cluster::mpi::start(ranks)?;
                Ok(Some(Self { group, neighbours }))
            }
            #[cfg(not(feature = "mpi"))]
            Some(ranks) => Err(Error::MpiNotBuilt { ranks }),
        }
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> u32 {
        self.group.endpoint().number()
    }

    /// The number of ranks.
    pub fn size(&self) -> u32 {
        self.group.endpoint().devices()
    }

    /// On rank 0: a runtime whose devices are those of all ranks.
    ///
    /// # Errors
    /// If a rank's device is not there, or the checkpoint cannot be written.
    ///
    /// # Panics
    /// On another rank.
    pub fn lead(self, options: Options) -> Result<Runtime> {
        assert_eq!(self.rank(), 0, "only rank 0 leads");
        let (started, saver) = (Instant::now(), Saver::open(&options)?);
        let (context, fallback) = self.start_device(&options)?;
        Runtime::leading(context, self.group, DeviceList::with_fallback(fallback), saver, started)
    }

    /// On any other rank: runs tasks of `graphs` until rank 0 is done. Errors are reported there.
    ///
    /// # Panics
    /// On rank 0.
    pub fn serve(self, options: &Options, graphs: &[AnyGraph]) {
        assert_ne!(self.rank(), 0, "rank 0 leads");
        let start = || {
            let (context, fallback) = self.start_device(options)?;
            // Rank 0 speaks for the build.
            if let Some(reason @ Error::NoGpu { .. }) = fallback {
                warn!("rank {} is using the CPU, because {reason}", self.rank());
            }
            Ok(context)
        };
        follow(self.group.endpoint(), start, graphs);
    }

    /// The ranks of a machine take its devices in turn: those named, or else its GPUs.
    fn start_device(&self, options: &Options) -> Result<(DeviceContext, Option<Error>)> {
        let (mut devices, mut fallback) = (options.named_devices(), None);
        if options.devices.is_empty() && matches!(devices[..], [] | [Device::Cuda(_)]) {
            devices = match gpus() {
                Ok(gpus) => (0..gpus.len().max(1) as u32).map(Device::Cuda).collect(),
                Err(reason @ (Error::CudaNotBuilt | Error::NoGpu { .. })) if devices.is_empty() => {
                    fallback = Some(reason);
                    vec![Device::Cpu]
                }
                Err(error) => return Err(error),
            };
        }
        let (place, ranks) = self.neighbours;
        let device_of = |place: u32| devices[place as usize % devices.len()];
        let sharers = (0..ranks).filter(|other| device_of(*other) == device_of(place)).count() as u32;
        let start = |device, sharers| DeviceContext::start(device, options.clone(), self.rank(), sharers);
        match start(device_of(place), sharers) {
            // The machine's other ranks may have to do the same.
            Err(reason @ Error::NoGpu { .. }) if options.named_devices().is_empty() => {
                Ok((start(Device::Cpu, ranks)?, Some(reason)))
            }
            context => Ok((context?, fallback)),
        }
    }
}
