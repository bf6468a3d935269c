//! Weight lines. The dialects differ in what a literal weighs if it has none.

use std::collections::BTreeMap;

use num_bigint::Sign;

use super::error::{Fault, InputError, Warnings};
use super::header::Header;
use super::lines::Line;
use super::ratio::{self, Ratio};
use crate::formula::{Lit, Variable};
use crate::graph::ExtFloat;
use crate::number::Weight;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// `w VARIABLE P` under `p cnf`
    Cachet,
    /// The competition's `w LITERAL W 0` under `p wcnf`
    Of2020,
    /// The competition's `c p weight LITERAL W 0`
    Since2021,
}

pub(super) struct Weights {
    dialect: Dialect,
    listed: BTreeMap<Lit, Listed>,
}

struct Listed {
    line: usize,
    weight: ExtFloat,
    /// What the opposite literal weighs if it is not listed. `None` if it must be.
    opposite: Option<ExtFloat>,
}

impl Weights {
    /// Each of `lines` has been read up to its literal.
    pub fn read(lines: &[Line], dialect: Dialect, header: &Header) -> Result<Self, InputError> {
        let mut listed = BTreeMap::new();
        for mut line in lines.iter().cloned() {
            let literal = header.literal(line.parse("a literal")?, line.number)?;
            let ratio = line.parse_with(ratio::A_WEIGHT, Ratio::weight)?;
            line.eat(&["0"]);
            line.end()?;
            let rest = ratio.complement();
            let is_probability = ratio.sign() != Sign::Minus && rest.sign() != Sign::Minus;
            let (weight, opposite) = match dialect {
                Dialect::Since2021 => (
                    ratio.to_float(),
                    (is_probability && ratio.sign() == Sign::Plus).then(|| rest.to_float()),
                ),
                Dialect::Of2020 => (ratio.to_float(), Some(ExtFloat::ONE)),
                Dialect::Cachet if literal.is_positive() && ratio.is_minus_one() => {
                    (ExtFloat::ONE, Some(ExtFloat::ONE))
                }
                Dialect::Cachet if literal.is_positive() && is_probability => {
                    (ratio.to_float(), Some(rest.to_float()))
                }
                Dialect::Cachet => return Err(Fault::CachetWeight.at(line.number)),
            };
            let earlier = listed.insert(literal, Listed { line: line.number, weight, opposite });
            if let Some(earlier) = earlier.filter(|earlier| earlier.weight != weight) {
                return Err(Fault::Contradicts(earlier.line).at(line.number));
            }
        }
        Ok(Self { dialect, listed })
    }

    pub fn lists(&self, variable: usize) -> bool {
        Lit::both(variable).iter().any(|literal| self.listed.contains_key(literal))
    }

    /// Gives the projected variables their weights.
    pub fn apply(&self, variables: &mut [Variable], warnings: &mut Warnings) -> Result<(), InputError> {
        if self.dialect == Dialect::Cachet {
            for variable in variables.iter_mut().filter(|variable| !variable.existential) {
                variable.weights = [Weight::new(ExtFloat::new(0.5, 0)); 2];
            }
        }
        for (&literal, &Listed { line, weight, opposite: implied }) in &self.listed {
            let variable = &mut variables[literal.variable()];
            if variable.existential {
                warnings.add(line, "weights of variables that are not projected are ignored");
                continue;
            }
            let given = self.listed.get(&!literal).map(|listed| listed.weight);
            let opposite = given.or(implied).ok_or(Fault::LoneWeight((!literal).dimacs()).at(line))?;
            if self.dialect == Dialect::Since2021 {
                if given.is_none() {
                    warnings.add(line, "the opposite literal has no weight; it gets 1 minus this one");
                }
                warn_of_odd_pair(weight, opposite, line, warnings);
            }
            variable.weights[usize::from(literal.is_positive())] = Weight::new(weight);
            variable.weights[usize::from(!literal.is_positive())] = Weight::new(opposite);
        }
        Ok(())
    }
}

/// The warnings that the 2024 format asks for.
fn warn_of_odd_pair(weight: ExtFloat, opposite: ExtFloat, line: usize, warnings: &mut Warnings) {
    if weight.is_zero() {
        warnings.add(line, "a weight is zero");
    }
    let excess = weight + opposite + ExtFloat::new(-1.0 - 1e-12, 0);
    if excess.mantissa() > 0.0 && [weight, opposite] != [ExtFloat::ONE; 2] {
        warnings.add(line, "the two weights of a variable add up to more than 1");
    }
}
