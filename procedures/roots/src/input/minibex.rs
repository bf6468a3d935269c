//! IBEX's Minibex: constants, variables, functions and constraints.

use super::command_line::read_sweep;
use super::cursor::{Cursor, Parsed};
use super::formula::FormulaParser;
use super::lexer::{Kind, Token};
use super::relation::constraints;
use super::scope::{Function, Scope};
use super::system::{ParsedSystem, SystemBuilder};
use super::value::{Size, Value};
use crate::domain::SweepOptions;
use crate::error::{Cause, Origin};

const BLOCKS: [&str; 5] = ["constants", "variables", "function", "minimize", "constraints"];

pub(crate) fn read_minibex(text: &str, sweep: Option<SweepOptions>) -> Parsed<ParsedSystem> {
    let (scope, system) = read_sweep(sweep)?;
    FileParser { cursor: Cursor::new(Origin::File, text)?, scope, system }.file()
}

struct FileParser<'a> {
    cursor: Cursor<'a>,
    scope: Scope<'a>,
    system: SystemBuilder<'a>,
}

impl<'a> FileParser<'a> {
    fn file(mut self) -> Parsed<ParsedSystem> {
        if self.cursor.accept("constants") {
            self.declarations(Self::constant)?;
        }
        self.function_definitions()?;
        self.cursor.expect("variables", "`Variables`")?;
        self.declarations(Self::variable)?;
        self.function_definitions()?;
        if self.cursor.peek().is("minimize") {
            return Err(self.cursor.error(self.cursor.peek(), Cause::Unsupported("objectives")));
        }
        self.cursor.expect("constraints", "`Constraints`")?;
        self.statements()?;
        if !self.cursor.is_at_end() {
            return Err(self.cursor.expected("nothing after the last `end`"));
        }
        self.system.finish(self.cursor)
    }

    fn formula(&mut self) -> FormulaParser<'_, 'a> {
        FormulaParser::new(&mut self.cursor, &mut self.scope, self.system.expressions())
    }

    fn declare(&mut self, name: Token<'a>, value: Value) -> Parsed<()> {
        self.scope.declare(name.text, value).map_err(|cause| self.cursor.error(name, cause))
    }

    fn declarations(&mut self, declare: fn(&mut Self, Token<'a>, Option<Size>) -> Parsed<()>) -> Parsed<()> {
        while !self.cursor.is_at_end() && !BLOCKS.iter().any(|block| self.cursor.peek().is(block)) {
            let (name, size) = (self.cursor.name("a name to declare")?, self.formula().size()?);
            declare(self, name, size)?;
            if !self.cursor.accept(",") {
                self.cursor.expect(";", "`;`")?;
            }
        }
        Ok(())
    }

    fn constant(&mut self, name: Token<'a>, size: Option<Size>) -> Parsed<()> {
        if !self.cursor.accept("in") {
            self.cursor.expect("=", "`=` or `in`")?;
        }
        let (at, mut value) = (self.cursor.peek(), self.formula().sum()?);
        if let (Some(size), &[item]) = (size, value.items()) {
            // Items that share an interval need not be equal, so each is a node of its own.
            value =
                Value::new(size, (0..size[0] * size[1]).map(|_| self.system.expressions().duplicate(item)));
        }
        value.check_size(size.unwrap_or([1, 1])).map_err(|cause| self.cursor.error(at, cause))?;
        if self.system.is_swept(name.text) {
            return self.cursor.check_size(at, 1, value.len());
        }
        self.declare(name, value)
    }

    /// A variable without a range may be any real number.
    fn variable(&mut self, name: Token<'a>, size: Option<Size>) -> Parsed<()> {
        let value = if self.cursor.peek().is(";") || self.cursor.peek().is(",") {
            let ends = [-1.0, 1.0].map(|sign| self.system.expressions().infinity(sign));
            self.system.add_variable(name.text, size, |_| ends)
        } else {
            self.cursor.expect("in", "`in` and a range")?;
            let ranges = self.formula().ranges(size.unwrap_or([1, 1]))?;
            self.system.add_variable(name.text, size, |index| ranges[index])
        };
        self.declare(name, value.map_err(|cause| self.cursor.error(name, cause))?)
    }

    fn function_definitions(&mut self) -> Parsed<()> {
        while self.cursor.accept("function") {
            let name = self.cursor.name("the function's name")?;
            self.cursor.expect("(", "`(`")?;
            let mut parameters = Vec::new();
            while parameters.is_empty() || self.cursor.accept(",") {
                parameters
                    .push((self.cursor.name("a parameter")?.text, self.formula().size()?.unwrap_or([1, 1])));
            }
            self.cursor.expect(")", "`,` or `)`")?;
            let function = Function { parameters, body: self.cursor.position() };
            self.scope.define(name.text, function).map_err(|cause| self.cursor.error(name, cause))?;
            self.skip_block()?;
        }
        Ok(())
    }

    /// Reads constraints, temporaries and loops, up to and including their `end`.
    fn statements(&mut self) -> Parsed<()> {
        while !self.cursor.accept("end") {
            let first = self.cursor.peek();
            if self.cursor.is_at_end() {
                return Err(self.cursor.expected("`end`"));
            } else if self.cursor.accept("for") {
                self.cursor.enter()?;
                self.for_loop()?;
                self.cursor.leave();
                continue;
            } else if first.kind == Kind::Name && self.cursor.peek_at(1).is("=") && self.is_free(first) {
                self.formula().assignment()?;
            } else {
                let constraints = constraints(&mut self.formula())?;
                self.system.add_constraints(first, constraints);
            }
            self.cursor.end_of_statement()?;
        }
        self.cursor.accept(";");
        Ok(())
    }

    /// Whether `name = …` defines a temporary, and is not an equation.
    fn is_free(&self, name: Token) -> bool {
        self.scope.value(name.text).is_none() && !name.is("pi")
    }

    fn for_loop(&mut self) -> Parsed<()> {
        let (counter, values) = self.formula().counter()?;
        self.cursor.expect(";", "`;`")?;
        if values.is_empty() {
            return self.skip_block();
        }
        let (body, outside) = (self.cursor.position(), self.scope.locals().clone());
        for index in values {
            self.cursor.charge(1 + outside.len())?;
            self.cursor.seek(body);
            self.scope.set_local(counter.text, self.system.expressions().exact(index as f64).into());
            self.statements()?;
            self.scope.replace_locals(outside.clone());
        }
        Ok(())
    }

    /// Passes over the tokens up to and including the current block's `end`.
    fn skip_block(&mut self) -> Parsed<()> {
        let mut open = 1;
        while open > 0 {
            if self.cursor.is_at_end() {
                return Err(self.cursor.expected("`end`"));
            }
            let token = self.cursor.advance();
            open += i32::from(token.is("for")) - i32::from(token.is("end"));
        }
        self.cursor.accept(";");
        Ok(())
    }
}
