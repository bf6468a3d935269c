//! What one lane of a worker keeps from batch to batch.

use core::cell::Cell;

use super::child::Child;
use crate::abi::{Launch, StackLayout};
use crate::api::{Graph, Group, Lists, Payload, Procedure, ProcedureInfo, Totals};
use crate::hardware::Hardware;
use crate::scheduler::alloc::{FrameCache, Frames};
use crate::scheduler::balance::host;
use crate::scheduler::mem::Origins;
use crate::scheduler::queue::{OverflowLog, overflow};
use crate::scheduler::sync::{Tile, Warp};
use crate::scheduler::trace::{Counters, Counts, events};

/// On the GPU all of it is in registers, or in the kernel's arguments.
pub struct Worker<'a, G: Graph, H: Hardware> {
    warp: Warp<'a, H>,
    /// The kernel's arguments, which are quicker to read than their copies in shared memory.
    launch: &'a Launch,
    layouts: &'a [StackLayout],
    env: &'a G::Env,
    origins: Origins,
    /// The warp's number in its block.
    index: u32,
    totals: Cell<G::Totals>,
    frame_cache: FrameCache<'a, G, H>,
    log: Cell<OverflowLog>,
    /// Whether this lane needs the time slice to end after this batch: a stack is filling, or a stop is wanted.
    must_yield: Cell<bool>,
    counters: Counters<'a, H>,
}

impl<'a, G: Graph, H: Hardware> Worker<'a, G, H> {
    pub const FRAME_WORDS: u32 = G::INFO.frame_words();

    #[inline(always)]
    pub fn new(
        warp: Warp<'a, H>,
        launch: &'a Launch,
        layouts: &'a [StackLayout],
        env: &'a G::Env,
        origins: Origins,
        index: u32,
        counts: &'a Counts,
    ) -> Self {
        Self {
            warp,
            launch,
            layouts,
            env,
            origins,
            index,
            totals: Cell::new(Totals::EMPTY),
            frame_cache: FrameCache::new(warp, launch),
            log: Cell::default(),
            must_yield: Cell::new(false),
            counters: Counters::new(warp, counts),
        }
    }

