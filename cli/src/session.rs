//! What every workload does around its own work: start a runtime, handle signals, and report.

mod startup;

use std::io::{self, Write};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use swingletree::{DeviceStats, Runtime};

use self::startup::Startup;
use crate::background::unless_stopped;
use crate::caller::{Caller, Event};
use crate::command_line::CommandLine;
use crate::exit::{Status, Stopped, note, skip_cleanup};
use crate::invocation::Invocation;
use crate::options::Common;
use crate::progress::ProgressLine;
use crate::{logging, profile};

/// A GPU that may not be needed is started once preparation has taken this long. It would hold up a
/// job that turns out to be small.
const GPU_START_DELAY: Duration = Duration::from_millis(100);

/// One run of a workload.
pub struct Session {
    workload: &'static str,
    line: CommandLine,
    caller: Option<Caller>,
    /// The command that began the run, if this process resumes it.
    resumed: Option<String>,
    /// Whether a stop came before the end of the input.
    lacks_input: bool,
    prepare_time: Duration,
    common: Common,
    pub runtime: Runtime,
    progress: Option<ProgressLine>,
}

/// What a workload found.
pub struct Answer {
    /// Whether the question was answered.
    pub complete: bool,
    /// For standard output, in whole lines.
    pub text: String,
    /// The `result` of the JSON.
    pub result: Value,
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
    /// Waits for the runtime even if preparation has failed, since the CUDA driver does not survive an exit
    /// during its start.
    fn new<T>(
        workload: &'static str,
        common: &Common,
        invocation: &Invocation,
        startup: Startup,
        prepared: anyhow::Result<T>,
    ) -> anyhow::Result<(Self, T)> {
        let (prepare_time, started) = (startup.elapsed(), startup.wait());
        let (prepared, mut runtime) = (prepared?, started?);
        invocation.attach(&mut runtime);
        match (runtime.fallback(), &invocation.caller) {
            (Some(reason), Some(caller)) => {
                caller.send(Event::Warning(format!("using the CPU, because {reason}")))
            }
            (Some(reason), None) if !common.json => {
                note(format_args!("note: using the CPU, because {reason}"))
            }
            _ => {}
        }
        let session = Self {
            workload,
            line: invocation.line.clone(),
            caller: invocation.caller.clone(),
            resumed: invocation.resumed_command(),
            lacks_input: invocation.lacks_input(),
            prepare_time,
            common: common.clone(),
            progress: invocation.caller.is_none().then(|| ProgressLine::follow(&mut runtime)),
            runtime,
        };
        Ok((session, prepared))
    }

    /// For a `prepare` that is quick. Under `auto`, jobs start on the CPU while the GPU is starting.
    /// If a stop came before the end of the input, it reports that and fails with [`Stopped`].
    pub fn start<T>(
        workload: &'static str,
        common: &Common,
        invocation: &mut Invocation,
        prepare: impl FnOnce() -> anyhow::Result<T>,
    ) -> anyhow::Result<(Self, T)> {
        let startup = Startup::immediate(invocation.runtime_options(common)?, invocation.cluster.take());
        let prepared = (!invocation.lacks_input()).then(prepare).transpose();
        match Self::new(workload, common, invocation, startup, prepared)? {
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
        let startup = Startup::immediate(invocation.runtime_options(common)?, invocation.cluster.take());
        let prepared = prepare_unless_stopped(invocation, prepare, || ());
        let (mut session, prepared) = Self::new(workload, common, invocation, startup, prepared)?;
        session.save_if_abandoned(prepared).map(|prepared| (session, prepared))
    }

    /// Like [`start_unless_stopped`](Self::start_unless_stopped), for a workload that plans for one device.
    /// Under `auto`, a job runs on the CPU if its `cpu_seconds` are fewer than the GPU still needs to start.
    pub fn start_when_needed<T: Send + 'static>(
        workload: &'static str,
        common: &Common,
        invocation: &mut Invocation,
        prepare: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
        cpu_seconds: impl FnOnce(&T) -> f64,
    ) -> anyhow::Result<(Self, Option<T>)> {
        let mut startup = Startup::deferred(invocation.runtime_options(common)?, invocation.cluster.take());
        let prepared = prepare_unless_stopped(invocation, prepare, || {
            if startup.elapsed() >= GPU_START_DELAY {
                startup.begin();
            }
        });
        let job = prepared.as_ref().ok().and_then(Option::as_ref);
        if startup.try_choose_cpu(job.map_or(0.0, cpu_seconds)) && job.is_some() && !common.json {
            note("note: using the CPU, because it needs less time than a GPU takes to start");
        }
        let (mut session, prepared) = Self::new(workload, common, invocation, startup, prepared)?;
        session.save_if_abandoned(prepared).map(|prepared| (session, prepared))
    }

