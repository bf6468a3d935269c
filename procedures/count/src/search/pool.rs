//! How the threads of a search share tasks, pause and stop.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::agenda::{Agenda, Task};
use crate::number::Number;

/// How far a search is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The share of the search tree that is done, as if all branches were equal. They seldom are.
    pub done: f64,
    /// How many components it has branched on, in this process: on the host and on the device together.
    pub decisions: u64,
    /// How many it has handed to the tables.
    pub tables: u64,
    /// How many clauses it has learned.
    pub conflicts: u64,
}

/// What a thread last told of itself. Only that thread writes it.
#[derive(Default)]
#[repr(align(128))]
struct Report {
    /// The bits of a float: the share that it holds, and has not finished.
    left: AtomicU64,
    decisions: AtomicU64,
    tables: AtomicU64,
    conflicts: AtomicU64,
}

struct State {
    agenda: Agenda,
    /// How many threads have a task.
    busy: usize,
    /// How many wait for one.
    idle: usize,
}

pub(crate) struct Pool {
    state: Mutex<State>,
    /// The idle threads wait on this, and the supervisor on `ended`.
    changed: Condvar,
    ended: Condvar,
    /// These three are written under the lock, and read without it. This is `idle` less the waiting tasks.
    tasks_wanted: AtomicUsize,
    is_paused: AtomicBool,
    is_stopped: Arc<AtomicBool>,
    reports: Vec<Report>,
}

/// Stops the pool, so that no thread waits for one that has returned or panicked.
pub(super) struct StopOnDrop<'a>(&'a Pool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.update(|_| self.0.is_stopped.store(true, Relaxed));
    }
}

impl Pool {
    pub(super) fn new(agenda: Agenda, threads: usize) -> Self {
        Self {
            is_stopped: Arc::new(AtomicBool::new(agenda.count().is_some())),
            state: Mutex::new(State { agenda, busy: 0, idle: 0 }),
            changed: Condvar::new(),
            ended: Condvar::new(),
            tasks_wanted: AtomicUsize::new(0),
            is_paused: AtomicBool::new(false),
            reports: (0..threads).map(|_| Report::default()).collect(),
        }
    }

    pub(super) fn into_agenda(self) -> Agenda {
        self.state.into_inner().unwrap_or_else(PoisonError::into_inner).agenda
    }

    pub(super) fn stop_on_drop(&self) -> StopOnDrop<'_> {
        StopOnDrop(self)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn count_wanted(&self, state: &State) {
        self.tasks_wanted.store(state.idle.saturating_sub(state.agenda.task_count()), Relaxed);
    }

    /// Changes the agenda, and wakes whoever that concerns.
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut Agenda) -> T) -> T {
        let mut state = self.lock();
        let outcome = change(&mut state.agenda);
        self.count_wanted(&state);
        if state.agenda.count().is_some() || self.is_stopped() {
            self.is_stopped.store(true, Relaxed);
            self.ended.notify_all();
            self.changed.notify_all();
        }
        (0..state.idle.min(state.agenda.task_count())).for_each(|_| self.changed.notify_one());
        outcome
    }

    /// Waits for a task, and calls `work` with it. False once the search has stopped.
    pub(super) fn with_next_task(&self, work: impl FnOnce(Task)) -> bool {
        let mut state = self.lock();
        state.idle += 1;
        let task = loop {
            if self.is_stopped() {
                return false;
            } else if !self.is_paused.load(Relaxed)
                && let Some(task) = state.agenda.take_task()
            {
                break task;
            }
            self.count_wanted(&state);
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        };
        (state.idle, state.busy) = (state.idle - 1, state.busy + 1);
        self.count_wanted(&state);
        drop(state);
        work(task);
        self.lock().busy -= 1;
        true
    }

    pub(super) fn wants_tasks(&self) -> bool {
        self.tasks_wanted.load(Relaxed) > 0
    }

    /// Whether each thread should put all that it holds on the agenda.
    pub(super) fn wants_everything(&self) -> bool {
        self.is_paused.load(Relaxed) || self.is_stopped()
    }

    /// `progress.done` is unused, and `left` is the unfinished share of the thread's task.
    pub(super) fn report(&self, thread: usize, left: f64, progress: Progress) {
        let report = &self.reports[thread];
        report.left.store(left.to_bits(), Relaxed);
        report.decisions.store(progress.decisions, Relaxed);
        report.tables.store(progress.tables, Relaxed);
        report.conflicts.store(progress.conflicts, Relaxed);
    }

    /// Whether the count is known, or the search was given up.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }

    /// [`is_stopped`](Self::is_stopped), for a caller that cannot borrow the pool.
    pub(super) fn stop_check(&self) -> impl Fn() -> bool + use<> {
        let is_stopped = Arc::clone(&self.is_stopped);
        move || is_stopped.load(Relaxed)
    }

    /// Waits until it [is stopped](Self::is_stopped), for `time` at most.
    pub fn wait(&self, time: Duration) {
        drop(self.ended.wait_timeout_while(self.lock(), time, |_| !self.is_stopped()));
    }

    /// Makes the threads put their work on the agenda. Once all have, this gives a copy of it, and they go on.
    pub fn try_snapshot(&self) -> Option<Agenda> {
        let state = self.lock();
        self.is_paused.store(state.busy > 0, Relaxed);
        (state.busy == 0).then(|| state.agenda.clone()).inspect(|_| self.changed.notify_all())
    }

    /// Like [`try_snapshot`](Self::try_snapshot), but waits for the threads. None may be waiting for tables.
    pub fn snapshot(&self) -> Agenda {
        loop {
            match self.try_snapshot() {
                Some(agenda) => return agenda,
                None => std::thread::sleep(Duration::from_millis(1)),
            }
        }
    }

    /// Ends the search with a count that was found elsewhere. It is 0 only if there is no model.
    pub fn finish(&self, count: Number) {
        self.update(|agenda| {
            if !count.is_zero() {
                agenda.note_model();
            }
            agenda.finish(count);
        });
    }

    pub fn progress(&self) -> Progress {
        let total = |field: fn(&Report) -> &AtomicU64| {
            self.reports.iter().map(move |report| field(report).load(Relaxed))
        };
        let left = self.lock().agenda.waiting_share()
            + total(|report| &report.left).map(f64::from_bits).sum::<f64>();
        Progress {
            done: (1.0 - left).max(0.0),
            decisions: total(|report| &report.decisions).sum(),
            tables: total(|report| &report.tables).sum(),
            conflicts: total(|report| &report.conflicts).sum(),
        }
    }
}
