//! `fib-N`: what a join costs.

use anyhow::Result;
use swingletree::{Backend, Reply};

use super::{Case, size};
use crate::bench::{Bench, Figure, timed};
use crate::graph::fib::{Call, Fib, Fibonacci};

/// `rayon-cut-off` makes the calls below this number without tasks.
const CUT_OFF: u32 = 20;

pub fn find(name: &str) -> Option<Case> {
    let n = size(name, "fib", 0..=47)?;
    Some(Box::new(move |bench| run(bench, n)))
}

fn run(bench: &mut Bench, n: u32) -> Result<Figure> {
    let expected = (0..n).fold((0u64, 1), |(a, b), _| (b, a + b)).0;
    let check = |found| super::check(found, expected);
    let call = Call { n, reply: Reply::NONE };
    let mut figure =
        bench.measure(|runtime| check(runtime.job::<Fibonacci>(()).spawn::<Fib>([call]).run()?.totals))?;
    bench.compare(&mut figure, "rayon", Backend::Cpu, || timed(|| check(with_rayon(n))))?;
    bench.compare(&mut figure, "rayon-cut-off", Backend::Cpu, || timed(|| check(with_cut_off(n))))?;
    Ok(figure)
}

fn with_rayon(n: u32) -> u64 {
    if n < 2 {
        return n.into();
    }
    let (left, right) = rayon::join(|| with_rayon(n - 2), || with_rayon(n - 1));
    left + right
}

fn with_cut_off(n: u32) -> u64 {
    if n < CUT_OFF {
        return sequentially(n);
    }
    let (left, right) = rayon::join(|| with_cut_off(n - 2), || with_cut_off(n - 1));
    left + right
}

fn sequentially(n: u32) -> u64 {
    if n < 2 { n.into() } else { sequentially(n - 2) + sequentially(n - 1) }
}
