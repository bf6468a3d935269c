//! The scalar and vector subset of IBEX's Minibex: constants, variables, functions and equations.

use std::collections::HashMap;
use std::rc::Rc;

use super::error::{Cause, Origin};
use super::lexer::{Kind, Token};
use super::parser::{Function, Parsed, Parser, Value};
use crate::graph::Interval;
use crate::problem::{Problem, SweepOptions};

/// The most items that a vector may be declared with.
const MAX_VECTOR: usize = 10_000;
const BLOCKS: [&str; 5] = ["constants", "variables", "function", "minimize", "constraints"];

pub(crate) fn read_minibex(text: &str, sweep: Option<SweepOptions>) -> Parsed<Problem> {
    let mut parser = Parser::new();
    parser.read_sweep(sweep)?;
    parser.open(Origin::File, text)?;
    if parser.accept("constants") {
        parser.declarations(Parser::constant)?;
    }
    parser.function_definitions()?;
    parser.expect("variables", "`Variables`")?;
    parser.declarations(Parser::variable)?;
    parser.function_definitions()?;
    if parser.peek().is("minimize") {
        return Err(parser.error(parser.peek(), Cause::Unsupported("objectives")));
    }
    parser.expect("constraints", "`Constraints`")?;
    parser.statements()?;
    if !parser.is_at_end() {
        return Err(parser.expected("nothing after the last `end`"));
    }
    parser.finish()
}

