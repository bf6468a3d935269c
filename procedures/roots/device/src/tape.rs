//! Equations as plain data: a list of instructions for each, and the constants that they name.
//!
//! An instruction's operands and result are in *registers*, which are intervals in a lane's memory. They
//! hold the variables, then the parameter, then the result of each instruction of the current equation,
//! whose last instruction gives its value. There are three such sets, or *banks*.

use crate::instruction::Instruction;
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
