//! The default budgets fit in what `ulimit` leaves.

use std::env;
use std::process::Command;

use swingletree::{Backend, Options, Procedure, Runtime, Task, Threads, graph};

/// Has a stack for each of its threads, and takes long enough for every worker to get one.
struct Wide;

impl Procedure for Wide {
    type Graph = Widths;
    type Payload = u32;
    type Scratch = ();
    const THREADS: Threads = Threads::exactly(256);

    fn run(depth: u32, task: &impl Task<Self>) {
        task.sync();
        task.accumulate(1);
        if depth > 0 && task.lane() < 2 {
            task.spawn::<Self>(depth - 1);
        }
    }
}

graph! { Widths { totals: u64, procedures: [Wide] } }

fn use_the_whole_budget() {
    let mut options = Options::on(Backend::Cpu);
    options.threads = Some(64);
    let mut runtime = Runtime::with(options).unwrap();
    let heap = runtime.memory_limit() / 2;
    assert!(heap > 256 << 20, "{heap}");
    let outcome = runtime.job::<Widths>(()).heap(heap).spawn::<Wide>([8]).run().unwrap();
    assert_eq!(outcome.totals, 511 * 256);
}

#[test]
fn a_job_runs_under_a_limit_on_address_space_or_data() {
    if env::var_os("IS_LIMITED").is_some() {
        return use_the_whole_budget();
    }
    for limit in ["-v 3000000", "-d 3000000"] {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("ulimit {limit} && exec \"$0\"")]).arg(env::current_exe().unwrap());
        let output = shell.env("IS_LIMITED", "1").output().unwrap();
        assert!(output.status.success(), "{limit}: {}", String::from_utf8_lossy(&output.stdout));
    }
}