    #[inline(always)]
    pub fn warp(&self) -> Warp<'a, H> {
        self.warp
    }

    #[inline(always)]
    pub fn launch(&self) -> &'a Launch {
        self.launch
    }

    #[inline(always)]
    pub fn env(&self) -> &'a G::Env {
        self.env
    }

    #[inline(always)]
    pub fn origins(&self) -> Origins {
        self.origins
    }

    #[inline(always)]
    pub fn index(&self) -> u32 {
        self.index
    }

    #[inline(always)]
    pub fn frames(&self) -> Frames<'a, H> {
        Frames::new(self.warp, self.launch, Self::FRAME_WORDS)
    }

    #[inline(always)]
    pub fn frame_cache(&self) -> &FrameCache<'a, G, H> {
        &self.frame_cache
    }

    #[inline(always)]
    pub fn counters(&self) -> &Counters<'a, H> {
        &self.counters
    }

    /// A procedure and its stack's layout, and whether that stack is in global memory.
    #[inline(always)]
    pub fn describe<P: Procedure>(&self) -> (&'static ProcedureInfo, &'a StackLayout, bool)
    where
        G: Lists<P>,
    {
        let (info, layout) = (const { &G::INFO.procedures[G::ID as usize] }, &self.layouts[G::ID as usize]);
        let may_be_global = const { G::INFO.global_stacks() >> G::ID & 1 != 0 };
        (info, layout, may_be_global && (!info.runs_in_registers() || layout.is(StackLayout::GLOBAL)))
    }

    #[inline(always)]
    pub fn phase(&self) -> u64 {
        if const { G::INFO.phases.is_empty() } {
            0
        } else {
            self.launch.first_phase + self.warp.state().credits.phase.get()
        }
    }

    #[inline(always)]
    pub fn accumulate(&self, value: G::Totals) {
        self.totals.set(self.totals.get().merge(value));
    }

    #[inline(always)]
    pub fn must_yield(&self) -> bool {
        self.must_yield.get()
    }

    /// From any lane: ends the time slice after this batch.
    #[inline(always)]
    pub fn request_yield(&self) {
        self.must_yield.set(true);
    }

    /// From any lane, after a call that may have asked for a stop.
    #[inline(always)]
    pub fn yield_if_stopping(&self) {
        if self.warp.state().stop_requests.get() != 0 {
            self.request_yield();
        }
    }

    /// From any lane: adds a task to its stack.
    #[inline(always)]
    pub fn push<Q: Procedure<Graph = G>>(&self, child: &Child<Q>)
    where
        G: Lists<Q>,
    {
        let (id, (_, layout, _)) = (Child::<Q>::ID, self.describe::<Q>());
        let _call = self.counters.scheduler_call();
        self.counters.count_spawn(id, child.span());
        let index = H::increment(&self.warp.stack_state(id).top);
        if index >= layout.high_water {
            self.request_yield();
        }
        self.store(child, index, layout.capacity);
    }

    /// From any lane: writes a task to the slot `index` of its stack, or from `limit` on to this lane's log.
    #[inline(always)]
    pub fn store<Q: Procedure<Graph = G>>(&self, child: &Child<Q>, index: u32, limit: u32)
    where
        G: Lists<Q>,
    {
        let (warp, id, (info, layout, is_global)) = (self.warp, Child::<Q>::ID, self.describe::<Q>());
        let key = child.key(self.env, || self.phase());
        if index < limit {
            child.write(warp.slots(layout, is_global).at(index * info.slot_words), key);
        } else {
            self.request_yield();
            self.log.set(self.log.get().extended(warp, id));
            if !self.log.get().is_empty() {
                child.write(self.log.get().last_slot(warp, id), key);
            }
            // Or the compiler would merge the two writes into one through a generic pointer, which is slower.
            core::hint::black_box(());
        }
    }

    /// From all lanes, between batches: if any had to yield, moves the logged tasks to their stacks and returns true.
    #[inline(always)]
    pub fn replay_logs(&self) -> bool {
        // Taking the log either way tells the compiler that it is empty when a batch begins.
        let (has_yielded, log) = (self.warp.any(self.must_yield.replace(false)), self.log.take());
        if has_yielded {
            overflow::replay(self.warp, log);
        }
        has_yielded
    }

    /// From all lanes: begins a time slice of the procedure `id`, or of none.
    #[inline(always)]
    pub fn begin_slice(&self, id: Option<u32>) {
        if H::lane() == 0 {
            host::set_running(self.warp, id);
            events::did_queue_work(self.warp);
            self.warp.state().slice_began.set(H::clock());
        }
        self.warp.sync();
        if let Some(id) = id {
            self.counters.begin_slice(id);
        }
    }

    /// From all lanes: notes what the worker has run of the procedure `id` in this time slice.
    #[inline(always)]
    pub fn end_slice(&self, id: u32, batches: u32, tasks: u32) {
        self.counters.count_batches(batches, tasks);
        // Other lanes have read the old length of a batch, and a vote does not order memory.
        self.warp.sync();
        if H::lane() == 0 && batches != 0 {
            let state = self.warp.state();
            state.tasks.set(state.tasks.get() + u64::from(tasks));
            self.warp
                .stack_state(id)
                .batch_ticks
                .set(H::clock().wrapping_sub(state.slice_began.get()) / batches);
        }
    }

    /// From all lanes: writes the worker's [`Report`](crate::abi::Report), if it has ever had a task.
    #[inline(always)]
    pub fn report(&self) {
        let (warp, lanes) = (self.warp, Tile::whole(self.warp));
        let Some(number) = warp.state().report.get().checked_sub(1) else { return };
        let totals = lanes.reduce(self.totals.get(), Totals::merge);
        let open_joins = if Self::FRAME_WORDS == 0 {
            0
        } else {
            lanes.reduce(self.frame_cache.open_joins(), u32::wrapping_add)
        };
        warp.on_first_lane(|| {
            warp.report(number).at(G::INFO.report_totals_offset() / 4).publish(totals.to_bits());
            host::write_report(warp, open_joins);
        });
    }
}
