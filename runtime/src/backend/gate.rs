//! Lets the runtimes of one process share a GPU.
//!
//! The driver frees memory and loads modules only once the GPU's running kernels have ended. A persistent
//! kernel may never end by itself, or may be waiting for the very thread that calls. So it is asked to pause.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

#[derive(Default)]
pub struct LaunchGate {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The thread of each running launch.
    launchers: Vec<ThreadId>,
    /// How many calls want the GPU without a launch, or have it.
    callers: u32,
}

/// A launch is running until this is dropped.
pub struct LaunchPermit(Arc<LaunchGate>, ThreadId);

struct Caller<'a>(&'a LaunchGate);

impl LaunchGate {
    pub fn of(gpu: u32) -> Arc<Self> {
        static ALL: Mutex<BTreeMap<u32, Arc<LaunchGate>>> = Mutex::new(BTreeMap::new());
        Arc::clone(ALL.lock().unwrap_or_else(PoisonError::into_inner).entry(gpu).or_default())
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A thread that is in the handler of a launch does not wait, since others may be waiting for that.
    fn wait_while(&self, is_blocked: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let me = thread::current().id();
        let waited =
            self.changed.wait_while(self.lock(), |state| is_blocked(state) && !state.launchers.contains(&me));
        waited.unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until no call wants the GPU.
    pub fn launch(self: &Arc<Self>) -> LaunchPermit {
        let me = thread::current().id();
        self.wait_while(|state| state.callers != 0).launchers.push(me);
        LaunchPermit(Arc::clone(self), me)
    }

    /// Whether running launches should pause.
    pub fn is_wanted(&self) -> bool {
        self.lock().callers != 0
    }

    pub fn between_launches<T>(&self, call: impl FnOnce() -> T) -> T {
        self.lock().callers += 1;
        let _caller = Caller(self);
        drop(self.wait_while(|state| !state.launchers.is_empty()));
        call()
    }
}

impl Drop for LaunchPermit {
    fn drop(&mut self) {
        let launchers = &mut self.0.lock().launchers;
        if let Some(place) = launchers.iter().position(|launcher| *launcher == self.1) {
            launchers.swap_remove(place);
        }
        self.0.changed.notify_all();
    }
}

impl Drop for Caller<'_> {
    fn drop(&mut self) {
        self.0.lock().callers -= 1;
        self.0.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_asks_launches_to_end_and_holds_new_ones_back() {
        let (gate, log) = (LaunchGate::of(0), Mutex::new(Vec::new()));
        let (first, note) = (gate.launch(), |event| log.lock().unwrap().push(event));
        gate.between_launches(|| note("own call"));
        thread::scope(|scope| {
            scope.spawn(|| LaunchGate::of(0).between_launches(|| note("call")));
            while !gate.is_wanted() {
                thread::yield_now();
            }
            assert!(!LaunchGate::of(1).is_wanted());
            note("first ends");
            drop(first);
            let _second = gate.launch();
            note("second begins");
        });
        assert_eq!(*log.lock().unwrap(), ["own call", "first ends", "call", "second begins"]);
    }
}
