//! How a worker writes the [tape](crate::tape). Unless the machine [records](Hardware::records), none of it exists.
//!
//! A worker marks the end of each thing that it does, and the time since its last mark goes to that.

use core::cell::Cell;
use core::sync::atomic::Ordering::Relaxed;

use super::group::Narrow;
use super::memory::Warp;
use super::stack::Stack;
use super::words::Words;
use super::worker::Worker;
use crate::hardware::Scope::Device;
use crate::hardware::{Hardware, Update};
use crate::layout::{MAX_PROCEDURES, Span};
use crate::tape::{FRACTION, LAST_NANO, Scale, TapeMap, series, total};
use crate::{Graph, Group};

/// The fields of a ledger, each a `u64`. Only its worker's first lane touches them, but for `POSTED`.
const ORIGIN: u32 = 0;
const MARK: u32 = 2;
const TRACK: u32 = 4;
/// When a gift was posted to the worker, or zero. Whoever owns the worker's mailbox writes it.
const POSTED: u32 = 6;
/// The depth of each queue as last recorded.
const DEPTHS: u32 = 8;

/// What one lane has seen of the running burst. A count that a procedure never raises takes no register.
#[derive(Default)]
pub struct Tally {
    steps: Cell<u32>,
    tasks: Cell<u32>,
    late: Cell<u32>,
    spawns: [Cell<u64>; MAX_PROCEDURES],
}

/// A worker's first lane at one moment.
struct Pen<'a, H: Hardware> {
    warp: Warp<'a, H>,
    map: TapeMap,
    scale: Scale,
    ledger: Words,
    track: u32,
    /// Its last mark and the present, in nanoseconds since the origin.
    since: u64,
    now: u64,
}

impl<'a, H: Hardware> Pen<'a, H> {
    #[inline(always)]
    fn mark(warp: Warp<'a, H>) -> Self {
        let ledger = warp.ledger(warp.state().worker.get());
        let (origin, since) = (ledger.at(ORIGIN).read(), ledger.at(MARK).read());
        let now = H::nanos().saturating_sub(origin).min(LAST_NANO).max(since);
        ledger.at(MARK).write(now);
        let (map, scale) = (warp.tape_map(), warp.launch().tape.scale);
        Self { warp, map, scale, ledger, track: ledger.get(TRACK), since, now }
    }

    #[inline(always)]
    fn add(&self, word: u32, value: u64) {
        H::tally(self.warp.tape_word(word), value);
    }

    #[inline(always)]
    fn add_pair(&self, series: u32, bucket: u32, first: i64, second: i64) {
        self.add(self.map.series(bucket, self.track) + series, first as u64);
        self.add(self.map.series(bucket + 1, self.track) + series, second as u64);
    }

    /// Raises a level from `nanos` on.
    #[inline(always)]
    fn raise(&self, series: u32, nanos: u64, by: i64) {
        let late = by * i64::from(self.scale.fraction(nanos));
        self.add_pair(series, self.scale.bucket(nanos), (by << FRACTION) - late, late);
    }

    /// Raises a level for the time since the last mark.
    #[inline(always)]
    fn spend(&self, series: u32, level: u32) {
        let (scale, level) = (self.scale, i64::from(level));
        if scale.bucket(self.since) == scale.bucket(self.now) {
            let area = level * i64::from(scale.fraction(self.now) - scale.fraction(self.since));
            self.add_pair(series, scale.bucket(self.now), area, -area);
        } else {
            self.raise(series, self.since, level);
            self.raise(series, self.now, -level);
        }
    }
}

impl<H: Hardware> Warp<'_, H> {
    #[inline(always)]
    pub fn records(self) -> bool {
        H::records(&self.launch().tape)
    }

    /// From the first lane, once the worker has its number. The first to come sets the origin.
    #[inline(always)]
    pub fn record_start(self, block: u32) {
        if self.records() {
            start(self, block);
        }
    }

    /// From the first lane, while the stacks are whole: it has been seeing to its queues.
    #[inline(always)]
    pub fn record_queue_work(self) {
        if self.records() {
            queue_work(self);
        }
    }

    /// From the first lane: it has been waiting.
    #[inline(always)]
    pub fn record_idling(self) {
        if self.records() {
            Pen::mark(self);
        }
    }

    /// From all lanes: it has been giving or receiving tasks.
    #[inline(always)]
    pub fn record_hand_over(self) {
        if self.records() && H::lane() == 0 {
            hand_over(self);
        }
    }

    /// From the lane that is about to post a gift to the claimed worker at `bit` of `station`.
    #[inline(always)]
    pub fn record_post(self, station: u32, bit: u32) {
        if self.records() {
            self.ledger(station * H::station_workers() + bit).at(POSTED).write(H::nanos().max(1));
        }
    }

    /// From all lanes, as the worker ends.
    #[inline(always)]
    pub fn record_end(self) {
        if self.records() && H::lane() == 0 {
            let pen = Pen::mark(self);
            pen.raise(series::RESIDENT, pen.now, -1);
            let end = self.tape_word(pen.map.totals(pen.track) + total::END);
            H::update(end, Update::Max(pen.now), Relaxed, Device);
        }
    }
}

