//! Detects the end of a launch or of a phase, by counting *credits*. One lane of a worker runs it.
//!
//! Each of the launch's initial chunks is a credit, and so is each donation on its way: the donor adds one
//! before it posts. A worker keeps the credits of what it has received until it has nothing left to run. So
//! the count is zero only when no task can run, and the worker that brings it to zero knows that it is
//! alone. Blocks that have not started hold no credit.
//!
//! A worker that goes idle with tasks for a later phase counts itself as a *holder*, in the same atomic. The
//! last worker turns every holder into a credit, and then tells the shards that the phase has changed.

use core::marker::PhantomData;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use crate::abi::{Control, Credits, Shard, cause};
use crate::hardware::Scope::Device;
use crate::hardware::{Atomics, Hardware, Update};
use crate::scheduler::sync::Warp;

const HOLDER: u64 = 1 << 32;
const PHASE_SHIFT: u32 = cause::ANY.trailing_ones();

pub struct TerminationDetector<'a, A> {
    control: &'a Control,
    shards: &'a [Shard],
    own: &'a Credits,
    initial_chunks: u32,
    has_phases: bool,
    atomics: PhantomData<A>,
}

impl<'a, H: Hardware> TerminationDetector<'a, H> {
    #[inline(always)]
    pub fn of(warp: Warp<'a, H>) -> Self {
        let launch = warp.launch();
        Self::new(
            warp.control(),
            warp.shards(),
            &warp.state().credits,
            launch.initial_chunks,
            launch.block.phases > 0,
        )
    }
}

impl<'a, A: Atomics> TerminationDetector<'a, A> {
    #[inline(always)]
    pub fn new(
        control: &'a Control,
        shards: &'a [Shard],
        own: &'a Credits,
        initial_chunks: u32,
        has_phases: bool,
    ) -> Self {
        Self { control, shards, own, initial_chunks, has_phases, atomics: PhantomData }
    }

    /// Whether any of the `first` initial chunks is still to be taken.
    #[inline(always)]
    pub fn has_initial_chunks(&self, first: u32) -> bool {
        A::load(&self.control.initial_taken.0, Relaxed, Device) < u64::from(first.min(self.initial_chunks))
    }

    /// The next of the chunks that the launch started with, and its credit.
    #[inline(always)]
    pub fn take_initial_chunk(&self) -> Option<u32> {
        if !self.has_initial_chunks(self.initial_chunks) {
            return None;
        }
        let taken = A::update(&self.control.initial_taken.0, Update::Add(1), Relaxed, Device);
        (taken < u64::from(self.initial_chunks)).then(|| {
            self.receive(1);
            taken as u32 + 1
        })
    }

    /// Adds credits to the count. Nobody may be able to see zero meanwhile: the caller or its team holds a
    /// credit, or the caller has released the last one.
    #[inline(always)]
    pub fn create(&self, credits: u32) {
        A::update(&self.control.credits.0, Update::Add(credits.into()), Relaxed, Device);
    }

    /// Makes sure that this worker has a credit. Only for one that a team with a credit is waiting for, or
    /// that [`release`](Self::release) found to be alone.
    #[inline(always)]
    pub fn ensure_credit(&self) {
        if self.own.count.get() == 0 {
            self.create(1);
            self.receive(1);
        }
    }

    /// Makes `credits`, which are counted already, this worker's; the phase cannot end meanwhile. If it was a
    /// holder and the phase has ended, [`end_phase`](Self::end_phase) added a credit for it, which it takes too. If
    /// the phase has not ended, it leaves the count of holders.
    #[inline(always)]
    pub fn receive(&self, mut credits: u32) {
        if self.has_phases {
            let phase = A::load(&self.control.phase, Acquire, Device);
            if self.own.is_holder.replace(0) != 0 {
                if phase == self.own.phase.get() {
                    A::update(&self.control.credits.0, Update::Add(HOLDER.wrapping_neg()), Relaxed, Device);
                } else {
                    credits += 1;
                }
            }
            self.own.phase.set(phase);
        }
        self.own.count.set(self.own.count.get() + credits);
    }

    /// Gives up this worker's credits. If they were the last, returns the number of holders. The caller must
    /// then [`end_phase`](Self::end_phase), stop the launch, or [`ensure_credit`](Self::ensure_credit).
    #[inline(always)]
    pub fn release(&self, holds_tasks: bool) -> Option<u32> {
        let credits = self.own.count.replace(0);
        if credits == 0 {
            return None;
        }
        self.own.is_holder.set(u32::from(holds_tasks));
        let change = (u64::from(holds_tasks) * HOLDER).wrapping_sub(u64::from(credits));
        let before = A::update(&self.control.credits.0, Update::Add(change), AcqRel, Device);
        let after = before.wrapping_add(change).wrapping_add(u64::from(self.initial_chunks));
        (after as u32 == 0).then_some((after / HOLDER) as u32)
    }

    /// Starts the next phase, in which the `holders` have a credit each.
    #[inline(always)]
    pub fn end_phase(&self, holders: u32) {
        let change = u64::from(holders).wrapping_sub(u64::from(holders) * HOLDER);
        A::update(&self.control.credits.0, Update::Add(change), Relaxed, Device);
        A::store(&self.control.phase, self.own.phase.get() + 1, Relaxed, Device);
        A::release();
        for shard in self.shards {
            A::update(&shard.signal, Update::Add(1 << PHASE_SHIFT), Relaxed, Device);
        }
    }

    /// Whether this worker is a holder, and its shard's `signal` says that the phase has ended.
    #[inline(always)]
    pub fn has_new_phase(&self, signal: u64) -> bool {
        self.own.is_holder.get() != 0 && signal >> PHASE_SHIFT > self.own.phase.get()
    }
}
