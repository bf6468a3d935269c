//! Equations and inequalities, and the choice of a square system among them.

use crate::error::Cause;
use crate::expression::{Expressions, Id};
use crate::graph::{Evaluator, Interval, Operation, Tolerance, contract};

/// How a function compares with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Zero,
    NonPositive,
    Negative,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Constraint {
    pub function: Id,
    pub relation: Relation,
}

impl Constraint {
    /// A function that is zero exactly where the constraint holds.
    pub(crate) fn violation(self, expressions: &mut Expressions) -> Result<Id, Cause> {
        let (zero, one) = (expressions.exact(0.0), expressions.exact(1.0));
        match self.relation {
            Relation::Zero => Ok(self.function),
            Relation::NonPositive => expressions.binary(Operation::Max, self.function, zero),
            Relation::Negative => {
                let sign = expressions.unary(Operation::Sign, self.function)?;
                expressions.binary(Operation::Add, sign, one)
            }
        }
    }
}

/// Orders more `equations` than there are variables, so that the first have independent gradients at some point of
/// the box, as far as any do. Only such a system can have its roots proved.
pub(crate) fn independent_first(
    system: &mut impl Evaluator,
    equations: usize,
    region: &[Interval],
) -> Vec<usize> {
    const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;
    const NEGLIGIBLE: f64 = 1e-9;
    // Contraction moves the box towards the roots, and into the equations' domains.
    let mut region = region.to_vec();
    contract(system, &mut region, Tolerance::default());
    for (variable, side) in region.iter().enumerate() {
        // The point is irregular, and near the origin, where nothing overflows.
        let nearest = 0.0_f64.clamp(side.low(), side.high());
        let near = side.intersect(Interval::new(nearest - 1.0, nearest + 1.0)).unwrap_or(*side);
        let share = ((variable + 1) as f64 * GOLDEN_RATIO).fract();
        system.set_side(variable, Interval::point(near.low() + share * near.width()));
    }
    let mut pivots = Vec::<(usize, Vec<f64>)>::new();
    let mut is_independent = |&equation: &usize| {
        let mut row = vec![0.0; region.len()];
        system.gradient(equation, |variable, slope| row[variable] = slope.midpoint());
        let size = row.iter().fold(0.0, |size, entry| entry.abs().max(size));
        for (column, pivot) in &pivots {
            let factor = row[*column] / pivot[*column];
            if factor != 0.0 {
                row.iter_mut().zip(pivot).for_each(|(entry, pivot)| *entry -= factor * pivot);
            }
        }
        let largest = (0..row.len()).max_by(|&a, &b| row[a].abs().total_cmp(&row[b].abs()));
        let column = largest.filter(|&column| row[column].abs() > NEGLIGIBLE * size);
        column.map(|column| pivots.push((column, row))).is_some()
    };
    let (independent, others): (Vec<_>, Vec<_>) = (0..equations).partition(&mut is_independent);
    [independent, others].concat()
}
