//! A task goes on to its end after its job is cancelled.

use swingletree::{Backend, End, Options, Runtime, Task, graph, procedure};

#[procedure(Litter)]
fn cancel_and_spawn(children: u32, task: &impl Task) {
    task.cancel();
    (0..children).for_each(|_| task.spawn::<CancelAndSpawn>(0));
    task.accumulate(children.into());
}

graph! { Litter { totals: u64, procedures: [CancelAndSpawn] } }

#[test]
fn children_that_overflow_a_stack_do_not_fail_a_cancelled_job() {
    for backend in [Backend::Cpu, Backend::Sim] {
        let mut runtime = Runtime::with(Options::on(backend)).unwrap();
        let outcome = runtime.job::<Litter>(()).spawn::<CancelAndSpawn>([100_000]).run().unwrap();
        assert_eq!((outcome.end, outcome.totals), (End::Cancelled, 100_000));
    }
}
