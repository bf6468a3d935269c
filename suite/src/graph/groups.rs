//! Tasks of every width, which check each group operation against a plain loop.

use core::marker::PhantomData;

use swingletree::{Cells, Graph, Group, Procedure, Task, graph};

use super::{Block, Exactly, Ids, Preferably, Setup, Width, hash, mark};

/// A graph of probes that spawn each other.
pub trait Family: Graph<Env = Setup, Totals = u64> {
    fn spawn_any<P: Procedure<Graph = Self>>(task: &impl Task<P>, choice: u32, ids: Ids);
}

/// Makes every check, in an order of its own, so that its neighbours are on other paths. With no
/// ids it returns at once, so that they are idle.
pub struct Probe<G, W>(PhantomData<(G, W)>);

impl<G: Family, W: Width> Procedure for Probe<G, W> {
    type Graph = G;
    type Payload = Ids;
    type Scratch = W::Cells;
    const THREADS: swingletree::Threads = W::THREADS;

    fn run(ids: Ids, task: &impl Task<Self>) {
        if ids.is_empty() {
            return;
        }
        let salt = hash(ids.first, task.env().seed);
        assert!(W::allows(task.size()) && task.lane() < task.size());
        for turn in 0..4 {
            match (salt % 4 + turn) % 4 {
                0 => check_votes(task, salt),
                1 => check_shuffles(task, salt),
                2 => check_scans(task, salt),
                _ => check_scratch(task, task.scratch(), salt),
            }
        }
        mark(task, ids.first);
        for (side, part) in (0..).zip(ids.rest().cut(salt)) {
            if task.lane() == hash(salt, side) % task.size() {
                task.accumulate(1);
                G::spawn_any(task, hash(side, salt), part);
            }
        }
    }
}

#[inline(always)]
fn check_votes(group: &impl Group, salt: u32) {
    // Some tasks vote all one way.
    let vote = |lane| hash(salt, lane) % 8 < hash(salt, 8) % 9;
    let (lane, size) = (group.lane(), group.size());
    let (mut count, mut before, mut first, mut bits) = (0, 0, None, 0);
    for other in (0..size).rev().filter(|other| vote(*other)) {
        count += 1;
        before += u32::from(other < lane);
        first = Some(other);
        bits |= u32::from(other / 32 == lane / 32) << (other % 32);
    }
    let ballot = group.ballot(vote(lane));
    assert!((ballot.count(), ballot.before(), ballot.first(), ballot.bits()) == (count, before, first, bits));
    assert!(group.any(vote(lane)) == (count != 0));
    assert!(group.all(vote(lane)) == (count == size));
    assert!(group.count(vote(lane)) == count);
}

#[inline(always)]
fn check_shuffles(group: &impl Group, salt: u32) {
    let value = |lane| [hash(salt, lane) as u16, lane as u16, hash(lane, salt) as u16];
    let (lane, from) = (group.lane(), hash(group.lane(), salt));
    assert!(group.shuffle(value(lane), from) == value(from % group.size()));
    assert!(group.broadcast(hash(salt, lane)) == hash(salt, 0));
}

#[inline(always)]
fn check_scans(group: &impl Group, salt: u32) {
    // Composing linear maps is associative but not commutative, so the order of the lanes shows.
    let compose = |[a, b]: [u32; 2], [c, d]: [u32; 2]| [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)];
    let value = |lane| [hash(salt, lane) | 1, hash(lane, salt)];
    let up_to = |end| (0..end).map(value).fold([1, 0], compose);
    assert!(group.scan(value(group.lane()), compose) == up_to(group.lane() + 1));
    assert!(group.reduce(value(group.lane()), compose) == up_to(group.size()));
}

/// Fills the cells, and has each thread read what another wrote.
#[inline(always)]
pub fn check_scratch(group: &impl Group, cells: Cells<'_, u32>, salt: u32) {
    let own = || (group.lane() as usize..cells.len()).step_by(group.size() as usize);
    own().for_each(|index| cells.set(index, hash(salt, index as u32)));
    group.sync();
    for index in own().map(|index| cells.len() - 1 - index) {
        assert!(cells.fetch_add(index, 1) == hash(salt, index as u32));
    }
    group.sync();
    own().for_each(|index| assert!(cells.get(index) == hash(salt, index as u32).wrapping_add(1)));
}

macro_rules! family {
    ($graph:ident: $($width:ty),+) => {
        impl Family for $graph {
            #[inline(always)]
            fn spawn_any<P: Procedure<Graph = Self>>(task: &impl Task<P>, choice: u32, ids: Ids) {
                let mut turns = 0..;
                let choice = Some(choice as usize % [$(<$width>::THREADS),+].len());
                $(if turns.next() == choice {
                    task.spawn::<Probe<Self, $width>>(ids);
                })+
            }
        }

        graph! { pub $graph { env: Setup, totals: u64, procedures: [$(Probe<$graph, $width>),+] } }
    };
}

family!(Narrow: Exactly<1>, Exactly<2>, Exactly<3>, Exactly<8>, Exactly<11>, Preferably<16>, Exactly<17>, Exactly<32>);
family!(Teams: Exactly<1>, Exactly<5>, Exactly<64>, Exactly<96>, Preferably<128>, Block);
family!(Widest: Preferably<512>, Exactly<1024>);
