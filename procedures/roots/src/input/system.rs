//! Collects the variables and constraints that a reader finds.

use super::cursor::{Cursor, Parsed};
use super::lexer::Token;
use super::value::{Size, Value};
use crate::constraint::{Constraint, Relation};
use crate::domain::{Sweep, Variable};
use crate::error::{Cause, InputError};
use crate::expression::{Constant, Expressions, Id, Node};
use crate::graph::Grid;
use crate::model::{MAX_VARIABLES, Model};

/// What a text says.
pub(crate) struct ParsedSystem {
    pub model: Model,
    pub warning: Option<InputError>,
}

#[derive(Default)]
pub(super) struct SystemBuilder<'a> {
    expressions: Expressions,
    variables: Vec<Variable>,
    /// Each with its first token.
    constraints: Vec<(Token<'a>, Constraint)>,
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

    /// Adds a scalar variable, or one for each item of a vector or a matrix. `ends` gives each item's range.
    pub(super) fn add_variable(
        &mut self,
        name: &str,
        size: Option<Size>,
        ends: impl Fn(usize) -> [Constant; 2],
    ) -> Result<Value, Cause> {
        let [rows, columns] = size.unwrap_or([1, 1]);
        if self.variables.len() + rows * columns > MAX_VARIABLES {
            return Err(Cause::TooMany { what: "variables", limit: MAX_VARIABLES });
        }
        let item = |index: usize| {
            let name = match size {
                None => name.into(),
                Some([1, _] | [_, 1]) => format!("{name}({})", index + 1),
                Some(_) => format!("{name}({})({})", index / columns + 1, index % columns + 1),
            };
            let [low, high] = ends(index).map(|end| end.enclosure);
            self.variables.push(Variable { name, low, high });
            self.expressions.variable(self.variables.len() - 1)
        };
        Ok(Value::new([rows, columns], (0..rows * columns).map(item)))
    }

    pub(super) fn add_constraints(&mut self, at: Token<'a>, constraints: Vec<Constraint>) {
        self.constraints.extend(constraints.into_iter().map(|constraint| (at, constraint)));
    }

    /// `cursor` is at the end of the constraints.
    pub(super) fn finish(self, cursor: Cursor) -> Parsed<ParsedSystem> {
        let (tokens, constraints): (Vec<_>, Vec<_>) = self.constraints.into_iter().unzip();
        let equations = constraints.iter().filter(|constraint| constraint.relation == Relation::Zero).count();
        let variables = self.variables.len();
        if equations < variables || variables == 0 {
            return Err(cursor.error(cursor.peek(), Cause::NotSquare { equations, variables }));
        }
        let nodes = self.expressions.reachable(constraints.iter().map(|constraint| constraint.function));
        let uses_parameter = nodes.into_iter().any(|id| matches!(self.expressions.node(id), Node::Parameter));
        if let Some(error) = self.unused_parameter.filter(|_| !uses_parameter) {
            return Err(error);
        }
        let model = Model::new(self.expressions, constraints, self.variables, self.sweep).map_err(
            |(index, cause)| cursor.error(index.map_or(cursor.peek(), |index| tokens[index]), cause),
        )?;
        Ok(ParsedSystem { model, warning: cursor.into_warning() })
    }
}
