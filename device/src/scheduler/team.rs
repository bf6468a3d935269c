//! How warps come together for a wide procedure.
//!
//! A warp with wide tasks claims all the warps of its team in one exchange, so teams that overlap
//! cannot deadlock, and summons them. Each comes when its current burst ends. They then run the
//! tasks of any member until there are none or their time is up. A team that finds a warp taken
//! reserves its warps, so that narrower teams do not starve it.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::context::Context;
use super::group::{Narrow, Team};
use super::memory::Warp;
use super::overflow::{relieve, settle};
use super::pace::{LAZY_TICKS, TEAM_TICKS};
use super::stack::Stack;
use super::window::Window;
use super::worker::Worker;
use crate::hardware::Scope::Block;
use crate::hardware::{Hardware, Purpose, Update};
use crate::layout::WARP;
use crate::list::Visitor;
use crate::{Graph, Lists, Procedure};

/// In an offer: the warp has something else to do. Slots are aligned, so the bit is free.
const LEAVING: u64 = 1;

/// Which warps are to run which procedure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Summons(pub u32);

impl Summons {
    /// The team of the warp at `place`. The warps left over at a block's end borrow their neighbours.
    #[inline(always)]
    pub fn around<H: Hardware>(warp: Warp<'_, H>, id: u32) -> Self {
        let members = warp.stack_layout(id).threads / WARP;
        let first = (warp.state().place.get() / members * members).min(warp.launch().block.warps - members);
        Self(members << 16 | first << 8 | id)
    }

    #[inline(always)]
    pub fn procedure(self) -> u32 {
        self.0 & 0xff
    }

    #[inline(always)]
    fn first(self) -> u32 {
        self.0 >> 8 & 0xff
    }

    #[inline(always)]
    fn members(self) -> u32 {
        self.0 >> 16
    }

    #[inline(always)]
    fn mask(self) -> u32 {
        u32::MAX >> (WARP - self.members()) << self.first()
    }

    /// Teams that meet at once are disjoint and have two warps or more, so these differ.
    #[inline(always)]
    fn barrier(self) -> u32 {
        self.first() / 2
    }
}

impl<H: Hardware> Warp<'_, H> {
    /// From any lane: the team that wants this warp, or zero.
    #[inline(always)]
    pub fn summons(self) -> u32 {
        H::load(&self.state().summons, Relaxed, Block) as u32
    }

    /// From any lane: whether a team has summoned or reserved this warp, other than the one in which
    /// it is `running` a procedure.
    #[inline(always)]
    pub fn is_awaited(self, running: u32) -> bool {
        let (summons, reserved) = (self.summons(), H::load(&self.block().claims, Relaxed, Block) >> WARP);
        summons != 0 && Summons(summons).procedure() != running
            || reserved >> self.state().place.get() & 1 != 0
    }

    /// From the first lane: tries to summon a team.
    #[inline(never)]
    pub fn convene(self, team: Summons) -> bool {
        let (claims, mask) = (&self.block().claims, team.mask());
        let old = H::load(claims, Relaxed, Block);
        let (claimed, reserved) = (old as u32, (old >> 32) as u32);
        let exchange = |claimed: u32, reserved: u32| {
            let new = u64::from(reserved) << 32 | u64::from(claimed);
            H::update(claims, Update::Exchange { old, new }, AcqRel, Block) == old
        };
        if claimed & mask != 0 || reserved & mask != 0 && reserved != mask {
            if reserved == 0 && claimed >> self.state().place.get() & 1 == 0 {
                exchange(claimed, mask);
            }
            return false;
        }
        let won = exchange(claimed | mask, if reserved == mask { 0 } else { reserved });
        if won {
            for place in team.first()..team.first() + team.members() {
                H::store(&self.peer(place).state().summons, u64::from(team.0), Release, Block);
            }
        }
        won
    }

    /// From one lane: makes sure that no team will summon this warp again, and returns zero, or
    /// returns a summons that came first.
    #[inline(never)]
    pub fn retire(self) -> u32 {
        let bit = 1 << self.state().place.get();
        let mut attempt = 0u32;
        while self.summons() == 0 {
            if H::update(&self.block().claims, Update::Or(bit), AcqRel, Block) & bit == 0 {
                return 0;
            }
            H::sleep(attempt);
            attempt = attempt.saturating_add(1);
        }
        self.summons()
    }

    /// From the last live lane of a warp that has failed: ends any team that counts on it.
    #[inline(always)]
    pub fn desert(self) {
        let team = Summons(self.retire());
        if team.0 != 0 {
            H::barrier(team.barrier(), team.members(), true, Purpose::Scheduler);
        }
    }
}

