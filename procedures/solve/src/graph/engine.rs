//! Propagation to a fixpoint.
//!
//! A round turns the pending events into woken propagators, then runs the narrow ones, a lane each.
//! Only when no early one is awake do the late ones run, and after them the wide ones, one at a time on
//! the whole group.

use core::ops::Range;

use super::lanes::Teamwork;
use super::{Cells, Lanes, Layout, Space, View};

/// How a propagation ended.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Outcome {
    /// No propagator has anything left to remove.
    Stable,
    /// The node has no solution. Its cells must be replaced before going on.
    Failed {
        /// The propagator that found out, unless a decision or a race between two emptied the domain.
        culprit: Option<u32>,
    },
    /// The rounds ran out. Another call carries on from here.
    Unfinished,
}

const NOBODY: u32 = u32::MAX;

impl<C: Cells> Space<'_, C> {
    /// Runs the propagators that changes have woken, for at most `rounds` rounds. The limit is there
    /// because `x < y` and `y < x` take as many rounds as the domains have values.
    ///
    /// Adds the propagators that this lane ran to `runs`; a wide one counts on lane 0.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn propagate(&mut self, lanes: &mut impl Lanes, rounds: u32, runs: &mut u64) -> Outcome {
        let layout = self.program.layout;
        let mut culprit = NOBODY;
        lanes.sync();
        for _ in 0..rounds {
            let events = layout.woken - layout.events;
            let mut busy = self.deal(lanes, 0..events, Self::take_events, Self::handle);
            if !lanes.any(self.failed) {
                busy |=
                    self.run_narrow(lanes, runs, &mut culprit) || self.run_wide(lanes, runs, &mut culprit);
            }
            if lanes.any(self.failed) {
                let first = lanes.reduce(culprit, u32::min);
                return Outcome::Failed { culprit: (first != NOBODY).then_some(first) };
            }
            if !busy {
                return Outcome::Stable;
            }
        }
        Outcome::Unfinished
    }

    /// Whether a propagator is entailed at this node and all below it.
    #[inline(always)]
    pub fn is_retired(&self, index: u32) -> bool {
        (self.cells.get(self.program.layout.retired + index / 32) >> (index % 32)) & 1 == 1
    }

    /// No lane sets bits while they are being taken, so a read and a write do for an exchange.
    #[inline(always)]
    fn take(&self, cell: u32) -> u32 {
        let bits = self.cells.get(cell);
        if bits != 0 {
            self.cells.set(cell, 0);
        }
        bits as u32
    }

    #[inline(always)]
    fn take_events(&self, cell: u32) -> u32 {
        self.take(self.program.layout.events + cell)
    }

    #[inline(always)]
    fn take_woken(&self, cell: u32) -> u32 {
        let layout = &self.program.layout;
        self.take(layout.woken + cell) & !(self.cells.get(layout.retired + cell) as u32)
    }

    /// Takes the bits of some cells and spreads them evenly over the lanes, however they are
    /// clustered. Says whether there were any.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn deal(
        &mut self,
        lanes: &mut impl Lanes,
        Range { start: mut first, end: cells }: Range<u32>,
        take: impl Fn(&Self, u32) -> u32,
        mut work: impl FnMut(&mut Self, u32),
    ) -> bool {
        let queue = self.program.layout.queue;
        let (mut queued, mut found) = (0, false);
        let (mut cell, mut bits, mut waiting) = (0, 0, 0);
        loop {
            // Gather until the queue is full or the cells are used up.
            while queued < Layout::QUEUE && (waiting > 0 || first < cells) {
                if waiting == 0 {
                    cell = first + lanes.lane();
                    bits = if cell < cells { take(self, cell) } else { 0 };
                    first += lanes.size();
                    if !lanes.any(bits != 0) {
                        continue;
                    }
                }
                let (before, total) = lanes.scan(bits.count_ones());
                let mut place = queued + before;
                while bits != 0 && place < Layout::QUEUE {
                    self.cells.set(queue + place, (cell * 32 + bits.trailing_zeros()) as i32);
                    bits &= bits - 1;
                    place += 1;
                }
                waiting = (queued + total).saturating_sub(Layout::QUEUE);
                queued += total - waiting;
            }
            if queued == 0 {
                return found;
            }
            lanes.sync();
            for place in lanes.share(queue, queued) {
                if !self.failed {
                    work(self, self.cells.get(place) as u32);
                }
            }
            if lanes.any(self.failed) {
                return true;
            }
            (queued, found) = (0, true);
        }
    }

    /// Checks that the event's variable has a value left, moves its bounds off holes, and wakes its watchers.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn handle(&mut self, event: u32) {
        let layout = &self.program.layout;
        let is_bound = event < 2 * layout.variables;
        let variable = if is_bound { event / 2 } else { event - layout.hole_event(1) + 1 };
        let view = View::of(2 * variable);
        let (min, max) = self.bounds(view);
        if min > max {
            self.failed = true;
            return;
        }
        if self.has_holes(view) {
            let (low, high) = (self.skip_holes(view), self.skip_holes(-view));
            if is_bound && if event == view.slot { low } else { high } {
                // That has raised this event again.
                return;
            }
        }
        self.wake(event);
        if is_bound && min == max {
            self.wake(self.program.layout.fixed_event(variable));
        }
    }

    #[inline(always)]
    fn wake(&self, event: u32) {
        let starts = self.program.watch_starts;
        let (start, end) = (starts[event as usize], starts[event as usize + 1]);
        for watch in &self.program.watches[start as usize..end as usize] {
            self.cells.or(watch.cell, watch.bits);
        }
    }

    /// Runs the woken early propagators, or else the late ones, and says whether there were any.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run_narrow(&mut self, lanes: &mut impl Lanes, runs: &mut u64, culprit: &mut u32) -> bool {
        let (mut start, mut end) = (0, self.program.layout.early_cells);
        loop {
            let found = self.deal(
                lanes,
                start..end,
                Self::take_woken,
                #[inline(always)]
                |space, index| {
                    *runs += 1;
                    let entailed = space.enforce_alone(&space.program.propagators[index as usize]);
                    space.record(index, entailed, culprit);
                },
            );
            (start, end) = (end, self.program.layout.narrow_cells);
            if found || start == end {
                return found;
            }
        }
    }

    /// Runs each woken wide propagator once, and says whether there were any.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run_wide(&mut self, lanes: &mut impl Lanes, runs: &mut u64, culprit: &mut u32) -> bool {
        let layout = self.program.layout;
        let mut found = false;
        for cell in layout.narrow_cells..layout.narrow_cells + layout.wide_cells {
            let mut bits = lanes.union(if lanes.lane() == 0 { self.take_woken(cell) } else { 0 });
            found |= bits != 0;
            while bits != 0 {
                *runs += u64::from(lanes.lane() == 0);
                let index = cell * 32 + bits.trailing_zeros();
                let entailed = self.enforce_together(lanes, &self.program.propagators[index as usize]);
                self.record(index, entailed && lanes.lane() == 0, culprit);
                if lanes.any(self.failed) {
                    return true;
                }
                bits &= bits - 1;
            }
        }
        found
    }

    #[inline(always)]
    fn record(&self, index: u32, entailed: bool, culprit: &mut u32) {
        if self.failed {
            *culprit = index;
        } else if entailed {
            self.cells.or(self.program.layout.retired + index / 32, 1 << (index % 32));
        }
    }
}
