//! Runs a [`Tape`] forwards for values, and backwards for derivatives and for contraction.
//!
//! Lanes that contract different boxes follow the same instructions, so their warp does not diverge.

use crate::decoration::{Decorated, Decoration};
use crate::equations::{Evaluator, Form};
use crate::instruction::{CONSTANT, Instruction};
use crate::interval::Interval;
use crate::jet::Jet;
use crate::lanes::Registers;
use crate::lockstep::{common_value, product, select};
use crate::number::Dual;
use crate::operation::Operand::{X, Y};
use crate::operation::{Operation, power_slope};
use crate::tape::{BANKS, Tape};

/// Evaluates a [`Tape`].
#[derive(Debug)]
pub struct Interpreter<'a, R> {
    tape: Tape<'a>,
    registers: R,
    /// Where the second bank starts.
    adjoints: usize,
    last_constant: u16,
}

impl<'a, R: Registers> Interpreter<'a, R> {
    /// An evaluator for one value of the parameter.
    #[inline(always)]
    pub fn new(tape: Tape<'a>, mut registers: R, parameter: Interval) -> Self {
        registers.write(tape.variables, parameter);
        let last_constant = (tape.constants.len() as u16).wrapping_sub(1);
        let tape = Tape { constants: &tape.constants[..usize::from(last_constant) + 1], ..tape };
        Self { tape, registers, adjoints: tape.registers / BANKS, last_constant }
    }

