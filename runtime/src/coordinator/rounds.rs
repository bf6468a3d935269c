//! A job from its start to its end, in rounds. Between two, the first device has all that is left of it, so
//! the job can be saved, or moved to another device.

use std::mem::replace;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::lead::{Host, Lead, Saving};
use super::results::JobResults;
use crate::checkpoint::Checkpoint;
use crate::cluster::Endpoint;
use crate::device::{Area, DeviceContext};
use crate::error::{Error, Result};
use crate::launch::Driver;
use crate::options::Backend;
use crate::outcome::{End, Stats};
use crate::profile::NvtxRange;
use crate::state::{Settings, Tasks};

pub struct Coordinator<'r> {
    driver: Driver<'r>,
    results: JobResults<'r>,
    endpoint: &'r Endpoint,
    host: &'r mut Host,
    time_limit: Option<Duration>,
    is_resumable: bool,
    /// Whether a device holds anything that depends on the settings.
    has_begun: bool,
    is_over: bool,
}

/// Goes on with the job on `other`. After an error, nothing has changed.
fn migrate(driver: &mut Driver<'_>, other: DeviceContext) -> Result<()> {
    let image = driver.capture()?;
    driver.restore(image, Some(other))
}

impl<'r> Coordinator<'r> {
    pub fn new(driver: Driver<'r>, endpoint: &'r Endpoint, host: &'r mut Host) -> Self {
        let results = JobResults::new(driver.graph());
        Self {
            driver,
            results,
            endpoint,
            host,
            time_limit: None,
            is_resumable: false,
            has_begun: false,
            is_over: false,
        }
    }

    /// Makes a new job the one that `checkpoint` holds.
    pub fn resume(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let job = checkpoint.job()?;
        if let Some(mismatch) = job.mismatch(self.driver.graph().info()) {
            return Err(checkpoint.refuse(mismatch));
        }
        let is_empty = |area| self.driver.context().arena(area).is_empty();
        assert!(
            [Area::Inputs, Area::Buffers].into_iter().all(is_empty),
            "a job resumes on a runtime without arrays"
        );
        self.driver.restore(job.image.clone(), None)?;
        self.results.restore(job);
        self.is_resumable = true;
        Ok(())
    }

    pub fn driver(&mut self) -> &mut Driver<'r> {
        &mut self.driver
    }

    pub fn results(&mut self) -> &mut JobResults<'r> {
        &mut self.results
    }

    pub fn env(&self) -> &[u8] {
        &self.driver.settings().env
    }

    /// For the settings that size a job's memory.
    #[track_caller]
    pub fn memory_settings(&mut self) -> &mut Settings {
        assert!(!self.has_begun, "a job's memory is set before it is run");
        self.driver.settings_mut()
    }

    pub fn set_time_limit(&mut self, limit: Duration) {
        self.time_limit = Some(limit);
    }

    pub fn make_resumable(&mut self) {
        self.is_resumable = true;
    }

    pub fn add_part(&mut self, tasks: Tasks) {
        self.results.add_part(self.driver.parts().len() as u32);
        Arc::make_mut(self.driver.parts()).push(tasks);
    }

    pub fn run(&mut self) -> Result<End> {
        if replace(&mut self.is_over, true) {
            return Err(Error::JobOver);
        }
        let has_tasks = !self.driver.is_dry() || !self.driver.queue().packed().is_empty();
        assert!(self.driver.parts().is_empty() || !has_tasks, "a job has either parts or other tasks");
        self.has_begun = true;
        let _range = NvtxRange::push(format_args!("job {}", self.driver.graph().info().name));
        let before = self.results.stats().run;
        loop {
            let limit = self.time_limit.map(|limit| limit.saturating_sub(self.results.stats().run - before));
            let (end, between) = (self.round(limit), Instant::now());
            let new_device_start = match end {
                Ok(Some(End::Cancelled)) => return Ok(End::Cancelled),
                Ok(Some(end)) => {
                    self.is_over = false;
                    return if end == End::Complete { Ok(end) } else { self.save(false).map(|()| end) };
                }
                Ok(None) if self.host.devices.is_gpu_ready() => {
                    self.host.devices.end_head_start(|gpu| migrate(&mut self.driver, gpu))?
                }
                Ok(None) => self.save(true).map(|()| Duration::ZERO)?,
                Err(reason @ Error::NoGpu { .. }) if self.may_fall_back() => {
                    let options = self.driver.context().options().clone();
                    self.host.devices.fall_back(reason, options, |cpu| migrate(&mut self.driver, cpu))?
                }
                Err(error) => return Err(error),
            };
            self.host.stats.start += new_device_start;
            self.record(&Stats { run: between.elapsed(), ..Stats::default() });
        }
    }

    /// `None` if the job is to go on, after a checkpoint or on the GPU.
    fn round(&mut self, limit: Option<Duration>) -> Result<Option<End>> {
        let (started, has_parts, saves) = (Instant::now(), !self.driver.parts().is_empty(), self.saves());
        *self.driver.queue().parts() = self.results.unfinished_parts();
        let is_shared = self.endpoint.devices() > 1 && (has_parts || self.driver.can_share());
        let saves_parts = saves && has_parts && self.is_resumable;
        let image = (is_shared || saves_parts).then(|| self.driver.capture_setup()).transpose()?;
        let saving = match saves {
            false => Saving::Never,
            true if self.is_resumable && !has_parts => Saving::BetweenRounds,
            true => Saving::WhileRunning(image.clone().filter(|_| saves_parts).map(Box::new)),
        };
        let (lead, mut spent) =
            (Lead::new(self.endpoint, self.host, &mut self.results, saving), Stats::default());
        let end = lead.run(&mut self.driver, image.filter(|_| is_shared), limit, &mut spent);
        spent.run = started.elapsed().saturating_sub(spent.start + spent.profiling);
        self.record(&spent);
        end.transpose()
    }

    fn record(&mut self, spent: &Stats) {
        self.results.stats().add(spent);
        self.host.stats.add(spent);
    }

    /// Whether the CPU may take the first device's place, which is so for a GPU that nobody asked for.
    fn may_fall_back(&mut self) -> bool {
        let context = self.driver.context();
        context.backend() == Backend::Cuda
            && !self.host.devices.keeps_first()
            && self.endpoint.devices() == 1
            && context.options().named_devices().is_empty()
    }

    fn saves(&self) -> bool {
        self.host.saver.is_some() && (self.is_resumable || self.results.has_notes())
    }

    /// Writes a checkpoint, if the job has any. If the job `goes_on`, it does not wait for the file.
    fn save(&mut self, goes_on: bool) -> Result<()> {
        let saves = self.saves();
        let Some(saver) = self.host.saver.as_mut().filter(|_| saves) else { return Ok(()) };
        let image = self.is_resumable.then(|| self.driver.capture()).transpose()?;
        let job = self.results.save(saver, image);
        if goes_on {
            saver.write_in_background(job);
            return Ok(());
        }
        saver.write(job)
    }
}
