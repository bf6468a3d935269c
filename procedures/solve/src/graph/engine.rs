//! Propagation to a fixpoint.
//!
//! Stages take turns. One turns the pending events into woken propagators. After it, the cheapest class of
//! propagators with any awake runs: the early narrow ones, a lane each; the late ones, likewise; or the wide
//! ones, one at a time on the whole group.
//!
//! On a GPU this loop is bound by the fetching of its instructions. So all stages but the last share their code,
//! and each makes as few collective calls as it can.

use super::lanes::Teamwork;
use super::{Cells, Lanes, Layout, Program, Space, View};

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

/// The stages, in the order in which they get a turn.
const EVENTS: u32 = 0;
const EARLY: u32 = 1;
const LATE: u32 = 2;
const WIDE: u32 = 3;

/// What a stage found to do.
#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Idle,
    Busy,
    Failed,
}

/// What one lane keeps track of during a propagation.
struct Ledger<'a> {
    runs: &'a mut u64,
    culprit: u32,
    /// The queue's counter, when the queue was last empty.
    dealt: u32,
}

impl<C: Cells> Space<'_, C> {
    /// Runs the propagators that changes have woken, for at most `rounds` rounds. The limit is there
    /// because `x < y` and `y < x` take as many rounds as the domains have values.
    ///
    /// Adds the propagators that this lane ran to `runs`; a wide one counts on lane 0.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn propagate(&mut self, lanes: &mut impl Lanes, mut rounds: u32, runs: &mut u64) -> Outcome {
        let mut ledger = Ledger { runs, culprit: NOBODY, dealt: 0 };
        if lanes.lane() == 0 {
            self.cells.set(self.counter(), 0);
        }
        lanes.sync();
        // No class before `next` has a propagator awake.
        let (mut stage, mut next) = (EVENTS, EARLY);
        loop {
            let turn = if stage == WIDE {
                self.run_wide(lanes, &mut ledger)
            } else {
                self.deal(lanes, stage, &mut ledger)
            };
            match turn {
                Turn::Failed => {
                    let first = lanes.reduce(ledger.culprit, u32::min);
                    return Outcome::Failed { culprit: (first != NOBODY).then_some(first) };
                }
                Turn::Busy if stage == EVENTS => next = EARLY,
                Turn::Busy if rounds <= 1 => return Outcome::Unfinished,
                Turn::Busy => {
                    (stage, rounds) = (EVENTS, rounds - 1);
                    continue;
                }
                Turn::Idle => {}
            }
            next += u32::from(next == LATE && !self.may_run_late());
            next += u32::from(next == WIDE && !self.may_run_wide());
            if next > WIDE {
                return Outcome::Stable;
            }
            (stage, next) = (next, next + 1);
        }
    }

    /// Whether a propagator is entailed at this node and all below it.
    #[inline(always)]
    pub fn is_retired(&self, index: u32) -> bool {
        (self.cells.get(self.program.layout.retired + index / 32) >> (index % 32)) & 1 == 1
    }

    #[inline(always)]
    fn may_run_late(&self) -> bool {
        self.is_thorough && self.program.layout.early_cells < self.program.layout.narrow_cells
    }

    /// If the first is optional, then all are.
    #[inline(always)]
    fn may_run_wide(&self) -> bool {
        let Program { layout, propagators, .. } = self.program;
        layout.wide_cells > 0 && (self.is_thorough || !propagators[32 * layout.narrow_cells].is_optional())
    }

    #[inline(always)]
    fn counter(&self) -> u32 {
        self.program.layout.queue + Layout::QUEUE - 1
    }

    /// Clears a cell of events or of woken propagators, and returns its bits, less those of retired ones.
    /// No lane sets bits while they are being taken, so a read and a write do for an exchange.
    #[inline(always)]
    fn take(&self, stage: u32, cell: u32) -> u32 {
        let layout = &self.program.layout;
        let at = cell + if stage == EVENTS { layout.events } else { layout.woken };
        let bits = self.cells.get(at) as u32;
        if bits == 0 {
            return 0;
        }
        self.cells.set(at, 0);
        if stage == EVENTS { bits } else { bits & !(self.cells.get(layout.retired + cell) as u32) }
    }

    /// Takes a stage's bits, and spreads their work evenly over the lanes, however they are clustered.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn deal(&mut self, lanes: &mut impl Lanes, stage: u32, ledger: &mut Ledger<'_>) -> Turn {
        const PLACES: u32 = Layout::QUEUE - 1;
        let layout = self.program.layout;
        let (start, end) = match stage {
            EVENTS => (0, layout.woken - layout.events),
            EARLY => (0, layout.early_cells),
            _ => (layout.early_cells, layout.narrow_cells),
        };
        let (mut cell, mut bits) = (start + lanes.lane(), 0);
        loop {
            // A lane that finds the queue full keeps its cell and its bits for the next pass.
            let mut has_news = self.failed;
            while cell < end {
                if bits == 0 {
                    bits = self.take(stage, cell);
                }
                if bits != 0 {
                    has_news = true;
                    let mut place =
                        self.cells.add(self.counter(), bits.count_ones()).wrapping_sub(ledger.dealt);
                    while bits != 0 && place < PLACES {
                        self.cells.set(layout.queue + place, (cell * 32 + bits.trailing_zeros()) as i32);
                        (bits, place) = (bits & (bits - 1), place + 1);
                    }
                    if bits != 0 {
                        break;
                    }
                }
                cell += lanes.size();
            }
            if !lanes.any(has_news) {
                return Turn::Idle;
            }
            let offered = (self.cells.get(self.counter()) as u32).wrapping_sub(ledger.dealt);
            ledger.dealt = ledger.dealt.wrapping_add(offered);
            for place in lanes.share(layout.queue, offered.min(PLACES)) {
                let index = self.cells.get(place) as u32;
                if self.failed {
                    break;
                } else if stage == EVENTS {
                    self.handle(index);
                } else {
                    let entailed = self.enforce_alone(&self.program.propagators[index]);
                    *ledger.runs += 1;
                    self.record(index, entailed, ledger);
                }
            }
            if lanes.any(self.failed) {
                return Turn::Failed;
            }
            if offered <= PLACES {
                return Turn::Busy;
            }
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
        // No value is lost while events are handled, so all lanes with this variable find the same bounds.
        let (least, most) = self.bounds_off_holes(variable, (min, max));
        if least > most {
            self.failed = true;
            return;
        }
        if least != min {
            self.cells.max(view.slot, least as i32);
        }
        if most != max {
            self.cells.max((-view).slot, -most as i32);
        }
        // From the lowest bit up: the least value, the greatest, a hole, and having one value left.
        let mut changes = 1 << if is_bound { event % 2 } else { 2 };
        changes |= u32::from(least != min) | u32::from(most != max) << 1 | u32::from(least == most) << 3;
        while changes != 0 {
            self.wake(match changes.trailing_zeros() {
                2 => event,
                3 => layout.fixed_event(variable),
                side => view.slot + side,
            });
            changes &= changes - 1;
        }
    }

    #[inline(always)]
    fn wake(&self, event: u32) {
        let starts = self.program.watch_starts;
        for index in starts[event]..starts[event + 1] {
            let watch = self.program.watches[index];
            self.cells.or(watch.cell, watch.bits);
        }
    }

    /// Runs each woken wide propagator once.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run_wide(&mut self, lanes: &mut impl Lanes, ledger: &mut Ledger<'_>) -> Turn {
        let layout = self.program.layout;
        let mut turn = Turn::Idle;
        for cell in layout.narrow_cells..layout.narrow_cells + layout.wide_cells {
            let mut bits = lanes.broadcast(if lanes.lane() == 0 { self.take(WIDE, cell) } else { 0 });
            while bits != 0 {
                let index = cell * 32 + bits.trailing_zeros();
                bits &= bits - 1;
                let propagator = &self.program.propagators[index];
                if !self.is_thorough && propagator.is_optional() {
                    continue;
                }
                let entailed = self.enforce_together(lanes, propagator);
                *ledger.runs += u64::from(lanes.lane() == 0);
                self.record(index, entailed && lanes.lane() == 0, ledger);
                if lanes.any(self.failed) {
                    return Turn::Failed;
                }
                turn = Turn::Busy;
            }
        }
        turn
    }

    #[inline(always)]
    fn record(&self, index: u32, entailed: bool, ledger: &mut Ledger<'_>) {
        if self.failed {
            ledger.culprit = index;
        } else if entailed {
            self.cells.or(self.program.layout.retired + index / 32, 1 << (index % 32));
        }
    }
}
