//! Jobs for a network, in which a warp or a larger team takes a box.

use std::marker::PhantomData;
use std::ops::Range;

use swingletree::{Checkpoint, Job, Lists, Result, Runtime};

use super::found::Waiting;
use super::job::Engine;
use super::migration;
use crate::graph::network::Layout;
use crate::graph::procedures::teams::{BLOCK_THREADS, Branch, Load, NetworkEnv, NetworkGraph, Shave};
use crate::graph::procedures::{Env, Register};
use crate::graph::{ByBlock, ByWarp, Interval};
use crate::network::Tables;

/// The cells of scratch that a task may take, so that it fits the smallest GPUs too.
const MOST_SCRATCH: usize = (56 << 10) / size_of::<Register>();

/// The checkpoint's note that tells a network's job from one that must be migrated.
const IS_NETWORK: &str = "roots.network";

/// Whether all the working memory of a box fits in a warp's scratch.
pub(super) fn fits_a_warp(tables: &Tables) -> bool {
    let layout = Layout::new(&tables.network(), 32);
    layout.node_cells() + layout.matrix_cells() <= MOST_SCRATCH
}

/// What differs between the two graphs.
pub(super) trait Sizing: NetworkGraph + Lists<Load<Self>> {
    const THREADS: u32;

    /// Gives a job's procedures their scratch.
    fn with_scratch<'r>(job: Job<'r, Self>, layout: &Layout) -> Job<'r, Self>;

    /// Whether a paused job has boxes in joins, which cannot be listed.
    fn has_joins(job: &mut Job<Self>) -> Result<bool>;
}

impl Sizing for ByWarp {
    const THREADS: u32 = 32;

    fn with_scratch<'r>(job: Job<'r, Self>, layout: &Layout) -> Job<'r, Self> {
        job.scratch::<Self::Prune>(layout.node_cells() + layout.matrix_cells())
    }

    fn has_joins(_: &mut Job<Self>) -> Result<bool> {
        Ok(false)
    }
}

impl Sizing for ByBlock {
    const THREADS: u32 = BLOCK_THREADS;

    fn with_scratch<'r>(job: Job<'r, Self>, layout: &Layout) -> Job<'r, Self> {
        let cells = if layout.node_cells() <= MOST_SCRATCH { layout.node_cells() } else { 0 };
        job.scratch::<Self::Prune>(cells).scratch::<Shave<Self>>(cells)
    }

    fn has_joins(job: &mut Job<Self>) -> Result<bool> {
        Ok(!job.pending_ranges::<Shave<Self>>()?.is_empty())
    }
}

pub(super) struct ByTeam<'a, G> {
    tables: &'a Tables,
    graph: PhantomData<G>,
}

impl<'a, G: Sizing> ByTeam<'a, G> {
    pub(super) fn new(tables: &'a Tables) -> Self {
        Self { tables, graph: PhantomData }
    }

    /// A job that starts from some boxes, whose `sides` are end to end, each for its `problems`.
    fn seeded<'r>(
        &self,
        runtime: &'r mut Runtime,
        common: Env,
        sides: &[Interval],
        problems: impl IntoIterator<Item = Range<u64>>,
    ) -> Result<Job<'r, G>> {
        let (shape, nodes, indices, constants) = self.tables.parts();
        let layout = Layout::new(&self.tables.network(), G::THREADS as usize);
        let env = NetworkEnv {
            common,
            nodes: runtime.input(nodes)?,
            indices: runtime.input(indices)?,
            constants: runtime.input(constants)?,
            ranges: runtime.input(self.tables.ranges())?,
            seeds: runtime.input(sides)?,
            shape,
            layout,
        };
        runtime.note(IS_NETWORK, &true);
        let job = G::with_scratch(runtime.job(env), &layout);
        Ok((0..).zip(problems).fold(job, |job, (seed, problems)| job.spawn_range::<Load<G>>(seed, problems)))
    }
}

impl<G: Sizing> Engine for ByTeam<'_, G> {
    type Graph = G;
    const BOX_BYTES: usize = size_of::<Branch>();

    fn begin<'r>(&self, runtime: &'r mut Runtime, env: Env, region: &[Interval]) -> Result<Job<'r, G>> {
        self.seeded(runtime, env, region, Some(0..env.problems.into()))
    }

    fn resume<'r>(&self, runtime: &'r mut Runtime, checkpoint: &Checkpoint) -> Result<Job<'r, G>> {
        if checkpoint.note(IS_NETWORK)? == Some(true) {
            runtime.note(IS_NETWORK, &true);
            return runtime.resume(checkpoint);
        }
        let saved = migration::read(checkpoint, self.tables.network().declared())?;
        let env = Env { streamed: runtime.buffer_from(&saved.streamed)?, ..saved.env };
        self.seeded(runtime, env, &saved.sides, saved.problems)
    }

    fn common(env: &mut NetworkEnv) -> &mut Env {
        &mut env.common
    }

    fn waiting(&self, job: &mut Job<G>, region: &[Interval]) -> Result<Waiting> {
        let mut waiting = Waiting::new(region.len());
        if G::has_joins(job)? {
            waiting.push(0..job.env().common.problems.into(), region);
            return Ok(waiting);
        }
        job.pending_ranges::<Load<G>>()?.into_iter().for_each(|(_, problems)| waiting.push(problems, region));
        for branch in job.pending::<G::Prune>()? {
            let clipped =
                |(variable, side): (usize, &Interval)| side.intersect(branch.side(variable)).unwrap_or(*side);
            let (problem, sides): (u64, Vec<_>) =
                (branch.problem().into(), region.iter().enumerate().map(clipped).collect());
            waiting.push(problem..problem + 1, &sides);
        }
        Ok(waiting)
    }
}
