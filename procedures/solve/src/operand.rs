//! What constraints are stated over, on the host.

use std::ops::Neg;

/// `sign * variable + offset`. Variable 0 is zero, and the model's variables follow it.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(crate) struct Operand {
    pub variable: u32,
    /// 1 or -1.
    pub sign: i64,
    pub offset: i64,
}

impl Operand {
    pub const fn constant(offset: i64) -> Self {
        Self { variable: 0, sign: 1, offset }
    }

    pub const fn of(variable: u32) -> Self {
        Self { variable, sign: 1, offset: 0 }
    }

    pub fn value(self) -> Option<i64> {
        (self.variable == 0).then_some(self.offset)
    }

    pub fn plus(self, amount: i64) -> Self {
        Self { offset: self.offset + amount, ..self }
    }

    /// The opposite of a Boolean.
    pub fn not(self) -> Self {
        Self { offset: 1 - self.offset, ..-self }
    }

    /// This operand, with `inner` in the place of its variable.
    pub fn over(self, inner: Self) -> Self {
        Self {
            variable: inner.variable,
            sign: self.sign * inner.sign,
            offset: self.sign * inner.offset + self.offset,
        }
    }
}

impl Neg for Operand {
    type Output = Self;

    fn neg(self) -> Self {
        Self { variable: self.variable, sign: -self.sign, offset: -self.offset }
    }
}
