//! The number types over which a function written in Rust is generic.

use core::ops::{Add, Div, Mul, Neg, Sub};

use crate::decoration::Decorated;
use crate::interval::Interval;
use crate::operation::Operation;

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Decorated {}
    impl Sealed for super::Dual {}
}

/// The four operators, with `Right` on the right.
pub trait Arithmetic<Right>:
    Add<Right, Output = Self>
    + Sub<Right, Output = Self>
    + Mul<Right, Output = Self>
    + Div<Right, Output = Self>
    + Sized
{
}

impl<N, R> Arithmetic<R> for N where
    N: Add<R, Output = N> + Sub<R, Output = N> + Mul<R, Output = N> + Div<R, Output = N>
{
}

/// What a function may do with its variables.
///
/// An `f64` operand stands for exactly that binary number. Write a tenth as
/// `Interval::ratio(1.0, 10.0)`, not as `0.1`.
pub trait Number:
    Copy + Neg<Output = Self> + Arithmetic<Self> + Arithmetic<Interval> + Arithmetic<f64> + sealed::Sealed
{
    /// A value that does not depend on the variables.
    fn constant(value: Interval) -> Self;
    /// A whole power.
    fn powi(self, exponent: i32) -> Self;
    /// A power, defined where the base is positive, or zero with a positive exponent, or where the
    /// exponent is whole.
    fn pow(self, exponent: Self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The exponential.
    fn exp(self) -> Self;
    /// The natural logarithm.
    fn ln(self) -> Self;
    /// The sine.
    fn sin(self) -> Self;
    /// The cosine.
    fn cos(self) -> Self;
    /// The tangent.
    fn tan(self) -> Self;
    /// The inverse tangent.
    fn atan(self) -> Self;
    /// The absolute value.
    fn abs(self) -> Self;
}

/// A range together with the range of its derivative by one variable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dual {
    /// The function's range.
    pub value: Decorated,
    /// The derivative's range, if the function is smooth.
    pub slope: Interval,
}

impl Dual {
    /// The variable by which to differentiate.
    #[inline(always)]
    pub fn variable(range: Interval) -> Self {
        Self { value: Decorated::smooth(range), slope: Interval::ONE }
    }

    #[inline(always)]
    fn fixed(range: Interval) -> Self {
        Self { value: Decorated::smooth(range), slope: Interval::ZERO }
    }
}

impl Apply for Dual {
    #[inline(always)]
    fn with_constant(self, operation: Operation, y: Interval) -> Self {
        let value = self.value.with_constant(operation, y);
        Self { value, slope: operation.chain_x(self.slope, self.value.range, y, value.range) }
    }

    #[inline(always)]
    fn with(self, operation: Operation, other: Self) -> Self {
        let value = self.value.with(operation, other.value);
        let (x, y, z) = (self.value.range, other.value.range, value.range);
        Self {
            value,
            slope: operation.chain_x(self.slope, x, y, z) + operation.chain_y(other.slope, x, y, z),
        }
    }
}

/// An operation whose first operand is `self`.
trait Apply {
    fn with_constant(self, operation: Operation, y: Interval) -> Self;
    fn with(self, operation: Operation, other: Self) -> Self;
}

impl Apply for Decorated {
    #[inline(always)]
    fn with_constant(self, operation: Operation, y: Interval) -> Self {
        self.with(operation, Self::smooth(y))
    }

    #[inline(always)]
    fn with(self, operation: Operation, other: Self) -> Self {
        let result = operation.apply(self.range, other.range);
        Self { decoration: result.decoration.min(self.decoration).min(other.decoration), ..result }
    }
}

macro_rules! operators {
    ($number:ty: $($operator:ident $method:ident),*) => {$(
        impl $operator for $number {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(Operation::$operator, other)
            }
        }

        impl $operator<Interval> for $number {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Interval) -> Self {
                self.with_constant(Operation::$operator, other)
            }
        }

        impl $operator<f64> for $number {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.with_constant(Operation::$operator, Interval::point(other))
            }
        }
    )*};
}

macro_rules! functions {
    ($($operation:ident $method:ident),*) => {$(
        #[inline(always)]
        fn $method(self) -> Self {
            self.with_constant(Operation::$operation, Interval::ZERO)
        }
    )*};
}

macro_rules! number {
    ($number:ty, $constant:path) => {
        operators!($number: Add add, Sub sub, Mul mul, Div div);

        impl Neg for $number {
            type Output = Self;

            functions!(Neg neg);
        }

        impl Number for $number {
            #[inline(always)]
            fn constant(value: Interval) -> Self {
                $constant(value)
            }

            #[inline(always)]
            fn powi(self, exponent: i32) -> Self {
                let power = self.with_constant(Operation::Powi(exponent.unsigned_abs()), Interval::ZERO);
                if exponent < 0 { Self::constant(Interval::ONE) / power } else { power }
            }

            #[inline(always)]
            fn pow(self, exponent: Self) -> Self {
                self.with(Operation::Pow, exponent)
            }

            functions!(Sqrt sqrt, Exp exp, Ln ln, Sin sin, Cos cos, Tan tan, Atan atan, Abs abs);
        }
    };
}

number!(Decorated, Decorated::smooth);
number!(Dual, Dual::fixed);
