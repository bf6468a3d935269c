//! Restates the model's constraints as rules.

use super::ir::Ir;
use super::long::is_long;
use super::rule::{Condition, Linear, Rule};
use crate::domain::Domain;
use crate::error::{Cause, InputError};
use crate::globals::Store;
use crate::graph::program::{Kind, ReifyMode};
use crate::limits;
use crate::model::{Atom, Comparison, Constraint, Goal, Model, Predicate, Reification};
use crate::operand::Operand;

pub(super) fn lower(model: &Model) -> Result<Ir, InputError> {
    let mut ir = Ir::default();
    ir.add_variable(Domain::range(0, 0));
    for variable in &model.variables {
        ir.add_variable(variable.domain.clone());
    }
    ir.put_back(Vec::with_capacity(model.constraints.len()));
    for (origin, constraint) in (0..).zip(&model.constraints) {
        let rule = rule(&mut ir, origin, constraint).map_err(|cause| cause.at(constraint.line))?;
        ir.add_rules(rule.map(|rule| (origin, rule)));
    }
    if let Goal::Minimize(Atom::Int(value)) | Goal::Maximize(Atom::Int(value)) = model.goal {
        within_limit("solve", value).map_err(|cause| cause.at(model.goal_line))?;
    }
    Ok(ir)
}

/// Refuses a value that even two digits cannot hold.
fn within_limit(name: &str, value: i64) -> Result<i64, Cause> {
    match (-limits::VALUE..=limits::VALUE).contains(&value) {
        true => Ok(value),
        false => Err(Cause::ValueTooLarge { name: name.into(), value: value.into() }),
    }
}

/// Refuses a value that the propagator of a global cannot hold.
pub(super) fn within_32_bits(name: &str, value: i64) -> Result<i64, Cause> {
    if is_long((value, value)) { Err(Cause::GlobalTooLarge { name: name.into(), value }) } else { Ok(value) }
}

fn rule(ir: &mut Ir, origin: u32, constraint: &Constraint) -> Result<Option<Rule>, Cause> {
    let operand =
        |atom: Atom| within_limit(&constraint.name, Operand::from(atom).offset).map(|_| Operand::from(atom));
    let one = |position| operand(constraint.atom(position));
    let many = |position| {
        constraint.array(position).iter().map(|&atom| operand(atom)).collect::<Result<Vec<_>, _>>()
    };
    let arithmetic = |kind| Ok(Rule::Arithmetic { kind, operands: [one(0)?, one(1)?, one(2)?] });
    let minimum = |items: Vec<Operand>, result: Operand| Rule::Maximum {
        items: items.into_iter().map(|item| -item).collect(),
        result: -result,
    };
    let condition = match constraint.reification {
        Reification::None => Condition::ALWAYS,
        Reification::Full(flag) => Condition { flag: flag.into(), mode: ReifyMode::BOTH },
        Reification::Half(flag) => Condition { flag: flag.into(), mode: ReifyMode::WHEN_TRUE },
    };
    let all = |literals: Vec<Operand>| Rule::Clause {
        literals: literals.into_iter().map(Operand::not).collect(),
        condition: condition.opposite(),
    };
    let signed =
        |signs: &[i64]| signs.iter().enumerate().map(|(at, &sign)| (sign, constraint.atom(at))).collect();
    Ok(Some(match constraint.predicate {
        Predicate::Compare(comparison) => linear(constraint, signed(&[1, -1]), comparison, condition)?,
        Predicate::Plus => linear(constraint, signed(&[1, 1, -1]), Comparison::Equal, condition)?,
        Predicate::Linear(comparison) => {
            let coefficients = constraint.array(0).iter().filter_map(|atom| atom.constant());
            let terms =
                coefficients.zip(constraint.array(1).iter().copied()).chain([(-1, constraint.atom(2))]);
            linear(constraint, terms.collect(), comparison, condition)?
        }
        Predicate::Times => arithmetic(Kind::TIMES)?,
        Predicate::Divide => arithmetic(Kind::DIVIDE)?,
        Predicate::Remainder => arithmetic(Kind::REMAINDER)?,
        Predicate::Power => arithmetic(Kind::POWER)?,
        Predicate::Absolute => {
            ir.restrict(one(1)?, &Domain::range(0, i64::MAX));
            Rule::Maximum { items: vec![one(0)?, -one(0)?], result: one(1)? }
        }
        Predicate::Larger => Rule::Maximum { items: vec![one(0)?, one(1)?], result: one(2)? },
        Predicate::Smaller => minimum(vec![one(0)?, one(1)?], one(2)?),
        Predicate::Maximum => Rule::Maximum { items: many(1)?, result: one(0)? },
        Predicate::Minimum => minimum(many(1)?, one(0)?),
        Predicate::Element => Rule::Element { index: one(0)?, items: many(1)?, result: one(2)? },
        Predicate::Member => Rule::Member { item: one(0)?, set: constraint.set(1).clone(), condition },
        Predicate::Both => all(vec![one(0)?, one(1)?]),
        Predicate::All => all(many(0)?),
        Predicate::Either => Rule::Clause { literals: vec![one(0)?, one(1)?], condition },
        Predicate::Any => Rule::Clause { literals: many(0)?, condition },
        Predicate::Clause => {
            let literals = many(0)?.into_iter().chain(many(1)?.into_iter().map(Operand::not)).collect();
            Rule::Clause { literals, condition }
        }
        Predicate::Odd => {
            let mut truth = condition.flag;
            if let Reification::Half(_) = constraint.reification {
                truth = ir.add_variable(Domain::range(0, 1));
                ir.add_rule(origin, Rule::Clause { literals: vec![truth], condition });
            }
            Rule::Parity { literals: many(0)?.into_iter().chain([truth.not()]).collect() }
        }
        Predicate::AllDifferent => {
            Rule::AllDifferent { kind: Kind::ALL_DIFFERENT, is_optional: false, items: many(0)? }
        }
        Predicate::Table => {
            Rule::Table { items: many(0)?, rows: many(1)?.iter().map(|cell| cell.offset).collect() }
        }
        Predicate::Global(global) => {
            let operand = |atom: Atom| {
                within_32_bits(&constraint.name, Operand::from(atom).offset).map(|_| atom.into())
            };
            let lists = constraint.lists(operand).into_iter().map(|list| list.into_iter().collect());
            let arguments: Vec<Vec<Operand>> = lists.collect::<Result<_, Cause>>()?;
            (global.post)(&arguments, &mut Posting { ir, origin });
            return Ok(global.propagation.is_some().then_some(Rule::Global { global, arguments }));
        }
    }))
}

