//! What each name stands for.

use std::collections::HashMap;
use std::rc::Rc;

use super::value::{Size, Value};
use crate::error::Cause;

/// Loop counters, temporaries and the current function's parameters.
pub(super) type Locals<'a> = HashMap<&'a str, Value>;

/// A Minibex function. Each call reads its body again.
pub(super) struct Function<'a> {
    /// Each parameter's name and size.
    pub parameters: Vec<(&'a str, Size)>,
    /// The position of the body's first token.
    pub body: usize,
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    /// Constants, variables and the swept parameter.
    globals: HashMap<&'a str, Value>,
    locals: Locals<'a>,
    functions: HashMap<&'a str, Rc<Function<'a>>>,
    /// How many calls are being read.
    calls: usize,
}

impl<'a> Scope<'a> {
    pub(super) fn value(&self, name: &str) -> Option<&Value> {
        self.locals.get(name).or_else(|| self.globals.get(name))
    }

    pub(super) fn function(&self, name: &str) -> Option<Rc<Function<'a>>> {
        self.functions.get(name).cloned()
    }

    pub(super) fn declare(&mut self, name: &'a str, value: Value) -> Result<(), Cause> {
        self.globals.insert(name, value).map_or(Ok(()), |_| Err(Cause::Duplicate(name.into())))
    }

    pub(super) fn define(&mut self, name: &'a str, function: Function<'a>) -> Result<(), Cause> {
        let is_taken = self.functions.insert(name, Rc::new(function)).is_some() || self.value(name).is_some();
        if is_taken { Err(Cause::Duplicate(name.into())) } else { Ok(()) }
    }

    pub(super) fn set_local(&mut self, name: &'a str, value: Value) {
        self.locals.insert(name, value);
    }

    pub(super) fn locals(&self) -> &Locals<'a> {
        &self.locals
    }

    pub(super) fn is_in_function(&self) -> bool {
        self.calls > 0
    }

    /// Begins a function's body, and returns the caller's locals.
    pub(super) fn enter(&mut self, arguments: Locals<'a>) -> Locals<'a> {
        self.calls += 1;
        self.replace_locals(arguments)
    }

    pub(super) fn leave(&mut self, callers_locals: Locals<'a>) {
        self.calls -= 1;
        self.locals = callers_locals;
    }

    /// Returns the old ones.
    pub(super) fn replace_locals(&mut self, locals: Locals<'a>) -> Locals<'a> {
        std::mem::replace(&mut self.locals, locals)
    }
}
