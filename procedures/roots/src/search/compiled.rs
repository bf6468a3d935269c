//! Searching equations that are compiled into a kernel.

use std::marker::PhantomData;
use std::num::NonZeroU32;

use bytemuck::{Pod, Zeroable};
use swingletree::{Result, Runtime};

use super::batch::Batch;
use super::by_lane::ByLane;
use super::coarse::search_fairly;
use super::job::Plan;
use super::settings::{Settings, Start};
use super::solve::Solve;
use crate::domain::Variable;
use crate::graph::procedures::{Rust, Search};
use crate::graph::{Grid, Interval, Native, System, Tape};
use crate::paving::{Diagnosis, Examiner, Paving, Roots};

/// A [`System`] written in Rust, and the box to search. `G` is its [`search_graph!`](crate::graph::search_graph).
///
/// ```
/// use swingletree::{Backend, Options, Runtime};
/// use swingletree_roots::graph::{Interval, Number, System, search_graph};
/// use swingletree_roots::{Class, Compiled, Settings, Solve};
///
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct SquareRoot(f64);
///
/// impl System for SquareRoot {
///     fn equation<N: Number>(&self, _: usize, x: impl Fn(usize) -> N, _: Interval) -> N {
///         x(0).powi(2) - self.0
///     }
/// }
///
/// search_graph! { SquareRoots { system: SquareRoot, variables: 1 } }
///
/// # fn main() -> swingletree::Result<()> {
/// # let mut runtime = Runtime::with(Options::on(Backend::Cpu))?;
/// let problem = Compiled::<SquareRoots>::new(SquareRoot(9.0), [Interval::new(0.0, 10.0)]);
/// let roots = problem.solve(&mut runtime, &Settings::default())?;
/// assert!(roots.of(Class::Unique)[0][0].contains(3.0));
/// # Ok(())
/// # }
/// ```
pub struct Compiled<G> {
    /// The system's bytes.
    system: Vec<u64>,
    variables: Vec<Variable>,
    grid: Grid,
    steps: u32,
    graph: PhantomData<G>,
}

impl<G: Search<Source = Rust<S, N>>, S: System + Pod, const N: usize> Compiled<G> {
    /// The search of `region`, with a parameter of zero.
    ///
    /// # Panics
    /// If a side is unbounded or reversed.
    pub fn new(system: S, region: [Interval; N]) -> Self {
        let mut words = vec![0; size_of::<S>().div_ceil(8)];
        bytemuck::cast_slice_mut(&mut words)[..size_of::<S>()].copy_from_slice(bytemuck::bytes_of(&system));
        let variable = |(index, side): (usize, Interval)| {
            assert_is_range(side);
            Variable {
                name: format!("x{index}"),
                low: Interval::point(side.low()),
                high: Interval::point(side.high()),
            }
        };
        let variables = region.into_iter().enumerate().map(variable).collect();
        Self { system: words, variables, grid: Grid::zeroed(), steps: 1, graph: PhantomData }
    }

    /// Gives the parameter `steps` values, from the lower end of `range` to one step short of the upper.
    ///
    /// # Panics
    /// If the range is unbounded or reversed.
    #[must_use]
    pub fn sweep(self, range: Interval, steps: NonZeroU32) -> Self {
        assert_is_range(range);
        let grid = Grid::new(Interval::point(range.low()), Interval::point(range.high()), steps.get());
        Self { grid, steps: steps.get(), ..self }
    }

    fn examiner(&self, step: u32) -> Examiner<'_, Native<'_, S, N>> {
        let system = bytemuck::from_bytes(&bytemuck::cast_slice(&self.system)[..size_of::<S>()]);
        Examiner::new(&self.variables, Native::new(system, self.grid.value(step)))
    }
}

#[track_caller]
fn assert_is_range(side: Interval) {
    assert!(side.is_bounded() && side.low() <= side.high(), "{side:?} is unbounded or reversed");
}

impl<G: Search<Source = Rust<S, N>>, S: System + Pod, const N: usize> Solve for Compiled<G> {
    fn steps(&self) -> u32 {
        self.steps
    }

    fn search(&self, runtime: &mut Runtime, start: Start<'_>, settings: &Settings) -> Result<Batch> {
        let tape = Tape { variables: N, instructions: &[], starts: &[], constants: &[], registers: 0 };
        let region: Vec<_> = self.variables.iter().map(Variable::range).collect();
        let plan = Plan::new(&region, self.grid, start, settings);
        search_fairly(runtime, &plan, &ByLane::<G>::new(tape, &self.system), |step| self.examiner(step))
    }

    fn settle(&self, step: u32, paving: Paving) -> Roots {
        paving.settle(&mut self.examiner(step))
    }

    fn diagnose(&self, step: u32, region: &[Interval]) -> Diagnosis {
        self.examiner(step).diagnose(region)
    }
}
