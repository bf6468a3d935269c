//! What the objective is made of.

use super::ir::Ir;
use super::rule::{Condition, Linear, Rule};
use crate::model::{Goal, Model};
use crate::operand::Operand;

/// The objective is followed through so many rules, or until it has so many terms.
const DEPTH: usize = 4;
const ENOUGH_TERMS: usize = 16;

/// What to minimise.
pub(super) fn objective(model: &Model) -> Option<Operand> {
    match model.goal {
        Goal::Satisfy => None,
        Goal::Minimize(atom) => Some(atom.into()),
        Goal::Maximize(atom) => Some(-Operand::from(atom)),
    }
}

/// The variables that bound the objective from below through sums and maxima, each with the sign that makes lower
/// values better. That is a guess, which only steers the search.
pub(super) fn costs(ir: &Ir, objective: Operand) -> Vec<Operand> {
    let objective = ir.resolve(objective);
    let (mut signs, mut costs) = (vec![0; ir.domains().len()], Vec::new());
    let mut is_used = vec![false; ir.rules().len()];
    signs[objective.variable as usize] = objective.sign;
    for _ in 0..DEPTH {
        let mut found = Vec::new();
        for ((_, rule), is_used) in ir.rules().iter().zip(&mut is_used).filter(|(_, is_used)| !**is_used) {
            // Positive if lower values of the operand are better.
            let effect = |variable: u32, sign: i64| {
                if variable == 0 { 0 } else { signs[variable as usize] * sign.signum() }
            };
            let before = found.len();
            let mut follow_sum = |terms: &[(u32, i64)], is_equality: bool| {
                let mut effects = terms.iter().map(|&(variable, coefficient)| effect(variable, coefficient));
                if let Some(effect) = effects.find(|&effect| effect < 0 || (effect > 0 && is_equality)) {
                    found.extend(
                        terms
                            .iter()
                            .map(|&(variable, coefficient)| (variable, -effect * coefficient.signum())),
                    );
                }
            };
            match rule {
                Rule::Linear(Linear { terms, is_equality, condition: Condition::ALWAYS, .. }) => {
                    follow_sum(terms, *is_equality);
                }
                Rule::Polynomial(sum) if sum.condition == Condition::ALWAYS => {
                    let terms = sum.factors.iter().step_by(2).zip(&sum.coefficients);
                    let signs: Vec<_> = terms
                        .map(|(factor, by)| (factor.variable, factor.sign * by.signum() as i64))
                        .collect();
                    follow_sum(&signs, sum.is_equality);
                }
                Rule::Maximum { items, result } if effect(result.variable, result.sign) != 0 => {
                    let effect = effect(result.variable, result.sign);
                    found.extend(items.iter().map(|item| (item.variable, effect * item.sign)));
                }
                _ => {}
            }
            *is_used = found.len() > before;
        }
        for (variable, sign) in found {
            if variable != 0 && signs[variable as usize] == 0 {
                signs[variable as usize] = sign;
                costs.push(Operand { variable, sign, offset: 0 });
            }
        }
        if costs.len() >= ENOUGH_TERMS {
            break;
        }
    }
    costs
}
