//! What every workload does around its own work: start a runtime, heed signals, and report.

mod start;

use std::io::{self, Write};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use swingletree::{DeviceStats, Runtime};

use crate::exit::{Status, note, skip_cleanup};
use crate::options::Common;
use crate::progress::ProgressLine;
use crate::{logging, profile};

/// One run of a workload.
pub struct Session {
    workload: &'static str,
    began: Instant,
    /// The command that began the run, if this process resumes it.
    resumed: Option<String>,
    /// Whether a stop came before the end of the input.
    lacks_input: bool,
    prepare: Duration,
    common: Common,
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
    /// Prints the answer, and which devices found it.
    pub fn finish(self, answer: Answer) -> anyhow::Result<Status> {
        self.progress.clear();
        let complete = answer.complete;
        // The profile is saved even if the terminal or the pipe is gone.
        let printed = self.print(answer);
        let (runtime, common) = (self.runtime, self.common);
        common.profile.iter().try_for_each(|folder| profile::save(&runtime, folder, common.json))?;
        // Nobody needs the GPU any more, and its driver cannot be interrupted.
        if runtime.is_gpu_starting() && !runtime.keeps_checkpoints() {
            std::mem::forget(runtime);
            skip_cleanup();
        }
        printed?;
        Ok(if complete { Status::Complete } else { Status::Stopped })
    }

    fn print(&self, answer: Answer) -> io::Result<()> {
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
            "warnings": logging::warnings(),
            "resumed": self.resumed,
            "tasks": stats.tasks.to_string(),
            "seconds": {
                "start": stats.start.as_secs_f64(),
                "prepare": self.prepare.as_secs_f64(),
                "run": stats.run.as_secs_f64(),
                "total": self.began.elapsed().as_secs_f64(),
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
