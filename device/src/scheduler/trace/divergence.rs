//! How unequal the tasks of a batch are.
//!
//! A clock cannot tell. A lane that leaves a loop early is held at the loop's end, and reads the same time as the
//! slowest. So each lane counts its own [steps](Hardware::steps), and now and then the warp compares them.

use core::cell::Cell;

use super::writer::procedure_totals;
use crate::abi::trace::total;
use crate::hardware::Hardware;
use crate::scheduler::sync::Warp;

/// Comparing the lanes takes some fifty instructions. That is little beside a batch of so many steps.
const MANY_STEPS: u32 = 4096;
/// Of the shorter batches, a GPU compares one in so many, which then weighs as much more.
const ODDS: u32 = 8;

#[derive(Default)]
pub struct Divergence {
    began: Cell<u32>,
    /// This lane's steps in the last batch. Zero if it had no task, or if the procedure's steps are not counted.
    steps: Cell<u32>,
    /// Over the time slice: the steps that lanes took, and would have taken had each matched its batch's longest.
    taken: Cell<f32>,
    longest: Cell<f32>,
}

impl Divergence {
    #[inline(always)]
    pub fn before_batch<H: Hardware>(&self) {
        self.began.set(H::start_steps());
    }

    #[inline(always)]
    pub fn after_batch<H: Hardware>(&self, has_task: bool) {
        let steps = H::steps().wrapping_sub(self.began.get());
        self.steps.set(if has_task { steps } else { 0 });
    }

    /// From all lanes: lets the last batch stand for so many `batches`, or by a `random` choice skips it.
    #[inline(always)]
    pub fn sample<H: Hardware>(&self, warp: Warp<'_, H>, batches: u32, random: u32) {
        let (steps, odds) = (self.steps.get(), if H::HOOKS.is_some() { 1 } else { ODDS });
        let least = if random.is_multiple_of(odds) { 1 } else { MANY_STEPS };
        if warp.any((batches != 0) & (steps >= least)) {
            let lanes = warp.ballot(steps != 0).count_ones();
            let [sum, most] = warp.reduce([steps as f32; 2], |a, b| [a[0] + b[0], a[1].max(b[1])]);
            let weight = (batches * if most < MANY_STEPS as f32 { odds } else { 1 }) as f32;
            self.taken.set(self.taken.get() + weight * sum);
            self.longest.set(self.longest.get() + weight * lanes as f32 * most);
        }
    }

    /// From all lanes, after a time slice of the procedure `id`.
    #[inline(always)]
    pub fn record<H: Hardware>(&self, warp: Warp<'_, H>, id: u32) {
        #[inline(never)]
        fn record<H: Hardware>(warp: Warp<'_, H>, id: u32, taken: f32, longest: f32) {
            let totals = procedure_totals(warp, id);
            totals.add(total::STEPS, taken as u64);
            totals.add(total::LONGEST_STEPS, longest as u64);
        }
        let (taken, longest) = (self.taken.take(), self.longest.take());
        if H::lane() == 0 && longest != 0.0 {
            record(warp, id, taken, longest);
        }
    }
}
