//! Folds constants, merges aliases and drops entailed rules.

mod linear;

pub(super) use self::linear::gcd;
use self::linear::{collect_terms, simplify_linear};
use super::all_different::simplify_all_different;
use super::ir::Ir;
use super::rule::{Condition, Linear, Rule};
use crate::domain::Domain;
use crate::graph::program::Kind;
use crate::operand::Operand;

/// The most passes over the rules, which keeps the time linear. Propagation finds whatever they leave.
const PASSES: usize = 8;

/// Afterwards every rule speaks of unmerged variables only, or the IR is infeasible.
pub(super) fn simplify(ir: &mut Ir) {
    if ir.is_simplified() {
        return;
    }
    for _ in 0..PASSES {
        ir.take_progress();
        let rules = ir.take_rules().into_iter();
        let simplified =
            |(origin, rule)| if ir.is_infeasible() { None } else { Some((origin, simplify_rule(ir, rule)?)) };
        let rules = rules.filter_map(simplified).collect();
        ir.put_back(rules);
        if !ir.take_progress() {
            ir.flatten_aliases();
            return ir.mark_simplified();
        }
    }
    ir.flatten_aliases();
    let mut rules = ir.take_rules();
    if !ir.is_infeasible() {
        rules.iter_mut().for_each(|(_, rule)| resolve_rule(ir, rule));
        ir.put_back(rules);
    }
}

fn resolve_rule(ir: &mut Ir, rule: &mut Rule) {
    rule.map_operands(|operand| ir.resolve_mut(operand));
    if let Rule::Linear(sum) = rule {
        collect_terms(ir, sum);
    }
}

fn simplify_rule(ir: &mut Ir, mut rule: Rule) -> Option<Rule> {
    resolve_rule(ir, &mut rule);
    if let Rule::Linear(Linear { condition, .. })
    | Rule::Clause { condition, .. }
    | Rule::Member { condition, .. } = &mut rule
        && condition.flag.value().is_some()
    {
        *condition = if condition.required_truth()? { Condition::ALWAYS } else { Condition::NEVER };
    }
    match rule {
        Rule::Linear(sum) => match simplify_linear(ir, sum)? {
            table @ Rule::Table { .. } => simplify_rule(ir, table),
            sum => Some(sum),
        },
        Rule::Clause { literals, condition } => simplify_clause(ir, literals, condition),
        Rule::Parity { literals } => simplify_parity(ir, literals),
        Rule::Member { item, set, condition } => simplify_member(ir, item, &set, condition),
        Rule::Maximum { items, result } => simplify_maximum(ir, items, result),
        Rule::Arithmetic { kind: Kind::TIMES, operands } => simplify_product(ir, operands),
        Rule::Element { index, ref items, result } => {
            ir.restrict(index, &Domain::range(1, items.len() as i64));
            match ir.resolve(index).value() {
                _ if ir.is_infeasible() => {}
                Some(index) => ir.unify(items[index as usize - 1], result),
                None => return Some(rule),
            }
            None
        }
        Rule::AllDifferent { kind, is_optional, items } => {
            simplify_all_different(ir, items).map(|items| Rule::AllDifferent { kind, is_optional, items })
        }
        Rule::Table { items, rows } => simplify_table(ir, items, &rows),
        Rule::Index { operands: [row, column, index], width } if row.value().or(column.value()).is_some() => {
            simplify_linear(ir, equation(&[(width, row), (1, column), (-1, index)]))
        }
        Rule::Arithmetic { .. } | Rule::Index { .. } | Rule::Polynomial(_) | Rule::Global { .. } => {
            Some(rule)
        }
    }
}

/// Says that some multiples of operands add up to zero.
fn equation(parts: &[(i64, Operand)]) -> Linear {
    Linear {
        terms: parts.iter().map(|&(factor, part)| (part.variable, factor * part.sign)).collect(),
        is_equality: true,
        constant: parts.iter().map(|&(factor, part)| -i128::from(factor) * i128::from(part.offset)).sum(),
        condition: Condition::ALWAYS,
        wants_domain: false,
    }
}

