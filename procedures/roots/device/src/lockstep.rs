//! Linearising sums, products and squares without a branch, for the lanes of a warp.
//!
//! The lanes of a Newton step follow different equations, so a warp that branches on the operation, or
//! on a sign, takes every arm in turn. Working out all the arms and selecting one is faster there, and
//! slower on a CPU. Both ways give the same intervals.

use core::hint::select_unpredictable;

use swingletree_device::rounding::DirectedRounding;

use crate::bound::{max, min, zero_if_nan};
use crate::instruction::Instruction;
use crate::interval::Interval;
use crate::operation::Operation;

/// End by end, since a choice between two arrays would be made in memory.
#[inline(always)]
pub(crate) fn select(condition: bool, yes: Interval, no: Interval) -> Interval {
    Interval::new(
        select_unpredictable(condition, yes.low(), no.low()),
        select_unpredictable(condition, yes.high(), no.high()),
    )
}

/// `x * y`, as the hull of each end of `x` times `y`.
#[inline(always)]
pub(crate) fn product(x: Interval, y: Interval) -> Interval {
    let scaled = |end: f64, keeps_order: bool| {
        let y = select(keeps_order, y, Interval::new(y.high(), y.low()));
        (end.mul_down(y.low()), end.mul_up(y.high()))
    };
    let (first, second) = (scaled(x.low(), x.low() >= 0.0), scaled(x.high(), x.high() > 0.0));
    // These pass over a NaN in `second`. It stands for zero, which `first` then reaches anyway.
    Interval::new(min(second.0, zero_if_nan(first.0)), max(second.1, zero_if_nan(first.1)))
}

/// The result of an instruction that [is common](Instruction::is_common).
#[inline(always)]
pub(crate) fn common_value(instruction: Instruction, x: Interval, y: Interval) -> Interval {
    let product = product(x, y);
    let low = select_unpredictable(instruction.is_square() & (product.low() < 0.0), 0.0, product.low());
    let sum = x + select(instruction.is(Operation::Sub), -y, y);
    select(instruction.multiplies(), Interval::new(low, product.high()), sum)
}
