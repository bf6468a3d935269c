//! A task that fails leaves its other threads suspended. Their stacks are unwound before they are used again.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use swingletree::{Backend, Error, Options, Procedure, Runtime, Task, Threads, graph};

/// Every thread adds to these.
static MADE: AtomicU32 = AtomicU32::new(0);
static DROPPED: AtomicU32 = AtomicU32::new(0);

struct Guard<F: Fn()>(F);

impl<F: Fn()> Drop for Guard<F> {
    fn drop(&mut self) {
        (self.0)();
        DROPPED.fetch_add(1, Relaxed);
    }
}

/// One thread panics while the others wait for it. The payload says whether destructors wait too.
struct Fail;

impl Procedure for Fail {
    type Graph = Failing;
    type Payload = u32;
    type Scratch = ();
    const THREADS: Threads = Threads::exactly(64);

    fn run(drop_syncs: u32, task: &impl Task<Self>) {
        MADE.fetch_add(1, Relaxed);
        let _guard = Guard(|| (0..drop_syncs).for_each(|_| task.sync()));
        task.sync();
        assert!(task.lane() != 40, "on purpose");
        task.reduce(1u32, |left, right| left + right);
    }
}

graph! { Failing { procedures: [Fail] } }

#[test]
fn every_thread_of_a_failed_task_runs_its_destructors() {
    for backend in [Backend::Cpu, Backend::Sim] {
        let mut runtime = Runtime::with(Options::on(backend)).unwrap();
        for drop_syncs in [0, 2] {
            let error = runtime.job::<Failing>(()).spawn::<Fail>([drop_syncs]).run().err().unwrap();
            assert!(matches!(&error, Error::Panic { message, .. } if message == "on purpose"), "{error}");
            assert_eq!([&MADE, &DROPPED].map(|count| count.swap(0, Relaxed)), [64, 64], "{backend}");
        }
    }
}