    /// More preparation, once the runtime is known. A time limit or a signal abandons it.
    pub fn prepare<T: Send + 'static>(
        &mut self,
        prepare: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<Option<T>> {
        let preparing = Instant::now();
        let prepared = unless_stopped(prepare, || self.runtime.should_stop())?;
        self.prepare_time += preparing.elapsed();
        self.save_if_abandoned(prepared)
    }

    /// The checkpoint of a run that has not begun is its command and its files. One that is being resumed
    /// has more than that, and stays.
    fn save_if_abandoned<T>(&mut self, prepared: Option<T>) -> anyhow::Result<Option<T>> {
        if prepared.is_none() && self.resumed.is_none() {
            self.runtime.save_notes()?;
        }
        Ok(prepared)
    }

    /// Prints the answer, and which devices found it.
    pub fn finish(self, answer: Answer) -> anyhow::Result<Status> {
        self.progress.iter().for_each(ProgressLine::clear);
        let complete = answer.complete;
        // The profile is saved even if the terminal or the pipe is gone.
        let printed = self.print(answer);
        let (runtime, common) = (self.runtime, self.common);
        common
            .profile
            .iter()
            .try_for_each(|folder| profile::save(&runtime, &self.line, folder, common.json))?;
        // The job ended on the CPU. Dropping the runtime would wait for a GPU driver that is still starting.
        if runtime.is_gpu_starting() && !runtime.keeps_checkpoints() {
            std::mem::forget(runtime);
            skip_cleanup();
        }
        printed?;
        Ok(if complete { Status::Complete } else { Status::Stopped })
    }

    fn print(&self, answer: Answer) -> io::Result<()> {
        if let Some(caller) = &self.caller {
            caller.send(Event::Report(self.json(answer.complete, answer.result).to_string()));
            return Ok(());
        }
        let mut out = io::stdout().lock();
        if self.common.json {
            return writeln!(out, "{}", self.json(answer.complete, answer.result));
        }
        out.write_all(answer.text.as_bytes())?;
        out.flush()?;
        self.describe(answer.complete);
        Ok(())
    }

    fn json(&self, complete: bool, result: Value) -> Value {
        let (stats, devices) = (self.runtime.stats(), self.runtime.devices());
        let share = |device: &DeviceStats| {
            json!({
                "backend": device.backend.to_string(),
                "tasks": device.tasks.to_string(),
                "busy_seconds": device.busy.as_secs_f64(),
                "hand_overs": device.hand_overs.to_string(),
            })
        };
        json!({
            "workload": self.workload,
            "backend": self.runtime.backend().to_string(),
            "devices": devices.iter().map(|device| device.name.as_str()).collect::<Value>(),
            "shares": devices.iter().map(share).collect::<Value>(),
            "complete": complete,
            "result": result,
            "fallback": self.runtime.fallback().map(ToString::to_string),
            "warnings": logging::warnings(),
            "resumed": self.resumed,
            "tasks": stats.tasks.to_string(),
            "seconds": {
                "start": stats.start.as_secs_f64(),
                "prepare": self.prepare_time.as_secs_f64(),
                "run": stats.run.as_secs_f64(),
                "total": self.line.began().elapsed().as_secs_f64(),
            },
        })
    }

    fn describe(&self, complete: bool) {
        let (runtime, stats) = (&self.runtime, self.runtime.stats());
        let place = match runtime.devices() {
            [only] if runtime.is_gpu_starting() => format!("cpu ({}), before a GPU had started", only.name),
            [only] => format!("{} ({})", only.backend, only.name),
            devices => format!("{} devices", devices.len()),
        };
        let (run, partial) = (stats.run.as_secs_f64(), if complete { "" } else { "; stopped early" });
        let plural = if stats.tasks == 1 { "" } else { "s" };
        note(format_args!("{} task{plural} in {run:.3} s on {place}{partial}", stats.tasks));
        for DeviceStats { backend, name, tasks, busy, .. } in
            runtime.devices().iter().filter(|_| runtime.devices().len() > 1)
        {
            let share = 100.0 * *tasks as f64 / stats.tasks.max(1) as f64;
            note(format_args!("{share:7.1}% in {:.3} s on {backend} ({name})", busy.as_secs_f64()));
        }
        if self.lacks_input {
            note("the input had not ended, so nothing was run or saved");
        } else if let Some(file) = self.common.checkpoint.as_ref().filter(|file| !complete && file.exists()) {
            note(format_args!("`swingletree resume` goes on from {}", file.display()));
        }
    }
}
