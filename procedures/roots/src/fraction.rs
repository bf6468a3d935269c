//! Exact values of constants, which tell that `0.2*10` is whole where intervals cannot.

use num_integer::Integer;
use num_rational::Ratio;

use crate::graph::{Interval, Operation};

/// Whole numbers up to this size are exact in an `f64`, and a product of two fits an `i128`.
const LARGEST: i128 = 1 << 53;

/// A rational number whose numerator and denominator are at most [`LARGEST`] in size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fraction(Ratio<i128>);

impl Fraction {
    const ONE: Self = Self(Ratio::new_raw(1, 1));

    pub(crate) fn new(numerator: i128, denominator: i128) -> Option<Self> {
        (denominator != 0).then(|| Ratio::new(numerator, denominator)).and_then(Self::if_small)
    }

    fn if_small(value: Ratio<i128>) -> Option<Self> {
        (value.numer().abs() <= LARGEST && *value.denom() <= LARGEST).then_some(Self(value))
    }

    /// The interval's member, if it has only one.
    pub(crate) fn of_point(interval: Interval) -> Option<Self> {
        let scaled = interval.low() * LARGEST as f64;
        let is_exact =
            interval.width() == 0.0 && interval.magnitude() <= LARGEST as f64 && scaled.fract() == 0.0;
        is_exact.then(|| Self::new(scaled as i128, LARGEST)).flatten()
    }

    /// The narrowest interval that holds it.
    pub(crate) fn enclosure(self) -> Interval {
        Interval::ratio(*self.0.numer() as f64, *self.0.denom() as f64)
    }

    pub(crate) fn denominator(self) -> Denominator {
        Denominator(*self.0.denom())
    }

    /// The result of a rational operation. One of a single operand ignores `y`.
    pub(crate) fn apply(operation: Operation, Self(x): Self, Self(y): Self) -> Option<Self> {
        Self::if_small(match operation {
            Operation::Add => x + y,
            Operation::Sub => x - y,
            Operation::Mul => x * y,
            Operation::Div if *y.numer() != 0 => x / y,
            Operation::Neg => -x,
            Operation::Abs => x.max(-x),
            Operation::Max => x.max(y),
            Operation::Floor => x.floor(),
            Operation::Powi(0) => Self::ONE.0,
            Operation::Powi(n) => return Self::new(x.numer().checked_pow(n)?, x.denom().checked_pow(n)?),
            _ => return None,
        })
    }

    pub(crate) fn reciprocal(self) -> Option<Self> {
        Self::apply(Operation::Div, Self::ONE, self)
    }
}

/// A number that makes an expression whole at every step of a sweep, when the two are multiplied.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Denominator(i128);

impl Denominator {
    /// One that serves for both.
    pub(crate) fn common(self, other: Self) -> Option<Self> {
        Self::if_small(self.0.lcm(&other.0))
    }

    /// That of an operation's result, given those of its operands.
    pub(crate) fn apply(operation: Operation, x: Self, y: Self) -> Option<Self> {
        match operation {
            Operation::Add | Operation::Sub => x.common(y),
            Operation::Mul => Self::if_small(x.0 * y.0),
            Operation::Neg | Operation::Abs => Some(x),
            Operation::Powi(n) => Self::if_small(x.0.checked_pow(n)?),
            _ => None,
        }
    }

    fn if_small(value: i128) -> Option<Self> {
        (value <= LARGEST).then_some(Self(value))
    }

    pub(crate) fn value(self) -> f64 {
        self.0 as f64
    }
}