fn simplify_clause(ir: &mut Ir, mut literals: Vec<Operand>, condition: Condition) -> Option<Rule> {
    literals.retain(|literal| literal.value() != Some(0));
    literals.sort_unstable();
    literals.dedup();
    let is_tautology = literals.windows(2).any(|pair| pair[0].variable == pair[1].variable);
    if is_tautology || literals.first().is_some_and(|literal| literal.value() == Some(1)) {
        return ir.conclude(condition, true);
    }
    match (&literals[..], condition.required_truth()) {
        ([], _) => return ir.conclude(condition, false),
        (_, Some(false)) => literals.iter().for_each(|&literal| ir.assign(literal, 0)),
        (&[only], Some(true)) => ir.assign(only, 1),
        (&[only], None) if condition.mode.binds(true) && condition.mode.binds(false) => {
            ir.unify(only, condition.flag)
        }
        _ => return Some(Rule::Clause { literals, condition }),
    }
    None
}

fn simplify_parity(ir: &mut Ir, mut literals: Vec<Operand>) -> Option<Rule> {
    let is_odd = literals.iter().filter_map(|literal| literal.value()).sum::<i64>() % 2 == 1;
    literals.retain(|literal| literal.value().is_none());
    match literals.first_mut() {
        Some(first) if is_odd => *first = first.not(),
        _ => {}
    }
    match literals[..] {
        [] => ir.fail_if(!is_odd),
        [only] => ir.assign(only, 1),
        [a, b] => ir.unify(a, b.not()),
        _ => return Some(Rule::Parity { literals }),
    }
    None
}

fn simplify_member(ir: &mut Ir, item: Operand, set: &Domain, condition: Condition) -> Option<Rule> {
    if let Some(inside) = condition.required_truth() {
        ir.restrict(item, &if inside { set.clone() } else { set.complement() });
        return None;
    }
    let domain = ir.domain(item);
    let inside = domain.intersection(set);
    if inside.is_empty() || inside == domain {
        return ir.conclude(condition, inside == domain);
    }
    let (min, max) = domain.bounds();
    Some(Rule::Member { item, set: set.intersection(&Domain::range(min, max)), condition })
}

fn simplify_maximum(ir: &mut Ir, mut items: Vec<Operand>, result: Operand) -> Option<Rule> {
    let Some(highest) = items.iter().copied().max_by_key(|&item| ir.bounds(item).0) else {
        ir.fail_if(true);
        return None;
    };
    // An item that can never exceed the one with the greatest lower bound does not matter.
    items.retain(|&item| item != highest && ir.bounds(item).1 > ir.bounds(highest).0);
    if items.is_empty() {
        ir.unify(highest, result);
        return None;
    }
    items.push(highest);
    Some(Rule::Maximum { items, result })
}

fn simplify_product(ir: &mut Ir, [a, b, c]: [Operand; 3]) -> Option<Rule> {
    let (a, b) = (a.min(b), a.max(b));
    if let Some(factor) = a.value() {
        return simplify_linear(ir, equation(&[(factor, b), (-1, c)]));
    }
    Some(match a == b {
        true => Rule::Arithmetic { kind: Kind::POWER, operands: [a, Operand::constant(2), c] },
        false => Rule::Arithmetic { kind: Kind::TIMES, operands: [a, b, c] },
    })
}

fn simplify_table(ir: &mut Ir, items: Vec<Operand>, rows: &[i64]) -> Option<Rule> {
    let is_possible = |row: &&[i64]| items.iter().zip(*row).all(|(&item, &value)| ir.contains(item, value));
    let mut rows: Vec<&[i64]> = rows.chunks(items.len()).filter(is_possible).collect();
    rows.sort_unstable();
    rows.dedup();
    for (column, &item) in items.iter().enumerate() {
        ir.restrict(item, &rows.iter().map(|row| row[column]).collect());
    }
    let open = items.iter().filter(|item| item.value().is_none()).count();
    (open > 1 && rows.len() > 1).then(|| Rule::Table { items, rows: rows.concat() })
}
