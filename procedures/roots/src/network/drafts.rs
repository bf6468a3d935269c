//! Makes nodes of atoms and sums, before they have their places.

use std::collections::HashMap;

use super::critical::critical_points;
use super::terms::{Atom, AtomId, Power, Sum};
use crate::constraint::{Constraint, Relation};
use crate::error::Cause;
use crate::expression::{Expressions, Id};
use crate::graph::network::{NodeKind, Polynomial};
use crate::graph::{Interval, Operation};

/// One lane revises a sum, so one of more terms than this becomes a tree of sums.
const MOST_TERMS: usize = 24;

/// A node whose operands are other drafts.
pub(super) struct Draft {
    pub kind: NodeKind,
    pub operation: Operation,
    pub operands: Vec<usize>,
    pub constants: Vec<Interval>,
    /// Holds its value at every root.
    pub range: Interval,
}

impl Draft {
    fn leaf(range: Interval) -> Self {
        Self {
            kind: NodeKind::LEAF,
            operation: Operation::Add,
            operands: Vec::new(),
            constants: Vec::new(),
            range,
        }
    }
}

/// The nodes of a system, operands first. The first are the declared variables, and then the parameter.
pub(super) struct Drafts {
    pub nodes: Vec<Draft>,
    pub variables: Vec<usize>,
    pub parameter: usize,
    /// The node that each undeclared variable equals.
    pub definitions: Vec<usize>,
    /// An equation for each variable, and then the side conditions.
    pub rows: Vec<usize>,
}

impl Drafts {
    fn mark_conditions(&mut self) {
        // A node that nothing uses has cancelled, perhaps in an equation, and still limits the domain.
        let mut is_needed = vec![true; self.nodes.len()];
        let (equations, conditions) = self.rows.split_at(self.variables.len());
        let operands = self.nodes.iter().flat_map(|node| &node.operands);
        operands.chain(conditions).for_each(|&node| is_needed[node] = false);
        equations.iter().for_each(|&node| is_needed[node] = true);
        for (index, node) in self.nodes.iter_mut().enumerate().rev() {
            if is_needed[index] {
                node.operands.iter().for_each(|&operand| is_needed[operand] = true);
            } else if node.kind == NodeKind::OPERATION {
                node.kind = NodeKind::CONDITION;
            }
        }
    }
}

/// A sum of several atoms that several nodes use becomes a variable of its own, with an equation that defines it. The
/// search can then cut and shave it, and the Jacobian has one entry for it in place of one for each of its variables.
pub(super) fn draft(
    expressions: &mut Expressions,
    atoms: &[Atom],
    rows: &[Sum],
    constraints: &[Constraint],
    region: &[Interval],
    parameter: Interval,
) -> Result<Drafts, Cause> {
    let drafts = Drafts {
        nodes: region.iter().chain([&parameter]).copied().map(Draft::leaf).collect(),
        variables: (0..region.len()).collect(),
        parameter: region.len(),
        definitions: Vec::new(),
        rows: Vec::new(),
    };
    let mut drafter = Drafter {
        expressions,
        drafts,
        of_atom: vec![0; atoms.len()],
        polynomials: HashMap::new(),
        critical_points: HashMap::new(),
    };
    let mut users = vec![0; atoms.len()];
    atoms
        .iter()
        .flat_map(operands)
        .chain(rows.iter().flat_map(bases))
        .for_each(|operand| users[operand] += 1);
    for id in operands_first(atoms) {
        drafter.of_atom[id] = match &atoms[id] {
            &Atom::Variable(index) => index,
            Atom::Parameter => region.len(),
            &Atom::Apply(operation, x, y) => {
                drafter.operation(operation, [x].into_iter().chain(y).map(|id| drafter.of_atom[id]).collect())
            }
            Atom::Sum(sum) => {
                let node = drafter.sum(sum)?;
                let is_shared = users[id] > 1 && bases(sum).len() > 1;
                // A linear relaxation and a Newton step need every variable bounded.
                if is_shared && drafter.drafts.nodes[node].range.is_bounded() {
                    drafter.define(node)
                } else {
                    node
                }
            }
        };
    }
    for (index, (sum, constraint)) in rows.iter().zip(constraints).enumerate() {
        let terms = drafter.terms(sum)?;
        let node = drafter.weighted(drafter.enclosure(sum.constant), &terms);
        let is_equation = constraint.relation == Relation::Zero;
        drafter.drafts.nodes[node].range = if is_equation { Interval::ZERO } else { -Interval::NON_NEGATIVE };
        // The definitions are there already, and stay before the side conditions.
        let rows = &mut drafter.drafts.rows;
        rows.insert(if index < region.len() { index } else { rows.len() }, node);
    }
    drafter.drafts.mark_conditions();
    Ok(drafter.drafts)
}

fn bases(sum: &Sum) -> Vec<AtomId> {
    let mut bases: Vec<_> = sum.terms.keys().map(|power| power.base).collect();
    bases.dedup();
    bases
}

fn operands(atom: &Atom) -> Vec<AtomId> {
    match atom {
        Atom::Variable(_) | Atom::Parameter => Vec::new(),
        Atom::Sum(sum) => bases(sum),
        &Atom::Apply(_, x, y) => [x].into_iter().chain(y).collect(),
    }
}