    #[inline(always)]
    fn code(&self, equation: usize) -> &'a [Instruction] {
        &self.tape.instructions[self.tape.starts[equation] as usize..self.tape.starts[equation + 1] as usize]
    }

    /// The register of an equation's first instruction.
    #[inline(always)]
    fn base(&self) -> usize {
        self.tape.variables + 1
    }

    /// Where the third bank starts.
    #[inline(always)]
    fn centre(&self) -> usize {
        2 * self.adjoints
    }

    #[inline(always)]
    fn operand(&self, bank: usize, operand: u16) -> Interval {
        if operand >= CONSTANT {
            self.tape.constants[usize::from(operand - CONSTANT)]
        } else {
            self.registers.read(bank + usize::from(operand))
        }
    }

    #[inline(always)]
    fn operands(&self, bank: usize, instruction: Instruction) -> (Interval, Interval) {
        let x = self.operand(bank, instruction.x());
        (x, if instruction.is_binary() { self.operand(bank, instruction.y()) } else { x })
    }

    /// With one variable, the adjoints' bank holds slopes.
    #[inline(always)]
    fn read_jet(&self, register: usize) -> Jet {
        let read = |bank: usize| self.registers.read(bank + register);
        Jet { range: read(0), slope: read(self.adjoints), at_centre: read(self.centre()) }
    }

    #[inline(always)]
    fn write_jet(&mut self, register: usize, jet: Jet) {
        self.registers.write(register, jet.range);
        self.registers.write(self.adjoints + register, jet.slope);
        self.registers.write(self.centre() + register, jet.at_centre);
    }

    #[inline(always)]
    fn jet(&self, operand: u16) -> Jet {
        if operand < CONSTANT {
            self.read_jet(operand.into())
        } else {
            Jet::constant(self.tape.constants[usize::from((operand - CONSTANT).min(self.last_constant))])
        }
    }

    #[inline(always)]
    fn add_to_adjoint(&mut self, operand: u16, term: Interval) {
        let adjoint = self.adjoints + usize::from(operand);
        self.registers.write(adjoint, self.registers.read(adjoint) + term);
    }

    /// Evaluates an equation in the bank that starts at register `bank`.
    #[inline(always)]
    fn forward(&mut self, equation: usize, bank: usize) -> Decorated {
        let (mut range, mut decoration) = (Interval::ZERO, Decoration::Smooth);
        for (index, &instruction) in self.code(equation).iter().enumerate() {
            let (x, y) = self.operands(bank, instruction);
            let result = instruction.apply(x, y);
            (range, decoration) = (result.range, decoration.min(result.decoration));
            self.registers.write(bank + self.base() + index, range);
        }
        Decorated { range, decoration }
    }

    /// Reverse mode: after a forward pass, one backward pass gives the whole gradient.
    #[inline(always)]
    fn backward(&mut self, equation: usize, form: Form, mut report: impl FnMut(usize, Interval)) {
        let (code, base, adjoints) = (self.code(equation), self.base(), self.adjoints);
        let last = base + code.len() - 1;
        for register in 0..last {
            self.registers.write(adjoints + register, Interval::ZERO);
        }
        self.registers.write(adjoints + last, Interval::ONE);
        for (index, &instruction) in code.iter().enumerate().rev() {
            if R::IN_LOCKSTEP && instruction.is_common() {
                self.pass_back_in_lockstep(instruction, base + index, form);
            } else {
                self.pass_back(instruction, base + index, form);
            }
        }
        for variable in 0..self.tape.variables {
            report(variable, self.registers.read(adjoints + variable));
        }
    }

    /// Passes the adjoint of an instruction's `result` on to its operands.
    #[inline(always)]
    fn pass_back(&mut self, instruction: Instruction, result: usize, form: Form) {
        let (is_centred, centre) = (form == Form::CentredSlopes, self.centre());
        let (mut x, y) = self.operands(0, instruction);
        let (mut z, seed) = (self.registers.read(result), self.registers.read(self.adjoints + result));
        if instruction.x() < CONSTANT {
            let term = match instruction.exponent() {
                n @ 2..=4 if is_centred => seed * power_slope(x, self.operand(centre, instruction.x()), n),
                _ => instruction.chain(X, seed, x, y, z),
            };
            self.add_to_adjoint(instruction.x(), term);
        }
        if instruction.y() < CONSTANT {
            // With `y` moved first, `x` is still at the centre: xy − ab = y (x − a) + a (y − b).
            if is_centred && instruction.is_multiplicative() {
                (x, z) = (self.operand(centre, instruction.x()), self.registers.read(centre + result));
            }
            self.add_to_adjoint(instruction.y(), instruction.chain(Y, seed, x, y, z));
        }
    }

    #[inline(always)]
    fn operand_in_lockstep(&self, bank: usize, operand: u16) -> Interval {
        let register = self.registers.read(bank + usize::from(if operand < CONSTANT { operand } else { 0 }));
        let constant = self.tape.constants[usize::from((operand & !CONSTANT).min(self.last_constant))];
        select(operand < CONSTANT, register, constant)
    }

    /// Evaluates an equation over the box and at its midpoint. In one pass, each hides the other's latency.
    #[inline(always)]
    fn forward_twice_in_lockstep(&mut self, equation: usize) -> (Decorated, Interval) {
        let (mut value, mut residual, centre) =
            (Decorated::smooth(Interval::ZERO), Interval::ZERO, self.centre());
        for (index, &instruction) in self.code(equation).iter().enumerate() {
            let operands = |bank| {
                (
                    self.operand_in_lockstep(bank, instruction.x()),
                    self.operand_in_lockstep(bank, instruction.second()),
                )
            };
            let ((x, y), (a, b)) = (operands(0), operands(centre));
            if instruction.is_common() {
                (value.range, residual) = (common_value(instruction, x, y), common_value(instruction, a, b));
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
    fn pass_back_in_lockstep(&mut self, instruction: Instruction, result: usize, form: Form) {
        let seed = self.registers.read(self.adjoints + result);
        let y = self.operand_in_lockstep(0, instruction.second());
        let origin = self.operand_in_lockstep(
            if form == Form::CentredSlopes { self.centre() } else { 0 },
            instruction.x(),
        );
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
        self.add_to_adjoint(target(instruction.x()), by_x);
        self.add_to_adjoint(target(instruction.y()), by_y);
    }
}

/// A register's bit in a set of those that have narrowed. Distant registers share one, which is safe.
#[inline(always)]
fn bit(register: usize) -> u64 {
    1 << (register % 64)
}

impl<R: Registers> Evaluator for Interpreter<'_, R> {
    #[inline(always)]
    fn variables(&self) -> usize {
        self.tape.variables
    }

    #[inline(always)]
    fn constraints(&self) -> usize {
        self.tape.starts.len() - 1
    }

    #[inline(always)]
    fn side(&self, variable: usize) -> Interval {
        self.registers.read(variable)
    }

    #[inline(always)]
    fn set_side(&mut self, variable: usize, side: Interval) {
        self.registers.write(variable, side);
    }

    #[inline(always)]
    fn range(&mut self, equation: usize) -> Decorated {
        self.forward(equation, 0)
    }

    #[inline(always)]
    fn gradient(&mut self, equation: usize, report: impl FnMut(usize, Interval)) -> Decorated {
        let value = self.forward(equation, 0);
        if value.is_smooth() {
            self.backward(equation, Form::Derivatives, report);
        }
        value
    }

    #[inline(always)]
    fn derivative(&mut self) -> Dual {
        self.derivative_and_residual(self.side(0)).0
    }

    /// Forward mode. One pass serves all three banks, so an instruction is decoded once and their latencies overlap.
    #[inline(always)]
    fn derivative_and_residual(&mut self, point: Interval) -> (Dual, Interval) {
        let parameter = self.registers.read(1);
        self.write_jet(0, Jet { range: self.side(0), slope: Interval::ONE, at_centre: point });
        self.write_jet(1, Jet::constant(parameter));
        let (mut register, mut decoration) = (self.base(), Decoration::Smooth);
        for &instruction in self.code(0) {
            let result =
                self.jet(instruction.x()).apply(instruction, self.jet(instruction.y()), &mut decoration);
            self.write_jet(register, result);
            register += 1;
        }
        // Reading the result back costs less than keeping it in hardware registers across a call.
        let Jet { range, slope, at_centre } = self.read_jet(register - 1);
        (Dual { value: Decorated { range, decoration }, slope }, at_centre)
    }

    #[inline(always)]
    fn linearise(
        &mut self,
        equation: usize,
        form: Form,
        report: impl FnMut(usize, Interval),
    ) -> (Decorated, Interval) {
        let (centre, n) = (self.centre(), self.tape.variables);
        for variable in 0..n {
            self.registers.write(centre + variable, Interval::point(self.side(variable).midpoint()));
        }
        self.registers.write(centre + n, self.registers.read(n));
        let (value, residual) = match R::IN_LOCKSTEP {
            true => self.forward_twice_in_lockstep(equation),
            false => (self.forward(equation, 0), self.forward(equation, centre).range),
        };
        if value.is_smooth() {
            self.backward(equation, form, report);
        }
        (value, residual)
    }

    /// Forward-backward contraction: sets the result to zero, and works back to the variables.
    #[inline(always)]
    fn revise(&mut self, equation: usize) -> bool {
        let value = self.range(equation);
        if !value.may_vanish() {
            return false;
        }
        let (code, base) = (self.code(equation), self.base());
        let last = base + code.len() - 1;
        self.registers.write(last, Interval::ZERO);
        // An operation whose result is unchanged can only trim its operands to its domain.
        let mut narrowed = if value.is_smooth() { bit(last) } else { u64::MAX };
        for (index, &instruction) in code.iter().enumerate().rev() {
            if narrowed & bit(base + index) == 0 {
                continue;
            }
            let (mut x, y) = self.operands(0, instruction);
            let z = self.registers.read(base + index);
            if instruction.x() < CONSTANT {
                let Some(trimmed) = instruction.project(X, x, y, z) else { return false };
                narrowed |= if trimmed == x { 0 } else { bit(instruction.x().into()) };
                self.registers.write(instruction.x().into(), trimmed);
                x = trimmed;
            }
            if instruction.y() < CONSTANT {
                let Some(trimmed) = instruction.project(Y, x, y, z) else { return false };
                narrowed |= if trimmed == y { 0 } else { bit(instruction.y().into()) };
                self.registers.write(instruction.y().into(), trimmed);
            }
        }
        true
    }
}
