//! The procedures for systems. A payload of `CELLS` intervals serves up to `CELLS - 1` variables.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use swingletree_device::{Cells, Kind, Procedure, Task, Threads};

use super::env::{BoxPayload, Status, emit_box};
use super::lanes::TaskLanes;
use super::search::Search;
use super::source::Source;
use crate::geometry::bisect;
use crate::scratch::{Register, Scratch};
use crate::{Contraction, Interval, Lanes, Verdict, Workspace, contract, refine, workspace_cells};

/// A header and then the sides: a generic type is `Pod` only as one array. The header's lower end is the problem's
/// number, and its width counts the cuts below the tolerance that led to the box.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Region<const CELLS: usize>([Interval; CELLS]);

impl<const CELLS: usize> Region<CELLS> {
    #[inline(always)]
    fn of(problem: u32, fine_cuts: u32, variables: usize, side: impl Fn(usize) -> Interval) -> Self {
        let mut cells = [Interval::new(problem.into(), f64::from(problem) + f64::from(fine_cuts)); CELLS];
        for (variable, cell) in cells[1..].iter_mut().enumerate() {
            if variable < variables {
                *cell = side(variable);
            }
        }
        Self(cells)
    }

    #[inline(always)]
    fn fine_cuts(&self) -> u32 {
        self.0[0].width() as u32
    }
}

impl<const CELLS: usize> BoxPayload for Region<CELLS> {
    fn new(sides: &[Interval]) -> Self {
        Self::of(0, 0, sides.len(), |variable| sides[variable])
    }

    #[inline(always)]
    fn problem(&self) -> u32 {
        self.0[0].low() as u32
    }

    #[inline(always)]
    fn sides(&self) -> &[Interval] {
        &self.0[1..]
    }
}

/// Starts the search of the problem that its index names.
pub struct Begin<G, const CELLS: usize>(PhantomData<G>);

impl<G: Search<Contract = Contract<G, CELLS>, Newton = Newton<G, CELLS>, Begin = Self>, const CELLS: usize>
    Procedure for Begin<G, CELLS>
{
    type Graph = G;
    type Payload = Region<CELLS>;
    type Scratch = ();
    const KIND: Kind = Kind::Range;
    const SELF_CONTAINED: bool = true;

    #[inline(always)]
    fn run(mut region: Region<CELLS>, task: &impl Task<Self>) {
        region.0[0] = Interval::point((task.index() as u32).into());
        task.spawn::<Contract<G, CELLS>>(region);
        task.accumulate(1);
    }
}

/// Trims a box by each equation in turn.
pub struct Contract<G, const CELLS: usize>(PhantomData<G>);

impl<G: Search<Contract = Self, Newton = Newton<G, CELLS>>, const CELLS: usize> Procedure
    for Contract<G, CELLS>
{
    type Graph = G;
    type Payload = Region<CELLS>;
    type Scratch = [Register];
    const SELF_CONTAINED: bool = true;

    #[inline(always)]
    fn run(mut region: Region<CELLS>, task: &impl Task<Self>) {
        let env = task.env();
        let (variables, parameter) = (env.code.variables as usize, env.parameter(region.problem()));
        let mut system = G::Source::evaluator(task, task.scratch(), variables, parameter);
        match contract(&mut system, &mut region.0[1..], env.tolerance) {
            Contraction::Excluded => task.accumulate(-1),
            Contraction::Shrunk => task.spawn::<Self>(region),
            Contraction::Stable => task.spawn::<Newton<G, CELLS>>(region),
        }
    }
}

/// The threads of a [`Newton`] task.
///
/// A multiprocessor runs no faster with more than about six warps of them, so what counts is how many boxes
/// a warp's instructions serve. So from 5 to 12 variables a task takes only 4 lanes. With more variables,
/// the workspaces of 8 tasks in a warp would not fit in shared memory.
const fn newton_threads(variables: usize) -> usize {
    if has_several_equations(variables) { 4 } else { variables }
}

/// Whether each lane of a [`Newton`] task has several equations.
const fn has_several_equations(variables: usize) -> bool {
    matches!(variables, 5..=12)
}

