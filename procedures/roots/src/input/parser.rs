//! The state that all readers share: a place in the tokens, the names, and the system so far.

use std::collections::HashMap;
use std::rc::Rc;

use super::error::{Cause, InputError, Origin};
use super::lexer::{Kind, Token, tokenize};
use crate::elimination::eliminate;
use crate::expression::{Expressions, Id};
use crate::graph::{Interpreter, Interval, MAX_VARIABLES};
use crate::problem::{Problem, Sweep, Variable};
use crate::program::Program;

/// How deep brackets, signs, loops and calls may nest.
const MAX_DEPTH: usize = 128;
/// How many values may be worked out, once loops and calls are unrolled.
const MAX_WORK: usize = 1_000_000;

pub(super) type Parsed<T> = Result<T, InputError>;

/// A scalar, which has one item, or a vector.
#[derive(Clone)]
pub(super) struct Value {
    pub items: Rc<[Id]>,
    pub is_row: bool,
}

impl From<Id> for Value {
    fn from(id: Id) -> Self {
        Self { items: Rc::new([id]), is_row: false }
    }
}

/// A Minibex function. Each call reads its body again.
pub(super) struct Function<'a> {
    /// Each parameter's name and size.
    pub parameters: Vec<(&'a str, usize)>,
    pub body: usize,
}

pub(super) struct Parser<'a> {
    pub origin: Origin,
    text: &'a str,
    tokens: Vec<Token<'a>>,
    pub position: usize,
    depth: usize,
    work: usize,
    pub expressions: Expressions,
    pub globals: HashMap<&'a str, Value>,
    /// Loop counters, temporaries and the current function's parameters.
    pub locals: HashMap<&'a str, Value>,
    pub functions: HashMap<&'a str, Rc<Function<'a>>>,
    pub sweep: Option<Sweep>,
    /// The error to give if no equation uses the swept parameter.
    pub unused_parameter: Option<InputError>,
    variables: Vec<Variable>,
    equations: Vec<(Token<'a>, Id)>,
}

impl<'a> Parser<'a> {
    pub(super) fn new() -> Self {
        Self {
            origin: Origin::Equations,
            text: "",
            tokens: Vec::new(),
            position: 0,
            depth: 0,
            work: 0,
            expressions: Expressions::default(),
            globals: HashMap::new(),
            locals: HashMap::new(),
            functions: HashMap::new(),
            sweep: None,
            unused_parameter: None,
            variables: Vec::new(),
            equations: Vec::new(),
        }
    }

    /// Moves on to another text, keeping what has been declared.
    pub(super) fn open(&mut self, origin: Origin, text: &'a str) -> Parsed<()> {
        let text = text.trim_start_matches('\u{feff}');
        (self.origin, self.text, self.tokens, self.position) = (origin, text, tokenize(origin, text)?, 0);
        Ok(())
    }

    pub(super) fn peek(&self) -> Token<'a> {
        self.peek_at(0)
    }

    pub(super) fn peek_at(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.peek().kind == Kind::End
    }

    pub(super) fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += 1;
        self.work += 1;
        token
    }

    pub(super) fn accept(&mut self, text: &str) -> bool {
        let is_found = self.peek().is(text);
        if is_found {
            self.advance();
        }
        is_found
    }

    pub(super) fn expect(&mut self, text: &str, expected: &'static str) -> Parsed<()> {
        if self.accept(text) { Ok(()) } else { Err(self.expected(expected)) }
    }

    pub(super) fn name(&mut self, expected: &'static str) -> Parsed<Token<'a>> {
        if self.peek().kind == Kind::Name { Ok(self.advance()) } else { Err(self.expected(expected)) }
    }

    pub(super) fn error(&self, at: Token, cause: Cause) -> InputError {
        InputError::new(self.origin, self.text, at.offset, cause)
    }

    pub(super) fn expected(&self, expected: &'static str) -> InputError {
        self.error(self.peek(), Cause::Expected { expected, found: self.peek().describe() })
    }

    /// Counts work that loops, calls and vectors could multiply without bound.
    pub(super) fn charge(&mut self, work: usize) -> Parsed<()> {
        self.work += work;
        if self.work > MAX_WORK {
            let what = "terms, once loops and calls are unrolled";
            return Err(self.error(self.peek(), Cause::TooMany { what, limit: MAX_WORK }));
        }
        Ok(())
    }

    /// Runs one level of a recursion.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.charge(0)?;
        if self.depth == MAX_DEPTH {
            return Err(
                self.error(self.peek(), Cause::TooMany { what: "levels of nesting", limit: MAX_DEPTH })
            );
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub(super) fn lookup(&self, name: &str) -> Option<&Value> {
        self.locals.get(name).or_else(|| self.globals.get(name))
    }

    pub(super) fn declare(&mut self, name: Token<'a>, value: Value) -> Parsed<()> {
        match self.globals.insert(name.text, value) {
            None => Ok(()),
            Some(_) => Err(self.error(name, Cause::Duplicate(name.text.into()))),
        }
    }

    pub(super) fn add_variable(&mut self, at: Token, name: String, [low, high]: [Interval; 2]) -> Parsed<Id> {
        if self.variables.len() == MAX_VARIABLES {
            return Err(self.error(at, Cause::TooMany { what: "variables", limit: MAX_VARIABLES }));
        }
        if !low.hull(high).is_bounded() {
            return Err(self.error(at, Cause::UnboundedRange(name)));
        }
        self.variables.push(Variable { name, low, high });
        Ok(self.expressions.variable(self.variables.len() - 1))
    }

    /// Adds the equation `item = 0` for each item.
    pub(super) fn add_equations(&mut self, at: Token<'a>, value: &Value) -> Parsed<()> {
        self.equations.extend(value.items.iter().map(|&item| (at, item)));
        self.charge(value.items.len())
    }

    pub(super) fn finish(self) -> Parsed<Problem> {
        let (equations, variables) = (self.equations.len(), self.variables.len());
        if equations != variables || variables == 0 {
            let at = self.equations.get(variables).map_or(self.peek(), |extra| extra.0);
            return Err(self.error(at, Cause::NotSquare { equations, variables }));
        }
        let mut program = Program::new(variables);
        for &(at, root) in &self.equations {
            program.push(&self.expressions, root).map_err(|cause| self.error(at, cause))?;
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
            program.push_linear(&linear).map_err(|cause| self.error(self.peek(), cause))?;
        }
        Ok(Problem { variables: self.variables, sweep: self.sweep, program })
    }
}
