//! The lines that give the task, the weights and the projection.

use super::cnf::{Format, Header};
use super::error::Warnings;
use super::lines::Line;
use super::ratio::{self, Ratio};
use super::{Fault, InputError, Kind};
use crate::formula::{Lit, Variable};
use crate::graph::Wide;
use crate::number::Weight;
use num_bigint::Sign;
use std::collections::BTreeMap;

/// They may precede the header, so their lines are kept until the file has been read.
#[derive(Default)]
pub(super) struct Directives<'a> {
    task: Option<(Kind, usize)>,
    /// `c p weight`
    weights: Vec<Line<'a>>,
    /// `w`, whose meaning depends on the header.
    old_weights: Vec<Line<'a>>,
    shows: Vec<Line<'a>>,
}

/// A literal's weight, and what it implies for the opposite literal if that has none.
struct Listed {
    line: usize,
    weight: Wide,
    opposite: Opposite,
}

enum Opposite {
    Is(Wide),
    Assumed(Wide),
    Required,
}

impl<'a> Directives<'a> {
    pub fn read(&mut self, mut line: Line<'a>, warnings: &mut Warnings) -> Result<(), InputError> {
        if line.eat(&["w"]) {
            self.old_weights.push(line);
        } else if line.eat(&["c", "p", "weight"]) {
            self.weights.push(line);
        } else if line.eat(&["vp"]) || line.eat(&["c", "p", "show"]) {
            self.shows.push(line);
        } else if line.eat(&["c", "ind"]) {
            warnings.add(line.number, "`c ind` is ignored; to project, use `c p show`");
        } else if line.eat(&["c", "t"]) {
            let kinds =
                [false, true].map(|weighted| [false, true].map(|projected| Kind { weighted, projected }));
            let named = kinds.into_iter().flatten().find(|kind| line.eat(&[&kind.to_string()]));
            match (named, self.task) {
                (None, _) => warnings.add(line.number, "`c t` names none of mc, wmc, pmc and pwmc; ignored"),
                (Some(kind), Some((earlier, at))) if kind != earlier => {
                    return Err(Fault::Contradicts(at).at(line.number));
                }
                (Some(kind), _) => self.task = Some((kind, line.number)),
            }
        }
        Ok(())
    }

    pub fn resolve(
        self,
        header: &Header,
        warnings: &mut Warnings,
    ) -> Result<(Kind, Vec<Variable>), InputError> {
        let first_weight = self.weights.iter().chain(&self.old_weights).map(|line| line.number).min();
        let inferred = Kind {
            weighted: header.format == Format::Weighted || first_weight.is_some(),
            projected: header.format == Format::Projected || !self.shows.is_empty(),
        };
        let (kind, task_line) = self.task.unwrap_or((inferred, header.line));
        let mut variables = vec![Variable { hidden: kind.projected, ..Variable::PLAIN }; header.variables];
        match (kind.projected, self.shows.first()) {
            (true, Some(_)) => self.show(&mut variables)?,
            (true, None) => warnings.add(task_line, "no variable is shown, so the count is 1 or 0"),
            (false, Some(line)) => {
                warnings.add(line.number, "the task is not projected; the projection is ignored")
            }
            (false, None) => {}
        }
        match (kind.weighted, first_weight) {
            (true, _) => self.weigh(header, &mut variables, warnings)?,
            (false, Some(line)) => warnings.add(line, "the task is not weighted; the weights are ignored"),
            (false, None) => {}
        }
        Ok((kind, variables))
    }

    fn show(&self, variables: &mut [Variable]) -> Result<(), InputError> {
        for mut line in self.shows.iter().cloned() {
            while line.peek().is_some() && !line.eat(&["0"]) {
                variables[line.index("variable", variables.len())?].hidden = false;
            }
            line.end()?;
        }
        Ok(())
    }

    fn weigh(
        &self,
        header: &Header,
        variables: &mut [Variable],
        warnings: &mut Warnings,
    ) -> Result<(), InputError> {
        if let (Some(new), Some(old)) = (self.weights.first(), self.old_weights.first()) {
            return Err(Fault::Contradicts(new.number.min(old.number)).at(new.number.max(old.number)));
        }
        if header.format != Format::Weighted && !self.old_weights.is_empty() {
            for variable in variables.iter_mut().filter(|variable| !variable.hidden) {
                variable.weights = [Weight::new(Wide::new(0.5, 0)); 2];
            }
        }
        let listed = self.list(header)?;
        for (&literal, &Listed { line, weight, ref opposite }) in &listed {
            let variable = &mut variables[literal.variable()];
            if variable.hidden {
                warnings.add(line, "weights of variables that are not shown are ignored");
                continue;
            }
            let opposite = match (listed.get(&!literal), opposite) {
                (Some(listed), _) => listed.weight,
                (None, Opposite::Is(weight)) => *weight,
                (None, Opposite::Assumed(weight)) => {
                    warnings.add(line, "the opposite literal has no weight; it gets 1 minus this one");
                    *weight
                }
                (None, Opposite::Required) => {
                    let number = literal.variable() as i64 + 1;
                    return Err(
                        Fault::LoneWeight(if literal.is_positive() { -number } else { number }).at(line)
                    );
                }
            };
            if !self.weights.is_empty() {
                warn_of_odd_pair(weight, opposite, line, warnings);
            }
            variable.weights[usize::from(literal.is_positive())] = Weight::new(weight);
            variable.weights[usize::from(!literal.is_positive())] = Weight::new(opposite);
        }
        Ok(())
    }

    fn list(&self, header: &Header) -> Result<BTreeMap<Lit, Listed>, InputError> {
        let mut listed = BTreeMap::new();
        for mut line in self.weights.iter().chain(&self.old_weights).cloned() {
            let literal = header.literal(line.parse("a literal")?, line.number)?;
            let ratio: Ratio = line.parse(ratio::EXPECTED)?;
            line.eat(&["0"]);
            line.end()?;
            let rest = ratio.complement();
            let is_probability = ratio.sign() != Sign::Minus && rest.sign() != Sign::Minus;
            let (weight, opposite) = if !self.weights.is_empty() {
                let may_stand_alone = is_probability && ratio.sign() == Sign::Plus;
                (
                    ratio.to_wide(),
                    if may_stand_alone { Opposite::Assumed(rest.to_wide()) } else { Opposite::Required },
                )
            } else if header.format == Format::Weighted {
                (ratio.to_wide(), Opposite::Is(Wide::ONE))
            } else if literal.is_positive() && ratio.is_minus_one() {
                (Wide::ONE, Opposite::Is(Wide::ONE))
            } else if literal.is_positive() && is_probability {
                (ratio.to_wide(), Opposite::Is(rest.to_wide()))
            } else {
                return Err(Fault::CachetWeight.at(line.number));
            };
            let earlier = listed.insert(literal, Listed { line: line.number, weight, opposite });
            if let Some(earlier) = earlier.filter(|earlier| earlier.weight != weight) {
                return Err(Fault::Contradicts(earlier.line).at(line.number));
            }
        }
        Ok(listed)
    }
}

/// The warnings that the 2024 format asks for.
fn warn_of_odd_pair(weight: Wide, opposite: Wide, line: usize, warnings: &mut Warnings) {
    if weight.is_zero() {
        warnings.add(line, "a weight is zero");
    }
    let excess = weight + opposite + Wide::new(-1.0 - 1e-12, 0);
    if excess.mantissa() > 0.0 && [weight, opposite] != [Wide::ONE; 2] {
        warnings.add(line, "the two weights of a variable add up to more than 1");
    }
}
