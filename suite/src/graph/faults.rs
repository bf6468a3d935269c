//! Trees in which one task makes a mistake.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use swingletree::{Procedure, Task, Threads, graph};

use super::{Exactly, Ids, Setup, Width, hash, mark};

/// One thread of the task panics.
pub const PANIC: u32 = 0;
/// All of them do.
pub const ALL_PANIC: u32 = 1;
pub const BAD_INDEX: u32 = 2;
/// One thread returns before a `sync`.
pub const LEAVE: u32 = 3;
/// One thread votes while the others `sync`.
pub const DISAGREE: u32 = 4;
/// The message has values.
pub const VALUES: u32 = 5;
/// All threads of one warp return before a `sync`.
pub const WARP_LEAVES: u32 = 6;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Plot {
    pub ids: Ids,
    pub mistake: u32,
}

/// A task whose number is `knob` makes the mistake. The others spawn tasks of every width.
pub struct Blunder<W>(PhantomData<W>);

impl<W: Width> Procedure for Blunder<W> {
    type Graph = Faults;
    type Payload = Plot;
    type Scratch = ();
    const THREADS: Threads = W::THREADS;

    fn run(Plot { ids, mistake }: Plot, task: &impl Task<Self>) {
        let Setup { marks, knob, seed, .. } = *task.env();
        let culprit = hash(seed, mistake) % task.size();
        let is_culprit = match mistake {
            ALL_PANIC => true,
            WARP_LEAVES => task.lane() / 32 == culprit / 32,
            _ => task.lane() == culprit,
        };
        if ids.first == knob && is_culprit {
            match mistake {
                BAD_INDEX => task.cells(marks).set(marks.len(), 1),
                VALUES => panic!("mistake {mistake:>3} of task {0}, {0:x}", ids.first),
                LEAVE | WARP_LEAVES => return,
                DISAGREE => _ = task.any(true),
                _ => panic!("on purpose"),
            }
        }
        task.sync();
        assert!(task.reduce(1, |a, b| a + b) == task.size());
        mark(task, ids.first);
        for ids in ids.subtrees(seed).filter(|_| task.lane() == 0) {
            match hash(ids.first, seed) % 8 {
                0 => task.spawn::<Blunder<Exactly<64>>>(Plot { ids, mistake }),
                1 => task.spawn::<Blunder<Exactly<96>>>(Plot { ids, mistake }),
                2 | 3 => task.spawn::<Blunder<Exactly<6>>>(Plot { ids, mistake }),
                _ => task.spawn::<Blunder<Exactly<1>>>(Plot { ids, mistake }),
            }
        }
    }
}

graph! {
    pub Faults {
        env: Setup,
        procedures: [Blunder<Exactly<1>>, Blunder<Exactly<6>>, Blunder<Exactly<64>>, Blunder<Exactly<96>>],
    }
}