/// Takes part in a team until it disbands.
pub struct Attend<'w, 'a, G: Graph, H: Hardware>(pub &'w Worker<'a, G, H>, pub Summons);

impl<G: Graph, H: Hardware> Visitor<G> for Attend<'_, '_, G, H> {
    #[inline(always)]
    fn visit<P: Procedure<Graph = G>>(self)
    where
        G: Lists<P>,
    {
        if const { H::LANES > 1 && G::OUTLINE.shapes[G::ID as usize].is_wide() } {
            attend::<P, H>(self.0, self.1);
        }
    }
}

#[inline(always)]
fn attend<P: Procedure, H: Hardware>(worker: &Worker<'_, P::Graph, H>, summons: Summons)
where
    P::Graph: Lists<P>,
{
    let (warp, id) = (worker.warp, <P::Graph as Lists<P>>::ID);
    let (shape, layout, deep) = worker.describe::<P>();
    let (stack, state, lane) = (Stack { warp, id }, warp.state(), H::lane());
    let members = shape.width().map_or(summons.members(), |threads| threads / WARP);
    let (first, member) = (summons.first(), worker.place - summons.first());
    let words = warp.team_words(worker.launch, first, members);
    let team = || Team::<H, H>::new(warp, words, summons.barrier(), member, members);
    warp.lead(|| {
        H::load(&state.summons, Acquire, Block);
        warp.exchange().enlist(&state.standing);
        warp.wake();
    });
    worker.begin(id);

    let (mut steps, mut tasks) = (0, 0);
    loop {
        let window = Window::open(stack, shape, layout, deep);
        H::meet::<P, 0>();
        if lane == 0 {
            let leaving = steps != 0
                && (state.alarm.get() != 0
                    || H::clock().wrapping_sub(state.began.get())
                        > state.patience.get().clamp(TEAM_TICKS, LAZY_TICKS));
            state.offer.set(if window.len != 0 { window.slot(0).address() } else { 0 } | u64::from(leaving));
        }
        team().wait(Purpose::Scheduler);
        let offer = if lane < members { warp.peer(first + lane).state().offer.get() } else { 0 };
        let (offering, leaving) = (warp.ballot(offer & !LEAVING != 0), warp.any(offer & LEAVING != 0));
        if offering == 0 || leaving {
            break;
        }
        let supplier = offering.trailing_zeros();
        let slot = warp.offered_slot(warp.shuffle(offer, supplier), layout);
        let payload = slot.read_payload::<P>();
        let index = if shape.is_range() { slot.at(shape.span_word).read() } else { 0 };
        team().wait(Purpose::Scheduler);
        let reply = if member == supplier { window.consume(&window.assign(1, 0)) } else { 0 };
        (steps, tasks) = (steps + 1, tasks + u32::from(member == supplier));

        H::meet::<P, 1>();
        let context = Context::<P, H, _>::new(worker, team(), first, 0, index);
        P::run(payload, &context);
        Narrow::whole(warp).check_all_returned();
        if shape.is_range() {
            team().wait(Purpose::Scheduler);
            context.answer(reply);
        }
        H::meet::<P, 2>();
        warp.sync();
        warp.check_alive();
        worker.balance_frames();
        if warp.any(worker.unsettled.replace(false)) {
            settle(warp, worker.log.take());
            relieve(warp, u32::MAX);
        }
    }
    worker.count(id, steps, tasks);
    // No warp may write a new offer, for another team, while one of these still reads the last.
    warp.lead(|| H::store(&state.summons, 0, Relaxed, Block));
    team().wait(Purpose::Scheduler);
    if member == 0 && lane == 0 {
        H::update(&warp.block().claims, Update::And(!u64::from(summons.mask())), Release, Block);
    }
}
