//! Propagation to a fixpoint.
//!
//! A round has two stages. The first handles the pending events, which schedules the propagators that watch
//! them. The second runs the scheduled propagators of the cheapest class that has any:
//!
//! 1. the narrow ones that are required, each on one lane;
//! 2. the narrow ones that are optional, likewise;
//! 3. the wide ones, one at a time on all lanes.
//!
//! On a GPU this loop is bound by the fetching of its instructions. So the events and the narrow propagators
//! go through one copy of the same code, which makes as few collective calls as it can.

use super::cells::Cells;
use super::lanes::Lanes;
use super::program::{Layout, Propagator, View};
use super::propagators;
use super::scan::{self, Scan};
use super::space::Space;

/// How a propagation ended.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Outcome {
    /// No propagator has anything left to remove.
    Stable,
    /// The node has no solution. Its cells must be replaced before going on.
    Failed {
        /// The propagator that found out, unless a decision or a race between two emptied the domain.
        conflict: Option<u32>,
    },
    /// The rounds ran out. Another call carries on from here.
    Unfinished,
}

const NO_CONFLICT: u32 = u32::MAX;

/// The stages, cheapest first.
const EVENTS: u32 = 0;
const REQUIRED: u32 = 1;
const OPTIONAL: u32 = 2;
const WIDE: u32 = 3;

/// What a stage found to do.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Idle,
    Busy,
    Failed,
}

/// Whether a propagator holds at this node and all below it, whatever values are chosen.
pub fn is_entailed(space: &Space<'_, impl Cells>, index: u32) -> bool {
    (space.cells().get(space.program().layout.entailed + index / 32) >> (index % 32)) & 1 == 1
}

/// One lane's state during one propagation.
pub struct Engine<'e, 'a, C> {
    space: &'e mut Space<'a, C>,
    runs_optional: bool,
    runs: &'e mut u64,
    /// The propagator that failed on this lane, or [`NO_CONFLICT`].
    conflict: u32,
    /// What the queue's counter held when the queue was last empty. The counter only grows, since resetting
    /// it would take another barrier.
    queue_base: u32,
}

impl<'e, 'a, C: Cells> Engine<'e, 'a, C> {
    /// `runs_optional` must be the same on all lanes. The propagators that this lane runs are added to `runs`;
    /// a wide one counts on lane 0.
    #[inline(always)]
    pub fn new(space: &'e mut Space<'a, C>, runs_optional: bool, runs: &'e mut u64) -> Self {
        Self { space, runs_optional, runs, conflict: NO_CONFLICT, queue_base: 0 }
    }

