//! The solutions that local runs start from.
//!
//! Each *island* of the pool holds one solution, which runs replace by a better or an equally good one. The *leader*
//! holds the best. An island that has not improved for a while starts again from a random neighbour of the leader's,
//! however bad. So the pool is an iterated local search, on many solutions at once.
//!
//! Until there is a solution, a second pool holds *partial assignments*: nodes at their fixpoint, whose objective is
//! the number of variables without a value. The same runs repair those, by freeing what stands in the way of more.
//!
//! An island has two copies of its values. Its version is odd while a task writes the spare one.

use swingletree::{Cells, Task};

use crate::graph::heuristics::status;
use crate::graph::lanes::Lanes;
use crate::graph::program::View;
use crate::graph::random::Random;
use crate::graph::search::env::HasEnv;
use crate::graph::search::group::TaskGroup;
use crate::graph::space::Space;

/// In a partial assignment or a guide, for a variable that has no value. No variable can take it.
pub(super) const NO_VALUE: i32 = i32::MIN;

/// The islands of the solutions, and those of the partial assignments after them.
const SOLUTIONS: u32 = 32;
const PARTIALS: u32 = 8;
pub const ISLANDS: u32 = SOLUTIONS + PARTIALS;
/// An island is in use for each so many tasks.
const TASKS_PER_ISLAND: i64 = 16;

/// The cells of an island's header. Any task updates them atomically.
const VERSION: usize = 0;
/// In units of 1024 of the clock's, which is about a millisecond; 0 while the island is empty.
const IMPROVED_AT: usize = 1;
const HEADER: usize = 2;

/// How often a task with a better solution tries to claim an island that another is writing.
const CLAIMS: u32 = 1024;

/// The cells of both pools. Zeros are empty ones.
pub fn pool_cells(variables: u32) -> usize {
    ISLANDS as usize * (HEADER + 2 * variables as usize)
}

/// Which solutions a run may put in its island.
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct Acceptance(u32);

impl Acceptance {
    pub const BETTER: Self = Self(0);
    /// Also an equally good one, if the island has not changed since the run began. That walks across plateaus.
    pub const EQUAL: Self = Self(1);
    pub const ANY: Self = Self(2);
}

/// A run's claim on the pool.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Visit {
    /// Where its solutions go.
    pub island: u32,
    /// The island that it starts from, and that island's version then.
    source: u32,
    version: i32,
    pub acceptance: Acceptance,
}

#[derive(Clone, Copy)]
pub(super) struct Pool<'a> {
    cells: Cells<'a, i32>,
    status: Cells<'a, i64>,
    variables: u32,
    is_partial: bool,
}

impl<'a> Pool<'a> {
    #[inline(always)]
    pub fn of<P: HasEnv>(task: &'a impl Task<P>, is_partial: bool) -> Self {
        let env = task.env();
        Self {
            cells: task.cells(env.portfolio.pool),
            status: task.cells(env.portfolio.status),
            variables: env.layout.variables,
            is_partial,
        }
    }

    /// The first island, their number, and the cell of the leader.
    #[inline(always)]
    fn place(self) -> (u32, u32, usize) {
        if self.is_partial {
            (SOLUTIONS, PARTIALS, status::PARTIAL_LEADER)
        } else {
            (0, SOLUTIONS, status::LEADER)
        }
    }

    #[inline(always)]
    fn field(island: u32, field: usize) -> usize {
        island as usize * HEADER + field
    }

