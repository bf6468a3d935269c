//! What a run draws when it begins: its options, its limit, and its place in the pool.

use bytemuck::{Pod, Zeroable};
use swingletree::Task;

use super::bandit::Bandit;
use super::pool::{Acceptance, Pool, Visit};
use crate::graph::heuristics::{Growth, Heuristic, Method, Order, Policy};
use crate::graph::random::Random;
use crate::graph::search::env::HasEnv;
use crate::graph::search::group::TaskGroup;

/// The least limits on a run's backtracks. A limit is doubled `k` times with a probability of `2^-k`, which
/// spends about the same time on each, as Luby's sequence does.
const BACKTRACKS: u32 = 32;
const LOCAL_BACKTRACKS: u32 = 8;
const DOUBLINGS: u32 = 12;
const LOCAL_DOUBLINGS: u32 = 7;
/// No limit is doubled before this age, which is about 8 ms, and one more doubling is allowed each time the age doubles.
const FIRST_DOUBLING: i64 = 1 << 13;

/// What each order and each policy is credited with in advance.
const PRIOR: f32 = 0.25;

/// Before there is a solution, the priors of the local heuristics are scaled by this. Restarts then have about half of the time.
const PARTIAL_PRIOR: f32 = 0.1;

/// A run's first branch.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct FirstBranch(u32);

impl FirstBranch {
    /// Like any other.
    pub const PLAIN: Self = Self(0);
    /// Cuts the objective's range.
    pub const BISECT: Self = Self(1);
    /// Takes a random variable off its value in the solution, which would otherwise be found again.
    pub const DIFFER: Self = Self(2);
    /// Tries the values at one end of a random variable.
    pub const PROBE: Self = Self(3);
}

/// What stays the same during a run. It is in memory, since the subtree's search needs the registers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub(super) struct Setup {
    pub heuristic: Heuristic,
    pub order: Order,
    pub visit: Visit,
    /// The places of the heuristic, the order and the policy among the scores.
    pub options: [u32; 3],
    pub policy: Policy,
    pub first_branch: FirstBranch,
    pub noise: u32,
    /// Of the limits, for [`Bandit::freedom`].
    pub class: u32,
    pub freedom: f32,
    /// The task's age.
    pub began: i64,
    /// Not 0 if there was no solution when it began. Its visit is then to the partial assignments.
    pub lacks_solution: u32,
    padding: u32,
}

impl Setup {
    /// That of a task's run with this number, and how often the run may backtrack. One that `is_guided` is a restart
    /// that follows the task's guide. All lanes call it.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn draw<P: HasEnv>(
        task: &impl Task<P>,
        number: u32,
        age: i64,
        is_guided: bool,
        random: &mut Random,
    ) -> (Self, u32) {
        let (env, portfolio, group) = (task.env(), &task.env().portfolio, TaskGroup::of(task));
        let [lacks_solution, lacks_partial] = group.on_first_lane(|| {
            [false, true].map(|is_partial| u32::from(Pool::of(task, is_partial).is_empty()))
        });
        let (heuristics, local_weight) = match (lacks_solution, lacks_partial) {
            _ if is_guided => (1, 0.0),
            (0, _) => (portfolio.heuristics.len() as u32, 1.0),
            (_, 0) => (portfolio.heuristics.len() as u32, PARTIAL_PRIOR),
            _ => (portfolio.global_heuristics, 0.0),
        };
        let mut setup =
            Self { began: age, lacks_solution, ..Self::options(task, heuristics, local_weight, random) };
        if is_guided {
            setup.policy = Policy::GUIDED;
        }
        let (method, pool) = (setup.heuristic.method, Pool::of(task, lacks_solution != 0));
        let is_local = method.is_local();

        let most = (1 + age / FIRST_DOUBLING).ilog2().min(if is_local { LOCAL_DOUBLINGS } else { DOUBLINGS });
        let doublings = random.bits().trailing_zeros().min(most);
        let backtracks = match method {
            Method::RESTART | Method::ANNOTATED if portfolio.restarts.growth != Growth::NONE => {
                portfolio.restarts.limit(number)
            }
            _ => (if is_local { LOCAL_BACKTRACKS } else { BACKTRACKS }) << doublings,
        };
        let (tasks, fork) = (|| task.cells(env.donations).load(0) as i64, Random::new(random.bits()));
        setup.visit = group.on_first_lane(|| {
            if is_local { pool.visit_any(tasks(), age, fork) } else { pool.visit_leader() }
        });
        setup.first_branch = match method {
            Method::PROBE => FirstBranch::PROBE,
            Method::BISECT => FirstBranch::BISECT,
            _ if setup.visit.acceptance != Acceptance::BETTER => FirstBranch::DIFFER,
            _ if is_local && lacks_solution == 0 && random.one_in(4) => FirstBranch::BISECT,
            _ => FirstBranch::PLAIN,
        };
        if is_local {
            setup.class = doublings / 2;
            let usual = group.on_first_lane(|| Bandit::of(task).freedom(setup.options[0], setup.class));
            setup.freedom = match method {
                Method::ANNOTATED => portfolio.annotated_freedom,
                _ => (usual * (0.5 + random.fraction())).clamp(0.5 / setup.heuristic.scope.len as f32, 1.0),
            };
        }
        (setup, backtracks)
    }

    /// One of the first `count` heuristics, an order and a policy. The weight scales the priors of the local heuristics.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn options<P: HasEnv>(task: &impl Task<P>, count: u32, local_weight: f32, random: &mut Random) -> Self {
        let (portfolio, bandit) = (&task.env().portfolio, Bandit::of(task));
        let (heuristics, orders) = (task.read(portfolio.heuristics), task.read(portfolio.orders));
        let (mut group, fork) = (TaskGroup::of(task), Random::new(random.bits()));
        let heuristic = bandit.draw(&mut group, (0, count), fork, |place| {
            heuristics[place as usize].prior
                * if place < portfolio.global_heuristics { 1.0 } else { local_weight }
        });
        let first_order = portfolio.order_scores(heuristic >= portfolio.global_heuristics);
        let first_policy = first_order + orders.len() as u32;
        let order = bandit.draw(&mut group, (first_order, orders.len() as u32), fork, |_| PRIOR);
        let policy =
            bandit.draw(&mut group, (first_policy, portfolio.policies.len() as u32), fork, |_| PRIOR);
        Self {
            heuristic: heuristics[heuristic as usize],
            order: orders[order as usize],
            policy: task.read(portfolio.policies)[policy as usize],
            options: [heuristic, first_order + order, first_policy + policy],
            noise: random.bits() | 1,
            ..Self::zeroed()
        }
    }
}
