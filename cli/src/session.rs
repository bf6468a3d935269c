//! What every workload does around its own work: start a runtime, heed signals, and report.

mod deferred;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use serde_json::{Value, json};
use swingletree::{Remote, Runtime};

use crate::exit::{Status, note};
use crate::options::Common;
use crate::profile;
use crate::progress::ProgressLine;

/// One run of a workload.
pub struct Session {
    workload: &'static str,
    began: Instant,
    prepare: Duration,
    json: bool,
    profile: Option<PathBuf>,
    pub runtime: Runtime,
    progress: ProgressLine,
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

impl Session {
    /// Starts the runtime on another thread, while `prepare` works on the input.
    pub fn start<T>(
        workload: &'static str,
        common: &Common,
        began: Instant,
        prepare: impl FnOnce() -> anyhow::Result<T>,
    ) -> anyhow::Result<(Self, T)> {
        let options = common.runtime_options(began)?;
        let running = heed_signals()?;
        let starting = thread::spawn(move || Runtime::with(options));
        let preparing = Instant::now();
        let prepared = prepare().map(|prepared| (prepared, preparing.elapsed()));
        // The driver must not be in the middle of starting when the process exits.
        let runtime = starting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let ((prepared, prepare), runtime) = (prepared?, runtime?);
        *running.lock().expect("no thread panics with the lock") = Some(runtime.remote());
        Ok((Self::on(runtime, workload, common, began, prepare), prepared))
    }

    fn on(
        mut runtime: Runtime,
        workload: &'static str,
        common: &Common,
        began: Instant,
        prepare: Duration,
    ) -> Self {
        if let Some(reason) = runtime.fallback().filter(|_| !common.json) {
            note(format_args!("note: using the CPU, because {reason}"));
        }
        let progress = ProgressLine::follow(&mut runtime);
        Self {
            workload,
            began,
            prepare,
            json: common.json,
            profile: common.profile.clone(),
            runtime,
            progress,
        }
    }

    /// Prints the answer, and which back end found it.
    pub fn finish(self, answer: Answer) -> anyhow::Result<Status> {
        drop(self.progress);
        let (runtime, stats) = (&self.runtime, self.runtime.stats());
        let mut out = io::stdout().lock();
        if self.json {
            let seconds = json!({
                "start": stats.start.as_secs_f64(),
                "prepare": self.prepare.as_secs_f64(),
                "run": stats.run.as_secs_f64(),
                "total": self.began.elapsed().as_secs_f64(),
            });
            let object = json!({
                "workload": self.workload,
                "backend": runtime.backend().to_string(),
                "devices": [runtime.device_name()],
                "complete": answer.complete,
                "result": answer.result,
                "tasks": stats.tasks.to_string(),
                "seconds": seconds,
            });
            writeln!(out, "{object}")?;
        } else {
            out.write_all(answer.text.as_bytes())?;
            out.flush()?;
            let (backend, device, partial) = (
                runtime.backend(),
                runtime.device_name(),
                if answer.complete { "" } else { "; stopped early" },
            );
            note(format_args!(
                "{} tasks in {:.3} s on {backend} ({device}){partial}",
                stats.tasks,
                stats.run.as_secs_f64()
            ));
        }
        self.profile.iter().try_for_each(|folder| profile::save(runtime, folder, self.json))?;
        Ok(if answer.complete { Status::Complete } else { Status::Stopped })
    }
}

/// The first signal pauses the runtime that is put in the result. Before that, or a second time,
/// a signal ends the process.
fn heed_signals() -> anyhow::Result<Arc<Mutex<Option<Remote>>>> {
    let running = Arc::new(Mutex::new(None::<Remote>));
    let (target, mut paused) = (Arc::clone(&running), None);
    let handler = move || match target.lock().expect("no thread panics with the lock").take() {
        Some(remote) => paused.insert(remote).pause(),
        None => profile::explain_and_exit(paused.as_ref()),
    };
    ctrlc::set_handler(handler).context("cannot handle Ctrl-C")?;
    Ok(running)
}
