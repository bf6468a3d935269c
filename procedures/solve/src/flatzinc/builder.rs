//! Resolves names and checks types, item by item.

use std::sync::Arc;

use foldhash::HashMap;

use super::annotations::{self, Directive, Warnings};
use super::builtins::{self, Flag};
use super::names::Names;
use super::parser::{Declaration, Expression, Item, Type};
use crate::domain::Domain;
use crate::error::Cause;
use crate::limits;
use crate::model::{
    Argument, Atom, Comparison, Constraint, Goal, Model, Output, Predicate, Reification, Search, Variable,
};
use crate::operand::Operand;
use crate::shape::Shape;

#[derive(Default)]
pub(super) struct Builder<'a> {
    model: Model,
    line: u32,
    warnings: Warnings,
    names: Names<'a>,
    /// By variable.
    is_bool: Vec<bool>,
    constraint_names: HashMap<&'a str, Arc<str>>,
    operands: usize,
}

fn mismatch(name: &str, place: impl Into<String>, expected: impl Into<String>) -> Cause {
    Cause::Mismatch { name: name.into(), place: place.into(), expected: expected.into() }
}

fn within(count: usize, limit: usize, what: &'static str) -> Result<(), Cause> {
    if count <= limit { Ok(()) } else { Err(Cause::TooMany { what, limit }) }
}

impl<'a> Builder<'a> {
    pub fn add(&mut self, item: Item<'a>, line: u32) -> Result<(), Cause> {
        self.line = line;
        self.warnings.move_to(line);
        match item {
            Item::Predicate => {}
            Item::Declaration(declaration) => self.declare(declaration)?,
            Item::Constraint { name, arguments, annotations } => {
                self.constrain(name, &arguments, &annotations)?
            }
            Item::Solve { objective, maximize, annotations } => {
                self.model.goal_line = line;
                if let Some(objective) = objective {
                    let Some(Argument::Atom(atom)) = self.resolve(&objective)? else {
                        return Err(mismatch("solve", "the objective", "an integer"));
                    };
                    self.model.goal = if maximize { Goal::Maximize(atom) } else { Goal::Minimize(atom) };
                }
                for (name, directive) in annotations::directives(&annotations, &mut self.warnings) {
                    self.direct(name, directive)?;
                }
            }
        }
        within(self.model.variables.len(), limits::VARIABLES, "variables")?;
        within(self.model.constraints.len(), limits::CONSTRAINTS, "constraints")
    }

    pub fn finish(self) -> Model {
        Model { warnings: self.warnings.into_list(), ..self.model }
    }

    fn direct(&mut self, name: &str, directive: Directive<'a, '_>) -> Result<(), Cause> {
        let mut array = |expression, place: &str, shape: Shape| match self.shaped(expression, shape)? {
            Some(Argument::Array(items)) => Ok(items),
            _ if shape == Shape::Ints => Err(mismatch(name, place, "an array of variables")),
            _ => Err(mismatch(name, place, shape.description())),
        };
        match directive {
            Directive::Search { items, is_by_degree, variable, value } => {
                let items = array(items, "argument 1", Shape::Ints)?;
                self.model.strategy.searches.push(Search { items, is_by_degree, variable, value });
            }
            Directive::WarmStart { items, values } => {
                let items = array(items, "argument 1", Shape::Ints)?;
                let values = array(values, "argument 2", Shape::Constants)?;
                let values = values.iter().filter_map(|value| value.constant());
                self.model.strategy.warm_start.extend(items.iter().copied().zip(values));
            }
            Directive::Relax { items, percentage } => {
                self.model.strategy.relaxation = Some((array(items, "argument 1", Shape::Ints)?, percentage));
            }
            Directive::Restart(restarts) => self.model.strategy.restarts = restarts,
        }
        Ok(())
    }

