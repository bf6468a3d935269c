//! One device, with its memory and what it keeps from job to job.

use std::time::{Duration, Instant};

use bytesize::ByteSize;
use swingletree_device::memory::Address;
use tracing::{info, info_span};

use crate::arena::{Arena, Array};
use crate::executor::{self, Executor};
use crate::job::Alarm;
use crate::layouts::Layouts;
use crate::profile::Recorder;
use crate::workspace::Workspace;
use crate::{Device, DeviceStats, Error, Options, Remote, Result, Stats};

pub struct Site {
    pub options: Options,
    /// Its place among the runtime's devices.
    pub number: u32,
    /// How many of those are this same GPU or CPU.
    pub sharers: u32,
    pub workspace: Workspace,
    pub layouts: Layouts,
    pub inputs: Arena,
    pub buffers: Arena,
    pub recorder: Option<Recorder>,
    pub executor: Box<dyn Executor>,
    pub remote: Remote,
    pub alarm: Alarm,
    pub stats: Stats,
}

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
}

impl Site {
    pub fn start(device: Device, options: Options, number: u32, sharers: u32) -> Result<Self> {
        let (_span, started) = (info_span!("start", number).entered(), Instant::now());
        let executor = executor::start(device, number, &options)?;
        info!(backend = %executor.device().backend, device = executor.device().name);
        Ok(Self {
            recorder: options.profile.then(Recorder::default),
            options,
            number,
            sharers,
            workspace: Workspace::default(),
            layouts: Layouts::default(),
            inputs: Arena::default(),
            buffers: Arena::default(),
            executor,
            remote: Remote::default(),
            alarm: Alarm::default(),
            stats: Stats { start: started.elapsed(), ..Stats::default() },
        })
    }

    /// The first GPU, or else the CPU and the reason.
    pub fn start_any(options: &Options, number: u32) -> Result<(Self, Option<Error>)> {
        match Self::start(Device::Cuda(0), options.clone(), number, 1) {
            Err(reason @ (Error::CudaNotBuilt | Error::NoGpu { .. })) => {
                info!("using the CPU: {reason}");
                Ok((Self::start(Device::Cpu, options.clone(), number, 1)?, Some(reason)))
            }
            site => Ok((site?, None)),
        }
    }

    /// The device, before it has run anything.
    pub fn introduce(&self) -> DeviceStats {
        let device = self.executor.device();
        let (name, backend, memory) = (device.name.clone(), device.backend, self.memory_limit());
        DeviceStats { name, backend, memory, tasks: 0, busy: Duration::ZERO, hand_overs: 0 }
    }

    pub fn memory_limit(&self) -> u64 {
        let share = self.executor.device().memory / u64::from(self.sharers);
        self.options.memory.unwrap_or(share).min(Address::MOST_BYTES - 1)
    }

    /// What the memory limit leaves for the scheduler.
    pub fn scheduler_memory(&self) -> u64 {
        let trace = if self.options.profile { Recorder::budget(self.memory_limit()) } else { 0 };
        self.memory_limit().saturating_sub(self.inputs.memory.bytes() + self.buffers.memory.bytes() + trace)
    }

    pub fn slice(&self) -> Option<Duration> {
        let slice =
            self.options.slice.or(self.executor.device().watchdog.then_some(Duration::from_millis(250)));
        // A trace is a little longer than this.
        slice.into_iter().chain(self.options.profile.then_some(Duration::from_secs(3600))).min()
    }

    fn out_of_memory(&self, purpose: &'static str, bytes: u64) -> Error {
        Error::OutOfMemory { purpose, needed: ByteSize(bytes), limit: ByteSize(self.memory_limit()) }
    }

    /// The start of a new array.
    pub fn allocate(&mut self, access: Access, bytes: u64) -> Result<Address> {
        let (left, full) = (self.scheduler_memory(), self.out_of_memory("an array", bytes));
        let arena = match access {
            Access::Read => &mut self.inputs,
            Access::Write => &mut self.buffers,
        };
        if let Some(start) = arena.take(bytes) {
            return Ok(start);
        }
        let (room, (least, ample)) = (left + arena.memory.bytes(), arena.sizes_for(bytes));
        if least > room {
            return Err(full);
        }
        let size = if ample <= room / 2 { ample } else { least };
        if size.saturating_add(self.workspace.bytes()) > left {
            self.workspace = Workspace::default();
        }
        arena.grow(&mut *self.executor, size)?;
        arena.take(bytes).ok_or(full)
    }

    /// Puts these arrays in the place of all that it has.
    pub fn replace_arrays(&mut self, inputs: &[Array], buffers: &[Array]) -> Result<()> {
        (self.inputs, self.buffers) = Default::default();
        let [input_bytes, buffer_bytes] =
            [inputs, buffers].map(|arrays| Array::extent(arrays).unwrap_or(1 << 62));
        let (bytes, room) = (input_bytes + buffer_bytes, self.scheduler_memory());
        if bytes > room {
            return Err(self.out_of_memory("the job's arrays", bytes));
        }
        if bytes + self.workspace.bytes() > room {
            self.workspace = Workspace::default();
        }
        let _span = info_span!("upload", bytes).entered();
        self.inputs = Arena::holding(&mut *self.executor, inputs, input_bytes)?;
        self.buffers = Arena::holding(&mut *self.executor, buffers, buffer_bytes)?;
        Ok(())
    }

    /// Becomes `other`, which has the arrays already. The handles to this runtime stay good.
    pub fn become_other(&mut self, mut other: Self) {
        other.stats.add(&self.stats);
        other.remote = self.remote.clone();
        other.alarm = std::mem::take(&mut self.alarm);
        *self = other;
    }
}
