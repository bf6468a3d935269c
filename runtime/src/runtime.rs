//! One or more devices, with their memory, that run job after job.

use std::time::{Duration, Instant};

use serde::Serialize;

use crate::checkpoint::Saver;
use crate::fleet::Fleet;
use crate::host::{Host, Starting};
use crate::job::Alarm;
use crate::profile::Profile;
use crate::site::Site;
use crate::{
    Backend, Checkpoint, DeviceStats, Error, Graph, Job, Options, Progress, Remote, Result, Snapshot, Stats,
};

/// Devices and their memory. Kernels and pools are kept from one job to the next.
pub struct Runtime {
    pub(crate) site: Site,
    pub(crate) host: Host,
}

impl Runtime {
    /// Takes the GPU if there is one, and otherwise the CPU: [`fallback`](Self::fallback) says why.
    ///
    /// # Errors
    /// If the GPU fails while it starts.
    pub fn new() -> Result<Self> {
        Self::with(Options::default())
    }

    /// Starts a runtime. It may be started on another thread while the input is prepared.
    ///
    /// # Errors
    /// If a back end or a device that `options` names is not there, or its checkpoint cannot be written.
    pub fn with(options: Options) -> Result<Self> {
        let (devices, started) = (options.named_devices(), Instant::now());
        let (saver, fleet) = (Saver::open(&options)?, Fleet::local(&devices, &options));
        let has_head_start = options.head_start && !options.profile && cfg!(feature = "cuda");
        let (mut starting, mut fallback) = (Starting::default(), None);
        let site = match devices.first() {
            Some(_) => Fleet::start_site(&devices, &options, 0)?,
            None if has_head_start => {
                let site;
                (starting, site) = Starting::gpu(options)?;
                site
            }
            None => {
                let site;
                (site, fallback) = Site::start_any(&options, 0)?;
                site
            }
        };
        let mut runtime = Self::leading(site, fleet, saver, started)?;
        (runtime.host.starting, runtime.host.fallback) = (starting, fallback);
        Ok(runtime)
    }

    /// Waits for the other devices of `fleet`, which began to start when `site` did.
    pub(crate) fn leading(
        mut site: Site,
        fleet: Fleet,
        saver: Option<Saver>,
        started: Instant,
    ) -> Result<Self> {
        let devices = [site.introduce()].into_iter().chain(fleet.introductions()?).collect();
        site.stats.start = started.elapsed();
        let starting = Starting::default();
        Ok(Self { site, host: Host { fleet, devices, saver, on_progress: None, starting, fallback: None } })
    }

    /// What runs the tasks on the first device.
    pub fn backend(&self) -> Backend {
        self.site.executor.device().backend
    }

    /// The devices, each with its share of the work so far.
    pub fn devices(&self) -> &[DeviceStats] {
        &self.host.devices
    }

    /// Why the CPU was taken, if no back end was named and there was no GPU to take.
    pub fn fallback(&self) -> Option<&Error> {
        self.host.fallback.as_ref()
    }

    /// Whether the CPU still has its [head start](Options::head_start). Dropping the runtime then waits
    /// for the GPU's driver.
    pub fn is_gpu_starting(&self) -> bool {
        self.host.starting.is_pending()
    }

    /// Ends a [head start](Options::head_start), for a program whose plans depend on the device.
    ///
    /// # Errors
    /// If the GPU fails while it starts.
    pub fn wait_for_gpu(&mut self) -> Result<()> {
        let site = &mut self.site;
        self.host.end_head_start(|mut gpu| {
            let inputs = site.inputs.save(&mut *site.executor, |_, bytes| bytes)?;
            gpu.replace_arrays(&inputs, &site.buffers.save(&mut *site.executor, |_, bytes| bytes)?)?;
            site.become_other(gpu);
            Ok(())
        })
    }

    /// The most bytes that this runtime uses on a device: the least, if they differ.
    pub fn memory_limit(&self) -> u64 {
        let others = &self.host.devices[1..self.host.fleet.size() as usize];
        others.iter().map(|device| device.memory).fold(self.site.memory_limit(), u64::min)
    }

    /// The sum over all jobs so far, with the time that the runtime took to start.
    pub fn stats(&self) -> &Stats {
        &self.site.stats
    }

    /// Where the time of all jobs so far went, if [`Options::profile`] is set. It leaves out
    /// launches that failed.
    pub fn profile(&self) -> Option<&Profile> {
        self.site.recorder.as_ref().map(|recorder| &recorder.profile)
    }

    /// A handle with which any thread can stop this runtime's jobs.
    pub fn remote(&self) -> Remote {
        self.site.remote.clone()
    }

    /// Whether the deadline has passed or a pause is wanted. Long work on the host asks this
    /// between jobs.
    pub fn should_stop(&self) -> bool {
        self.site.remote.pause_pending()
            || self.site.options.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Calls `handler` a few times a second while a job runs.
    pub fn on_progress(&mut self, handler: impl FnMut(&Progress) + Send + 'static) {
        self.host.on_progress = Some(Box::new(handler));
    }

    /// Calls `handler` when no task on the first device has finished for as long as `after`. By
    /// default, a warning is logged through `tracing` after five seconds.
    pub fn on_stall(&mut self, after: Duration, handler: impl FnMut(&Snapshot) + Send + 'static) {
        self.site.alarm = Alarm { after, handler: Box::new(handler) };
    }

    /// Begins a job of the graph `G`, whose tasks all read `env`.
    pub fn job<G: Graph>(&mut self, env: G::Env) -> Job<'_, G> {
        Job::new(self, env)
    }

    /// The job that `checkpoint` holds, ready to go on and [resumable](Job::resumable) again. Its inputs
    /// and buffers are back under their old handles.
    ///
    /// # Errors
    /// If the checkpoint holds no job of the graph `G`, or the memory is not there.
    ///
    /// # Panics
    /// If the runtime has inputs or buffers already.
    pub fn resume<G: Graph>(&mut self, checkpoint: &Checkpoint) -> Result<Job<'_, G>> {
        Job::resume(self, checkpoint)
    }

    /// Whether [`Options::checkpoint`] is set.
    pub fn keeps_checkpoints(&self) -> bool {
        self.host.saver.is_some()
    }

    /// Puts `value` in every later checkpoint, for [`Checkpoint::note`].
    ///
    /// # Panics
    /// If `value` cannot be serialised: the length of a sequence must be known before its items.
    pub fn note(&mut self, name: &str, value: &impl Serialize) {
        if let Some(saver) = &mut self.host.saver {
            saver.note(name, crate::checkpoint::encode(value));
        }
    }

    /// Writes a checkpoint of the [notes](Self::note) alone, for a program that stops between jobs.
    /// Without [`Options::checkpoint`] it does nothing.
    ///
    /// # Errors
    /// If the file cannot be written. The checkpoint before it is still there.
    pub fn save_notes(&mut self) -> Result<()> {
        self.host.saver.as_mut().map_or(Ok(()), |saver| saver.write(None))
    }
}
