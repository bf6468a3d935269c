//! Linearising sums, products and squares without a branch, for lanes that run together.
//!
//! The lanes of a Newton step follow different equations, so a warp that branches on the operation, or
//! on a sign, takes every arm in turn. Working out all the arms and selecting one is faster there, and
//! slower on a CPU. Both ways give the same intervals.

use core::hint::select_unpredictable;

use swingletree_device::rounding::DirectedRounding;

use super::Interpreter;
use crate::decoration::Decorated;
use crate::equations::Form;
use crate::instruction::{CONSTANT, Instruction};
use crate::interval::{Interval, max, min, zero_if_nan};
use crate::lanes::Registers;
use crate::operation::Operation;

/// End by end, since a choice between two arrays would be made in memory.
#[inline(always)]
fn select(condition: bool, yes: Interval, no: Interval) -> Interval {
    Interval::new(
        select_unpredictable(condition, yes.low(), no.low()),
        select_unpredictable(condition, yes.high(), no.high()),
    )
}

/// `x * y`, as the hull of each end of `x` times `y`.
#[inline(always)]
fn product(x: Interval, y: Interval) -> Interval {
    let scaled = |end: f64, keeps_order: bool| {
        let y = select(keeps_order, y, Interval::new(y.high(), y.low()));
        (end.mul_down(y.low()), end.mul_up(y.high()))
    };
    let (first, second) = (scaled(x.low(), x.low() >= 0.0), scaled(x.high(), x.high() > 0.0));
    // These pass over a NaN in `second`. It stands for zero, which `first` then reaches anyway.
    Interval::new(min(second.0, zero_if_nan(first.0)), max(second.1, zero_if_nan(first.1)))
}

impl Instruction {
    /// Whether this module can run the instruction. All such are smooth.
    #[inline(always)]
    pub(super) fn is_common(self) -> bool {
        self.is(Operation::Add) | self.is(Operation::Sub) | self.multiplies()
    }

    #[inline(always)]
    fn is_square(self) -> bool {
        self.exponent() == 2
    }

    #[inline(always)]
    fn multiplies(self) -> bool {
        self.is(Operation::Mul) | self.is_square()
    }

    /// The second operand of a square is its first.
    #[inline(always)]
    fn second(self) -> u16 {
        if self.is_square() { self.x } else { self.y }
    }

    #[inline(always)]
    fn common_value(self, x: Interval, y: Interval) -> Interval {
        let product = product(x, y);
        let low = select_unpredictable(self.is_square() & (product.low() < 0.0), 0.0, product.low());
        let sum = x + select(self.is(Operation::Sub), -y, y);
        select(self.multiplies(), Interval::new(low, product.high()), sum)
    }
}

impl<R: Registers> Interpreter<'_, R> {
    #[inline(always)]
    fn operand_in_lockstep(&self, bank: usize, operand: u16) -> Interval {
        let register = self.registers.read(bank + usize::from(if operand < CONSTANT { operand } else { 0 }));
        let constant = self.tape.constants[usize::from((operand & !CONSTANT).min(self.last_constant))];
        select(operand < CONSTANT, register, constant)
    }

    /// Evaluates an equation over the box and at its midpoint. In one pass, each hides the other's latency.
    #[inline(always)]
    pub(super) fn forward_twice_in_lockstep(&mut self, equation: usize) -> (Decorated, Interval) {
        let (mut value, mut residual, centre) =
            (Decorated::smooth(Interval::ZERO), Interval::ZERO, self.centre());
        for (index, &instruction) in self.code(equation).iter().enumerate() {
            let operands = |bank| {
                (
                    self.operand_in_lockstep(bank, instruction.x),
                    self.operand_in_lockstep(bank, instruction.second()),
                )
            };
            let ((x, y), (a, b)) = (operands(0), operands(centre));
            if instruction.is_common() {
                (value.range, residual) = (instruction.common_value(x, y), instruction.common_value(a, b));
            } else {
                let Decorated { range, decoration } = instruction.apply_rare(x, y);
                value = Decorated { range, decoration: decoration.min(value.decoration) };
                residual = instruction.apply_rare(a, b).range;
            }
            self.registers.write(self.base() + index, value.range);
            self.registers.write(centre + self.base() + index, residual);
        }
        (value, residual)
    }

    /// [`Self::pass_back`] for a common instruction.
    #[inline(always)]
    pub(super) fn pass_back_in_lockstep(&mut self, instruction: Instruction, result: usize, form: Form) {
        let seed = self.registers.read(self.adjoints + result);
        let y = self.operand_in_lockstep(0, instruction.second());
        let origin = self
            .operand_in_lockstep(if form == Form::CentredSlopes { self.centre() } else { 0 }, instruction.x);
        let by_x = select(
            instruction.multiplies(),
            product(seed, select(instruction.is_square(), y + origin, y)),
            seed,
        );
        let signed = select(instruction.is(Operation::Sub), -seed, seed);
        let by_y = select(instruction.multiplies(), product(seed, origin), signed);
        // Nothing reads the parameter's adjoint, so it can take the terms of constants.
        let parameter = self.tape.variables as u16;
        let target = |operand| if operand < CONSTANT { operand } else { parameter };
        self.add_to_adjoint(target(instruction.x), by_x);
        self.add_to_adjoint(target(instruction.y), by_y);
    }
}
