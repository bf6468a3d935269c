//! Procedures of 256, 32, 8 and 1 threads that spawn each other in a cycle, of which one pass is a
//! turn. Each width runs the same number of threads in all, and each turn has 16 times the tasks of the last.

use bytemuck::{Pod, Zeroable};
use swingletree::{Procedure, Task, Threads, graph};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Turn {
    /// The turns still to come.
    pub left: u32,
    /// The number of this task's first thread, among the 256 of the team that it descends from.
    pub first: u32,
}

/// Adds the numbers of the task's threads to the total, by a reduction.
#[inline(always)]
fn add_up<P: Procedure<Graph = Mixed>>(turn: Turn, task: &impl Task<P>) {
    let sum = task.reduce(turn.first + task.lane(), |a, b| a + b);
    task.accumulate(if task.lane() == 0 { sum.into() } else { 0 });
}

macro_rules! splits {
    ($($name:ident: $threads:literal => $child:ident: $each:literal;)*) => {$(
        pub struct $name;

        impl Procedure for $name {
            type Graph = Mixed;
            type Payload = Turn;
            type Scratch = ();
            const THREADS: Threads = Threads::exactly($threads);

            fn run(turn: Turn, task: &impl Task<Self>) {
                add_up(turn, task);
                if task.lane().is_multiple_of($each) {
                    task.spawn::<$child>(Turn { first: turn.first + task.lane(), ..turn });
                }
            }
        }
    )*};
}

splits! {
    Team: 256 => Warp: 32;
    Warp: 32 => Octet: 8;
    Octet: 8 => Solo: 1;
}

pub struct Solo;

impl Procedure for Solo {
    type Graph = Mixed;
    type Payload = Turn;
    type Scratch = ();

    fn run(turn: Turn, task: &impl Task<Self>) {
        add_up(turn, task);
        if turn.left != 0 && turn.first.is_multiple_of(16) {
            task.spawn::<Team>(Turn { left: turn.left - 1, first: 0 });
        }
    }
}

graph! { pub Mixed { totals: u64, procedures: [Solo, Octet, Warp, Team], registers: 80 } }
