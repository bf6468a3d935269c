//! Weight lines. The dialects differ in what a literal weighs if it has none.

use std::collections::BTreeMap;

use num_bigint::Sign;

use super::error::{Fault, InputError, Warnings};
use super::header::Header;
use super::lines::Line;
use super::ratio::{self, Ratio};
use crate::formula::{Lit, Variable};
use crate::graph::ExtFloat;
use crate::number::cancels;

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
    weight: Ratio,
    /// What the opposite literal weighs if it is not listed. `None` if it must be.
    opposite: Option<Ratio>,
}

/// The weights of false and of true, for the projected variables.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct WeightPairs {
    listed: BTreeMap<usize, [Ratio; 2]>,
    /// Those of all others, unless they are 1.
    unlisted: Option<[Ratio; 2]>,
}

impl WeightPairs {
    /// `None` if both are 1.
    pub fn of(&self, variable: usize) -> Option<&[Ratio; 2]> {
        self.listed.get(&variable).or(self.unlisted.as_ref())
    }

    /// Whether the two weights of some variable nearly cancel.
    pub fn has_cancelling(&self) -> bool {
        let mut pairs = self.listed.values().filter(|pair| pair[0].sign() != pair[1].sign());
        pairs.any(|pair| {
            let [one, other] = pair.each_ref().map(Ratio::to_float);
            cancels(one + other, one.abs() + other.abs())
        })
    }

    pub fn has_negative(&self) -> bool {
        self.listed.values().flatten().any(|weight| weight.sign() == Sign::Minus)
    }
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
                Dialect::Since2021 => {
                    let has_rest = is_probability && ratio.sign() == Sign::Plus;
                    (ratio, has_rest.then_some(rest))
                }
                Dialect::Of2020 => (ratio, Some(Ratio::unit(1))),
                Dialect::Cachet if literal.is_positive() && ratio.is_minus_one() => {
                    (Ratio::unit(1), Some(Ratio::unit(1)))
                }
                Dialect::Cachet if literal.is_positive() && is_probability => (ratio, Some(rest)),
                Dialect::Cachet => return Err(Fault::CachetWeight.at(line.number)),
            };
            let earlier = listed.insert(literal, Listed { line: line.number, weight, opposite });
            if let Some(earlier) = earlier.filter(|earlier| earlier.weight != listed[&literal].weight) {
                return Err(Fault::Contradicts(earlier.line).at(line.number));
            }
        }
        Ok(Self { dialect, listed })
    }

    pub fn lists(&self, variable: usize) -> bool {
        Lit::both(variable).iter().any(|literal| self.listed.contains_key(literal))
    }

    /// Gives each listed literal of a projected variable its opposite.
    pub fn pairs(&self, variables: &[Variable], warnings: &mut Warnings) -> Result<WeightPairs, InputError> {
        let mut listed = BTreeMap::new();
        for (&literal, &Listed { line, ref weight, opposite: ref implied }) in &self.listed {
            if variables[literal.variable()].existential {
                warnings.add(line, "weights of variables that are not projected are ignored");
                continue;
            }
            let given = self.listed.get(&!literal).map(|listed| &listed.weight);
            let opposite =
                given.or(implied.as_ref()).ok_or(Fault::LoneWeight((!literal).dimacs()).at(line))?;
            if self.dialect == Dialect::Since2021 {
                if given.is_none() {
                    warnings.add(line, "the opposite literal has no weight; it gets 1 minus this one");
                }
                warn_of_odd_pair(weight.to_float(), opposite.to_float(), line, warnings);
            }
            let pair = if literal.is_positive() { [opposite, weight] } else { [weight, opposite] };
            listed.entry(literal.variable()).or_insert_with(|| pair.map(Ratio::clone));
        }
        let unlisted = (self.dialect == Dialect::Cachet).then(|| [2; 2].map(Ratio::unit));
        Ok(WeightPairs { listed, unlisted })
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
