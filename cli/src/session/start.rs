//! Starts the runtime while the input is prepared.

use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::Value;
use swingletree::{Backend, Cluster, Options, Runtime};

use super::{Answer, Session};
use crate::background::unless_stopped;
use crate::exit::{Stopped, before_the_run, note};
use crate::invocation::Invocation;
use crate::options::Common;
use crate::progress::ProgressLine;

/// A GPU that may not be needed is started once preparation has taken this long. It would hold up a
/// job that turns out to be small.
const GRACE: Duration = Duration::from_millis(100);

/// A session without its runtime.
struct Opening {
    options: Options,
    cluster: Option<Cluster>,
    began: Instant,
    starting: Option<JoinHandle<swingletree::Result<Runtime>>>,
}

impl Opening {
    fn new(common: &Common, invocation: &mut Invocation) -> anyhow::Result<Self> {
        let options = common.runtime_options(invocation.began)?;
        Ok(Self { options, cluster: invocation.cluster.take(), began: Instant::now(), starting: None })
    }

    fn start(&mut self) {
        if self.starting.is_none() {
            let (options, cluster) = (self.options.clone(), self.cluster.take());
            self.starting = Some(thread::spawn(move || match cluster {
                Some(cluster) => cluster.lead(options),
                None => Runtime::with(options),
            }));
        }
    }

    /// Waits for the runtime even if preparation has failed, since a driver that is starting does not
    /// survive the end of the process.
    fn finish<T>(
        self,
        workload: &'static str,
        common: &Common,
        invocation: &Invocation,
        prepared: anyhow::Result<T>,
    ) -> anyhow::Result<(Session, T)> {
        let (prepare, starting) = (self.began.elapsed(), self.starting.expect("it has been started"));
        let started = starting.join().unwrap_or_else(|panic| resume_unwind(panic));
        let (prepared, mut runtime) = (prepared?, started.map_err(before_the_run)?);
        invocation.attach(&mut runtime);
        if let Some(reason) = runtime.fallback().filter(|_| !common.json) {
            note(format_args!("note: using the CPU, because {reason}"));
        }
        let session = Session {
            workload,
            began: invocation.began,
            resumed: invocation.resumed_command(),
            lacks_input: invocation.lacks_input(),
            prepare,
            common: common.clone(),
            progress: ProgressLine::follow(&mut runtime),
            runtime,
        };
        Ok((session, prepared))
    }
}

/// Calls `meanwhile` every few milliseconds.
fn prepare_unless_stopped<T: Send + 'static>(
    invocation: &Invocation,
    prepare: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
    mut meanwhile: impl FnMut(),
) -> anyhow::Result<Option<T>> {
    if invocation.lacks_input() {
        return Ok(None);
    }
    unless_stopped(prepare, || {
        meanwhile();
        invocation.should_stop()
    })
}

impl Session {
    /// For a `prepare` that is quick. Under `auto`, jobs start on the CPU while the GPU is starting.
    /// If a stop came before the end of the input, it reports that and fails with [`Stopped`].
    pub fn start<T>(
        workload: &'static str,
        common: &Common,
        invocation: &mut Invocation,
        prepare: impl FnOnce() -> anyhow::Result<T>,
    ) -> anyhow::Result<(Self, T)> {
        let mut opening = Opening::new(common, invocation)?;
        opening.options.head_start = true;
        opening.start();
        let prepared = (!invocation.lacks_input()).then(prepare).transpose();
        match opening.finish(workload, common, invocation, prepared)? {
            (session, Some(prepared)) => Ok((session, prepared)),
            (session, None) => {
                session.finish(Answer { complete: false, text: String::new(), result: Value::Null })?;
                Err(Stopped.into())
            }
        }
    }

    /// Like [`start`](Self::start), but a time limit or a signal abandons `prepare`, which gives `None`.
    pub fn start_unless_stopped<T: Send + 'static>(
        workload: &'static str,
        common: &Common,
        invocation: &mut Invocation,
        prepare: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<(Self, Option<T>)> {
        let mut opening = Opening::new(common, invocation)?;
        opening.options.head_start = true;
        opening.start();
        let prepared = prepare_unless_stopped(invocation, prepare, || ());
        let (mut session, prepared) = opening.finish(workload, common, invocation, prepared)?;
        session.save_if_abandoned(prepared).map(|prepared| (session, prepared))
    }

    /// Like [`start_unless_stopped`](Self::start_unless_stopped), for a workload that plans for one device.
    /// Under `auto`, a job that is quickly prepared and `is_small` runs on the CPU.
    pub fn start_when_needed<T: Send + 'static>(
        workload: &'static str,
        common: &Common,
        invocation: &mut Invocation,
        prepare: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
        is_small: impl FnOnce(&T) -> bool,
    ) -> anyhow::Result<(Self, Option<T>)> {
        let mut opening = Opening::new(common, invocation)?;
        if opening.options.backend.is_some() || opening.cluster.is_some() {
            opening.start();
        }
        let prepared = prepare_unless_stopped(invocation, prepare, || {
            if opening.began.elapsed() >= GRACE {
                opening.start();
            }
        });
        let job = prepared.as_ref().ok().and_then(Option::as_ref);
        if opening.starting.is_none() && job.is_none_or(is_small) {
            opening.options.backend = Some(Backend::Cpu);
            if job.is_some() && !common.json {
                note("note: using the CPU, because it needs less time than a GPU takes to start");
            }
        }
        opening.start();
        let (mut session, prepared) = opening.finish(workload, common, invocation, prepared)?;
        session.save_if_abandoned(prepared).map(|prepared| (session, prepared))
    }

    /// More preparation, once the runtime is known. A time limit or a signal abandons it.
    pub fn prepare<T: Send + 'static>(
        &mut self,
        prepare: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<Option<T>> {
        let preparing = Instant::now();
        let prepared = unless_stopped(prepare, || self.runtime.should_stop())?;
        self.prepare += preparing.elapsed();
        self.save_if_abandoned(prepared)
    }

    /// The checkpoint of a run that has not begun is its command and its files. One that is being resumed
    /// has more than that, and stays.
    fn save_if_abandoned<T>(&mut self, prepared: Option<T>) -> anyhow::Result<Option<T>> {
        if prepared.is_none() && self.resumed.is_none() && !self.lacks_input {
            self.runtime.save_notes()?;
        }
        Ok(prepared)
    }
}
