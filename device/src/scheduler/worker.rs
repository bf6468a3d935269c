//! A worker's life: choose a procedure, run a burst of it, look round, and at last report.

use core::cell::Cell;

use super::burst::Burst;
use super::frames::Frames;
use super::group::Narrow;
use super::look::Next;
use super::memory::Warp;
use super::overflow::{Log, relieve, settle};
use super::pace::EAGER_TICKS;
use super::record::Tally;
use super::stack::{Stack, park, receive};
use super::team::{Attend, Summons};
use crate::abi::{Fault, Launch, NO_PROCEDURE, Report, cause};
use crate::hardware::Hardware;
use crate::layout::{Shape, StackLayout};
use crate::list::List;
use crate::{Graph, Group, Lists, Procedure, Totals};

/// One lane's state. On the GPU all of it is in registers, or in the kernel's arguments.
pub struct Worker<'a, G: Graph, H: Hardware> {
    pub warp: Warp<'a, H>,
    pub launch: &'a Launch,
    layouts: &'a [StackLayout],
    pub env: &'a G::Env,
    pub place: u32,
    pub totals: Cell<G::Totals>,
    pub frames: Frames,
    pub log: Cell<Log>,
    /// This lane left something that the warp must see to after the step.
    pub unsettled: Cell<bool>,
    pub tally: Option<&'a Tally>,
}

/// Runs one lane of the warp at `place` in the block `block`, until the launch ends.
#[inline(always)]
pub fn work<'a, G: Graph, H: Hardware>(
    warp: Warp<'a, H>,
    launch: &'a Launch,
    layouts: &'a [StackLayout],
    env: &'a G::Env,
    block: u32,
    place: u32,
) {
    warp.lead(|| {
        let (state, number) = (warp.state(), block * launch.block.warps + place);
        state.worker.set(number);
        state.place.set(place);
        state.active.set(u32::MAX);
        state.running.set(NO_PROCEDURE as u32);
        state.patience.set(EAGER_TICKS);
        state.station.set(warp.station_after(number, 0));
        warp.record_start(block);
    });
    if launch.fingerprint != const { G::OUTLINE.fingerprint() } {
        warp.run_out(Fault::Mismatch);
    }
    let tally = Tally::default();
    let worker = Worker::<G, H> {
        warp,
        launch,
        layouts,
        env,
        place,
        totals: Cell::new(Totals::EMPTY),
        frames: Frames::default(),
        log: Cell::default(),
        unsettled: Cell::new(false),
        tally: if warp.records() { Some(&tally) } else { None },
    };
    worker.run();
    worker.finish();
    warp.record_end();
}

impl<'a, G: Graph, H: Hardware> Worker<'a, G, H> {
    pub const COUNT: u32 = G::OUTLINE.shapes.len() as u32;
    pub const TEAMS: bool = H::LANES > 1 && G::OUTLINE.has_teams();

    /// A procedure's shape and stack, and whether that is in global memory.
    #[inline(always)]
    pub fn describe<P: Procedure>(&self) -> (&'static Shape, &'a StackLayout, bool)
    where
        G: Lists<P>,
    {
        (
            const { &G::OUTLINE.shapes[G::ID as usize] },
            &self.layouts[G::ID as usize],
            const { G::OUTLINE.deep() >> G::ID & 1 != 0 },
        )
    }

    #[inline(always)]
    pub fn phase(&self) -> u64 {
        if const { G::OUTLINE.phases.is_empty() } {
            0
        } else {
            self.launch.first_phase + self.warp.state().standing.phase.get()
        }
    }

    /// From any lane: ends the burst if this lane may have asked for a stop.
    #[inline(always)]
    pub fn heed_alarm(&self) {
        if self.warp.state().alarm.get() != 0 {
            self.unsettled.set(true);
        }
    }

    #[inline(always)]
    pub fn begin(&self, id: u32) {
        if H::lane() == 0 {
            self.warp.announce(id);
            self.warp.record_queue_work();
            self.warp.state().began.set(H::clock());
        }
        self.warp.sync();
    }

    /// Notes what the warp has run of the procedure `id` since it began.
    #[inline(always)]
    pub fn count(&self, id: u32, steps: u32, tasks: u32) {
        self.tally_steps(steps, tasks);
        // Other lanes have read the old length of a step, and a vote does not order memory.
        self.warp.sync();
        if H::lane() == 0 && steps != 0 {
            let state = self.warp.state();
            state.tasks.set(state.tasks.get() + u64::from(tasks));
            self.warp.stack_state(id).step_ticks.set(H::clock().wrapping_sub(state.began.get()) / steps);
        }
    }

