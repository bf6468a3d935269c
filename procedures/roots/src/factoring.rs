//! Rewrites an expression so that its variables occur less often, which narrows its range over a box.
//!
//! `x*y + x*z` becomes `x*(y + z)`, which is never wider and takes one product less. Nothing is multiplied out. No
//! term is dropped either, even if it cancels, since it may be undefined.

use std::collections::{BTreeMap, HashMap};

use crate::error::Cause;
use crate::expression::{Expressions, Id, MAX_EXPONENT, Node};
use crate::graph::Operation;

/// The exponent of each factor that is no constant.
type Monomial = BTreeMap<Id, u32>;
/// The constant coefficient of each monomial.
type Terms = BTreeMap<Monomial, Id>;

/// What becomes of `x² − x`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quadratics {
    Kept,
    /// `(x − ½)² − ¼` has an exact range, but larger rounding errors near zero.
    Completed,
}

/// An expression with the same value and the same domain as `root`.
pub(crate) fn factored(expressions: &mut Expressions, root: Id, quadratics: Quadratics) -> Result<Id, Cause> {
    let mut rewriter = Rewriter { expressions, quadratics, terms: HashMap::new() };
    for id in rewriter.expressions.reachable([root]) {
        let terms = rewriter.terms_of(id)?;
        rewriter.terms.insert(id, terms);
    }
    rewriter.rewritten(root)
}

struct Rewriter<'a> {
    expressions: &'a mut Expressions,
    quadratics: Quadratics,
    /// Those of each expression so far.
    terms: HashMap<Id, Terms>,
}

impl Rewriter<'_> {
    fn terms_of(&mut self, id: Id) -> Result<Terms, Cause> {
        let factor = match self.expressions.node(id) {
            Node::Constant(_) => return Ok([(Monomial::new(), id)].into()),
            Node::Variable(_) | Node::Parameter => id,
            Node::Apply(Operation::Neg, x, _) => return self.combined(Terms::new(), Operation::Sub, x),
            Node::Apply(sign @ (Operation::Add | Operation::Sub), x, Some(y)) => {
                return self.combined(self.terms[&x].clone(), sign, y);
            }
            Node::Apply(operation, x, y) => {
                if let Some(product) = self.product(operation, x, y.unwrap_or(x))? {
                    return Ok([product].into());
                }
                match (self.rewritten(x)?, y.map(|y| self.rewritten(y)).transpose()?) {
                    (x, Some(y)) => self.expressions.binary(operation, x, y)?,
                    (x, None) => self.expressions.unary(operation, x)?,
                }
            }
        };
        Ok([self.lone(factor)].into())
    }

    fn lone(&mut self, factor: Id) -> (Monomial, Id) {
        ([(factor, 1)].into(), self.expressions.exact(1.0))
    }

    /// Adds or subtracts the terms of `y`.
    fn combined(&mut self, mut terms: Terms, sign: Operation, y: Id) -> Result<Terms, Cause> {
        for (monomial, &coefficient) in &self.terms[&y] {
            let sum = terms.entry(monomial.clone()).or_insert(self.expressions.exact(0.0));
            *sum = self.expressions.binary(sign, *sum, coefficient)?;
        }
        Ok(terms)
    }

    /// A product or a whole power as one term, unless an exponent would be too large.
    fn product(&mut self, operation: Operation, x: Id, y: Id) -> Result<Option<(Monomial, Id)>, Cause> {
        let (operands, exponent) = match operation {
            Operation::Mul => (vec![x, y], 1),
            Operation::Powi(exponent @ 1..) => (vec![x], exponent),
            _ => return Ok(None),
        };
        let (mut product, mut coefficient) = (Monomial::new(), self.expressions.exact(1.0));
        for operand in operands {
            let (monomial, own) = match self.terms[&operand].first_key_value() {
                Some((monomial, &own)) if self.terms[&operand].len() == 1 => (monomial.clone(), own),
                _ => self.rewritten(operand).map(|sum| self.lone(sum))?,
            };
            monomial.into_iter().for_each(|(base, own)| *product.entry(base).or_default() += own * exponent);
            coefficient = self.expressions.binary(Operation::Mul, coefficient, own)?;
        }
        let coefficient = self.power(coefficient, exponent)?;
        Ok(product.values().all(|&exponent| exponent <= MAX_EXPONENT).then_some((product, coefficient)))
    }

    fn power(&mut self, base: Id, exponent: u32) -> Result<Id, Cause> {
        if exponent == 1 { Ok(base) } else { self.expressions.unary(Operation::Powi(exponent), base) }
    }

    fn rewritten(&mut self, id: Id) -> Result<Id, Cause> {
        self.sum(self.terms[&id].clone())
    }

    /// Takes out the power that the most terms have, for as long as two have one.
    fn sum(&mut self, mut terms: Terms) -> Result<Id, Cause> {
        if self.quadratics == Quadratics::Completed {
            self.complete_squares(&mut terms)?;
        }
        let (zero, one) = (self.expressions.exact(0.0), self.expressions.exact(1.0));
        // The summands, by their coefficient.
        let mut groups = BTreeMap::<Id, Vec<Id>>::new();
        while let Some((base, exponent)) = commonest_power(&terms) {
            let holders = terms.extract_if(.., |monomial, _| monomial.get(&base) == Some(&exponent));
            let mut quotient: Vec<_> = holders.collect();
            quotient.iter_mut().for_each(|(monomial, _)| _ = monomial.remove(&base));
            let (power, quotient) = (self.power(base, exponent)?, self.sum(quotient.into_iter().collect())?);
            groups.entry(one).or_default().push(self.expressions.binary(Operation::Mul, power, quotient)?);
        }
        for (monomial, coefficient) in terms {
            let powers = monomial.into_iter().map(|(base, exponent)| self.power(base, exponent));
            let powers = powers.collect::<Result<_, _>>()?;
            groups.entry(coefficient).or_default().push(self.fold(one, Operation::Mul, powers)?);
        }
        let subtracted = groups.remove(&self.expressions.exact(-1.0)).unwrap_or_default();
        let mut total = zero;
        for (coefficient, summands) in groups {
            let sum = self.fold(zero, Operation::Add, summands)?;
            let scaled = self.expressions.binary(Operation::Mul, coefficient, sum)?;
            total = self.expressions.binary(Operation::Add, total, scaled)?;
        }
        self.fold(total, Operation::Sub, subtracted)
    }

    fn fold(&mut self, first: Id, operation: Operation, rest: Vec<Id>) -> Result<Id, Cause> {
        rest.into_iter().try_fold(first, |x, y| self.expressions.binary(operation, x, y))
    }

    /// `ax² + bx = a(x + h)² − ah²`, where `h = b / 2a`.
    fn complete_squares(&mut self, terms: &mut Terms) -> Result<(), Cause> {
        let bases: Vec<Id> = terms.keys().filter_map(|monomial| monomial.keys().next().copied()).collect();
        for x in bases {
            let (graph, [first, second]) = (&mut *self.expressions, [1, 2].map(|n| Monomial::from([(x, n)])));
            let (Some(&b), Some(&a)) = (terms.get(&first), terms.get(&second)) else { continue };
            if graph.constant(a).is_none_or(|a| a.contains(0.0)) {
                continue;
            }
            let twice = graph.binary(Operation::Add, a, a)?;
            let h = graph.binary(Operation::Div, b, twice)?;
            let (shifted, square) =
                (graph.binary(Operation::Add, x, h)?, graph.unary(Operation::Powi(2), h)?);
            let excess = graph.binary(Operation::Mul, a, square)?;
            terms.retain(|monomial, _| *monomial != first && *monomial != second);
            for (monomial, sign, change) in
                [([(shifted, 2)].into(), Operation::Add, a), (Monomial::new(), Operation::Sub, excess)]
            {
                let coefficient = terms.entry(monomial).or_insert(graph.exact(0.0));
                *coefficient = graph.binary(sign, *coefficient, change)?;
            }
        }
        Ok(())
    }
}

