//! From the backlog to a launch that is ready to go.

use bytesize::ByteSize;
use swingletree_device::abi::trace::TraceBuffer;
use swingletree_device::abi::{Launch, best_key};
use swingletree_device::limits::MAX_PHASES;
use tracing::info_span;

use super::driver::{Driver, Observer, Steer};
use super::parked::piece;
use crate::executor::{Grid, Sanitizer, usable_memory};
use crate::workspace::{ControlMap, Fit};
use crate::{Error, Result};

impl Driver<'_> {
    /// Puts as much of the backlog in the pool as leaves it room to work in. `None` if the job
    /// is to stop before that is done.
    pub(super) fn submit(&mut self, fit: &mut Fit, observer: &mut dyn Observer) -> Result<Option<Grid>> {
        let room = self.make_room(fit)?;
        if !self.upload_seeds(fit, room, observer)? {
            return Ok(None);
        }
        self.check_overflow()?;
        let clears_ties = !std::mem::replace(&mut self.has_ties, true) && self.can_have_ties(fit);
        let from = if clears_ties { 0 } else { ControlMap::TRANSIENT };
        self.site.executor.zero(&self.site.workspace.control, from, fit.control.end - from)?;
        self.stats.launches += 1;
        self.prepare_sanitizer(fit, clears_ties);

        let mut env = vec![0; self.settings.env.len().div_ceil(16) + 1];
        bytemuck::cast_slice_mut(&mut env)[..self.settings.env.len()].copy_from_slice(&self.settings.env);
        let seeds = std::mem::take(&mut self.submitted) as u32;
        let launch = self.describe_launch(fit, seeds);
        Ok(Some(Grid { program: self.program, launch, layout: fit.layout, env, blocks: fit.blocks }))
    }

    fn prepare_sanitizer(&mut self, fit: &Fit, is_heap_new: bool) {
        let (site, heap) = (&mut *self.site, self.heap.unwrap_or_default());
        let Some(sanitizer) = site.executor.sanitizer() else { return };
        if is_heap_new {
            *sanitizer = Sanitizer::default();
        }
        // The scheduler's own tests ask for tiny stacks, and want frames to be reused at once.
        let quarantine = if site.options.tiny_stacks { 0 } else { fit.frames(&site.workspace).last / 32 };
        let arrays = [site.inputs.arrays(), site.buffers.arrays()];
        sanitizer.begin_launch(arrays, heap.address..heap.address + heap.bytes, quarantine as usize);
    }

    /// Grows the pool for the backlog, if it can. Returns the chunks that a launch may start with.
    fn make_room(&mut self, fit: &mut Fit) -> Result<u64> {
        let workspace = &mut self.site.workspace;
        let room = |fit: &Fit, workspace: &_| u64::from(fit.pool(workspace).soft_limit / 2).max(1);
        while self.submitted == 0
            && self.backlog.chunks(&fit.layout) > room(fit, workspace)
            && fit.grow_pool()
        {}
        let kept_frames = if self.has_ties { workspace.frames.bytes().min(fit.frame_bytes) } else { 0 };
        workspace.provide(&mut *self.site.executor, fit, kept_frames)?;
        Ok(room(fit, workspace))
    }

    /// False if the observer stopped it between two pieces.
    fn upload_seeds(&mut self, fit: &Fit, room: u64, observer: &mut dyn Observer) -> Result<bool> {
        let (graph_info, needed) = (self.graph.graph_info, self.backlog.chunks(&fit.layout));
        let mut active = u32::MAX;
        if self.submitted + needed > room {
            while self.submitted == 0 && graph_info.active(self.phase) & self.backlog.waiting() == 0 {
                self.phase += 1;
            }
            active = graph_info.active(self.phase);
        }
        let (_span, chunk_bytes) = (info_span!("upload").entered(), u64::from(fit.layout.block.chunk_bytes));
        let (most, before) =
            (if needed > piece(&fit.layout) { piece(&fit.layout) } else { room }, self.submitted);
        let mut chunks = Vec::new();
        while self.submitted == 0 || self.submitted < room && self.backlog.waiting() & active != 0 {
            if self.submitted != before && observer.steer(false) != Steer::Go {
                return Ok(false);
            }
            self.backlog.pack(&fit.layout, active, most.min(room - self.submitted), fit.workers, &mut chunks);
            // An empty seed makes one worker wait for the host's tasks.
            chunks.resize(chunks.len().max(chunk_bytes as usize), 0);
            self.site.executor.upload(&self.site.workspace.pool, self.submitted * chunk_bytes, &chunks)?;
            self.submitted += chunks.len() as u64 / chunk_bytes;
            self.stats.bytes_copied += chunks.len() as u64;
        }
        Ok(true)
    }

    fn check_overflow(&mut self) -> Result<()> {
        if self.backlog.is_empty() {
            return Ok(());
        }
        self.stats.overflow = self.stats.overflow.max(self.backlog.bytes());
        let limit = self.site.options.host_memory.unwrap_or_else(|| usable_memory() / 4);
        if self.backlog.bytes() > limit {
            let (procedure, waiting) = self.backlog.largest();
            return Err(Error::Backlog { procedure, waiting, limit: ByteSize(limit) });
        }
        Ok(())
    }

    fn describe_launch(&self, fit: &Fit, seeds: u32) -> Launch {
        let (site, graph_info) = (&*self.site, self.graph.graph_info);
        let (control, link) = (site.workspace.control.address(), site.workspace.link.address());
        let mut phases = [0; MAX_PHASES];
        phases[..graph_info.phases.len()].copy_from_slice(graph_info.phases);
        Launch {
            fingerprint: graph_info.fingerprint(),
            control: control + fit.control.control,
            allocators: control,
            shards: control + fit.control.shards,
            mailboxes: control + fit.control.mailboxes,
            reports: control + fit.control.reports,
            global_stacks: site.workspace.global_stacks.address(),
            link,
            inbox: link + fit.link.inbox,
            output_stamps: link + fit.link.stamps,
            output_values: link + fit.link.values,
            inputs: site.inputs.region(),
            buffers: site.buffers.region(),
            heap: self.heap.unwrap_or_default(),
            pool: fit.pool(&site.workspace),
            frames: fit.frames(&site.workspace),
            first_phase: self.phase,
            best: best_key(self.best),
            device: site.number.into(),
            workers: fit.workers,
            initial_chunks: seeds,
            output_slots: fit.link.slots,
            stripes: fit.stripes(),
            has_feeders: (!self.feeds.is_empty()).into(),
            host_has_tasks: (!self.backlog.is_empty()).into(),
            block: fit.layout.block,
            phases,
            trace: TraceBuffer::default(),
        }
    }
}