/// The IR, as the constraint with this number adds to it.
struct Posting<'a> {
    ir: &'a mut Ir,
    origin: u32,
}

impl Store for Posting<'_> {
    fn contains(&self, item: Operand, value: i64) -> bool {
        self.ir.contains(item, value)
    }

    fn restrict(&mut self, item: Operand, min: i64, max: i64) {
        self.ir.restrict(item, &Domain::range(min, max));
    }

    fn variable(&mut self, min: i64, max: i64) -> Operand {
        self.ir.add_variable(Domain::range(min, max))
    }

    fn implies(&mut self, flag: Operand, sum: &[Operand]) {
        let terms =
            sum.iter().filter(|term| term.value().is_none()).map(|term| (term.variable, term.sign)).collect();
        let constant = -sum.iter().map(|term| i128::from(term.offset)).sum::<i128>();
        let condition = Condition { flag, mode: ReifyMode::WHEN_TRUE };
        let sum = Linear { terms, is_equality: false, constant, condition, wants_domain: false };
        self.ir.add_rule(self.origin, Rule::Linear(sum));
    }

    fn all_different(&mut self, items: Vec<Operand>) {
        self.ir.add_rule(
            self.origin,
            Rule::AllDifferent { kind: Kind::ALL_DIFFERENT, is_optional: false, items },
        );
    }

    fn table(&mut self, items: Vec<Operand>, rows: Vec<i64>) {
        self.ir.add_rule(self.origin, Rule::Table { items, rows });
    }
}

/// Compares a sum with zero.
fn linear(
    constraint: &Constraint,
    parts: Vec<(i64, Atom)>,
    comparison: Comparison,
    condition: Condition,
) -> Result<Rule, Cause> {
    let (mut terms, mut constant) = (Vec::new(), -i128::from(comparison == Comparison::Below));
    for (coefficient, atom) in parts {
        let (coefficient, operand) = (within_limit(&constraint.name, coefficient)?, Operand::from(atom));
        match operand.value() {
            Some(value) => {
                constant = constant.saturating_sub(i128::from(coefficient) * i128::from(value));
                if constant.saturating_abs() > limits::SUM {
                    return Err(Cause::SumTooLarge {
                        name: constraint.name.to_string(),
                        reach: constant.saturating_abs(),
                    });
                }
            }
            None if coefficient != 0 => terms.push((operand.variable, coefficient)),
            None => {}
        }
    }
    Ok(Rule::Linear(Linear {
        terms,
        is_equality: matches!(comparison, Comparison::Equal | Comparison::Different),
        constant,
        condition: if comparison == Comparison::Different { condition.opposite() } else { condition },
        wants_domain: constraint.wants_domain,
    }))
}
