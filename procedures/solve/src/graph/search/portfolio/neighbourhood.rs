//! Which variables a local run may change. It marks them when it begins, and confines the others at each replay.

use swingletree::Task;

use super::memory::{Memory, Part, counter};
use super::pool::NO_VALUE;
use crate::graph::cells::Cells;
use crate::graph::heuristics::{Heuristic, Method};
use crate::graph::lanes::Lanes;
use crate::graph::program::{Program, Span, View};
use crate::graph::random::Random;
use crate::graph::search::env::HasEnv;
use crate::graph::search::group::TaskGroup;
use crate::graph::space::Space;

/// The marks of variables.
const OUT_OF_SCOPE: u32 = 0;
const KEPT: u32 = 1;
const FREE: u32 = 2;

/// A constraint over more variables than this links them only weakly, and is followed less often.
const TIGHT_SCOPE: u32 = 8;
/// A growing neighbourhood follows at most so many links for each variable that it is to free.
const LINKS_PER_VARIABLE: u32 = 128;

/// The part of a solution that a run frees.
#[derive(Clone, Copy)]
pub(super) struct Neighbourhood<'a> {
    pub heuristic: Heuristic,
    /// About which fraction of the scope is freed.
    pub freedom: f32,
    /// Its guide holds the solution.
    pub memory: Memory<'a>,
}

impl<'a> Neighbourhood<'a> {
    #[inline(always)]
    fn marks(self, program: &Program<'_>) -> swingletree::Cells<'a, u32> {
        self.memory.part(Part::marks(program.layout.variables))
    }

    /// A view's value in the solution. In a partial assignment it may have none.
    #[inline(always)]
    fn value(self, program: &Program<'_>, view: View) -> Option<i64> {
        let value = self.memory.part(Part::guide(program.layout.variables)).get(view.variable() as usize);
        (value != NO_VALUE).then(|| view.value_at(value))
    }

    /// Marks the variables. All lanes call it, with equal generators.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn choose<P: HasEnv>(self, task: &impl Task<P>, program: &Program<'_>, mut random: Random) {
        let (mut group, marks, scope) = (TaskGroup::of(task), self.marks(program), self.heuristic.scope);
        group.fill(marks, program.layout.variables, |_| OUT_OF_SCOPE);
        let method = match self.heuristic.method {
            Method::PRECEDENCES if random.one_in(2) => Method::WINDOW,
            method => method,
        };
        let mut range = (i32::MAX.into(), i32::MIN.into());
        for position in group.strided(scope.start, scope.len) {
            if let Some(value) = self.value(program, program.views[position]) {
                range = (value.min(range.0), value.max(range.1));
            }
        }
        let (least, most) = group.hull(range);
        // Stretches and windows are arcs of a circle of length 1, so that the ends are freed as often as the middle.
        let arcs = 1 + u32::from(method == Method::STRETCH && random.one_in(2));
        let (starts, arc) = ([random.fraction(), random.fraction()], self.freedom / arcs as f32);
        let is_on_arc = |point: f32| {
            let is_on = |start: f32| point - start + f32::from(point < start) < arc;
            is_on(starts[0]) || (arcs == 2 && is_on(starts[1]))
        };
        for position in group.strided(scope.start, scope.len) {
            let view = program.views[position];
            let (value, chance) =
                (self.value(program, view).unwrap_or(least), random.fork(position).fraction());
            let is_free = match method {
                Method::STRETCH => is_on_arc((position - scope.start) as f32 / scope.len as f32),
                Method::WINDOW => is_on_arc(((value - least) as f32 + chance) / (most - least + 1) as f32),
                Method::CLASSES => random.fork(!(value as u32)).fraction() <= self.freedom,
                Method::LINKED | Method::COSTLY => false,
                Method::NEARBY => chance <= self.freedom / 4.0,
                _ => chance <= self.freedom,
            };
            marks.set(view.variable() as usize, if is_free { FREE } else { KEPT });
        }
        group.sync();
        if matches!(method, Method::LINKED | Method::COSTLY) {
            self.grow(task, program, random);
        }
    }

