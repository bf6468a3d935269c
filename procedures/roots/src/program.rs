//! Compiles expressions to a tape.

use std::collections::{BTreeSet, HashMap};

use crate::expression::{Expressions, Id, Node};
use crate::graph::{CONSTANT, Instruction, Interval, Operation, Tape};
use crate::input::Cause;

/// The most operations in one equation, after equal parts are shared.
pub(crate) const MAX_OPERATIONS: usize = 1000;

/// Owns what a [`Tape`] borrows.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    instructions: Vec<Instruction>,
    starts: Vec<u32>,
    constants: Vec<Interval>,
    variables: usize,
    longest: usize,
}

impl Program {
    pub(crate) fn new(variables: usize) -> Self {
        Self { instructions: Vec::new(), starts: vec![0], constants: Vec::new(), variables, longest: 0 }
    }

    pub(crate) fn tape(&self) -> Tape<'_> {
        let registers = 2 * (self.variables + 1 + self.longest);
        Tape { instructions: &self.instructions, starts: &self.starts, constants: &self.constants, registers }
    }

    /// Appends the equation `root = 0`.
    pub(crate) fn push(&mut self, expressions: &Expressions, root: Id) -> Result<(), Cause> {
        let start = self.instructions.len();
        let mut operands = HashMap::new();
        for id in reachable(expressions, root)? {
            let operand = match expressions.node(id) {
                Node::Constant(value) => self.constant(value)?,
                Node::Variable(index) => index as u16,
                Node::Parameter => self.variables as u16,
                Node::Apply(operation, x, y) => {
                    let y = y.map_or(CONSTANT, |y| operands[&y]);
                    self.instructions.push(Instruction::new(operation, operands[&x], y));
                    (self.variables + self.instructions.len() - start) as u16
                }
            };
            operands.insert(id, operand);
        }
        if self.instructions.len() == start {
            let zero = self.constant(Interval::ZERO)?;
            self.instructions.push(Instruction::new(Operation::Add, operands[&root], zero));
        }
        self.longest = self.longest.max(self.instructions.len() - start);
        self.starts.push(self.instructions.len() as u32);
        Ok(())
    }

    fn constant(&mut self, value: Interval) -> Result<u16, Cause> {
        if self.constants.len() == usize::from(CONSTANT) {
            return Err(Cause::TooMany { what: "constants", limit: CONSTANT.into() });
        }
        self.constants.push(value);
        Ok(CONSTANT + (self.constants.len() - 1) as u16)
    }
}

/// The nodes on which `root` depends, operands first.
fn reachable(expressions: &Expressions, root: Id) -> Result<BTreeSet<Id>, Cause> {
    let (mut found, mut waiting, mut operations) = (BTreeSet::new(), vec![root], 0);
    while let Some(id) = waiting.pop() {
        if let (true, Node::Apply(_, x, y)) = (found.insert(id), expressions.node(id)) {
            waiting.push(x);
            waiting.extend(y);
            operations += 1;
        }
        if operations > MAX_OPERATIONS {
            return Err(Cause::TooMany { what: "operations in one equation", limit: MAX_OPERATIONS });
        }
    }
    Ok(found)
}
