//! Collects the variables and equations that a reader finds, and compiles them.

use super::cursor::{Cursor, Parsed};
use super::lexer::Token;
use super::value::Value;
use crate::domain::{Sweep, Variable};
use crate::elimination::eliminate;
use crate::error::{Cause, InputError};
use crate::expression::{Constant, Expressions, Id};
use crate::graph::{Grid, Interpreter, Interval, MAX_VARIABLES};
use crate::program::Program;

/// What a text says.
pub(crate) struct ParsedSystem {
    pub variables: Vec<Variable>,
    pub sweep: Option<Sweep>,
    pub program: Program,
    pub warning: Option<InputError>,
}

#[derive(Default)]
pub(super) struct SystemBuilder<'a> {
    expressions: Expressions,
    variables: Vec<Variable>,
    /// Each with its first token.
    equations: Vec<(Token<'a>, Id)>,
    sweep: Option<Sweep>,
    /// The error to give if no equation uses the swept parameter. It points into another text than they do.
    unused_parameter: Option<InputError>,
}

impl<'a> SystemBuilder<'a> {
    pub(super) fn expressions(&mut self) -> &mut Expressions {
        &mut self.expressions
    }

    pub(super) fn is_swept(&self, name: &str) -> bool {
        self.sweep.as_ref().is_some_and(|sweep| sweep.name == name)
    }

    /// Returns the parameter.
    pub(super) fn set_sweep(
        &mut self,
        cursor: &Cursor,
        name: Token,
        ends: [Constant; 2],
        steps: u32,
    ) -> Parsed<Id> {
        let [start, end] = ends.map(|end| end.enclosure);
        if !(end - start).is_bounded() {
            return Err(cursor.error(name, Cause::UnboundedRange(name.text.into())));
        }
        self.sweep = Some(Sweep { name: name.text.into(), grid: Grid::new(start, end, steps), steps });
        self.unused_parameter = Some(cursor.error(name, Cause::UnusedParameter(name.text.into())));
        Ok(self.expressions.parameter(ends.map(|end| end.id), steps))
    }

    pub(super) fn add_variable(&mut self, name: String, ends: [Constant; 2]) -> Result<Id, Cause> {
        let [low, high] = ends.map(|end| end.enclosure);
        if self.variables.len() == MAX_VARIABLES {
            return Err(Cause::TooMany { what: "variables", limit: MAX_VARIABLES });
        }
        if !low.hull(high).is_bounded() {
            return Err(Cause::UnboundedRange(name));
        }
        self.variables.push(Variable { name, low, high });
        Ok(self.expressions.variable(self.variables.len() - 1))
    }

    /// Adds the equation `item = 0` for each item.
    pub(super) fn add_equations(&mut self, at: Token<'a>, value: &Value) {
        self.equations.extend(value.items().iter().map(|&item| (at, item)));
    }

    /// `cursor` is at the end of the equations.
    pub(super) fn finish(self, cursor: Cursor) -> Parsed<ParsedSystem> {
        let (equations, variables) = (self.equations.len(), self.variables.len());
        if equations != variables || variables == 0 {
            let at = self.equations.get(variables).map_or(cursor.peek(), |extra| extra.0);
            return Err(cursor.error(at, Cause::NotSquare { equations, variables }));
        }
        let mut program = Program::new(variables);
        for &(at, root) in &self.equations {
            program.push(&self.expressions, root).map_err(|cause| cursor.error(at, cause))?;
        }
        if let Some(error) = self.unused_parameter.as_ref().filter(|_| !program.uses_parameter()) {
            return Err(error.clone());
        }
        let region: Vec<_> = self.variables.iter().map(Variable::range).collect();
        let parameter = self.sweep.as_ref().map_or(Interval::ZERO, Sweep::range);
        let mut registers = vec![Interval::ZERO; program.tape().registers];
        for linear in
            eliminate(&mut Interpreter::new(program.tape(), registers.as_mut_slice(), parameter), &region)
        {
            program.push_linear(&linear).map_err(|cause| cursor.error(cursor.peek(), cause))?;
        }
        Ok(ParsedSystem {
            variables: self.variables,
            sweep: self.sweep,
            program,
            warning: cursor.into_warning(),
        })
    }
}