    #[inline(always)]
    fn run(&self) {
        let (warp, state) = (self.warp, self.warp.state());
        let (mut last, mut turn, mut unsettled) = (0, 0u32, false);
        let (mut gathering, mut stopping) = (Summons(0), false);
        loop {
            let mut summons = Summons(0);
            if Self::TEAMS {
                summons =
                    Summons(warp.lead(|| if stopping { warp.retire() } else { self.gather(gathering) }));
                stopping |= summons.0 == u32::MAX;
            }
            if Self::TEAMS && summons.0 != 0 {
                if summons.0 == u32::MAX {
                    continue;
                }
                G::Procedures::visit(summons.procedure(), Attend(self, summons));
                self.record_burst(summons.procedure());
                gathering = if summons == gathering { Summons(0) } else { gathering };
            } else if stopping {
                return;
            } else if let Some(id) = self.choose(last, turn) {
                if core::mem::take(&mut unsettled) {
                    relieve(warp, if id == last { u32::MAX } else { id });
                }
                (last, turn) = (id, turn.wrapping_add(1));
                if Self::TEAMS && warp.any(warp.stack_layout(id).threads > H::LANES) {
                    gathering = Summons(warp.shuffle(Summons::around(warp, id).0, 0));
                    continue;
                }
                self.begin(id);
                G::Procedures::visit(id, Burst(self));
                self.record_burst(id);
                unsettled = warp.any(self.unsettled.replace(false));
                if unsettled {
                    settle(warp, self.log.take());
                }
                self.log.take();
            } else {
                (stopping, turn) = (warp.any(warp.find_work() == Next::Stop), 0);
                continue;
            }
            warp.check_alive();
            if warp.any(
                state.alarm.get() != 0 || H::clock().wrapping_sub(state.looked.get()) >= state.patience.get(),
            ) {
                let next = warp.look_round();
                stopping |= warp.any(next == Next::Stop);
                if warp.any(next == Next::Report) {
                    self.report();
                }
            }
        }
    }

    /// From the first lane: the team that wants this warp. If the warp is `gathering` one itself,
    /// it waits until there is one, or gives `u32::MAX` because the launch is ending.
    #[inline(always)]
    fn gather(&self, gathering: Summons) -> u32 {
        let (warp, mut attempt) = (self.warp, 0u32);
        while gathering.0 != 0 && warp.summons() == 0 && !warp.convene(gathering) {
            if warp.exchange().causes() != 0 {
                return u32::MAX;
            }
            H::sleep(attempt);
            attempt = attempt.saturating_add(1);
        }
        warp.summons()
    }

    /// Writes this worker's report.
    #[inline(always)]
    fn report(&self) {
        let (warp, state) = (self.warp, self.warp.state());
        let Some(number) = state.report.get().checked_sub(1) else { return };
        let totals = Narrow::whole(warp).reduce(self.totals.get(), Totals::merge);
        let open = if Self::FRAME_WORDS == 0 {
            0
        } else {
            Narrow::whole(warp).reduce(self.frames.open.get(), u32::wrapping_add)
        };
        warp.lead(|| {
            warp.report(number).at(G::OUTLINE.report_totals_offset() / 4).publish(totals);
            write_report(warp, open);
        });
    }

    #[inline(always)]
    fn finish(&self) {
        let warp = self.warp;
        if warp.lead(|| warp.exchange().causes()) & cause::FINAL == 0 {
            match warp.lead(|| warp.exchange().withdraw(&warp.state().standing).unwrap_or(0)) {
                0 => {}
                gift => receive(warp, gift),
            }
            park(warp);
            self.return_frames();
        }
        self.begin(NO_PROCEDURE as u32);
        self.report();
    }
}

#[inline(never)]
fn write_report<H: Hardware>(warp: Warp<'_, H>, open_joins: u32) {
    let state = warp.state();
    let words = warp.report(state.report.get() - 1);
    let report = Report {
        procedure: i64::from(state.running.get() as i32) as u64,
        worker: u64::from(state.worker.get()),
        tasks: state.tasks.get(),
        hand_overs: state.hand_overs.get(),
        spills: state.spills.get(),
        open_joins,
        written: 1,
    };
    words.publish(report);
    for id in 0..warp.launch().block.procedures {
        words.at(size_of::<Report>() as u32 / 4 + 2 * id).publish(Stack { warp, id }.backlog());
    }
}