    /// Runs at most `rounds` rounds. All lanes call it, and get the same outcome. The limit is there
    /// because `x < y` and `y < x` take as many rounds as the domains have values.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn propagate(mut self, lanes: &mut impl Lanes, mut rounds: u32) -> Outcome {
        if lanes.lane() == 0 {
            self.cells().set(self.counter(), 0);
        }
        lanes.sync();
        // No class before `next` has a scheduled propagator.
        let (mut stage, mut next) = (EVENTS, REQUIRED);
        loop {
            let progress =
                if stage == WIDE { self.run_wide(lanes) } else { self.run_through_queue(lanes, stage) };
            match progress {
                Progress::Failed => {
                    let first = lanes.reduce(self.conflict, u32::min);
                    return Outcome::Failed { conflict: (first != NO_CONFLICT).then_some(first) };
                }
                Progress::Busy if stage == EVENTS => next = REQUIRED,
                Progress::Busy if rounds <= 1 => return Outcome::Unfinished,
                Progress::Busy => {
                    (stage, rounds) = (EVENTS, rounds - 1);
                    continue;
                }
                Progress::Idle => {}
            }
            next += u32::from(next == OPTIONAL && !self.may_run_optional());
            next += u32::from(next == WIDE && !self.may_run_wide());
            if next > WIDE {
                return Outcome::Stable;
            }
            (stage, next) = (next, next + 1);
        }
    }

    /// The engine's cells follow from the layout and the watches, which the host has validated.
    #[inline(always)]
    fn cells(&self) -> C {
        self.space.cells().prechecked()
    }

    #[inline(always)]
    fn layout(&self) -> &'a Layout {
        &self.space.program().layout
    }

    #[inline(always)]
    fn propagator(&self, index: u32) -> &'a Propagator {
        let program = self.space.program();
        program.get(&program.propagators, index)
    }

    #[inline(always)]
    fn may_run_optional(&self) -> bool {
        self.runs_optional && self.layout().required_cells < self.layout().narrow_cells
    }

    /// The optional ones come last, so if the first wide propagator is optional, then all are.
    #[inline(always)]
    fn may_run_wide(&self) -> bool {
        let layout = self.layout();
        layout.wide_cells > 0
            && (self.runs_optional || !self.propagator(32 * layout.narrow_cells).is_optional())
    }

    /// The cell that counts what lanes have put into the queue.
    #[inline(always)]
    fn counter(&self) -> u32 {
        self.layout().queue + Layout::QUEUE - 1
    }

    /// Clears a cell of events or of scheduled propagators, and returns its bits, less those of entailed ones.
    /// No lane sets bits while they are being taken, so a read and a write do for an exchange.
    #[inline(always)]
    fn take(&self, stage: u32, cell: u32) -> u32 {
        let layout = self.layout();
        let at = cell + if stage == EVENTS { layout.events } else { layout.scheduled };
        let bits = self.cells().get(at) as u32;
        if bits == 0 {
            return 0;
        }
        self.cells().set(at, 0);
        if stage == EVENTS { bits } else { bits & !(self.cells().get(layout.entailed + cell) as u32) }
    }

    /// Handles the pending events, or runs the scheduled narrow propagators of a class. Lanes first copy the
    /// numbers of the set bits into the queue, and then take equal parts of it, so that the work is even
    /// however the bits are clustered.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run_through_queue(&mut self, lanes: &mut impl Lanes, stage: u32) -> Progress {
        const PLACES: u32 = Layout::QUEUE - 1;
        let layout = self.layout();
        // The scan counts cells from the first of the events, and `origin` is the first of this stage's bitmap.
        let scheduled = layout.scheduled - layout.events;
        let (origin, start, end) = match stage {
            EVENTS => (0, 0, scheduled),
            REQUIRED => (scheduled, 0, layout.required_cells),
            _ => (scheduled, layout.required_cells, layout.narrow_cells),
        };
        let mut scan = Scan::new(layout, lanes, origin + start, origin + end);
        let (mut cell, mut bits) = (scan.next(layout, self.cells()) - origin, 0);
        loop {
            // A lane that finds the queue full keeps its cell and its bits for the next pass.
            let mut has_work = self.space.has_failed();
            while cell < end {
                if bits == 0 {
                    bits = self.take(stage, cell);
                }
                if bits != 0 {
                    has_work = true;
                    let mut place =
                        self.cells().add(self.counter(), bits.count_ones()).wrapping_sub(self.queue_base);
                    while bits != 0 && place < PLACES {
                        self.cells().set(layout.queue + place, (cell * 32 + bits.trailing_zeros()) as i32);
                        (bits, place) = (bits & (bits - 1), place + 1);
                    }
                    if bits != 0 {
                        break;
                    }
                }
                cell = scan.next(layout, self.cells()) - origin;
            }
            if !lanes.any(has_work) {
                return Progress::Idle;
            }
            let queued = (self.cells().get(self.counter()) as u32).wrapping_sub(self.queue_base);
            self.queue_base = self.queue_base.wrapping_add(queued);
            for place in lanes.strided(layout.queue, queued.min(PLACES)) {
                let index = self.cells().get(place) as u32;
                if self.space.has_failed() {
                    break;
                } else if stage == EVENTS {
                    self.handle(index);
                } else {
                    let entailed = propagators::run_narrow(self.space, self.propagator(index));
                    *self.runs += 1;
                    self.record(index, entailed);
                }
            }
            if lanes.any(self.space.has_failed()) {
                return Progress::Failed;
            }
            if queued <= PLACES {
                return Progress::Busy;
            }
        }
    }

    /// Checks that the event's variable has a value left, moves its bounds off holes, and schedules the
    /// propagators that watch it.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn handle(&mut self, event: u32) {
        let layout = self.layout();
        let is_bound = event < 2 * layout.variables;
        let variable = if is_bound { event / 2 } else { event - layout.hole_event(1) + 1 };
        let view = self.space.checked(View::of(2 * variable));
        let (min, max) = self.space.bounds(view);
        // No value is lost while events are handled, so all lanes with this variable find the same bounds.
        let (least, most) = self.space.bounds_off_holes(variable, (min, max));
        if least > most {
            self.space.fail_if(true);
            return;
        }
        if least != min {
            self.cells().max(view.slot, least as i32);
        }
        if most != max {
            self.cells().max((-view).slot, -most as i32);
        }
        // A bit for each change: 0 the lower bound, 1 the upper bound, 2 a hole, 3 only one value is left.
        let mut changes = 1 << if is_bound { event % 2 } else { 2 };
        changes |= u32::from(least != min) | u32::from(most != max) << 1 | u32::from(least == most) << 3;
        while changes != 0 {
            self.schedule_watchers(match changes.trailing_zeros() {
                2 => event,
                3 => layout.fixed_event(variable),
                side => view.slot + side,
            });
            changes &= changes - 1;
        }
    }

    #[inline(always)]
    fn schedule_watchers(&self, event: u32) {
        let starts = self.space.program().watch_starts;
        for index in starts[event]..starts[event + 1] {
            let watch = self.space.program().watches[index];
            self.cells().or(watch.cell, watch.bits);
            scan::mark(self.layout(), self.cells(), watch.cell - self.layout().events);
        }
    }

    /// Runs each scheduled wide propagator once.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run_wide(&mut self, lanes: &mut impl Lanes) -> Progress {
        let layout = self.layout();
        let mut progress = Progress::Idle;
        for cell in layout.narrow_cells..layout.narrow_cells + layout.wide_cells {
            let mut bits = lanes.broadcast(if lanes.lane() == 0 { self.take(WIDE, cell) } else { 0 });
            while bits != 0 {
                let index = cell * 32 + bits.trailing_zeros();
                bits &= bits - 1;
                let propagator = self.propagator(index);
                if !self.runs_optional && propagator.is_optional() {
                    continue;
                }
                let entailed = propagators::run_wide(self.space, lanes, propagator);
                *self.runs += u64::from(lanes.lane() == 0);
                self.record(index, entailed && lanes.lane() == 0);
                if lanes.any(self.space.has_failed()) {
                    return Progress::Failed;
                }
                progress = Progress::Busy;
            }
        }
        progress
    }

    #[inline(always)]
    fn record(&mut self, index: u32, entailed: bool) {
        if self.space.has_failed() {
            self.conflict = index;
        } else if entailed {
            self.cells().or(self.layout().entailed + index / 32, 1 << (index % 32));
        }
    }
}