impl<'a> Parser<'a> {
    fn declarations(&mut self, declare: fn(&mut Self, Token<'a>, Option<usize>) -> Parsed<()>) -> Parsed<()> {
        while !self.is_at_end() && !BLOCKS.iter().any(|block| self.peek().is(block)) {
            let (name, size) = (self.name("a name to declare")?, self.size()?);
            declare(self, name, size)?;
            if !self.accept(",") {
                self.expect(";", "`;`")?;
            }
        }
        Ok(())
    }

    /// The `[3]` of a vector's declaration.
    fn size(&mut self) -> Parsed<Option<usize>> {
        if !self.accept("[") {
            return Ok(None);
        }
        let at = self.peek();
        let size = usize::try_from(self.integer()?).unwrap_or(0);
        self.expect("]", "`]`")?;
        let cause = match size {
            _ if self.peek().is("[") => Cause::Unsupported("matrices"),
            0 => Cause::MustBe("at least 1"),
            1..=MAX_VECTOR => return self.charge(size).map(|()| Some(size)),
            _ => Cause::TooMany { what: "items in a vector", limit: MAX_VECTOR },
        };
        Err(self.error(at, cause))
    }

    fn constant(&mut self, name: Token<'a>, size: Option<usize>) -> Parsed<()> {
        if !self.accept("in") {
            self.expect("=", "`=` or `in`")?;
        }
        let (at, mut value) = (self.peek(), self.sum()?);
        if let (Some(size), &[item]) = (size, &*value.items) {
            // Items that share an interval need not be equal, so each is a node of its own.
            value.items = (0..size).map(|_| self.expressions.duplicate(item)).collect();
        }
        self.check_size(at, size.unwrap_or(1), value.items.len())?;
        if self.sweep.as_ref().is_some_and(|sweep| sweep.name == name.text) {
            return self.check_size(at, 1, value.items.len());
        }
        self.declare(name, value)
    }

    fn variable(&mut self, name: Token<'a>, size: Option<usize>) -> Parsed<()> {
        if self.peek().is(";") || self.peek().is(",") {
            return Err(self.error(name, Cause::NoRange(name.text.into())));
        }
        self.expect("in", "`in` and a range")?;
        let (at, count) = (self.peek(), size.unwrap_or(1));
        let mut ranges = Vec::new();
        if self.accept("(") {
            ranges.push(self.range()?);
            while self.accept(";") || self.accept(",") {
                ranges.push(self.range()?);
            }
            self.close()?;
            self.check_size(at, count, ranges.len())?;
        } else {
            ranges.resize(count, self.range()?);
        }
        let label = |index| if size.is_some() { format!("{}({index})", name.text) } else { name.text.into() };
        let items = (1..).zip(ranges).map(|(index, ends)| self.add_variable(name, label(index), ends));
        let value = Value { items: items.collect::<Parsed<_>>()?, is_row: false };
        self.declare(name, value)
    }

    fn range(&mut self) -> Parsed<[Interval; 2]> {
        self.expect("[", "a range such as `[0, 1]`")?;
        let ends = self.ends(",", "`,` between the ends")?;
        self.expect("]", "`]`")?;
        Ok(ends.map(|(_, end)| end))
    }

    fn function_definitions(&mut self) -> Parsed<()> {
        while self.accept("function") {
            let name = self.name("the function's name")?;
            self.expect("(", "`(`")?;
            let mut parameters = Vec::new();
            while parameters.is_empty() || self.accept(",") {
                parameters.push((self.name("a parameter")?.text, self.size()?.unwrap_or(1)));
            }
            self.expect(")", "`,` or `)`")?;
            let function = Rc::new(Function { parameters, body: self.position });
            if self.functions.insert(name.text, function).is_some() || self.lookup(name.text).is_some() {
                return Err(self.error(name, Cause::Duplicate(name.text.into())));
            }
            self.skip_block()?;
        }
        Ok(())
    }

    /// Reads a function's body with its parameters bound to `arguments`.
    pub(super) fn expand(
        &mut self,
        at: Token,
        function: &Function<'a>,
        arguments: Vec<Value>,
    ) -> Parsed<Value> {
        self.check_size(at, function.parameters.len(), arguments.len())?;
        let mut locals = HashMap::new();
        for (&(name, size), argument) in function.parameters.iter().zip(arguments) {
            self.check_size(at, size, argument.items.len())?;
            locals.insert(name, argument);
        }
        let caller = (self.position, std::mem::replace(&mut self.locals, locals));
        self.position = function.body;
        while !self.accept("return") {
            self.assignment()?;
            self.end_of_statement()?;
        }
        let value = self.sum()?;
        self.end_of_statement()?;
        self.expect("end", "`end`")?;
        (self.position, self.locals) = caller;
        Ok(value)
    }

    fn assignment(&mut self) -> Parsed<()> {
        let name = self.name("an assignment or `return`")?;
        self.expect("=", "`=`")?;
        let value = self.sum()?;
        self.locals.insert(name.text, value);
        Ok(())
    }

    fn end_of_statement(&mut self) -> Parsed<()> {
        if self.accept(";") || self.peek().is("end") {
            Ok(())
        } else {
            Err(self.expected_after_operand("`;`"))
        }
    }

    /// Reads equations, temporaries and loops, up to and including their `end`.
    fn statements(&mut self) -> Parsed<()> {
        while !self.accept("end") {
            let first = self.peek();
            if self.is_at_end() {
                return Err(self.expected("`end`"));
            } else if self.accept("for") {
                self.nested(Self::for_loop)?;
                continue;
            } else if first.kind == Kind::Name && self.peek_at(1).is("=") && self.is_free(first) {
                self.assignment()?;
            } else {
                self.equation()?;
            }
            self.end_of_statement()?;
        }
        self.accept(";");
        Ok(())
    }

    /// Whether `name = …` defines a temporary, and is not an equation.
    fn is_free(&self, name: Token) -> bool {
        self.lookup(name.text).is_none() && !name.is("pi")
    }

    fn for_loop(&mut self) -> Parsed<()> {
        let counter = self.name("the loop's counter")?;
        if !self.is_free(counter) {
            return Err(self.error(counter, Cause::Duplicate(counter.text.into())));
        }
        self.expect("=", "`=`")?;
        let first = self.integer()?;
        self.expect(":", "`:`")?;
        let last = self.integer()?;
        self.expect(";", "`;`")?;
        if first > last {
            return self.skip_block();
        }
        let (body, outside) = (self.position, self.locals.clone());
        for index in first..=last {
            self.charge(1 + outside.len())?;
            self.position = body;
            self.locals.insert(counter.text, self.expressions.exact(index as f64).into());
            self.statements()?;
            self.locals = outside.clone();
        }
        Ok(())
    }

    /// Passes over the tokens up to and including the current block's `end`.
    fn skip_block(&mut self) -> Parsed<()> {
        let mut open = 1;
        while open > 0 {
            if self.is_at_end() {
                return Err(self.expected("`end`"));
            }
            let token = self.advance();
            open += i32::from(token.is("for")) - i32::from(token.is("end"));
        }
        self.accept(";");
        Ok(())
    }
}