    /// Frees variables along the links of the constraint graph. In each round, every lane follows a random link
    /// from a variable that has been reached.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn grow<P: HasEnv>(self, task: &impl Task<P>, program: &Program<'_>, random: Random) {
        let (mut group, marks, counters) = (TaskGroup::of(task), self.marks(program), self.memory.counters());
        let (reached, origin) = (self.memory.part::<u32>(Part::REACHED), self.origin(task, program, random));
        let reach = |variable: u32| {
            let mark = marks.swap(variable as usize, FREE);
            if mark != FREE {
                reached.set(counters.fetch_add(counter::REACHED, 1) as usize % reached.len(), variable);
                counters.fetch_add(counter::FREED, u32::from(mark == KEPT));
            }
        };
        if group.lane() == 0 {
            counters.set(counter::REACHED, 0);
            counters.set(counter::FREED, 0);
            reach(origin);
        }
        let wanted = ((self.freedom * self.heuristic.scope.len as f32) as u32).max(2);
        let mut random = random.fork(group.lane());
        for _ in 0..(wanted * LINKS_PER_VARIABLE).div_ceil(group.size()) {
            group.sync();
            let (count, freed) = (counters.load(counter::REACHED), counters.load(counter::FREED));
            let from = reached.get(random.below(count.min(reached.len() as u32)) as usize);
            if group.any(freed >= wanted) {
                break;
            }
            // With more lanes than variables to free, one round would otherwise free too many.
            if group.lane() < 4 * count.max(wanted - freed)
                && let Some(variable) = random_link(program, from, &mut random)
            {
                reach(variable);
            }
        }
        group.sync();
    }

    /// Where a growing neighbourhood starts: at a variable of the scope, or at a term of the objective. It prefers
    /// those that have no value, and terms that are above their least.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn origin<P: HasEnv>(self, task: &impl Task<P>, program: &Program<'_>, random: Random) -> u32 {
        let (mut group, is_costly) = (TaskGroup::of(task), self.heuristic.method == Method::COSTLY);
        let span: Span = if is_costly { task.env().portfolio.costs } else { self.heuristic.scope };
        let mut first = u64::MAX;
        for position in group.strided(span.start, span.len) {
            let view = program.views[position];
            let is_fine =
                self.value(program, view).is_some_and(|value| !is_costly || value <= root_min(task, view));
            let rank = u32::from(is_fine) << 31 | random.fork(position).bits() >> 1;
            first = first.min(u64::from(rank) << 32 | u64::from(view.variable()));
        }
        group.reduce(first, u64::min) as u32
    }

    /// Confines a copy of the root to the neighbourhood. All lanes call it.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn confine<P: HasEnv>(self, task: &impl Task<P>, space: &mut Space<'_, impl Cells>) {
        let (env, program) = (task.env(), space.program());
        let is_free = |view: View| self.marks(program).get(view.variable() as usize) == FREE;
        let keeps_order = self.heuristic.method == Method::PRECEDENCES;
        let span = if keeps_order { env.portfolio.precedences } else { self.heuristic.scope };
        for at in TaskGroup::of(task).strided(span.start, span.len) {
            let (view, is_kept) = if keeps_order {
                let p = program.get(&program.propagators, at);
                (p.c, self.value(program, p.c) == Some(1) && !is_free(p.a) && !is_free(p.b))
            } else {
                (program.views[at], !is_free(program.views[at]))
            };
            if is_kept
                && !env.objective.has(view)
                && let Some(value) = self.value(program, view)
            {
                let mut reach = 0;
                if self.heuristic.method == Method::NEARBY {
                    let width = -root_min(task, -view) - root_min(task, view);
                    // Rounded at random, so that on average small domains get the same fraction.
                    let dither = Random::new(self.freedom.to_bits()).fork(at).fraction();
                    reach = (width as f32 * self.freedom / 2.0 + 1.0 - dither) as i64;
                }
                space.confine(view, (value - reach, value + reach));
            }
        }
    }
}

#[inline(always)]
fn root_min<P: HasEnv>(task: &impl Task<P>, view: View) -> i64 {
    let cells: &[i32] = bytemuck::cast_slice(task.read(task.env().root));
    cells[view.slot as usize].wrapping_add(view.offset).into()
}

/// A variable that shares a random one of `variable`'s propagators.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn random_link(program: &Program<'_>, variable: u32, random: &mut Random) -> Option<u32> {
    // The watches of its two bounds lie together, and those of its being fixed elsewhere.
    let (starts, fixed) = (&program.watch_starts, program.layout.fixed_event(variable));
    let start = |event: u32| *program.get(starts, event);
    let (on_bounds, on_fixed) =
        (start(2 * variable + 2) - start(2 * variable), start(fixed + 1) - start(fixed));
    let at = match random.below(on_bounds + on_fixed) {
        at if at < on_bounds => start(2 * variable) + at,
        _ if on_fixed == 0 => return None,
        at => start(fixed) + at - on_bounds,
    };
    let (watch, turn) = (program.get(&program.watches, at), random.below(32));
    let bit = (watch.bits.rotate_right(turn).trailing_zeros() + turn) % 32;
    let propagator = 32 * (watch.cell - program.layout.scheduled) + bit;
    let first = *program.get(&program.scope_starts, propagator);
    let len = *program.get(&program.scope_starts, propagator + 1) - first;
    (random.below(len) < TIGHT_SCOPE).then(|| *program.get(&program.scopes, first + random.below(len)))
}
