//! The progress of a search: a line on a terminal, and now and then an entry in the log.

use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar};
use swingletree_count::Progress;
use tracing::info;

const QUIET_START: Duration = Duration::from_secs(1);
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// The line is cleared when this is dropped.
pub struct SearchProgress {
    line: ProgressBar,
    started: Instant,
    logged: Instant,
}

impl SearchProgress {
    pub fn new(has_line: bool) -> Self {
        let line = if has_line { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
        Self { line, started: Instant::now(), logged: Instant::now() }
    }

    pub fn show(&mut self, &Progress { done, decisions, conflicts, tables, .. }: &Progress) {
        if self.started.elapsed() >= QUIET_START {
            let [decisions, conflicts, tables] = [decisions, conflicts, tables].map(HumanCount);
            self.line.set_message(format!(
                "{:.3}% of the search tree: {decisions} decisions, {conflicts} conflicts, {tables} components in tables",
                100.0 * done
            ));
            self.line.tick();
        }
        if self.logged.elapsed() >= LOG_INTERVAL {
            info!(done, decisions, conflicts, tables, "searching");
            self.logged = Instant::now();
        }
    }
}

impl Drop for SearchProgress {
    fn drop(&mut self) {
        self.line.finish_and_clear();
    }
}