/// The most interpreter registers that such a lane keeps in local memory, which leaves shared memory to
/// the workspaces.
const MOST_LOCAL_REGISTERS: usize = 144;

/// How the scratch of a [`Newton`] task is shared out: the workspace, then each evaluator's registers.
#[derive(Clone, Copy)]
pub struct NewtonScratch {
    workspace: usize,
    /// The cells of each evaluator; zero if the lanes keep them in local memory.
    each: usize,
}

impl NewtonScratch {
    /// What a task may take, so that it fits the smallest GPUs too.
    const BUDGET: usize = (56 << 10) / size_of::<Register>();

    #[inline(always)]
    pub fn new(variables: usize, registers: usize) -> Self {
        // An odd distance keeps the lanes in different banks of shared memory.
        let each = if has_several_equations(variables) && registers <= MOST_LOCAL_REGISTERS {
            0
        } else {
            registers | 1
        };
        Self { workspace: workspace_cells(variables).div_ceil(2), each }
    }

    /// One for each lane, unless the equations are very long.
    pub fn evaluators(self, variables: usize) -> usize {
        ((Self::BUDGET - self.workspace) / self.each.max(1)).clamp(1, newton_threads(variables))
    }

    /// The cells before this evaluator's registers.
    #[inline(always)]
    pub fn before(self, evaluator: usize) -> usize {
        self.workspace + evaluator * self.each
    }
}

/// Takes a Newton step with the equations shared among its lanes, and then proves a root or bisects.
pub struct Newton<G, const CELLS: usize>(PhantomData<G>);

impl<G: Search<Contract = Contract<G, CELLS>, Newton = Self>, const CELLS: usize> Procedure
    for Newton<G, CELLS>
{
    type Graph = G;
    type Payload = Region<CELLS>;
    type Scratch = [Register];
    const THREADS: Threads = Threads::preferably(newton_threads(CELLS - 1) as u32);
    const SELF_CONTAINED: bool = true;

    #[inline(always)]
    fn run(region: Region<CELLS>, task: &impl Task<Self>) {
        let (env, problem, scratch) = (task.env(), region.problem(), task.scratch());
        let (variables, lane) = (env.code.variables as usize, task.lane() as usize);
        let lanes = TaskLanes::new(task, env.evaluators as usize);
        let layout = NewtonScratch::new(variables, env.code.registers as usize);
        // Lanes without registers evaluate nothing, so they may borrow the last lane's.
        let evaluator = lane.min(lanes.evaluators() - 1);
        let mut local;
        let registers = if has_several_equations(CELLS - 1) && layout.each == 0 {
            local = [Register::zeroed(); MOST_LOCAL_REGISTERS];
            Cells::from_mut(&mut local)
        } else {
            scratch.slice(layout.before(evaluator)..layout.before(evaluator + 1))
        };
        let mut system = G::Source::evaluator(task, registers, variables, env.parameter(problem));
        let memory = Scratch::new(scratch.cast::<f64>());
        let workspace = Workspace::new(&lanes, &memory, variables);

        let verdict = refine(&workspace, &mut system, |variable| region.sides()[variable], env.tolerance);
        let mut fine_cuts = region.fine_cuts();
        let verdict =
            verdict.limit_fine_cuts(|cut| workspace.side(cut), variables, env.tolerance, &mut fine_cuts);
        if lane == 0 {
            task.accumulate(if matches!(verdict, Verdict::Split(_)) { 1 } else { -1 });
        }
        let status = match verdict {
            Verdict::Excluded => return,
            Verdict::Root => Status::Proved,
            Verdict::Undecided => Status::Undecided,
            Verdict::Split(cut) => {
                let [lower, upper] = bisect(workspace.side(cut));
                for half in lanes.share(2) {
                    let part = if half == 0 { lower } else { upper };
                    let side = |variable| if variable == cut { part } else { workspace.side(variable) };
                    task.spawn::<Contract<G, CELLS>>(Region::of(problem, fine_cuts, variables, side));
                }
                return;
            }
        };
        emit_box(task, env, status, problem, variables, |variable| workspace.side(variable));
    }
}
