//! The scheduler's own memory, for one job.

use super::config::LaunchConfig;
use crate::backend::{Allocation, Executor};
use crate::error::Result;

#[derive(Default)]
pub struct Workspace {
    pub control: Allocation,
    /// The workers' stacks that do not fit in shared memory, and the scratch of cold procedures.
    pub global_stacks: Allocation,
    /// Chunks of waiting tasks.
    pub pool: Allocation,
    /// The frames of waiting joins.
    pub frames: Allocation,
}

impl Workspace {
    pub fn bytes(&self) -> u64 {
        self.control.bytes() + self.global_stacks.bytes() + self.pool.bytes() + self.frames.bytes()
    }

    /// Makes every allocation as large as `config` needs. One that grows loses its contents, except for the
    /// frames if they are to be kept.
    pub fn provide(
        &mut self,
        executor: &mut dyn Executor,
        config: &LaunchConfig,
        keeps_frames: bool,
    ) -> Result<()> {
        let (pool_bytes, frame_bytes) = (config.pool_bytes(), config.frame_bytes());
        let kept_frames = if keeps_frames { self.frames.bytes().min(frame_bytes) } else { 0 };
        let stack_bytes = u64::from(config.workers) * config.layout.block.global_bytes();
        for (memory, bytes) in [
            (&mut self.control, config.control.end),
            (&mut self.global_stacks, stack_bytes),
            (&mut self.pool, pool_bytes),
        ] {
            if memory.bytes() < bytes {
                *memory = Allocation::default();
                *memory = executor.allocate(bytes)?;
            }
        }
        if self.frames.bytes() < frame_bytes {
            self.frames = executor.reallocate(&self.frames, frame_bytes, kept_frames)?;
        }
        Ok(())
    }
}