/// All atoms, each after its operands. Sharing has upset that order.
fn operands_first(atoms: &[Atom]) -> Vec<AtomId> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; atoms.len()]);
    let mut waiting: Vec<_> = (0..atoms.len()).rev().map(|id| (id, false)).collect();
    while let Some((id, has_operands)) = waiting.pop() {
        if has_operands {
            order.push(id);
        } else if !std::mem::replace(&mut is_seen[id], true) {
            waiting.push((id, true));
            waiting.extend(operands(&atoms[id]).into_iter().map(|operand| (operand, false)));
        }
    }
    order
}

/// The terms of a polynomial but its highest, whose coefficient is one: each degree, with its coefficient.
type LowerTerms = Vec<(u32, Id)>;

struct Drafter<'a> {
    expressions: &'a mut Expressions,
    drafts: Drafts,
    of_atom: Vec<usize>,
    polynomials: HashMap<(Power, LowerTerms), usize>,
    critical_points: HashMap<(u32, LowerTerms), Vec<Interval>>,
}

impl Drafter<'_> {
    fn enclosure(&self, constant: Id) -> Interval {
        self.expressions.constant(constant).expect("coefficients are constants")
    }

    fn push(&mut self, draft: Draft) -> usize {
        self.drafts.nodes.push(draft);
        self.drafts.nodes.len() - 1
    }

    fn operation(&mut self, operation: Operation, operands: Vec<usize>) -> usize {
        let [x, y] = [0, operands.len() - 1].map(|position| self.drafts.nodes[operands[position]].range);
        let range = operation.apply(x, y).range;
        self.push(Draft { kind: NodeKind::OPERATION, operation, operands, constants: Vec::new(), range })
    }

    /// A variable that equals a node.
    fn define(&mut self, node: usize) -> usize {
        let variable = self.push(Draft::leaf(self.drafts.nodes[node].range));
        let row = self.weighted(Interval::ZERO, &[(node, Interval::ONE), (variable, -Interval::ONE)]);
        self.drafts.nodes[row].range = Interval::ZERO;
        self.drafts.variables.push(variable);
        self.drafts.definitions.push(node);
        self.drafts.rows.push(row);
        variable
    }

    fn sum(&mut self, sum: &Sum) -> Result<usize, Cause> {
        Ok(match (self.enclosure(sum.constant), &self.terms(sum)?[..]) {
            (Interval::ZERO, &[(node, Interval::ONE)]) => node,
            (constant, terms) => self.weighted(constant, terms),
        })
    }

    /// A node and a factor for each atom of a sum. The powers of one atom make a polynomial.
    fn terms(&mut self, sum: &Sum) -> Result<Vec<(usize, Interval)>, Cause> {
        let (mut waiting, mut terms) = (sum.terms.clone(), Vec::new());
        while let Some((highest, leading)) = waiting.pop_last() {
            let mut lower = LowerTerms::new();
            if !self.enclosure(leading).contains(0.0) {
                for (power, factor) in waiting.split_off(&Power::first(highest.base)) {
                    lower.push((power.degree, self.expressions.binary(Operation::Div, factor, leading)?));
                }
            }
            terms.push((self.polynomial(highest, lower), self.enclosure(leading)));
        }
        terms.reverse();
        Ok(terms)
    }

    fn polynomial(&mut self, highest: Power, lower: LowerTerms) -> usize {
        let (base, degree, key) = (self.of_atom[highest.base], highest.degree, (highest, lower.clone()));
        let node = match self.polynomials.get(&key) {
            Some(&node) => node,
            None if degree == 1 => base,
            None if lower.is_empty() => self.operation(Operation::Powi(degree), vec![base]),
            None => {
                let mut constants = vec![Interval::ZERO; degree as usize + 1];
                constants[0] = Interval::ONE;
                lower
                    .iter()
                    .for_each(|&(own, factor)| constants[(degree - own) as usize] = self.enclosure(factor));
                let critical_points = self
                    .critical_points
                    .entry((degree, lower))
                    .or_insert_with(|| critical_points(&constants));
                let range = Polynomial::new(&constants, critical_points).range(self.drafts.nodes[base].range);
                constants.extend_from_slice(critical_points);
                let operation = Operation::Powi(degree);
                self.push(Draft {
                    kind: NodeKind::POLYNOMIAL,
                    operation,
                    operands: vec![base],
                    constants,
                    range,
                })
            }
        };
        self.polynomials.insert(key, node);
        node
    }

    /// A new node for a constant plus each of some nodes times its factor.
    fn weighted(&mut self, constant: Interval, terms: &[(usize, Interval)]) -> usize {
        if terms.len() > MOST_TERMS {
            let parts = terms.chunks(terms.len().div_ceil(terms.len().div_ceil(MOST_TERMS)));
            let parts: Vec<_> =
                parts.map(|part| (self.weighted(Interval::ZERO, part), Interval::ONE)).collect();
            return self.weighted(constant, &parts);
        }
        self.push(Draft {
            kind: NodeKind::SUM,
            operation: Operation::Add,
            operands: terms.iter().map(|term| term.0).collect(),
            constants: [constant].into_iter().chain(terms.iter().map(|term| term.1)).collect(),
            range: terms
                .iter()
                .fold(constant, |sum, &(node, factor)| sum + self.drafts.nodes[node].range * factor),
        })
    }
}
