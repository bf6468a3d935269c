//! Runs jobs side by side, within the limit that cargo's jobserver keeps for the whole build.

use std::panic::resume_unwind;
use std::sync::{LazyLock, mpsc};
use std::thread;

use jobserver::Client;

#[allow(unsafe_code)]
// SAFETY: the descriptors that cargo names in the environment stay open for as long as a build script
// runs, and the client works on copies of them.
static JOBSERVER: LazyLock<Option<Client>> = LazyLock::new(|| unsafe { Client::from_env() });

/// Returns the first error, if any.
pub fn run_all<E: Send>(jobs: impl Iterator<Item = impl FnOnce() -> Result<(), E> + Send>) -> Result<(), E> {
    run_with(JOBSERVER.clone(), jobs)
}

fn run_with<E: Send>(
    jobserver: Option<Client>,
    jobs: impl Iterator<Item = impl FnOnce() -> Result<(), E> + Send>,
) -> Result<(), E> {
    // A message allows one job to run: `None` is this process's own slot, and `Some` a jobserver token.
    let (free, slots) = mpsc::channel();
    _ = free.send(None);
    let granted = free.clone();
    let grant = move |token: std::io::Result<_>| _ = token.map(|token| granted.send(Some(token)));
    let requests = jobserver.and_then(|client| client.into_helper_thread(grant).ok());
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for job in jobs {
            requests.iter().for_each(jobserver::HelperThread::request_token);
            let (token, free) = (slots.recv().expect("a sender is held here"), &free);
            threads.push(scope.spawn(move || {
                let result = job();
                if token.is_none() {
                    _ = free.send(None);
                }
                result
            }));
        }
        // Spare tokens go back now, and not when the slowest job ends.
        drop((requests, slots));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::SeqCst;

    use super::*;

    #[test]
    fn as_many_jobs_run_at_once_as_there_are_tokens_and_one_more() {
        for tokens in [0, 2] {
            let client = Client::new(tokens).unwrap();
            let (running, together) = (AtomicUsize::new(0), Barrier::new(tokens + 1));
            let job = || {
                let others = running.fetch_add(1, SeqCst);
                together.wait();
                running.fetch_sub(1, SeqCst);
                if others <= tokens { Ok(()) } else { Err(others) }
            };
            assert_eq!(run_with(Some(client.clone()), [job; 6].into_iter()), Ok(()));
            assert_eq!(client.available().unwrap(), tokens);
        }
    }

    #[test]
    fn without_a_jobserver_the_jobs_still_run() {
        assert_eq!(run_with(None, [Ok(()), Err(1), Err(2)].map(|result| move || result).into_iter()), Err(1));
    }
}
