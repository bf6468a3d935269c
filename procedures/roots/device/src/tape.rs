//! Equations as plain data: a list of instructions for each, and the constants that they name.
//!
//! An instruction's operands and result are in *registers*, which are intervals in a lane's memory. They
//! hold the variables, then the parameter, then the result of each instruction of the current equation,
//! whose last instruction gives its value. There are three such sets, or *banks*.

use crate::instruction::{CONSTANT, Instruction};
use crate::interval::Interval;

/// The banks of registers: values over the box, adjoints (the equation's derivative by each value), and
/// values at the box's midpoint.
pub const BANKS: usize = 3;

/// A compiled system: three slices of plain data and two sizes.
#[derive(Clone, Copy, Debug)]
pub struct Tape<'a> {
    /// The number of variables. Equations beyond that many are redundant, and serve only to contract.
    pub variables: usize,
    /// The instructions of all equations, end to end.
    pub instructions: &'a [Instruction],
    /// Where each equation's instructions start, and then where the last one's end.
    pub starts: &'a [u32],
    /// The constants that instructions name. There is at least one.
    pub constants: &'a [Interval],
    /// The registers that an [`Interpreter`](crate::Interpreter) needs. Contraction alone uses only the first third.
    pub registers: usize,
}

impl Tape<'_> {
    /// Whether every instruction names only constants that exist and registers that have been written. A GPU
    /// clamps these indices instead of checking them, so the host asks this first.
    pub fn is_in_bounds(&self) -> bool {
        let (base, bank) = (self.variables + 1, self.registers / BANKS);
        let is_valid = |operand: u16, written: usize| match operand.checked_sub(CONSTANT) {
            Some(constant) => usize::from(constant) < self.constants.len(),
            None => usize::from(operand) < written,
        };
        self.starts.windows(2).all(|ends| {
            self.instructions.get(ends[0] as usize..ends[1] as usize).is_some_and(|code| {
                let mut results = (base..).zip(code);
                base + code.len() <= bank
                    && results.all(|(result, step)| is_valid(step.x(), result) && is_valid(step.y(), result))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::operation::Operation;

    #[test]
    fn an_index_that_a_gpu_would_clamp_is_found() {
        let is_in_bounds = |x, y, registers| {
            let instructions = &[Instruction::new(Operation::Add, x, y)];
            Tape { variables: 1, instructions, starts: &[0, 1], constants: &[Interval::ZERO], registers }
                .is_in_bounds()
        };
        assert!(is_in_bounds(1, CONSTANT, 3 * BANKS));
        assert!(!is_in_bounds(2, CONSTANT, 3 * BANKS));
        assert!(!is_in_bounds(1, CONSTANT + 1, 3 * BANKS));
        assert!(!is_in_bounds(1, CONSTANT, 2 * BANKS));
    }
}
