//! Merge sort. New here: joins, by which a task runs after its children, and buffers that tasks
//! both read and write.

mod graph;
#[cfg(test)]
mod tests;

use graph::{MergeSort, Part, Sort};
use swingletree::{Reply, Result, Runtime};

fn sort(runtime: &mut Runtime, len: u32) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut keys: Vec<u32> = (0..len).map(|_| random.u32(..len)).collect();

    let copies = [runtime.buffer_from(&keys)?, runtime.buffer_from(&keys)?];
    let whole = Part { start: 0, len, into: 0, done: Reply::NONE };
    runtime.job::<MergeSort>(copies).spawn::<Sort>([whole]).run()?;

    keys.sort_unstable();
    assert!(runtime.read(copies[0])? == keys);
    println!("{len} keys are in the order that the standard library gives them");
    Ok(())
}

fn main() -> Result<()> {
    let mut runtime = Runtime::new()?;
    sort(&mut runtime, 4_000_000)?;
    println!("{} tasks in {:.1?} on {}", runtime.stats().tasks, runtime.stats().run, runtime.backend());
    Ok(())
}
