//! Consequences of a system's linear equations.
//!
//! Contraction looks at one equation at a time, so it learns little from dense linear ones, and the
//! Newton step mixes them with rows that are useless on a wide box. Eliminating among them gives short
//! equations that contract well. They are redundant, and the Newton step ignores them.

use crate::graph::{Evaluator, Interval};

/// A coefficient this small, relative to its equation's largest, is rounding noise.
const NEGLIGIBLE: f64 = 1e-12;

/// `constant + Σ coefficient × variable`, which holds zero at every root in the box.
pub(crate) struct Linear {
    pub terms: Vec<(usize, Interval)>,
    pub constant: Interval,
}

/// A linear form with a coefficient for each variable, and then the constant.
type Row = Vec<Interval>;

/// The reduced echelon form of the equations that are linear on `region`, if there are several.
pub(crate) fn eliminate(system: &mut impl Evaluator, region: &[Interval]) -> Vec<Linear> {
    let n = region.len();
    let originals: Vec<Row> = (0..n).filter_map(|equation| linear_row(system, equation, region)).collect();
    let mut rows = originals.clone();
    for pivot_row in 0..rows.len() {
        let pivot = rows[pivot_row].clone();
        let size = |&column: &usize| pivot[column].mignitude();
        let column = (0..n).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(0);
        for (_, row) in rows.iter_mut().enumerate().filter(|&(index, _)| index != pivot_row) {
            // Any multiple of a true equation may be added, so the factor need not be exact.
            let factor = row[column].midpoint() / pivot[column].midpoint();
            if factor.is_finite() && size(&column) > 0.0 {
                row.iter_mut()
                    .zip(&pivot)
                    .for_each(|(entry, pivot)| *entry = *entry - *pivot * Interval::point(factor));
            }
        }
    }
    rows.iter().filter(|row| !originals.contains(row)).filter_map(|row| sparse(row, region)).collect()
}

/// The mean value form of an equation, if its gradient is all but constant.
fn linear_row(system: &mut impl Evaluator, equation: usize, region: &[Interval]) -> Option<Row> {
    let mut row = Row::new();
    region.iter().enumerate().for_each(|(variable, side)| system.set_side(variable, *side));
    let is_smooth = system.gradient(equation, |_, slope| row.push(slope)).is_smooth();
    if !is_smooth
        || !row.iter().all(|slope| slope.is_bounded() && slope.width() <= NEGLIGIBLE * slope.magnitude())
    {
        return None;
    }
    let mut offset = Interval::ZERO;
    for (variable, side) in region.iter().enumerate() {
        let nearest_zero = Interval::point(0.0_f64.clamp(side.low(), side.high()));
        system.set_side(variable, nearest_zero);
        offset = offset + row[variable] * nearest_zero;
    }
    row.push(system.range(equation).range - offset);
    Some(row)
}

/// Moves what is left of the eliminated variables into the constant.
fn sparse(row: &[Interval], region: &[Interval]) -> Option<Linear> {
    let (&constant, coefficients) = row.split_last()?;
    let largest = coefficients.iter().map(|coefficient| coefficient.magnitude()).fold(0.0, f64::max);
    let mut linear = Linear { terms: Vec::new(), constant };
    for (variable, &coefficient) in coefficients.iter().enumerate() {
        if coefficient.mignitude() > NEGLIGIBLE * largest {
            linear.terms.push((variable, coefficient));
        } else {
            linear.constant = linear.constant + coefficient * region[variable];
        }
    }
    (!linear.terms.is_empty()).then_some(linear)
}
