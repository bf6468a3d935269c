//! A task's threads, in the form that the propagators take.

use bytemuck::Pod;
use swingletree::{Cells, Group};

use crate::graph::lanes::Lanes;

/// The threads of a task, as [`Lanes`].
pub struct TaskGroup<'a, T>(&'a T);

impl<'a, T: Group> TaskGroup<'a, T> {
    #[inline(always)]
    pub fn of(task: &'a T) -> Self {
        Self(task)
    }

    /// Runs `work` on the first lane, and gives all of them its result.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn on_first_lane<R: Pod>(&self, work: impl FnOnce() -> R) -> R {
        Self(self.0).broadcast(if self.lane() == 0 { work() } else { R::zeroed() })
    }

    /// Sets the first `len` cells of `to`, once every lane has finished with what they held.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn fill<V: Pod>(&self, to: Cells<'_, V>, len: u32, value: impl Fn(usize) -> V) {
        self.0.sync();
        for index in self.strided(0, len) {
            to.set(index as usize, value(index as usize));
        }
        self.0.sync();
    }
}

impl<T: Group> Lanes for TaskGroup<'_, T> {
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