impl<G: Graph, H: Hardware> Worker<'_, G, H> {
    /// From any lane: notes a child of the procedure `id`, or a `range` of them.
    #[inline(always)]
    pub fn tally_spawn(&self, id: u32, range: Option<Span>) {
        if let Some(tally) = self.tally.filter(|_| self.warp.records()) {
            let count = &tally.spawns[id as usize];
            // Fewer than 2^32 slots fit in memory, and a narrow sum is cheaper in the hot loop.
            count.set(match range {
                Some(span) => count.get().wrapping_add(span.end - span.start),
                None => (count.get() as u32).wrapping_add(1).into(),
            });
        }
    }

    #[inline(always)]
    pub fn tally_steps(&self, steps: u32, tasks: u32) {
        if let Some(tally) = self.tally.filter(|_| self.warp.records()) {
            tally.steps.set(steps);
            tally.tasks.set(tasks);
        }
    }

    /// Notes how many children of light tasks were a third or later one.
    #[inline(always)]
    pub fn tally_late(&self, children: u32) {
        if let Some(tally) = self.tally.filter(|_| self.warp.records()) {
            tally.late.set(children);
        }
    }

    /// From all lanes: the warp has been running the procedure `id`.
    #[inline(always)]
    pub fn record_burst(&self, id: u32) {
        let Some(tally) = self.tally.filter(|_| self.warp.records()) else { return };
        let (warp, steps, tasks) = (self.warp, tally.steps.take(), tally.tasks.take());
        // A loop that stayed rolled would move the counts to memory.
        macro_rules! flush {
            ($($child:literal)*) => {$(
                if const { $child < Self::COUNT } {
                    let count = tally.spawns[$child].take();
                    if warp.any(count != 0) {
                        spawns(warp, id, $child, count);
                    }
                }
            )*};
        }
        flush!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
        let late = tally.late.take();
        if H::lane() == 0 && steps != 0 {
            burst(warp, id, steps, tasks, late);
        }
    }
}

#[inline(never)]
fn start<H: Hardware>(warp: Warp<'_, H>, block: u32) {
    let (shared, ledger) = (warp.tape_word(TapeMap::ORIGIN), warp.ledger(warp.state().worker.get()));
    if H::load(shared, Relaxed, Device) == 0 {
        H::update(shared, Update::Exchange { old: 0, new: H::nanos().max(1) }, Relaxed, Device);
    }
    ledger.at(ORIGIN).write(H::load(shared, Relaxed, Device));
    ledger.set(TRACK, H::track(block) % warp.launch().tape.tracks.max(1));
    let pen = Pen::mark(warp);
    pen.raise(series::RESIDENT, pen.now, 1);
}

#[inline(never)]
fn queue_work<H: Hardware>(warp: Warp<'_, H>) {
    let pen = Pen::mark(warp);
    pen.spend(series::QUEUE_WORK, 1);
    for id in 0..pen.map.procedures {
        let (recorded, depth) = (pen.ledger.at(DEPTHS + 2 * id), Stack { warp, id }.backlog() as i64);
        let change = depth - recorded.read::<i64>();
        if change != 0 {
            recorded.write(depth);
            pen.raise(series::depth(id), pen.now, change);
        }
    }
}

#[inline(never)]
fn hand_over<H: Hardware>(warp: Warp<'_, H>) {
    let pen = Pen::mark(warp);
    pen.spend(series::HAND_OVER, 1);
    // While the worker asks for work, its mailbox may be another's.
    if warp.state().standing.asking.get() != 0 {
        return;
    }
    let posted = pen.ledger.at(POSTED).read::<u64>();
    if posted != 0 {
        pen.ledger.at(POSTED).write(0u64);
        pen.add(pen.map.totals(pen.track) + total::GIFTS, 1);
        pen.add(pen.map.totals(pen.track) + total::GIFT_NANOS, H::nanos().saturating_sub(posted));
    }
}

#[inline(never)]
fn spawns<H: Hardware>(warp: Warp<'_, H>, parent: u32, child: u32, count: u64) {
    let count = Narrow::whole(warp).reduce(count, u64::wrapping_add);
    if H::lane() == 0 {
        let track = warp.ledger(warp.state().worker.get()).get(TRACK);
        H::tally(warp.tape_word(warp.tape_map().procedure(track, parent) + total::SPAWNS + child), count);
    }
}

#[inline(never)]
fn burst<H: Hardware>(warp: Warp<'_, H>, id: u32, steps: u32, tasks: u32, late: u32) {
    let (pen, threads) = (Pen::mark(warp), warp.stack_layout(id).threads);
    let (nanos, totals) = (pen.now - pen.since, pen.map.procedure(pen.track, id));
    let share = (tasks as f32 * threads as f32) / (steps as f32 * H::LANES as f32);
    // A team's task is counted by one of its warps, and fills them all.
    let filled = if threads >= H::LANES { series::FULL } else { (share * series::FULL as f32 + 0.5) as u32 };
    pen.spend(series::running(id), 1);
    pen.spend(series::FILLED, filled);
    pen.add(totals + total::STEPS, if threads >= H::LANES { tasks } else { steps }.into());
    pen.add(totals + total::FILLED, nanos * u64::from(filled));
    if late != 0 {
        pen.add(totals + total::LATE, late.into());
    }
    let bits = u64::BITS - ((nanos as f32 / steps as f32) as u64).leading_zeros();
    pen.add(totals + total::HISTOGRAM + bits.min(total::BINS - 1), tasks.into());
}