    #[inline(always)]
    fn values(self, island: u32, version: i32) -> Cells<'a, i32> {
        let copy = 2 * island as usize + (version >> 1 & 1) as usize;
        let start = ISLANDS as usize * HEADER + copy * self.variables as usize;
        self.cells.slice(start..start + self.variables as usize)
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.status.load(self.place().2) == i64::MAX
    }

    /// A visit to the leader, or to the first island if the pool is empty. One lane calls it.
    #[inline(always)]
    pub fn visit_leader(self) -> Visit {
        let leader = self.status.load(self.place().2);
        self.visit(if leader == i64::MAX { self.place().0 } else { (leader & 255) as u32 })
    }

    #[inline(always)]
    fn visit(self, island: u32) -> Visit {
        let version = self.cells.load_acquire(Self::field(island, VERSION)) & !1;
        Visit { island, source: island, version, acceptance: Acceptance::BETTER }
    }

    /// The visit of a local run: to the leader half of the time. One lane calls it, on a pool that is not empty.
    #[inline(always)]
    pub fn visit_any(self, tasks: i64, age: i64, mut random: Random) -> Visit {
        let (leader, now) = (self.visit_leader(), stamp(age));
        let (first, count, _) = self.place();
        let island = first + random.below((2 + tasks / TASKS_PER_ISLAND).clamp(2, count.into()) as u32);
        let acceptance = if random.one_in(3) { Acceptance::EQUAL } else { Acceptance::BETTER };
        if island == leader.island || random.one_in(2) {
            return Visit { acceptance, ..leader };
        }
        let cell = Self::field(island, IMPROVED_AT);
        let improved_at = self.cells.load(cell);
        let is_stale =
            now - improved_at > now / 8 && self.cells.compare_exchange(cell, improved_at, now).is_ok();
        match self.visit(island) {
            visit if visit.version != 0 && !is_stale => Visit { acceptance, ..visit },
            _ => Visit { island, acceptance: Acceptance::ANY, ..leader },
        }
    }

    /// Copies the solution that a visit starts from. All lanes call it.
    #[inline(always)]
    pub fn read<P: HasEnv>(self, task: &impl Task<P>, visit: Visit, to: Cells<'_, i32>) {
        let values = self.values(visit.source, visit.version);
        TaskGroup::of(task).fill(to, self.variables, |variable| values.load(variable));
    }

    /// The greatest objective that a visit's island would accept now.
    #[inline(always)]
    pub fn bound(self, visit: Visit) -> i64 {
        let objective = self.status.load(status::OBJECTIVES + visit.island as usize);
        match visit.acceptance {
            Acceptance::BETTER => objective - 1,
            Acceptance::EQUAL => objective,
            _ => i64::MAX,
        }
    }

    /// Puts a node in a visit's island if that accepts it, and says whether it is better than what was there.
    /// All lanes call it.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn offer<P: HasEnv>(
        self,
        task: &impl Task<P>,
        visit: Visit,
        space: &Space<'_, impl crate::graph::cells::Cells>,
        objective: i64,
        age: i64,
    ) -> bool {
        let mut group = TaskGroup::of(task);
        let [is_claimed, version, is_better] = group.on_first_lane(|| {
            let (version, is_better) = self.claim(visit, objective, age);
            [version.is_some().into(), version.unwrap_or(0).wrapping_add(2), is_better.into()]
        });
        if is_claimed != 0 {
            let values = self.values(visit.island, version);
            group.fill(values, self.variables, |variable| {
                match space.bounds(View::of(2 * variable as u32)) {
                    (min, max) if min == max => min as i32,
                    _ => NO_VALUE,
                }
            });
            if group.lane() == 0 {
                self.cells.store_release(Self::field(visit.island, VERSION), version);
                self.status.fetch_min(
                    self.place().2,
                    objective.clamp(-1 << 54, 1 << 54) << 8 | i64::from(visit.island),
                );
            }
            group.sync();
        }
        is_better != 0
    }

    /// Makes the island's version odd, and returns what it was; and whether the objective improves on the island's.
    #[inline(always)]
    fn claim(self, visit: Visit, objective: i64, age: i64) -> (Option<i32>, bool) {
        let (field, own) =
            (|field| Self::field(visit.island, field), status::OBJECTIVES + visit.island as usize);
        let lock = |version: i32| self.cells.compare_exchange(field(VERSION), version, version | 1).ok();
        let replaces = visit.acceptance == Acceptance::ANY && self.visit_leader().island != visit.island;
        let old = match replaces {
            true => self.status.swap(own, objective),
            false => self.status.fetch_min(own, objective),
        };
        if !replaces && objective >= old {
            return (if objective == old { lock(visit.version) } else { None }, false);
        }
        self.cells.swap(field(IMPROVED_AT), stamp(age));
        let (mut version, mut claims) = (None, 0);
        while version.is_none() && claims < CLAIMS && self.status.load(own) == objective {
            (version, claims) = (lock(self.cells.load(field(VERSION)) & !1), claims + 1);
        }
        (version, !replaces)
    }
}

#[inline(always)]
fn stamp(age: i64) -> i32 {
    (age >> 10).clamp(1, i32::MAX.into()) as i32
}
