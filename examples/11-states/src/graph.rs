use bytemuck::{Pod, Zeroable};
use swingletree::math::Bits;
use swingletree::{Input, Payload, Set, Task, Vector, graph, procedure};

/// It applies where the bits of `mask` have `value`, and changes the bits of `flip`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rule {
    pub mask: u64,
    pub value: u64,
    pub flip: u64,
}

#[derive(Clone, Copy, Payload)]
pub struct Search {
    pub rules: Input<Rule>,
    pub seen: Set<u64>,
    /// Each state and the place here of its parent, level after level.
    pub queue: Vector<[u64; 2]>,
}

#[procedure(Explore)]
pub fn start(state: u64, task: &impl Task) {
    task.set(task.env().seen).insert(state);
    task.vector(task.env().queue).push([state, 0]);
    task.join::<Level>(0, 0);
}

/// Expands what the last level has queued, and then runs again. After the last, it retraces a deadlock.
#[procedure(Explore, kind = Continuation)]
pub fn level(first: u64, task: &impl Task) {
    let end = task.vector(task.env().queue).len() as u64;
    if first < end {
        task.spawn_range_then::<Expand>((), first..end, task.join::<Level>(end, 1).done());
    } else if task.best() != i64::MAX {
        task.spawn::<Retrace>(task.best() as u64);
    }
}

#[procedure(Explore, kind = Range)]
pub fn expand(task: &impl Task) {
    let (seen, queue) = (task.set(task.env().seen), task.vector(task.env().queue));
    let (place, mut transitions) = (task.index(), 0);
    let [state, _] = queue.get(place as usize);
    for rules in task.tables().rules.chunks(64) {
        // Three short loops keep the lanes together, where one with two tests in it would leave most idle.
        let enabled =
            rules.iter().rfold(0u64, |bits, rule| bits << 1 | u64::from(state & rule.mask == rule.value));
        let next = |rule: u32| state ^ rules[rule as usize].flip;
        let fresh =
            enabled.set_bits().fold(0, |bits, rule| bits | u64::from(seen.insert(next(rule))) << rule);
        queue.extend(fresh.set_bits().map(|rule| [next(rule), place]));
        transitions += u64::from(enabled.count_ones());
    }
    task.accumulate([transitions, (transitions == 0).into()]);
    // No deadlock is nearer than the first in the queue.
    if transitions == 0 {
        task.improve(place as i64);
    }
}

/// Sends the host each place and state on the way back to the first.
#[procedure(Explore)]
pub fn retrace(place: u64, task: &impl Task) {
    let [state, parent] = task.vector(task.env().queue).get(place as usize);
    task.emit([place, state]);
    if place != 0 {
        task.spawn::<Retrace>(parent);
    }
}

graph! {
    /// Its totals are the transitions and the deadlocks.
    pub Explore {
        env: Search, tables: { rules: [Rule] }, totals: [u64; 2], output: [u64; 2],
        procedures: [Start, Level, Expand, Retrace],
    }
}
