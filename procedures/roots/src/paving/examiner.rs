//! What the host can find out about single boxes of one problem.

use std::cell::Cell;
use std::ops::Range;

use super::cluster::Region;
use super::diagnosis::{self, Diagnosis};
use crate::domain::Variable;
use crate::graph::network::{propagate_forward, prove};
use crate::graph::{
    Decoration, Evaluator, Interval, OneLane, Tolerance, Verdict, Workspace, refine, workspace_cells,
};
use crate::model::Model;
use crate::network::Tables;

/// Whether some constraints hold in a box.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Holds {
    Nowhere,
    Perhaps,
    Everywhere,
}

/// One problem's equations, on the host.
pub(crate) struct Examiner<'a, E> {
    variables: &'a [Variable],
    system: E,
    /// The system's equations beyond one for each variable, and its inequalities.
    surplus: Range<usize>,
    inequalities: Range<usize>,
    /// What takes Newton steps in the system's place, with the parameter.
    network: Option<(&'a Tables, Interval)>,
}

impl<'a, E: Evaluator> Examiner<'a, E> {
    /// For a square system.
    pub(crate) fn new(variables: &'a [Variable], system: E) -> Self {
        let none = variables.len()..variables.len();
        Self { variables, system, surplus: none.clone(), inequalities: none, network: None }
    }

    /// `system` evaluates the model's program with this `parameter`.
    pub(crate) fn of_model(model: &'a Model, system: E, parameter: Interval) -> Self {
        Self {
            variables: &model.variables,
            system,
            surplus: model.variables.len()..model.equations,
            inequalities: model.equations..model.constraints,
            network: model.network.as_ref().map(|tables| (tables, parameter)),
        }
    }

    pub(super) fn variables(&self) -> &'a [Variable] {
        self.variables
    }

    /// If `region` can be proved to hold at most one root, a box around that root, as narrow as can be.
    pub(super) fn prove(&mut self, region: &[Interval]) -> Option<Region> {
        let (n, tolerance) = (region.len(), Tolerance::EXHAUSTIVE);
        if let Some((tables, parameter)) = self.network {
            return tables.with_box(region, parameter, |space| {
                propagate_forward(space);
                (prove(space, tolerance) == Verdict::Root)
                    .then(|| (0..n).map(|side| space.range(side)).collect())
            });
        }
        let memory = vec![Cell::new(0.0); workspace_cells(n)];
        let workspace = Workspace::new(&OneLane, memory.as_slice(), n);
        let verdict = refine(&workspace, &mut self.system, |variable| region[variable], tolerance);
        (verdict == Verdict::Root).then(|| (0..n).map(|variable| workspace.side(variable)).collect())
    }

    /// Narrows a box that is known to hold exactly one root.
    pub(crate) fn narrow(&mut self, region: &mut Region) {
        if let Some(enclosure) = self.prove(region) {
            super::cluster::trim(region, &enclosure);
        }
    }

    /// The root in a proved box, if it is a multiple of 2⁻¹⁶ or an end of the range in each variable, and the
    /// equations are exactly zero there. Only a point can show that a root on a face of the searched box is inside.
    pub(super) fn exact_root(&mut self, region: &Region) -> Option<Region> {
        const SCALE: f64 = 65536.0;
        let guess = |(side, variable): (&Interval, &Variable)| {
            let guesses =
                [variable.low.high(), variable.high.low(), (side.midpoint() * SCALE).round() / SCALE];
            guesses.into_iter().find(|&guess| side.contains(guess)).map(Interval::point)
        };
        let point: Region = region.iter().zip(self.variables).map(guess).collect::<Option<_>>()?;
        (self.holds(0..point.len(), &point) == Holds::Everywhere).then_some(point)
    }

    /// Whether a box is within the variables' ranges, and meets the inequalities.
    pub(super) fn is_admitted(&mut self, region: &[Interval]) -> Holds {
        let is_within = |(variable, side): (&Variable, &Interval)| match variable.range().intersect(*side) {
            None => Holds::Nowhere,
            Some(_) if variable.surely_holds(*side) => Holds::Everywhere,
            Some(_) => Holds::Perhaps,
        };
        let ranges = self.variables.iter().zip(region).map(is_within);
        ranges.fold(self.holds(self.inequalities.clone(), region), Holds::min)
    }

    /// Whether a box meets the equations that the Newton steps leave out.
    pub(super) fn meets_surplus(&mut self, region: &[Interval]) -> Holds {
        self.holds(self.surplus.clone(), region)
    }

    fn holds(&mut self, constraints: Range<usize>, region: &[Interval]) -> Holds {
        region.iter().enumerate().for_each(|(variable, side)| self.system.set_side(variable, *side));
        let holds = |constraint| match self.system.range(constraint) {
            value if !value.may_vanish() => Holds::Nowhere,
            value if value.range == Interval::ZERO && value.decoration > Decoration::Partial => {
                Holds::Everywhere
            }
            _ => Holds::Perhaps,
        };
        constraints.map(holds).fold(Holds::Everywhere, Holds::min)
    }

    /// Drops from each end of an undecided interval what its range excludes. The search gives up coarse pieces.
    pub(super) fn trim_ends(&mut self, mut side: Interval) -> Interval {
        const HALVINGS: i32 = 12;
        for (halving, is_upper) in (1..=HALVINGS).flat_map(|halving| [(halving, false), (halving, true)]) {
            let (low, high, length) = (side.low(), side.high(), side.width() * 0.5_f64.powi(halving));
            if length.is_finite() {
                let cut = if is_upper { high - length } else { low + length }.clamp(low, high);
                let (below, above) = (Interval::new(low, cut), Interval::new(cut, high));
                let (end, rest) = if is_upper { (above, below) } else { (below, above) };
                self.system.set_side(0, end);
                // A pole stays in the box, which could not be told from a multiple root without it.
                let value = self.system.range(0);
                if value.is_smooth() && !value.may_vanish() {
                    side = rest;
                }
            }
        }
        side
    }

    /// What an undecided box seems to be.
    pub(crate) fn diagnose(&mut self, region: &[Interval]) -> Diagnosis {
        if !region.iter().all(|side| side.is_bounded()) {
            Diagnosis::Unbounded
        } else if !self.surplus.is_empty() && self.prove(region).is_some() {
            Diagnosis::Overdetermined
        } else {
            diagnosis::diagnose(&mut self.system, self.surplus.end, self.variables, region)
        }
    }
}
