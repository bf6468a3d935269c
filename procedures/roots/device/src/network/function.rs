//! What a nonlinear node computes: its value, its derivatives and its projections.

use super::polynomial::Polynomial;
use crate::bound::Ends;
use crate::decoration::{Decorated, Decoration};
use crate::instruction::Instruction;
use crate::interval::{Interval, ends, interval};
use crate::operation::{Operand, Operation};

/// An operation, or a polynomial. One of a single operand ignores `y`.
#[derive(Clone, Copy)]
pub(super) struct Function<'a> {
    instruction: Instruction,
    /// Only a polynomial has any: its coefficients, and then its critical points.
    constants: &'a [Interval],
}

impl<'a> Function<'a> {
    #[inline(always)]
    pub(super) fn new(instruction: Instruction, constants: &'a [Interval]) -> Self {
        Self { instruction, constants }
    }

    #[inline(always)]
    pub(super) fn is_product(self) -> bool {
        self.instruction.is(Operation::Mul)
    }

    /// Products and squares are inlined.
    #[inline(always)]
    pub(super) fn apply(self, x: Interval, y: Interval) -> Decorated {
        match self.constants {
            [] if self.is_product() => Decorated::smooth(x * y),
            [] if self.instruction.is_square() => Decorated::smooth(x.square()),
            _ => self.apply_by_call(x, y),
        }
    }

    #[inline(always)]
    pub(super) fn apply_by_call(self, x: Interval, y: Interval) -> Decorated {
        let (range, decoration) = apply(self.instruction, self.constants, ends(x), ends(y));
        Decorated { range: interval(range), decoration }
    }

    /// The derivative where the value is `z`. It is unbounded unless that is smooth.
    #[inline(always)]
    pub(super) fn derivative(self, by: Operand, x: Interval, y: Interval, z: Decorated) -> Interval {
        if !z.is_smooth() {
            Interval::entire()
        } else if self.is_product() {
            if by == Operand::X { y } else { x }
        } else {
            interval(derivative(self.instruction, self.constants, by, ends(x), ends(y), ends(z.range)))
        }
    }

    /// The part of an operand that can give a value in `z`, or `None` if no part can.
    #[inline(always)]
    pub(super) fn project(self, onto: Operand, x: Interval, y: Interval, z: Interval) -> Option<Interval> {
        if self.is_product() {
            let (own, other) = if onto == Operand::X { (x, y) } else { (y, x) };
            return Operation::Mul.project(Operand::X, own, other, z);
        }
        let trimmed = project(self.instruction, self.constants, onto, ends(x), ends(y), ends(z));
        (trimmed.0 <= trimmed.1).then_some(interval(trimmed))
    }
}

// These are calls, as those of an `Instruction` are, to keep the kernel short.

#[inline(always)]
fn polynomial(instruction: Instruction, constants: &[Interval]) -> Option<Polynomial<'_>> {
    let (coefficients, critical_points) = constants.split_at_checked(instruction.exponent() as usize + 1)?;
    Some(Polynomial::new(coefficients, critical_points))
}

#[inline(never)]
fn apply(instruction: Instruction, constants: &[Interval], x: Ends, y: Ends) -> (Ends, Decoration) {
    let value = match polynomial(instruction, constants) {
        Some(polynomial) => Decorated::smooth(polynomial.range(interval(x))),
        None => instruction.apply(interval(x), interval(y)),
    };
    (ends(value.range), value.decoration)
}

#[inline(never)]
fn derivative(
    instruction: Instruction,
    constants: &[Interval],
    by: Operand,
    x: Ends,
    y: Ends,
    z: Ends,
) -> Ends {
    ends(match polynomial(instruction, constants) {
        Some(polynomial) => polynomial.derivative(interval(x)),
        None => instruction.chain(by, Interval::ONE, interval(x), interval(y), interval(z)),
    })
}

/// Reversed ends stand for nothing.
#[inline(never)]
fn project(
    instruction: Instruction,
    constants: &[Interval],
    onto: Operand,
    x: Ends,
    y: Ends,
    z: Ends,
) -> Ends {
    let trimmed = match polynomial(instruction, constants) {
        Some(polynomial) => polynomial.project(interval(x), interval(z)),
        None => instruction.project(onto, interval(x), interval(y), interval(z)),
    };
    trimmed.map_or((1.0, 0.0), ends)
}
