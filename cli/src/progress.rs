//! The progress line, on terminals, for runs longer than a second.

use std::time::Duration;

use indicatif::{HumanCount, HumanDuration, ProgressBar};
use swingletree::{Progress, Runtime};

const QUIET_START: Duration = Duration::from_secs(1);

/// Shows `runtime`'s progress until it is dropped.
pub struct ProgressLine(ProgressBar);

impl ProgressLine {
    pub fn follow(runtime: &mut Runtime) -> Self {
        let bar = ProgressBar::new_spinner();
        if !bar.is_hidden() {
            let line = bar.clone();
            runtime.on_progress(move |progress| {
                if progress.elapsed >= QUIET_START {
                    line.set_message(describe(progress));
                    line.tick();
                }
            });
        }
        Self(bar)
    }

    pub fn clear(&self) {
        self.0.finish_and_clear();
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.clear();
    }
}

fn describe(progress: &Progress) -> String {
    let elapsed = progress.elapsed;
    let rate = progress.tasks as f64 / elapsed.as_secs_f64();
    let (scale, unit) = [(1e9, "G "), (1e6, "M "), (1e3, "k ")]
        .into_iter()
        .find(|(scale, _)| rate >= *scale)
        .unwrap_or((1.0, ""));
    let left = |done: f64| Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 - done) / done).ok();
    let estimate = progress.done.and_then(|done| {
        Some(format!(", {:.1}% done, about {} left", 100.0 * done, HumanDuration(left(done)?)))
    });
    format!(
        "{:.1} {unit}tasks/s, {} waiting{}",
        rate / scale,
        HumanCount(progress.backlog),
        estimate.unwrap_or_default()
    )
}
