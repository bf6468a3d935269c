//! One operation of a tape, as plain data.
//!
//! Sums, products and squares are most of any system, and are inlined. All other operations go through
//! three functions that are not, which keeps the interpreter's loops short and their state in hardware registers.

use bytemuck::{Pod, Zeroable};

use crate::bound::Ends;
use crate::decoration::{Decorated, Decoration};
use crate::interval::{Interval, ends, interval};
use crate::operation::{Operand, Operation};

/// Marks an operand as an index into the constants rather than a register.
pub const CONSTANT: u16 = 1 << 15;

/// One operation of a [`Tape`](crate::Tape).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Instruction {
    code: u16,
    exponent: u16,
    x: u16,
    y: u16,
}

macro_rules! codes {
    ($($code:literal $operation:ident),*) => {
        impl Instruction {
            /// An exponent must fit 16 bits.
            #[doc(hidden)]
            #[inline]
            pub fn new(operation: Operation, x: u16, y: u16) -> Self {
                let (code, exponent) = match operation {
                    $(Operation::$operation => ($code, 0),)*
                    Operation::Powi(exponent) => (0, exponent as u16),
                };
                Self { code, exponent, x, y }
            }

            #[inline(always)]
            fn operation(self) -> Operation {
                match self.code {
                    $($code => Operation::$operation,)*
                    _ => Operation::Powi(self.exponent.into()),
                }
            }
        }
    };
}

codes!(1 Add, 2 Sub, 3 Mul, 4 Div, 5 Pow, 6 Neg, 7 Sqrt, 8 Exp, 9 Ln, 10 Sin, 11 Cos, 12 Tan, 13 Atan, 14 Abs, 15 Whole,
    16 Asin, 17 Asinh, 18 Sign, 19 Floor, 20 Max, 21 Atan2);

/// Evaluates `$common` with `$operation` a constant if it is a common one, and otherwise `$rare`.
macro_rules! dispatch {
    ($instruction:expr, |$operation:ident| $common:expr, $rare:expr) => {
        dispatch!(@arms $instruction, $operation, $common, $rare,
            (3, _) => Operation::Mul, (1, _) => Operation::Add, (2, _) => Operation::Sub, (0, 2) => Operation::Powi(2))
    };
    (@arms $instruction:expr, $operation:ident, $common:expr, $rare:expr, $($pattern:pat_param => $constant:expr),*) => {
        match ($instruction.code, $instruction.exponent) {
            $($pattern => {
                let $operation = $constant;
                $common
            })*
            _ => $rare,
        }
    };
}

impl Instruction {
    /// The first operand: a register, or a constant from [`CONSTANT`] on.
    #[inline(always)]
    pub(crate) fn x(self) -> u16 {
        self.x
    }

    /// The second operand, which is the first constant exactly if the operation has only one.
    #[inline(always)]
    pub(crate) fn y(self) -> u16 {
        self.y
    }

    /// Whether it is a sum, a difference, a product or a square. All such are smooth.
    #[inline(always)]
    pub(crate) fn is_common(self) -> bool {
        self.is(Operation::Add) | self.is(Operation::Sub) | self.multiplies()
    }

    #[inline(always)]
    pub(crate) fn is_square(self) -> bool {
        self.exponent() == 2
    }

    #[inline(always)]
    pub(crate) fn multiplies(self) -> bool {
        self.is(Operation::Mul) | self.is_square()
    }

    /// The second operand of a square is its first.
    #[inline(always)]
    pub(crate) fn second(self) -> u16 {
        if self.is_square() { self.x } else { self.y }
    }

    /// Whether this is `operation`, with any exponent.
    #[inline(always)]
    pub(crate) fn is(self, operation: Operation) -> bool {
        self.code == Self::new(operation, 0, 0).code
    }

    #[inline(always)]
    pub(crate) fn is_binary(self) -> bool {
        self.y != CONSTANT
    }

    /// The exponent of a whole power, and otherwise zero.
    #[inline(always)]
    pub(crate) fn exponent(self) -> u32 {
        self.exponent.into()
    }

    /// Whether this is a product or a quotient.
    #[inline(always)]
    pub(crate) fn is_multiplicative(self) -> bool {
        matches!(self.code, 3 | 4)
    }

    /// See [`Operation::apply`].
    #[inline(always)]
    pub(crate) fn apply(self, x: Interval, y: Interval) -> Decorated {
        dispatch!(self, |operation| operation.apply(x, y), self.apply_rare(x, y))
    }

    /// As [`Self::apply`], but always by a call.
    #[inline(always)]
    pub(crate) fn apply_rare(self, x: Interval, y: Interval) -> Decorated {
        let (range, decoration) = apply(self, ends(x), ends(y));
        Decorated { range: interval(range), decoration }
    }

    /// See [`Operation::chain_x`].
    #[inline(always)]
    pub(crate) fn chain(
        self,
        by: Operand,
        seed: Interval,
        x: Interval,
        y: Interval,
        z: Interval,
    ) -> Interval {
        dispatch!(self, |operation| operation.chain(by, seed, x, y, z), self.chain_rare(by, seed, x, y, z))
    }

    /// As [`Self::chain`], but always by a call.
    #[inline(always)]
    pub(crate) fn chain_rare(
        self,
        by: Operand,
        seed: Interval,
        x: Interval,
        y: Interval,
        z: Interval,
    ) -> Interval {
        interval(chain(self, by, ends(seed), ends(x), ends(y), ends(z)))
    }

    /// See [`Operation::project_x`].
    #[inline(always)]
    pub(crate) fn project(self, onto: Operand, x: Interval, y: Interval, z: Interval) -> Option<Interval> {
        dispatch!(self, |operation| operation.project(onto, x, y, z), {
            let trimmed = project(self, onto, ends(x), ends(y), ends(z));
            (trimmed.0 <= trimmed.1).then_some(interval(trimmed))
        })
    }
}

#[inline(never)]
fn apply(instruction: Instruction, x: Ends, y: Ends) -> (Ends, Decoration) {
    let result = instruction.operation().apply(interval(x), interval(y));
    (ends(result.range), result.decoration)
}

#[inline(never)]
fn chain(instruction: Instruction, by: Operand, seed: Ends, x: Ends, y: Ends, z: Ends) -> Ends {
    ends(instruction.operation().chain(by, interval(seed), interval(x), interval(y), interval(z)))
}

/// Reversed ends stand for nothing.
#[inline(never)]
fn project(instruction: Instruction, onto: Operand, x: Ends, y: Ends, z: Ends) -> Ends {
    instruction.operation().project(onto, interval(x), interval(y), interval(z)).map_or((1.0, 0.0), ends)
}