/// The base and the exponent that the most terms have, if several do.
fn commonest_power(terms: &Terms) -> Option<(Id, u32)> {
    let mut counts = BTreeMap::new();
    terms.keys().flatten().for_each(|(&base, &exponent)| *counts.entry((base, exponent)).or_insert(0) += 1);
    counts.into_iter().filter(|&(_, count)| count > 1).max_by_key(|&(_, count)| count).map(|(power, _)| power)
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use crate::graph::{Decorated, Decoration, Evaluator, Interval};
    use crate::problem::Problem;

    /// The ranges of `function` over a box: as written, factored, and then with any squares completed.
    fn ranges(function: &str, region: [Interval; 3]) -> Option<[Decorated; 3]> {
        let text = format!("{function}; u*v; u*w; u*x; u*y; u*z");
        let problem =
            Problem::from_equations(&text, "x=0..1 y=0..1 z=0..1 u=0..1 v=0..1 w=0..1", None).ok()?;
        let (model, registers) = (problem.model(), &mut Vec::new());
        let factored = model.factored.as_ref()?;
        let completed = if factored.tape().starts.len() > 7 { 6 } else { 0 };
        Some([(&model.program, 0), (factored, 0), (factored, completed)].map(|(program, equation)| {
            let mut system = program.evaluator(Interval::ZERO, registers);
            region.into_iter().enumerate().for_each(|(variable, side)| system.set_side(variable, side));
            system.range(equation)
        }))
    }

    #[test]
    fn fewer_occurrences_give_narrower_ranges() {
        let region = [Interval::new(-1.0, 1.0), Interval::point(2.0), Interval::point(3.0)];
        let highs = |function| ranges(function, region).unwrap().map(|value| value.range.high());
        assert_eq!(highs("2*x*y - z*x"), [7.0, 1.0, 1.0]);
        assert_eq!(highs("-2*x*x"), [2.0, 0.0, 0.0]);
        assert_eq!(highs("x - x^2"), [1.0, 1.0, 0.25]);
    }

    fn expression(rng: &mut StdRng, depth: u32) -> String {
        let leaves = ["x", "y", "z", "x", "x^2", "2", "0.3", "0"];
        let forms =
            ["A + B", "A + B", "A - B", "A - B", "A*B", "A*B", "-A", "(A)^2", "(A)", "sqrt(A)", "1/(A)"];
        if depth == 0 {
            return leaves.choose(rng).unwrap().to_string();
        }
        let [a, b] = [(); 2].map(|()| expression(rng, depth - 1));
        forms.choose(rng).unwrap().replace('A', &a).replace('B', &b)
    }

    #[test]
    fn values_and_domains_are_kept() {
        let (rng, mut counts) = (&mut StdRng::seed_from_u64(1), [0; 2]);
        for _ in 0..1500 {
            let function = expression(rng, 4);
            let point = [(); 3].map(|()| Interval::point(rng.random_range(-1.0..3.0)));
            let Some([written, rewritten @ ..]) = ranges(&function, point) else { continue };
            for value in rewritten {
                if written.decoration == Decoration::Undefined {
                    assert!(value.decoration <= Decoration::Partial, "{function} at {point:?}");
                    counts[0] += 1;
                } else if written.is_smooth() {
                    let agrees = value.is_smooth() && value.range.intersect(written.range).is_some();
                    assert!(agrees, "{function} at {point:?}");
                    counts[1] += 1;
                }
            }
        }
        assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
    }
}
