//! Divides waiting tasks among devices.

use swingletree_device::abi::Span;
use swingletree_device::api::{GraphInfo, ProcedureInfo};

use super::bytes::field;
use super::tasks::{TaskSet, Tasks, indices, set_indices};

/// Splits the tasks in proportion to `weights`, interleaving old and new ones. Share 0 stays on this
/// device. It gets at least one task, unless the device `has_more` besides these.
pub fn split(set: TaskSet, graph_info: &GraphInfo, weights: &[u32], has_more: bool) -> Vec<TaskSet> {
    let mut picker = SharePicker::new(weights, has_more);
    let mut shares = vec![TaskSet::default(); weights.len()];
    for tasks in &set.plain {
        let info = &graph_info.procedures[tasks.procedure as usize];
        if info.is_range() {
            split_ranges(info, tasks, &mut picker, &mut shares);
            continue;
        }
        for (slot, share) in tasks.slots.iter().zip(picker.pick(tasks.slots.len())) {
            shares[share].push(tasks.procedure, slot);
        }
    }
    for (share, task) in picker.pick(set.packed.len()).into_iter().zip(set.packed) {
        shares[share].packed.push(task);
    }
    for (share, part) in picker.pick(set.parts.len()).into_iter().zip(set.parts) {
        shares[share].parts.push(part);
    }
    shares
}

/// A range that has a good part of all the indices is cut, and the others move whole.
fn split_ranges(info: &ProcedureInfo, tasks: &Tasks, picker: &mut SharePicker, shares: &mut [TaskSet]) {
    let len = |slot| u128::from(indices(info, slot).end - indices(info, slot).start);
    let large = (tasks.slots.iter().map(len).sum::<u128>() / (4 * shares.len() as u128)).max(2);
    for (slot, share) in tasks.slots.iter().zip(picker.pick(tasks.slots.len())) {
        // The word after the indices names the frame of a join that waits for the range, which cannot move.
        if field::<u32>(slot, 4 * (info.span_word + Span::WORDS) as usize) != 0 {
            shares[0].push(tasks.procedure, slot);
        } else if len(slot) < large {
            shares[share].push(tasks.procedure, slot);
        } else {
            let first = indices(info, slot).start;
            let (mut piece, mut start) = (slot.to_vec(), first);
            for (share, bound) in shares.iter_mut().zip(&picker.bounds) {
                let end = first + (len(slot) * bound).div_ceil(picker.total) as u64;
                if end > start {
                    set_indices(info, &mut piece, start..end);
                    share.push(tasks.procedure, &piece);
                }
                start = end;
            }
        }
    }
}

/// Assigns tasks to shares by the multiples of the golden ratio, which spread any run of tasks evenly.
struct SharePicker {
    /// The sums of the weights up to each share, and of all.
    bounds: Vec<u128>,
    total: u128,
    /// The multiple for the next task. Multiple 0 falls in share 0.
    next: u64,
}

impl SharePicker {
    fn new(weights: &[u32], skips_first: bool) -> Self {
        let (mut bounds, mut total) = (Vec::new(), 0);
        for &weight in weights {
            total += u128::from(weight);
            bounds.push(total);
        }
        Self { bounds, total, next: skips_first.into() }
    }

    /// The shares of `count` tasks, oldest first. The newest is picked first, so this device keeps what it
    /// was working on.
    fn pick(&mut self, count: usize) -> Vec<usize> {
        let first = self.next;
        self.next += count as u64;
        let share = |multiple: u64| {
            let point = (u128::from(multiple.wrapping_mul(0x9e37_79b9_7f4a_7c15)) * self.total) >> 64;
            self.bounds.partition_point(|bound| *bound <= point)
        };
        (first..self.next).rev().map(share).collect()
    }
}
