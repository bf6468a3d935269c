//! What the host offers to the runs of the [portfolio](super::search::portfolio), and the buffers that they share.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Input};

use super::branch::Reordering;
use super::program::Span;
use super::violation::Rows;

/// What a run searches. All but the first three are *local*: they keep most of a solution, and free the rest of its
/// [`scope`](Heuristic::scope). That is large-neighbourhood search.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Method(u32);

impl Method {
    /// The whole problem.
    pub const RESTART: Self = Self(0);
    /// The whole problem, beginning with the better part of the objective's range.
    pub const BISECT: Self = Self(1);
    /// One decision at a time, to shave values off the root.
    pub const PROBE: Self = Self(2);
    /// Frees variables at random.
    pub const SCATTERED: Self = Self(3);
    /// Frees one or two stretches of the scope.
    pub const STRETCH: Self = Self(4);
    /// Frees the variables whose values lie in a window, such as the tasks of a period.
    pub const WINDOW: Self = Self(5);
    /// Frees the variables that have one of a few values, such as the items of some bins.
    pub const CLASSES: Self = Self(6);
    /// Frees variables that constraints link to one of the scope: in a partial assignment, to one that has no value.
    pub const LINKED: Self = Self(7);
    /// Frees variables that constraints link to a term of the objective which could be better.
    pub const COSTLY: Self = Self(8);
    /// Frees variables at random, and lets the others move a little.
    pub const NEARBY: Self = Self(9);
    /// Frees a window or at random, and keeps only the order of the others: a partial-order schedule.
    pub const PRECEDENCES: Self = Self(10);
    /// Keeps each variable with the probability that `relax_and_reconstruct` gives.
    pub const ANNOTATED: Self = Self(11);

    #[inline(always)]
    pub const fn is_local(self) -> bool {
        self.0 > Self::PROBE.0
    }

    pub const fn name(self) -> &'static str {
        [
            "restart",
            "bisect",
            "probe",
            "scattered",
            "stretch",
            "window",
            "classes",
            "linked",
            "costly",
            "nearby",
            "precedences",
            "relax_and_reconstruct",
        ][self.0 as usize]
    }
}

/// A method, and the variables that it applies to.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Heuristic {
    pub method: Method,
    /// In the program's `views`.
    pub scope: Span,
    /// The gain that it is credited with in advance.
    pub prior: f32,
}

/// How a run selects variables.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Order {
    pub reordering: Reordering,
    /// Not 0 if the variables that failed last come first.
    pub recalls_conflicts: u32,
    /// Not 0 if ties are broken at random.
    pub is_noisy: u32,
}

/// How a run picks values.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Policy(u32);

impl Policy {
    /// As the variable's phase says.
    pub const ANNOTATED: Self = Self(0);
    /// The same, but now and then at random.
    pub const NOISY: Self = Self(1);
    /// The variable's value in a good solution or, before there is one, where the task's last run ended.
    pub const GUIDED: Self = Self(2);
    pub const RANDOM: Self = Self(3);
    pub const ALL: [Self; 4] = [Self::ANNOTATED, Self::NOISY, Self::GUIDED, Self::RANDOM];
}

/// The model's restart annotation: run `k`, from 1, may fail `scale` times this often.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Growth(u32);

