//! SIGINT and SIGTERM stop a run, and a second one ends the process. SIGUSR1 asks for a checkpoint.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1};
use swingletree::Remote;

use crate::exit::note;
use crate::profile::explain_and_exit;

/// `timeout` and job schedulers send SIGTERM to a process and to its group, which makes two.
const ECHO: Duration = Duration::from_millis(500);

#[derive(Clone, Default)]
pub struct Signals(Arc<Mutex<Heard>>);

/// Signals that come before the runtime has started wait here for it.
#[derive(Default)]
struct Heard {
    stop: Option<Instant>,
    checkpoint: bool,
    remote: Option<Remote>,
}

fn listen() -> anyhow::Result<signal_hook::iterator::Signals> {
    signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGUSR1]).context("cannot handle signals")
}

/// A job scheduler signals all ranks, and rank 0 needs the others in order to stop well.
pub fn leave_to_rank_0() -> anyhow::Result<()> {
    listen().map(std::mem::forget)
}

impl Signals {
    pub fn heed(keeps_checkpoints: bool) -> anyhow::Result<Self> {
        let (mut incoming, signals) = (listen()?, Self::default());
        let shared = signals.clone();
        thread::spawn(move || {
            for signal in &mut incoming {
                let mut heard = shared.lock();
                match (signal, heard.stop) {
                    (SIGUSR1, _) if keeps_checkpoints => heard.checkpoint = true,
                    (SIGUSR1, _) => note("note: SIGUSR1 does nothing without `--checkpoint FILE`"),
                    (_, None) => heard.stop = Some(Instant::now()),
                    (SIGTERM, Some(first)) if first.elapsed() < ECHO => {}
                    (_, Some(_)) => explain_and_exit(heard.remote.as_ref()),
                }
                heard.pass_on();
            }
        });
        Ok(signals)
    }

    fn lock(&self) -> MutexGuard<'_, Heard> {
        self.0.lock().expect("no thread panics with the lock")
    }

    pub fn want_stop(&self) -> bool {
        self.lock().stop.is_some()
    }

    pub fn pass_to(&self, remote: Remote) {
        let mut heard = self.lock();
        heard.remote = Some(remote);
        heard.pass_on();
    }
}

impl Heard {
    fn pass_on(&mut self) {
        let Some(remote) = &self.remote else { return };
        if self.stop.is_some() {
            remote.pause();
        }
        if std::mem::take(&mut self.checkpoint) {
            remote.checkpoint();
        }
    }
}
