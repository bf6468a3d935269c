//! Compiles expressions to a [`Tape`], the instructions that the device interprets.

use std::collections::HashMap;

use crate::elimination::Linear;
use crate::error::Cause;
use crate::expression::{Expressions, Id, Node};
use crate::graph::{BANKS, CONSTANT, Instruction, Interpreter, Interval, Operation, Tape};

/// The most operations in one equation, after equal parts are shared.
const MAX_OPERATIONS: usize = 30_000;

/// Owns what a [`Tape`] borrows.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    instructions: Vec<Instruction>,
    starts: Vec<u32>,
    constants: Vec<Interval>,
    /// The operand of each constant, by the bits of its ends.
    known: HashMap<[u64; 2], u16>,
    variables: usize,
    longest: usize,
}

impl Program {
    pub(crate) fn new(variables: usize) -> Self {
        // An operation of one operand names the first constant as its second.
        let constants = vec![Interval::ZERO];
        Self {
            instructions: Vec::new(),
            starts: vec![0],
            constants,
            known: HashMap::new(),
            variables,
            longest: 0,
        }
    }

    pub(crate) fn tape(&self) -> Tape<'_> {
        let registers = BANKS * (self.variables + 1 + self.longest);
        Tape {
            variables: self.variables,
            instructions: &self.instructions,
            starts: &self.starts,
            constants: &self.constants,
            registers,
        }
    }

    /// The most operations of any equation.
    pub(crate) fn longest(&self) -> usize {
        self.longest
    }

    /// An evaluator for the host. It works in `registers`, which it resizes.
    pub(crate) fn evaluator<'a>(
        &'a self,
        parameter: Interval,
        registers: &'a mut Vec<Interval>,
    ) -> Interpreter<'a, &'a mut [Interval]> {
        registers.resize(self.tape().registers, Interval::ZERO);
        Interpreter::new(self.tape(), registers, parameter)
    }

    /// Appends the equation `root = 0`.
    pub(crate) fn push(&mut self, expressions: &Expressions, root: Id) -> Result<(), Cause> {
        let mut operands = HashMap::new();
        for id in expressions.reachable([root]) {
            if self.current_length() == MAX_OPERATIONS {
                return Err(Cause::TooMany { what: "operations in one equation", limit: MAX_OPERATIONS });
            }
            let operand = match expressions.node(id) {
                Node::Constant(value) => self.constant(value)?,
                Node::Variable(index) => index as u16,
                Node::Parameter => self.variables as u16,
                Node::Apply(operation, x, y) => {
                    self.emit(operation, operands[&x], y.map_or(CONSTANT, |y| operands[&y]))
                }
            };
            operands.insert(id, operand);
        }
        if self.current_length() == 0 {
            let zero = self.constant(Interval::ZERO)?;
            self.emit(Operation::Add, operands[&root], zero);
        }
        self.end_equation();
        Ok(())
    }

    /// Appends a redundant equation, after all of the system's own.
    pub(crate) fn push_linear(&mut self, linear: &Linear) -> Result<(), Cause> {
        let mut sum = self.constant(linear.constant)?;
        for &(variable, coefficient) in &linear.terms {
            let coefficient = self.constant(coefficient)?;
            let term = self.emit(Operation::Mul, variable as u16, coefficient);
            sum = self.emit(Operation::Add, term, sum);
        }
        self.end_equation();
        Ok(())
    }

    /// Adds an instruction to the current equation, and returns the register of its result.
    fn emit(&mut self, operation: Operation, x: u16, y: u16) -> u16 {
        self.instructions.push(Instruction::new(operation, x, y));
        (self.variables + self.current_length()) as u16
    }

    fn current_length(&self) -> usize {
        self.instructions.len() - self.starts.last().map_or(0, |&start| start as usize)
    }

    fn end_equation(&mut self) {
        self.longest = self.longest.max(self.current_length());
        self.starts.push(self.instructions.len() as u32);
    }

    fn constant(&mut self, value: Interval) -> Result<u16, Cause> {
        if let Some(&operand) = self.known.get(&bytemuck::cast::<_, [u64; 2]>(value)) {
            return Ok(operand);
        } else if self.constants.len() == usize::from(CONSTANT) {
            return Err(Cause::TooMany { what: "different constants", limit: CONSTANT.into() });
        }
        let operand = CONSTANT + self.constants.len() as u16;
        self.constants.push(value);
        self.known.insert(bytemuck::cast(value), operand);
        Ok(operand)
    }
}
