//! What a profiled job does before and after each launch.

use std::time::Instant;

use super::driver::Driver;
use crate::Result;
use crate::profile::Recording;
use crate::workspace::Fit;

impl Driver<'_> {
    pub(super) fn begin_recording(&mut self, fit: &Fit) -> Result<Option<Recording>> {
        let limit = self.site.memory_limit();
        let Some(recorder) = &mut self.site.recorder else { return Ok(None) };
        let started = Instant::now();
        let recording = recorder.begin(&mut *self.site.executor, &self.program, fit, limit);
        self.stats.profiling += started.elapsed();
        recording.map(Some)
    }

    pub(super) fn collect_recording(&mut self, fit: &Fit, recording: Option<Recording>) -> Result<()> {
        let Some((recorder, recording)) = self.site.recorder.as_mut().zip(recording) else {
            return Ok(());
        };
        let started = Instant::now();
        let result = recorder.collect(&mut *self.site.executor, &self.program, fit, recording);
        self.stats.profiling += started.elapsed();
        result
    }
}
