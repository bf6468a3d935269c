//! Work that a time limit or a signal need not wait for.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

const POLL: Duration = Duration::from_millis(2);

/// Runs `work` on another thread, which is left to end with the process if `should_stop`.
pub fn unless_stopped<T: Send + 'static>(
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
    mut should_stop: impl FnMut() -> bool,
) -> anyhow::Result<Option<T>> {
    let (alive, ended) = mpsc::channel::<()>();
    let worker = thread::spawn(move || {
        let _alive = alive;
        work()
    });
    while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
        if should_stop() {
            return Ok(None);
        }
    }
    worker.join().unwrap_or_else(|panic| resume_unwind(panic)).map(Some)
}
