//! Reads the checkpoints of version 1 of the graphs, which had no portfolio.
//!
//! Only a graph with the same fingerprint can open one. So this declares those graphs again, with procedures that
//! search nothing: on the CPU, each saved task sends the host the paths that it had left, and one more task sends the
//! program. The search then goes on from those, in today's graphs.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable, cast_slice, pod_read_unaligned};
use swingletree::{
    Backend, Buffer, Checkpoint, Graph, Input, Lists, Luggage, Options, Procedure, Result, Runtime, Task,
    graph,
};

use super::chunks::Assembler;
use crate::compile::Arrays;
use crate::graph::decision::Decision;
use crate::graph::objective::Objective;
use crate::graph::program::{Bitset, Layout, Propagator, Term, View, Watch};
use crate::graph::search::{Level, Quad, SolutionChunk};
use crate::graph::strategy::Phase;

/// Such a checkpoint's note of whether teams search, and of the cells in a node.
const SHAPE_NOTE: &str = "solve.shape";

/// The `device` of a chunk that holds words of a message. Its `solution` is the message's number, and a message
/// begins with its length.
const MESSAGE: u32 = u32::MAX;
/// The messages of the program come before those of the paths.
const FIRST_PATH: u32 = 16;

/// What such a checkpoint holds.
pub(super) struct OldSearch {
    pub arrays: Arrays,
    /// The subtrees that are left.
    pub paths: Vec<Vec<Decision>>,
    pub best: i64,
    /// The solutions that the host had not taken.
    pub unread: Vec<Vec<i32>>,
    /// The nodes, failures and propagations so far.
    pub counts: [u64; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Env {
    propagators: Input<Propagator>,
    views: Input<View>,
    terms: Input<Term>,
    numbers: Input<i32>,
    bitsets: Input<Bitset>,
    watch_starts: Input<u32>,
    watches: Input<Watch>,
    scope_starts: Input<u32>,
    scopes: Input<u32>,
    phases: Input<Phase>,
    root: Input<Quad>,
    weights: Buffer<i32>,
    counts: Buffer<u64>,
    /// It is zero after a resume, and numbers the paths here.
    donations: Buffer<u64>,
    limits: [u64; 2],
    task_bytes: u64,
    objective: View,
    /// A [`Layout`] without its `summary`.
    layout: [u32; 11],
    tuning: [u32; 3],
    is_optimising: u32,
    is_timed: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Subtree {
    levels: Buffer<Level>,
    len: u32,
    open: [u32; 3],
    memory: Buffer<Quad>,
    counters: [u32; 4],
    next: u32,
    throttle: u32,
}

/// [`Subtree::next`], if the node at the end of the path is finished.
const BACKTRACK: u32 = 1;
/// The same field, in the task that sends the program.
const SEND_PROGRAM: u32 = u32::MAX;

trait OldSearcher:
    Procedure<Payload = Subtree, Graph: Graph<Env = Env, Totals = [u64; 6], Output = SolutionChunk> + Lists<Self>>
{
}

macro_rules! old_searcher {
    ($name:ident in $graph:ident) => {
        struct $name;

        impl OldSearcher for $name {}

        impl Procedure for $name {
            type Graph = $graph;
            type Payload = Subtree;
            type Scratch = [Quad];
            const THREADS: swingletree::Threads = swingletree::Threads::preferably(32);
            const SELF_CONTAINED: bool = true;

            fn run(subtree: Subtree, task: &impl Task<Self>) {
                if subtree.next == SEND_PROGRAM { send_program(task) } else { send_paths(subtree, task) }
            }

            fn pack(subtree: &mut Subtree, _: &Env, luggage: &mut impl Luggage) {
                luggage.carry(&mut subtree.levels);
                luggage.carry(&mut subtree.memory);
            }
        }

        graph! { $graph { version: 1, env: Env, totals: [u64; 6], output: SolutionChunk, procedures: [$name] } }
    };
}

old_searcher!(ByWarp in WarpSearch);
old_searcher!(ByTeam in TeamSearch);

fn send<P: OldSearcher>(task: &impl Task<P>, number: u32, words: &[i32]) {
    let message = [&[words.len() as i32], words].concat();
    for (first, words) in (0..).step_by(SolutionChunk::VALUES).zip(message.chunks(SolutionChunk::VALUES)) {
        let mut chunk = SolutionChunk { device: MESSAGE, solution: number, first, ..SolutionChunk::zeroed() };
        chunk.values[..words.len()].copy_from_slice(words);
        task.emit(chunk);
    }
}

fn send_program<P: OldSearcher>(task: &impl Task<P>) {
    let (env, best) = (task.env(), [task.best()]);
    let weights: Vec<_> =
        (0..env.weights.len()).map(|variable| task.cells(env.weights).get(variable)).collect();
    let messages: [&[i32]; 13] = [
        cast_slice(&best),
        cast_slice(task.read(env.propagators)),
        cast_slice(task.read(env.views)),
        cast_slice(task.read(env.terms)),
        task.read(env.numbers),
        cast_slice(task.read(env.bitsets)),
        cast_slice(task.read(env.watch_starts)),
        cast_slice(task.read(env.watches)),
        cast_slice(task.read(env.scope_starts)),
        cast_slice(task.read(env.scopes)),
        cast_slice(task.read(env.phases)),
        cast_slice(task.read(env.root)),
        &weights,
    ];
    (0..).zip(messages).for_each(|(number, words)| send(task, number, words));
}

/// Sends the path to the other side of each open branch, and the path itself unless its node is finished.
fn send_paths<P: OldSearcher>(subtree: Subtree, task: &impl Task<P>) {
    let send_path = |path: &[Decision]| {
        send(task, FIRST_PATH + task.cells(task.env().donations).fetch_add(0, 1) as u32, cast_slice(path));
    };
    let mut path = Vec::new();
    for level in (0..subtree.len as usize).map(|at| task.cells(subtree.levels).get(at)) {
        if level.is_open() {
            send_path(&[&path[..], &[level.decision().opposite()]].concat());
        }
        path.push(level.decision());
    }
    if subtree.next != BACKTRACK {
        send_path(&path);
    }
}

impl OldSearch {
    pub fn read(checkpoint: &Checkpoint) -> Result<Self> {
        let (is_team, _): (bool, u32) = checkpoint.required_note(SHAPE_NOTE)?;
        if is_team { Self::read_as::<ByTeam>(checkpoint) } else { Self::read_as::<ByWarp>(checkpoint) }
    }

    fn read_as<P: OldSearcher>(checkpoint: &Checkpoint) -> Result<Self> {
        let mut options = Options::on(Backend::Cpu);
        options.threads = Some(1);
        let mut runtime = Runtime::with(options)?;
        let mut job = runtime
            .resume::<P::Graph>(checkpoint)?
            .spawn::<P>([Subtree { next: SEND_PROGRAM, ..Subtree::zeroed() }]);
        let (env, outcome) = (job.env(), job.run()?);

        let (mut chunks, solutions): (Vec<_>, Vec<_>) =
            outcome.outputs.into_iter().partition(|chunk| chunk.device == MESSAGE);
        chunks.sort_by_key(|chunk| chunk.first);
        let mut messages: BTreeMap<u32, Vec<i32>> = BTreeMap::new();
        chunks.iter().for_each(|chunk| messages.entry(chunk.solution).or_default().extend(chunk.values));
        fn items<T: Pod>(message: &[i32]) -> Vec<T> {
            cast_slice(&message[1..=message[0] as usize])
                .chunks_exact(size_of::<T>())
                .map(pod_read_unaligned)
                .collect()
        }

        let [fields @ .., cells] = env.layout;
        let layout: Layout = pod_read_unaligned(cast_slice(&[&fields[..], &[0, cells]].concat()));
        let arrays = Arrays {
            layout,
            propagators: items(&messages[&1]),
            views: items(&messages[&2]),
            terms: items(&messages[&3]),
            numbers: items(&messages[&4]),
            bitsets: items(&messages[&5]),
            watch_starts: items(&messages[&6]),
            watches: items(&messages[&7]),
            scope_starts: items(&messages[&8]),
            scopes: items(&messages[&9]),
            phases: items(&messages[&10]),
            root: items(&messages[&11]),
            weights: items(&messages[&12]),
            objective: (env.is_optimising != 0).then_some(Objective::of(env.objective)),
            ..Arrays::default()
        };
        let mut assembler = Assembler::new(layout.variables);
        Ok(Self {
            arrays,
            paths: messages.range(FIRST_PATH..).map(|(_, message)| items(message)).collect(),
            best: items(&messages[&0])[0],
            unread: solutions.iter().filter_map(|chunk| assembler.add(chunk)).collect(),
            counts: [0, 1, 2].map(|field| outcome.totals[field]),
        })
    }
}
