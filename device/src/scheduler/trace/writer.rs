//! Adds to the series and totals of a worker's track.

use core::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;

use crate::abi::trace::{FRACTION, LAST_NANO, Scale, TraceLayout, own};
use crate::hardware::Scope::Device;
use crate::hardware::{Hardware, Update};
use crate::scheduler::mem::Words;
use crate::scheduler::sync::Warp;

/// A worker's first lane at one mark.
pub struct TraceWriter<'a, H: Hardware> {
    warp: Warp<'a, H>,
    layout: TraceLayout,
    scale: Scale,
    track: u32,
    /// The last mark and this one, in nanoseconds since the origin.
    since: u64,
    now: u64,
}

/// What this worker remembers between its marks.
#[inline(always)]
pub fn own_words<H: Hardware>(warp: Warp<'_, H>) -> Words {
    warp.trace_words_of(warp.state().worker.get())
}

/// From all lanes, which all get the result. Unlike a task's, it has no call for lanes that have failed.
#[inline(always)]
pub fn reduce<H: Hardware, T: Pod>(warp: Warp<'_, H>, value: T, combine: impl Fn(T, T) -> T) -> T {
    (0..H::LANES.ilog2()).fold(value, |value, bit| combine(value, warp.shuffle(value, H::lane() ^ 1 << bit)))
}

/// From the first lane, without a mark: adds to one of the totals for the procedure `id`.
#[inline(always)]
pub fn add_procedure_total<H: Hardware>(warp: Warp<'_, H>, id: u32, total: u32, value: u64) {
    // The host sums these over all tracks, so any will do. Reading the worker's own would wait for global memory.
    let (layout, worker) = (warp.trace_layout(), warp.state().worker.get());
    let totals = layout.procedure(H::track(worker).min(layout.tracks - 1), id);
    H::add_unread(warp.trace_word(totals + total), value);
}

/// From all lanes: the same, with each lane's `value`.
#[inline(always)]
pub fn add_lanes<H: Hardware>(warp: Warp<'_, H>, id: u32, total: u32, value: u64) {
    #[inline(never)]
    fn add<H: Hardware>(warp: Warp<'_, H>, id: u32, total: u32, value: u64) {
        let sum = reduce(warp, value, u64::wrapping_add);
        if H::lane() == 0 {
            add_procedure_total(warp, id, total, sum);
        }
    }
    if warp.any(value != 0) {
        add(warp, id, total, value);
    }
}

impl<'a, H: Hardware> TraceWriter<'a, H> {
    #[inline(always)]
    pub fn mark(warp: Warp<'a, H>) -> Self {
        let words = own_words(warp);
        let (origin, since) = (words.at(own::ORIGIN).read(), words.at(own::MARK).read());
        let now = H::nanos().saturating_sub(origin).min(LAST_NANO).max(since);
        words.at(own::MARK).write(now);
        let (layout, scale) = (warp.trace_layout(), warp.launch().trace.scale);
        Self { warp, layout, scale, track: words.get(own::TRACK), since, now }
    }

    /// The nanoseconds since the last mark.
    #[inline(always)]
    pub fn elapsed(&self) -> u64 {
        self.now - self.since
    }

    #[inline(always)]
    fn add(&self, word: u32, value: u64) {
        H::add_unread(self.warp.trace_word(word), value);
    }

    /// Adds to one of the track's [totals](crate::abi::trace::total).
    #[inline(always)]
    pub fn add_total(&self, total: u32, value: u64) {
        self.add(self.layout.totals(self.track) + total, value);
    }

    /// Adds to one of the track's totals for the procedure `id`.
    #[inline(always)]
    pub fn add_procedure_total(&self, id: u32, total: u32, value: u64) {
        self.add(self.layout.procedure(self.track, id) + total, value);
    }

    /// Raises one of the track's totals to the present time.
    #[inline(always)]
    pub fn stamp(&self, total: u32) {
        let word = self.warp.trace_word(self.layout.totals(self.track) + total);
        H::update(word, Update::Max(self.now), Relaxed, Device);
    }

    #[inline(always)]
    fn add_pair(&self, series: u32, bucket: u32, first: i64, second: i64) {
        self.add(self.layout.series(bucket, self.track) + series, first as u64);
        self.add(self.layout.series(bucket + 1, self.track) + series, second as u64);
    }

    #[inline(always)]
    fn raise_from(&self, series: u32, nanos: u64, by: i64) {
        let late = by * i64::from(self.scale.fraction(nanos));
        self.add_pair(series, self.scale.bucket(nanos), (by << FRACTION) - late, late);
    }

    /// Raises the level of a series from now on.
    #[inline(always)]
    pub fn raise(&self, series: u32, by: i64) {
        self.raise_from(series, self.now, by);
    }

    /// Raises the level of a series for the time since the last mark.
    #[inline(always)]
    pub fn spend(&self, series: u32, level: u32) {
        let (scale, level) = (self.scale, i64::from(level));
        if scale.bucket(self.since) == scale.bucket(self.now) {
            let area = level * i64::from(scale.fraction(self.now) - scale.fraction(self.since));
            self.add_pair(series, scale.bucket(self.now), area, -area);
        } else {
            self.raise_from(series, self.since, level);
            self.raise_from(series, self.now, -level);
        }
    }
}
