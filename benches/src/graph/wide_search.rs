//! Breadth-first search where levels are few and large, so that the traffic to memory is the limit.
//! A phase is a level. Payloads are small, since what the stacks leave of shared memory serves as cache.

use swingletree::{Kind, Lists, Procedure, Task, graph};

use super::deep_search::{Network, SHARE, UNREACHED};

/// Shares out a vertex's edges.
pub struct Open<const PARITY: u32>;

impl<const PARITY: u32> Procedure for Open<PARITY>
where
    WideSearch: Lists<Self>,
{
    type Graph = WideSearch;
    type Payload = u32;
    type Scratch = ();

    #[inline(always)]
    fn run(vertex: u32, task: &impl Task<Self>) {
        let offsets = task.read(task.env().offsets);
        let (end, first) = (offsets[vertex as usize + 1], offsets[vertex as usize]);
        task.spawn_range::<Follow>([first, end], 0..(end - first).div_ceil(SHARE as u32).into());
    }
}

/// A share of a vertex's edges. Neighbouring tasks take neighbouring edges.
pub struct Follow;

impl Procedure for Follow {
    type Graph = WideSearch;
    type Payload = [u32; 2];
    type Scratch = ();
    const KIND: Kind = Kind::Range;

    #[inline(always)]
    fn run([first, end]: [u32; 2], task: &impl Task<Self>) {
        let (network, depth, own) = (task.env(), task.phase() as u32 + 1, task.index() as u32);
        let edges = &task.read(network.targets)[first as usize..end as usize];
        let (tasks, last) = (edges.len().div_ceil(SHARE) as u32, edges.len() - 1);
        // Each line's loads are in flight together. A share that is short repeats the last edge.
        let targets: [u32; SHARE] =
            core::array::from_fn(|turn| edges[((own + turn as u32 * tasks) as usize).min(last)]);
        let last = targets.iter().fold(0, |last, target| last.max(*target)) as usize;
        let depths = task.cells(network.depths).slice(0..last + 1);
        let place = |turn: usize| (targets[turn] as usize).min(last);
        let seen: [u32; SHARE] = core::array::from_fn(|turn| depths.get(place(turn)));
        let claim =
            |turn: usize| if depth < seen[turn] { depths.fetch_min(place(turn), depth) } else { seen[turn] };
        let before: [u32; SHARE] = core::array::from_fn(claim);
        // A loop would stay rolled, and its arrays would live in local memory.
        macro_rules! each {
            ($parity:literal: $($turn:literal)*) => {{
                $(if before[$turn] == UNREACHED {
                    task.spawn::<Open<$parity>>(targets[$turn]);
                })*
            }};
        }
        if depth.is_multiple_of(2) { each!(0: 0 1 2 3) } else { each!(1: 0 1 2 3) }
    }
}

graph! {
    pub WideSearch {
        env: Network,
        procedures: [Open<0>, Open<1>, Follow],
        phases: [[Open<0>, Follow], [Open<1>, Follow]],
        registers: 128,
    }
}
