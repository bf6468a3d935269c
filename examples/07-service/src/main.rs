//! A service that sums divisors, for clients whose next question depends on the last answer. New
//! here: feeders, with which host threads add tasks to a kernel that stays up.

mod graph;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use graph::{Accept, Request, Service};
use swingletree::{Feeder, Result, Runtime};

/// Replace a number by the sum of its proper divisors, and these return after so many steps.
const CYCLES: [(u64, usize); 6] =
    [(220, 2), (12_496, 5), (14_316, 28), (1_264_460, 4), (805_984_760, 9), (137_438_691_328, 1)];

/// The steps after which `start` returns, or `None` if it does not soon, or the job has failed.
fn client(client: usize, start: u64, feeder: Feeder<Service>, sums: Receiver<u64>) -> Option<usize> {
    let mut number = start;
    for steps in 1..100 {
        feeder.spawn::<Accept>([Request { client, number, sum: 0 }]);
        number = sums.recv().ok()? - number;
        if number == start {
            return Some(steps);
        }
    }
    None
}

fn serve(runtime: &mut Runtime, cycles: &[(u64, usize)]) -> Result<()> {
    let mut job = runtime.job::<Service>(());
    let (mut mailboxes, mut clients) = (Vec::new(), Vec::new());
    for (number, &(start, _)) in cycles.iter().enumerate() {
        let (feeder, (mailbox, sums)) = (job.feeder(), mpsc::channel());
        mailboxes.push(mailbox);
        clients.push(thread::spawn(move || client(number, start, feeder, sums)));
    }
    let deliver = move |answer: Request| {
        _ = mailboxes[answer.client].send(answer.sum);
        ControlFlow::Continue(())
    };
    // This returns when the last client has dropped its feeder.
    let launches = job.on_output(deliver).run()?.stats.launches;

    for (client, &(start, steps)) in clients.into_iter().zip(cycles) {
        assert_eq!(client.join().unwrap(), Some(steps));
        println!("{start} is on a cycle of {steps}");
    }
    println!("kernel launches: {launches}");
    Ok(())
}

fn main() -> Result<()> {
    let mut runtime = Runtime::new()?;
    serve(&mut runtime, &CYCLES)?;
    println!("{} tasks in {:.1?} on {}", runtime.stats().tasks, runtime.stats().run, runtime.backend());
    Ok(())
}