impl Growth {
    /// There is no annotation.
    pub const NONE: Self = Self(0);
    pub const CONSTANT: Self = Self(1);
    /// `k`.
    pub const LINEAR: Self = Self(2);
    /// `base` to the power of `k - 1`.
    pub const GEOMETRIC: Self = Self(3);
    /// 1, 1, 2, 1, 1, 2, 4, …
    pub const LUBY: Self = Self(4);
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Restarts {
    pub growth: Growth,
    pub scale: u32,
    pub base: f32,
}

impl Restarts {
    /// The failures of a task's run with this number.
    #[inline(always)]
    pub(super) fn limit(self, mut run: u32) -> u32 {
        let mut factor = 1.0;
        match self.growth {
            Growth::LINEAR => factor = run as f32,
            Growth::GEOMETRIC => {
                let (mut power, mut exponent) = (self.base, run - 1);
                while exponent != 0 {
                    factor *= if exponent & 1 == 1 { power } else { 1.0 };
                    (power, exponent) = (power * power, exponent >> 1);
                }
            }
            Growth::LUBY => {
                while !(run + 1).is_power_of_two() {
                    run -= (1 << run.ilog2()) - 1;
                }
                factor = run.div_ceil(2) as f32;
            }
            _ => {}
        }
        (factor * self.scale as f32) as u32
    }
}

/// An option's record. All tasks add to it atomically. Fading and resizing may lose an update, which does no harm.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Score {
    /// These three fade.
    gain: f32,
    seconds: f32,
    runs: f32,
    /// How often it has found the best solution so far.
    pub improvements: f32,
    /// For a local heuristic: the fraction of its scope to free, for each of four classes of backtrack limits.
    pub freedom: [f32; 4],
}

impl Score {
    pub const INITIAL: Self =
        Self { gain: 0.0, seconds: 0.0, runs: 0.0, improvements: 0.0, freedom: [0.125; 4] };
}

/// The cells of [`Portfolio::status`]. Every task updates them atomically.
pub mod status {
    /// The pool's best objective, cut to 55 bits, times 256, plus its island; `i64::MAX` while the pool is empty.
    pub const LEADER: usize = 0;
    /// The age at which the best solution was found, or 0.
    pub const IMPROVED_AT: usize = 1;
    /// The age at which the scores are next to fade.
    pub const FADES_AT: usize = 2;
    /// As [`LEADER`], for the partial assignments.
    pub const PARTIAL_LEADER: usize = 3;
    /// The credit that finished tasks have left, less what new ones were given.
    pub const BALANCE: usize = 4;
    pub const INITIAL: [i64; 5] = [i64::MAX, 0, 0, i64::MAX, 0];
    /// The objective of each island of the pool follows; `i64::MAX` while it is empty.
    pub const OBJECTIVES: usize = INITIAL.len();
}

/// The portfolio's part of a job's environment. All zeros turn it off.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Portfolio {
    /// Those that are not local come first, and the very first is [`Method::RESTART`].
    pub heuristics: Input<Heuristic>,
    pub orders: Input<Order>,
    pub policies: Input<Policy>,
    /// For the heuristics; then for the orders and the policies in runs that are not local; then in those that are.
    pub scores: Buffer<Score>,
    pub status: Buffer<i64>,
    pub pool: Buffer<i32>,
    /// The least value of each slot in any solution that beats the best so far. Tasks raise them atomically.
    pub root_bounds: Buffer<i32>,
    pub rows: Rows,
    /// In `views`: the terms of the objective, each of which is better when it is lower.
    pub costs: Span,
    /// In `views`: all the phases.
    pub searched: Span,
    /// In `views`: the variables that a partial assignment is judged by. If there are none, no partial assignments are kept.
    pub counted: Span,
    /// In `propagators`: the reified comparisons of two views.
    pub precedences: Span,
    pub restarts: Restarts,
    /// How many heuristics are not local.
    pub global_heuristics: u32,
    /// The probability with which [`Method::ANNOTATED`] frees a variable.
    pub annotated_freedom: f32,
    /// Runs take at least this share of the time.
    pub least_share: f32,
    /// What a task keeps for its runs.
    pub memory_quads: u32,
    /// While the share of the runs is small, tasks are paid for them at these intervals: a power of two, of about 1 µs.
    pub pay_period: u32,
}

impl Portfolio {
    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.memory_quads != 0
    }

    /// Where the scores of the orders start, for local runs or for the others. Those of the policies follow.
    #[inline(always)]
    pub fn order_scores(&self, is_local: bool) -> u32 {
        self.heuristics.len() as u32 + u32::from(is_local) * (self.orders.len() + self.policies.len()) as u32
    }
}