    fn declare(&mut self, declaration: Declaration<'a>) -> Result<(), Cause> {
        let Declaration { len, is_variable, kind, name, annotations, value } = declaration;
        let hints = annotations::hints(&annotations, &mut self.warnings);
        let shape = match (&kind, len) {
            (Type::Float, _) if is_variable => return Err(Cause::FloatVariable(name.into())),
            (Type::Set, _) if is_variable => return Err(Cause::SetVariable(name.into())),
            (Type::Float, _) | (Type::Set, Some(_)) => return self.bind(name, None),
            (Type::Set, None) => Shape::Set,
            (Type::Bool, None) => Shape::Bool,
            (Type::Int(_), None) => Shape::Int,
            (Type::Bool, Some(_)) => Shape::Bools,
            (Type::Int(_), Some(_)) => Shape::Ints,
        };
        let is_bool = matches!(kind, Type::Bool);
        let stated = if let Type::Int(domain) = kind { domain } else { None };
        let wrong_value = || mismatch(name, "the value", shape.description());
        let value = value.map(|value| self.shaped(&value, shape)?.ok_or_else(wrong_value)).transpose()?;

        let value = if is_variable && len.is_none() {
            let variable = Argument::Atom(Atom::Variable(self.model.variables.len() as u32));
            let domain = if is_bool { Domain::range(0, 1) } else { stated.unwrap_or_else(Domain::unbounded) };
            let (line, is_auxiliary) = (self.line, hints.is_auxiliary);
            self.model.variables.push(Variable { name: name.into(), line, domain, is_auxiliary });
            self.is_bool.push(is_bool);
            if let Some(value) = value {
                self.imply(name, Predicate::Compare(Comparison::Equal), vec![variable.clone(), value]);
            }
            variable
        } else {
            let value = value.ok_or_else(wrong_value)?;
            if let (Argument::Array(items), Some(len)) = (&value, len) {
                self.check_array(name, items, len, stated)?;
            }
            value
        };

        let output = match (&value, hints.output_ranges) {
            (Argument::Atom(atom), _) if hints.is_output => Some((Arc::from([*atom]), Vec::new())),
            (Argument::Array(items), Some(ranges)) => {
                let size = |&(min, max): &(i64, i64)| (i128::from(max) - i128::from(min) + 1).max(0);
                let cells = ranges.iter().map(size).fold(1, i128::saturating_mul);
                if ranges.is_empty() || cells != items.len() as i128 {
                    let expected = format!("ranges that cover its {} items", items.len());
                    return Err(mismatch(name, "the `output_array`", expected));
                }
                Some((items.clone(), ranges))
            }
            _ => None,
        };
        if let Some((items, ranges)) = output {
            self.model.outputs.push(Output { name: name.into(), ranges, items, is_bool });
        }
        self.bind(name, Some(value))
    }

    fn check_array(
        &mut self,
        name: &'a str,
        items: &[Atom],
        len: i64,
        domain: Option<Domain>,
    ) -> Result<(), Cause> {
        if items.len() as i64 != len {
            return Err(mismatch(name, "the length", format!("{len}, not {}", items.len())));
        }
        if let Some(domain) = domain.map(Arc::new) {
            self.count(items.len().saturating_mul(domain.ranges().len()))?;
            for &item in items {
                self.imply(
                    name,
                    Predicate::Member,
                    vec![Argument::Atom(item), Argument::Set(domain.clone())],
                );
            }
        }
        Ok(())
    }

    fn bind(&mut self, name: &'a str, value: Option<Argument>) -> Result<(), Cause> {
        if self.names.bind(name, value) { Ok(()) } else { Err(Cause::Redeclared(name.into())) }
    }

    /// Adds a constraint that the declaration of `name` implies.
    fn imply(&mut self, name: &'a str, predicate: Predicate, arguments: Vec<Argument>) {
        let (name, line, reification) = (self.intern(name), self.line, Reification::None);
        self.model.constraints.push(Constraint {
            name,
            line,
            predicate,
            arguments,
            reification,
            wants_domain: false,
        });
    }

    fn intern(&mut self, name: &'a str) -> Arc<str> {
        self.constraint_names.entry(name).or_insert_with(|| name.into()).clone()
    }

