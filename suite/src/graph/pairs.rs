//! Joins whose frames are as small as can be.

use bytemuck::{Pod, Zeroable};
use swingletree::{Kind, Procedure, Reply, Task, graph};

use super::joins::CHAIN;
use super::{Ids, Setup, hash, mark};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Part {
    pub ids: Ids,
    pub sum: Reply<u32>,
}

/// Adds the wrapping sum of its ids to a field. Some joins await one reply, some two, and some three.
/// Some replies are shared.
pub struct Halve;

impl Procedure for Halve {
    type Graph = Pairs;
    type Payload = Part;
    type Scratch = ();

    fn run(Part { ids, sum }: Part, task: &impl Task<Self>) {
        let Setup { knob, seed, .. } = *task.env();
        if ids.is_empty() {
            return task.reply(sum.done(), ());
        }
        mark(task, ids.first);
        let [low, high] = if knob == CHAIN { [Ids::below(0), ids.rest()] } else { ids.rest().cut(seed) };
        let join = |replies| task.join::<Combine>(Halves { left: ids.first, right: 0, sum }, replies);
        let (left, right) = match if knob == CHAIN { u32::MAX } else { hash(seed, ids.first) % 16 } {
            0 => {
                let only = join(1).field(|halves| &halves.right);
                return task.spawn::<Self>(Part { ids: ids.rest(), sum: only });
            }
            1 if !sum.is_none() => {
                task.contribute(sum, ids.first);
                task.share(sum, 1);
                (sum, sum)
            }
            draw => {
                let join = join(2 + u32::from(draw == 2));
                if draw == 2 {
                    task.reply(join.done(), ());
                }
                (join.field(|halves| &halves.left), join.field(|halves| &halves.right))
            }
        };
        task.spawn::<Self>(Part { ids: low, sum: left });
        task.spawn::<Self>(Part { ids: high, sum: right });
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Halves {
    left: u32,
    right: u32,
    sum: Reply<u32>,
}

pub struct Combine;

impl Procedure for Combine {
    type Graph = Pairs;
    type Payload = Halves;
    type Scratch = ();
    const KIND: Kind = Kind::Continuation;

    fn run(Halves { left, right, sum }: Halves, task: &impl Task<Self>) {
        if sum.is_none() {
            task.accumulate(left.wrapping_add(right).into());
        }
        task.contribute(sum, left.wrapping_add(right));
        task.reply(sum.done(), ());
    }
}

/// Makes a chain of joins that wait for two replies. The last gets as many as the knob says.
pub struct Misanswer;

impl Procedure for Misanswer {
    type Graph = Pairs;
    type Payload = u32;
    type Scratch = ();

    fn run(later: u32, task: &impl Task<Self>) {
        let join = task.join::<Combine>(Halves::zeroed(), 2);
        (0..if later == 0 { task.env().knob } else { 2 }).for_each(|_| task.reply(join.done(), ()));
        if later != 0 {
            task.spawn::<Self>(later - 1);
        }
    }
}

graph! { pub Pairs { env: Setup, totals: u64, procedures: [Halve, Combine, Misanswer] } }
