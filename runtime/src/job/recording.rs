//! What a profiled job does before and after each launch.

use std::time::Instant;

use super::driver::Driver;
use crate::profile::Recording;
use crate::workspace::Fit;
use crate::{Result, Stats};

impl Driver<'_> {
    pub(super) fn begin_recording(&mut self, fit: &Fit, spent: &mut Stats) -> Result<Option<Recording>> {
        let limit = self.runtime.memory_limit();
        let Some(recorder) = &mut self.runtime.recorder else { return Ok(None) };
        let started = Instant::now();
        let recording = recorder.begin(&mut *self.runtime.executor, &self.program, fit, limit);
        spent.profiling += started.elapsed();
        recording.map(Some)
    }

    pub(super) fn collect_recording(
        &mut self,
        fit: &Fit,
        recording: Option<Recording>,
        spent: &mut Stats,
    ) -> Result<()> {
        let Some((recorder, recording)) = self.runtime.recorder.as_mut().zip(recording) else {
            return Ok(());
        };
        let started = Instant::now();
        let result = recorder.collect(&mut *self.runtime.executor, &self.program, fit, recording);
        spent.profiling += started.elapsed();
        result
    }
}
