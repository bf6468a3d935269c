//! All that a Newton step in one variable needs to know of a subexpression.

use crate::decoration::Decoration;
use crate::instruction::{CONSTANT, Instruction};
use crate::interval::Interval;
use crate::lockstep::{product, select};
use crate::operation::Operand::{X, Y};
use crate::operation::Operation;

/// A function's range and derivative over an interval, and its value at one point.
#[derive(Clone, Copy)]
pub(crate) struct Jet {
    pub range: Interval,
    pub slope: Interval,
    pub at_centre: Interval,
}

impl Jet {
    #[inline(always)]
    pub fn constant(range: Interval) -> Self {
        Self { range, slope: Interval::ZERO, at_centre: range }
    }

    /// The result of an instruction on this and `y`. It lowers `decoration` to the result's.
    ///
    /// All lanes of a warp follow one tape, so only a branch on a sign would make them diverge.
    #[inline(always)]
    pub fn apply(self, instruction: Instruction, y: Self, decoration: &mut Decoration) -> Self {
        let (x, is_difference) = (self, instruction.is(Operation::Sub));
        if is_difference | instruction.is(Operation::Add) {
            let sum = |x: Interval, y: Interval| x + select(is_difference, -y, y);
            Self {
                range: sum(x.range, y.range),
                slope: sum(x.slope, y.slope),
                at_centre: sum(x.at_centre, y.at_centre),
            }
        } else if instruction.is(Operation::Mul) {
            let slope = product(x.slope, y.range) + product(y.slope, x.range);
            Self { range: product(x.range, y.range), slope, at_centre: product(x.at_centre, y.at_centre) }
        } else if instruction.is_square() {
            let slope = product(x.slope, x.range + x.range);
            Self { range: x.range.square(), slope, at_centre: x.at_centre.square() }
        } else {
            let at_centre = instruction.apply_rare(x.at_centre, y.at_centre).range;
            let (value, mut slope) = (instruction.apply_rare(x.range, y.range), Interval::ZERO);
            if instruction.x() < CONSTANT {
                slope = instruction.chain_rare(X, x.slope, x.range, y.range, value.range);
            }
            if instruction.y() < CONSTANT {
                slope = slope + instruction.chain_rare(Y, y.slope, x.range, y.range, value.range);
            }
            *decoration = value.decoration.min(*decoration);
            Self { range: value.range, slope, at_centre }
        }
    }
}