    fn constrain(
        &mut self,
        name: &'a str,
        given: &[Expression<'a>],
        annotations: &[Expression<'a>],
    ) -> Result<(), Cause> {
        let (predicate, shapes, flag) = builtins::look_up(name, given.len())
            .ok_or_else(|| Cause::UnknownConstraint { name: name.into(), arguments: given.len() })?;
        let mut arguments = Vec::with_capacity(given.len());
        for (expression, &shape) in given.iter().zip(shapes.iter().chain([&Shape::Bool])) {
            let place = arguments.len() + 1;
            let wrong = || mismatch(name, format!("argument {place}"), shape.description());
            arguments.push(self.shaped(expression, shape)?.ok_or_else(wrong)?);
        }
        let reification = match arguments.pop_if(|_| flag != Flag::Absent) {
            Some(Argument::Atom(atom)) if flag == Flag::Full => Reification::Full(atom),
            Some(Argument::Atom(atom)) => Reification::Half(atom),
            _ => Reification::None,
        };
        let (line, wants_domain) =
            (self.line, annotations::hints(annotations, &mut self.warnings).wants_domain);
        let constraint =
            Constraint { name: self.intern(name), line, predicate, arguments, reification, wants_domain };
        let len = |position| constraint.array(position).len();
        let (fits, expected) = match predicate {
            Predicate::Linear(_) => (len(0) == len(1), "equally long"),
            Predicate::Global(global) => match (global.validate)(&constraint.lists(Operand::from)) {
                Ok(operands) => self.count(operands).map(|()| (true, ""))?,
                Err(expected) => (false, expected),
            },
            Predicate::Table => {
                (len(0) > 0 && len(1) % len(0) == 0, "some variables, and whole rows for them")
            }
            _ => (true, ""),
        };
        if !fits {
            return Err(mismatch(name, "the arrays", expected));
        }
        self.model.constraints.push(constraint);
        Ok(())
    }

    /// The value of an expression, if it has the shape.
    fn shaped(&mut self, expression: &Expression<'a>, shape: Shape) -> Result<Option<Argument>, Cause> {
        let value = self.resolve(expression)?;
        let is_bool = |atom: &Atom| match *atom {
            Atom::Variable(index) => self.is_bool[index as usize],
            constant => matches!(constant, Atom::Bool(_)),
        };
        Ok(value.filter(|value| match (value, shape) {
            (Argument::Atom(_), Shape::Int)
            | (Argument::Array(_), Shape::Ints)
            | (Argument::Set(_), Shape::Set) => true,
            (Argument::Atom(atom), Shape::Bool) => is_bool(atom),
            (Argument::Atom(atom), Shape::Constant) => atom.constant().is_some(),
            (Argument::Array(items), Shape::Bools) => items.iter().all(is_bool),
            (Argument::Array(items), Shape::Constants) => items.iter().all(|item| item.constant().is_some()),
            _ => false,
        }))
    }

    /// The value of an expression, unless it is of a type that no constraint takes.
    fn resolve(&mut self, expression: &Expression<'a>) -> Result<Option<Argument>, Cause> {
        let named = |name: &'a str| self.names.get(name).ok_or_else(|| Cause::Undeclared(name.into()));
        let value = match *expression {
            Expression::Int(value) => Some(Argument::Atom(Atom::Int(value))),
            Expression::Bool(value) => Some(Argument::Atom(Atom::Bool(value))),
            Expression::Range(min, max) => Some(Argument::Set(Domain::range(min, max).into())),
            Expression::Set(ref set) => Some(Argument::Set(set.clone().into())),
            Expression::Name(name) => named(name)?,
            Expression::Item(name, index) => {
                let Some(Argument::Array(items)) = named(name)? else { return Ok(None) };
                let item = usize::try_from(index).ok().and_then(|index| items.get(index.checked_sub(1)?));
                let outside = || mismatch(name, "an index", format!("in 1..{}, not {index}", items.len()));
                Some(Argument::Atom(*item.ok_or_else(outside)?))
            }
            Expression::Array(ref items) => {
                let mut atoms = Vec::with_capacity(items.len());
                for item in items {
                    let Some(Argument::Atom(atom)) = self.resolve(item)? else { return Ok(None) };
                    atoms.push(atom);
                }
                Some(Argument::Array(atoms.into()))
            }
            Expression::Call(..) | Expression::Float(_) | Expression::Text => None,
        };
        match &value {
            Some(Argument::Array(items)) => self.count(items.len())?,
            Some(Argument::Set(set)) => {
                self.note_constants(set.bounds());
                self.count(set.ranges().len())?;
            }
            Some(Argument::Atom(Atom::Int(value))) => self.note_constants((*value, *value)),
            _ => {}
        }
        Ok(value)
    }

    fn note_constants(&mut self, (min, max): (i64, i64)) {
        self.model.has_long_constants |= min < -limits::VALUE_32 || max > limits::VALUE_32;
    }

    /// A short file can name a long array many times, and each use costs its length later.
    fn count(&mut self, operands: usize) -> Result<(), Cause> {
        self.operands = self.operands.saturating_add(operands);
        within(self.operands, limits::OPERANDS, "operands")
    }
}
