//! `flow-shop`, which is all of Ta021 to Ta030, and `flow-shop-N` for one of them.
//!
//! Each search starts with a bound just above the optimum. So it must find a best schedule and prove it best, and
//! its tree hardly depends on the order of the nodes.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result};
use flow_shop::graph::{Node, Tables};
use flow_shop::{Instance, TAILLARD};
use rayon::prelude::*;
use swingletree::Backend;
use swingletree::math::SetBits;

use super::{Case, check, size};
use crate::bench::{Bench, Figure, timed};

const JOBS: usize = 20;
/// `rayon-cut-off` searches below a node with fewer free jobs without tasks.
const CUT_OFF: u32 = 15;

pub fn find(name: &str) -> Option<Case> {
    let known = match name {
        "flow-shop" => &TAILLARD[..],
        _ => &TAILLARD[size(name, "flow-shop", 21..=30)? as usize - 21..][..1],
    };
    Some(Box::new(move |bench| run(bench, known)))
}

fn run(bench: &mut Bench, known: &[(u64, u32)]) -> Result<Figure> {
    let generate = |(seed, optimum): &(u64, u32)| Ok((Instance::generate(*seed, JOBS, 20)?, *optimum));
    let instances = known.iter().map(generate).collect::<Result<Vec<_>>>()?;
    let mut figure = bench.measure(|runtime| {
        instances.iter().try_for_each(|(instance, optimum)| {
            let order = flow_shop::solve(runtime, instance, optimum + 1)?.context("no schedule was found")?;
            check(instance.makespan(&order), *optimum)
        })
    })?;

    let tables: Vec<_> = instances.iter().map(|(instance, _)| instance.tables()).collect();
    let solve = |((instance, optimum), tables): (&(Instance, u32), _)| {
        let best = AtomicU32::new(optimum + 1);
        with_rayon(instance.root(optimum + 1), tables, &best);
        check(best.into_inner(), *optimum)
    };
    let all = || timed(|| instances.iter().zip(&tables).try_for_each(solve));
    bench.compare(&mut figure, "rayon-cut-off", Backend::Cpu, all)?;

    let limits: Vec<u32> = known.iter().map(|(_, optimum)| optimum + 1).collect();
    let input = [bytemuck::cast_slice(&tables), bytemuck::cast_slice(&limits)];
    let optima = known.iter().map(|(_, optimum)| u64::from(*optimum)).sum();
    bench.compare_cuda(&mut figure, "cuda", &format!("flow-shop {} {JOBS}", known.len()), &input, optima)?;
    Ok(figure)
}

fn with_rayon((node, jobs): (Node, SetBits<u32>), tables: &Tables, best: &AtomicU32) {
    let below = |job| with_rayon(node.place(job, tables).branch(tables, best.load(Relaxed)), tables, best);
    if node.free == 0 {
        best.fetch_min(node.makespan(), Relaxed);
    } else if node.free.count_ones() < CUT_OFF {
        jobs.for_each(below);
    } else {
        Vec::from_iter(jobs).into_par_iter().for_each(below);
    }
}
