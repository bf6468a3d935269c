//! Adds to the series and totals of a worker's track.
//!
//! One lane does this while the others wait, so it counts its instructions. Each addition could change any memory, as
//! far as the compiler knows, so all that they need is worked out before the first.

use core::sync::atomic::Ordering::Relaxed;

use crate::abi::trace::{FRACTION, LAST_NANO, series};
use crate::hardware::Scope::Device;
use crate::hardware::{Hardware, Update};
use crate::scheduler::mem::Sums;
use crate::scheduler::sync::Warp;

/// A moment in a track's series.
#[derive(Clone, Copy)]
struct Moment<'a, H> {
    /// The series in its bucket, and in the next.
    buckets: [Sums<'a, H>; 2],
    /// How far into its bucket it is.
    fraction: u32,
}

impl<'a, H: Hardware> Moment<'a, H> {
    #[inline(always)]
    fn new(warp: Warp<'a, H>, [bucket, fraction]: [u32; 2]) -> Self {
        let (layout, track) = (warp.trace_layout(), warp.state().marks.track.get());
        let words = series::running(layout.procedures);
        Self {
            buckets: [bucket, bucket + 1].map(|bucket| warp.trace_sums(layout.series(bucket, track), words)),
            fraction,
        }
    }

    /// Raises the level of a series from this moment on.
    #[inline(always)]
    fn raise(&self, series: u32, by: i32) {
        let part = |fraction: u32| (i64::from(by) * i64::from(fraction as i32)) as u64;
        self.buckets[0].add(series, part((1 << FRACTION) - self.fraction));
        self.buckets[1].add(series, part(self.fraction));
    }
}

/// A worker's first lane at one mark.
pub struct TraceWriter<'a, H> {
    /// The last mark, and this one.
    since: Moment<'a, H>,
    now: Moment<'a, H>,
    is_same_bucket: bool,
    elapsed: u64,
}

/// The totals of the worker's track.
#[inline(always)]
pub fn totals<H: Hardware>(warp: Warp<'_, H>) -> Sums<'_, H> {
    let (layout, track) = (warp.trace_layout(), warp.state().marks.track.get());
    warp.trace_sums(layout.totals(track), layout.totals(track + 1) - layout.totals(track))
}

/// Those for the procedure `id`.
#[inline(always)]
pub fn procedure_totals<H: Hardware>(warp: Warp<'_, H>, id: u32) -> Sums<'_, H> {
    let (layout, track) = (warp.trace_layout(), warp.state().marks.track.get());
    warp.trace_sums(
        layout.procedure(track, id),
        layout.procedure(track, id + 1) - layout.procedure(track, id),
    )
}

/// From all lanes: adds each lane's `value` to one of the totals for the procedure `id`.
#[inline(always)]
pub fn add_lanes<H: Hardware>(warp: Warp<'_, H>, id: u32, total: u32, value: u64) {
    #[inline(never)]
    fn add<H: Hardware>(warp: Warp<'_, H>, id: u32, total: u32, value: u64) {
        let sum = warp.reduce(value, u64::wrapping_add);
        if H::lane() == 0 {
            procedure_totals(warp, id).add(total, sum);
        }
    }
    if warp.any(value != 0) {
        add(warp, id, total, value);
    }
}

/// Raises one of the track's totals to the time of the last mark.
#[inline(always)]
pub fn stamp<H: Hardware>(warp: Warp<'_, H>, total: u32) {
    let marks = &warp.state().marks;
    let word = warp.trace_word(warp.trace_layout().totals(marks.track.get()) + total);
    H::update(word, Update::Max(marks.last.get()), Relaxed, Device);
}

impl<'a, H: Hardware> TraceWriter<'a, H> {
    #[inline(always)]
    pub fn mark(warp: Warp<'a, H>) -> Self {
        let (marks, scale) = (&warp.state().marks, warp.launch().trace.scale);
        let now = H::nanos().saturating_sub(marks.origin.get()).min(LAST_NANO).max(marks.last.get());
        let place = [scale.bucket(now), scale.fraction(now)];
        let (elapsed, before) = (now - marks.last.replace(now), marks.place.replace(place));
        Self {
            since: Moment::new(warp, before),
            now: Moment::new(warp, place),
            is_same_bucket: before[0] == place[0],
            elapsed,
        }
    }

    /// The nanoseconds since the last mark.
    #[inline(always)]
    pub fn elapsed(&self) -> u64 {
        self.elapsed
    }

    /// Raises the level of a series from now on.
    #[inline(always)]
    pub fn raise(&self, series: u32, by: i32) {
        self.now.raise(series, by);
    }

    /// Raises the level of a series for the time since the last mark.
    #[inline(always)]
    pub fn spend(&self, series: u32, level: u32) {
        if self.is_same_bucket {
            let area = u64::from(level) * u64::from(self.now.fraction - self.since.fraction);
            self.now.buckets[0].add(series, area);
            self.now.buckets[1].add(series, area.wrapping_neg());
        } else {
            self.since.raise(series, level as i32);
            self.now.raise(series, -(level as i32));
        }
    }
}
