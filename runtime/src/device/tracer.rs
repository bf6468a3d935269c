//! Gives each launch of a profiled job a trace buffer, and reads it afterwards.

use std::mem::take;
use std::ops::Range;

use bytesize::ByteSize;
use swingletree_device::abi::trace::{LAST_NANO, Scale, TraceBuffer, TraceLayout, total};

use super::config::LaunchConfig;
use super::sampler::Sampler;
use crate::backend::{Allocation, Executor};
use crate::error::{Error, Result};
use crate::options::Backend;
use crate::profile::{Profile, SCALE, Trace};

/// What a trace buffer may take under a memory limit. Its time buckets are made wider until it fits.
pub fn trace_budget(memory_limit: u64) -> u64 {
    (memory_limit / 8).min(256 << 20)
}

#[derive(Default)]
pub struct Tracer {
    memory: Allocation,
    /// Of the launch that has the memory. If there is none, the memory is all zeros.
    trace: Option<Trace>,
    /// It has the memory during a launch on the CPU.
    sampler: Option<Sampler>,
}

impl Tracer {
    pub fn begin(
        &mut self,
        executor: &mut dyn Executor,
        config: &LaunchConfig,
        limit: u64,
    ) -> Result<TraceBuffer> {
        self.stop_sampling();
        let code = executor.code(&config.program)?;
        let residency = executor.residency(&config.program, &config.layout, config.blocks)?;
        // Beyond this, blocks of the simulator and threads of the CPU share tracks.
        let tracks = residency.tracks.min(256);
        let layout =
            TraceLayout { tracks, procedures: config.layout.block.procedures, workers: config.workers };
        let bytes = |scale| 8 * u64::from(layout.used(scale, LAST_NANO));
        let scale = (2..=SCALE.0).rev().map(Scale).find(|scale| bytes(*scale) <= trace_budget(limit));
        let scale = scale.ok_or(Error::OutOfMemory {
            purpose: "the profile, which may take an eighth of the limit,",
            needed: ByteSize(bytes(Scale(2))),
            limit: ByteSize(limit),
        })?;
        // A launch that failed has left its trace behind.
        if self.trace.take().is_some() || self.memory.bytes() < bytes(scale) {
            self.memory = Allocation::default();
            let memory = executor.allocate(bytes(scale))?;
            executor.zero(&memory, 0, memory.bytes())?;
            self.memory = memory;
        }
        self.trace =
            Some(Trace { layout, scale, residency, code, nanos: 0, totals: Vec::new(), changes: Vec::new() });
        let address = self.memory.address();
        if executor.info().backend == Backend::Cpu {
            let sampler = Sampler::start(take(&mut self.memory), layout);
            self.sampler = Some(sampler.map_err(|_| Error::Allocation { needed: ByteSize(bytes(scale)) })?);
        }
        Ok(TraceBuffer { address, tracks, scale })
    }

    /// Once a launch has ended, in whatever way.
    pub fn stop_sampling(&mut self) {
        if let Some(sampler) = self.sampler.take() {
            self.memory = sampler.stop();
        }
    }

    /// After a launch that did not fail.
    pub fn collect(
        &mut self,
        executor: &mut dyn Executor,
        config: &LaunchConfig,
        profile: &mut Profile,
    ) -> Result<()> {
        self.stop_sampling();
        let Some(trace) = &mut self.trace else { return Ok(()) };
        let mut fetch = |words: Range<u32>| {
            let mut values = vec![0u64; words.len()];
            let bytes = bytemuck::cast_slice_mut(&mut values);
            executor.download(&self.memory, 8 * u64::from(words.start), bytes).map(|()| values)
        };
        let layout = trace.layout;
        trace.totals = fetch(0..layout.own(0))?;
        let ends = (0..layout.tracks).map(|track| trace.totals[(layout.totals(track) + total::END) as usize]);
        trace.nanos = ends.max().unwrap_or(0);
        let used = layout.used(trace.scale, trace.nanos);
        trace.changes = fetch(layout.series(0, 0)..used)?;
        executor.zero(&self.memory, 0, 8 * u64::from(used))?;
        trace.add_to(profile, config.program.graph_info, &config.layout);
        self.trace = None;
        Ok(())
    }
}
