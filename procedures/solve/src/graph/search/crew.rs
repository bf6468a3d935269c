//! A task's threads, in the form that the propagators take.

use bytemuck::Pod;
use swingletree::{Cells, Group};

use crate::graph::Lanes;
use crate::graph::lanes::Teamwork;

/// The threads of a task.
pub struct Crew<'a, T>(pub &'a T);

impl<T: Group> Crew<'_, T> {
    /// Runs `work` on the first lane, and gives all of them its result.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn lead<R: Pod>(&self, work: impl FnOnce() -> R) -> R {
        Crew(self.0).broadcast(if self.lane() == 0 { work() } else { R::zeroed() })
    }

    /// Sets the first `len` cells of `to`, once every lane has finished with what they held.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn fill<V: Pod>(&self, to: Cells<'_, V>, len: u32, value: impl Fn(usize) -> V) {
        self.0.sync();
        for index in self.share(0, len) {
            to.set(index as usize, value(index as usize));
        }
        self.0.sync();
    }
}

impl<T: Group> Lanes for Crew<'_, T> {
    #[inline(always)]
    fn lane(&self) -> u32 {
        self.0.lane()
    }

    #[inline(always)]
    fn size(&self) -> u32 {
        self.0.size()
    }

    #[inline(always)]
    fn sync(&mut self) {
        self.0.sync();
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn any(&mut self, vote: bool) -> bool {
        self.0.sync();
        self.0.any(vote)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn broadcast<V: Pod>(&mut self, value: V) -> V {
        self.0.sync();
        self.0.broadcast(value)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn reduce<V: Pod>(&mut self, value: V, merge: impl Fn(V, V) -> V) -> V {
        self.0.sync();
        self.0.reduce(value, merge)
    }
}
