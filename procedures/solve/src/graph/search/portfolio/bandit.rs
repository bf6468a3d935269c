//! Gives each of a list of options a share of the time that follows its recent gain for each second.

use swingletree::{Cells, Task};

use super::clock::SECOND;
use crate::graph::heuristics::{Score, status};
use crate::graph::lanes::Lanes;
use crate::graph::random::Random;
use crate::graph::search::env::HasEnv;
use crate::graph::search::group::TaskGroup;

/// The fields of a [`Score`], as cells.
const GAIN: usize = 0;
const SECONDS: usize = 1;
const RUNS: usize = 2;
const IMPROVEMENTS: usize = 3;
const FREEDOM: usize = 4;
const CELLS: usize = size_of::<Score>() / size_of::<f32>();

/// What an option is taken to have cost before its first run, in seconds.
const PRIOR_SECONDS: f32 = 0.002;

/// The scores of all options.
#[derive(Clone, Copy)]
pub(super) struct Bandit<'a>(Cells<'a, f32>);

impl<'a> Bandit<'a> {
    #[inline(always)]
    pub fn of<P: HasEnv>(task: &'a impl Task<P>) -> Self {
        Self(task.cells(task.env().portfolio.scores).cast())
    }

    #[inline(always)]
    fn cell(option: u32, field: usize) -> usize {
        option as usize * CELLS + field
    }

    /// Draws one of `count` options from `first` on, and returns its place among them. All lanes call it.
    ///
    /// An option's chance is its rate of gain over the mean length of its runs. Each draws an exponential time with
    /// that rate, and the earliest wins.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn draw(
        self,
        lanes: &mut impl Lanes,
        (first, count): (u32, u32),
        random: Random,
        prior: impl Fn(u32) -> f32,
    ) -> u32 {
        let mut earliest = u64::MAX;
        for place in lanes.strided(0, count) {
            let field = |field| self.0.load(Self::cell(first + place, field));
            let seconds = field(SECONDS) + PRIOR_SECONDS;
            let chance = (field(GAIN) + prior(place)) / seconds * (field(RUNS) + 1.0) / seconds;
            let time = random.fork(first + place).exponential() / chance;
            earliest = earliest.min(u64::from(time.to_bits()) << 32 | u64::from(place));
        }
        lanes.reduce(earliest, u64::min) as u32
    }

    /// Records a run that has ended. One lane calls it, as it does the other updates.
    #[inline(always)]
    pub fn charge(self, option: u32, time: i64) {
        self.0.fetch_add(Self::cell(option, SECONDS), time as f32 / SECOND);
        self.0.fetch_add(Self::cell(option, RUNS), 1.0);
    }

    #[inline(always)]
    pub fn reward(self, option: u32, gain: f32, is_best: bool) {
        self.0.fetch_add(Self::cell(option, GAIN), gain);
        if is_best {
            self.0.fetch_add(Self::cell(option, IMPROVEMENTS), 1.0);
        }
    }

    #[inline(always)]
    pub fn freedom(self, heuristic: u32, class: u32) -> f32 {
        self.0.load(Self::cell(heuristic, FREEDOM + class as usize))
    }

    /// Moves a heuristic's freedom a step toward what one run suggests. Unlike a factor for each run, that does not
    /// overshoot when thousands report at once.
    #[inline(always)]
    pub fn suggest_freedom(self, heuristic: u32, class: u32, freedom: f32) {
        let old = self.freedom(heuristic, class);
        self.0.set(Self::cell(heuristic, FREEDOM + class as usize), old + (freedom - old) / 8.0);
    }

    /// Halves every record each time that the job has grown older by a quarter. All lanes call it.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn fade<P: HasEnv>(self, task: &impl Task<P>, age: i64) {
        let status = task.cells(task.env().portfolio.status);
        let claim = || {
            let due = status.load(status::FADES_AT);
            age > due && status.compare_exchange(status::FADES_AT, due, age + age / 4).is_ok()
        };
        if task.any(task.lane() == 0 && claim()) {
            for cell in TaskGroup::of(task).strided(0, self.0.len() as u32).map(|cell| cell as usize) {
                if cell % CELLS <= RUNS {
                    self.0.set(cell, self.0.load(cell) / 2.0);
                }
            }
        }
    }
}
