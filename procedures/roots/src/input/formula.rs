//! Expressions and equations, by recursive descent.

use super::cursor::{Cursor, Parsed};
use super::lexer::{Kind, Token};
use super::scope::{Function, Locals, Scope};
use super::value::Value;
use crate::decimal;
use crate::error::{Cause, Origin};
use crate::expression::{Constant, Expressions, Id};
use crate::graph::{Interval, Operation};

const SUM: [(&str, Operation); 2] = [("+", Operation::Add), ("-", Operation::Sub)];
const PRODUCT: [(&str, Operation); 2] = [("*", Operation::Mul), ("/", Operation::Div)];

/// Reads from a cursor, and adds what it reads to the expressions.
pub(super) struct FormulaParser<'p, 'a> {
    cursor: &'p mut Cursor<'a>,
    scope: &'p mut Scope<'a>,
    expressions: &'p mut Expressions,
}

impl<'p, 'a> FormulaParser<'p, 'a> {
    pub(super) fn new(
        cursor: &'p mut Cursor<'a>,
        scope: &'p mut Scope<'a>,
        expressions: &'p mut Expressions,
    ) -> Self {
        Self { cursor, scope, expressions }
    }

    /// Reads `lhs = rhs` or, outside a file, a bare expression. Returns what is to be zero.
    pub(super) fn equation(&mut self) -> Parsed<Value> {
        let mut value = self.sum()?;
        let sign = self.cursor.peek();
        if self.cursor.accept("=") {
            let right = self.sum()?;
            value = self.combine(sign, Operation::Sub, &value, &right)?;
        } else if ["<", "<=", ">", ">="].contains(&sign.text) {
            return Err(self.cursor.error(sign, Cause::Unsupported("inequalities")));
        } else if self.cursor.origin() == Origin::File {
            return Err(self.cursor.expected_after_operand("`=`"));
        }
        self.cursor.charge(value.len()).map(|()| value)
    }

    pub(super) fn sum(&mut self) -> Parsed<Value> {
        let first = self.product()?;
        self.chain(first, SUM, Self::product)
    }

    fn product(&mut self) -> Parsed<Value> {
        let first = self.signed()?;
        self.chain(first, PRODUCT, Self::signed)
    }

    /// Reads a scalar, and takes from it what `extract` finds.
    fn scalar<T>(&mut self, kind: &'static str, extract: impl Fn(&Self, Id) -> Option<T>) -> Parsed<T> {
        let start = self.cursor.peek();
        let found = if let [id] = *self.sum()?.items() { extract(self, id) } else { None };
        found.ok_or_else(|| self.cursor.error(start, Cause::MustBe(kind)))
    }

    pub(super) fn integer(&mut self) -> Parsed<i64> {
        self.scalar("a constant whole number", |parser, id| parser.expressions.integer(id))
    }

    /// Reads the two ends of a range, around `separator`.
    pub(super) fn ends(&mut self, separator: &str, expected: &'static str) -> Parsed<[Constant; 2]> {
        let start = self.cursor.peek();
        let end = |parser: &mut Self| {
            parser.scalar("a constant", |parser, id| {
                Some(Constant { id, enclosure: parser.expressions.constant(id)? })
            })
        };
        let low = end(self)?;
        self.cursor.expect(separator, expected)?;
        let high = end(self)?;
        if low.enclosure.low() > high.enclosure.high() {
            return Err(self.cursor.error(start, Cause::ReversedRange));
        }
        Ok([low, high])
    }

    /// Goes on from `value` through operators of equal precedence, from left to right.
    fn chain(
        &mut self,
        mut value: Value,
        operators: [(&str, Operation); 2],
        operand: fn(&mut Self) -> Parsed<Value>,
    ) -> Parsed<Value> {
        while let Some(&(_, operation)) = operators.iter().find(|(symbol, _)| self.cursor.peek().is(symbol)) {
            let (at, right) = (self.cursor.advance(), operand(self)?);
            value = self.combine(at, operation, &value, &right)?;
        }
        Ok(value)
    }

    /// A factor, with any signs before it. A power binds tighter than a sign.
    ///
    /// IBEX gives a sign the precedence of a sum, so in a file it takes the whole product that follows.
    /// That changes the value only after `/` or `^`: `a/-b*c` is `a/(-(b*c))`, and `x^-2*y` is `x^(-(2*y))`.
    fn signed(&mut self) -> Parsed<Value> {
        self.nested(|parser| {
            let (sign, is_divisor_or_exponent) = (parser.cursor.peek(), parser.cursor.is_after(["/", "^"]));
            if !parser.cursor.accept("+") && !parser.cursor.accept("-") {
                return parser.power();
            }
            let mut value = parser.signed()?;
            let has_more = PRODUCT.iter().any(|(symbol, _)| parser.cursor.peek().is(symbol));
            if parser.cursor.origin() == Origin::File && is_divisor_or_exponent && has_more {
                parser.cursor.warn(sign, Cause::SignBeforeProduct);
                value = parser.chain(value, PRODUCT, Self::signed)?;
            }
            if sign.is("+") {
                return Ok(value);
            }
            parser.cursor.charge(value.len())?;
            let negated = value.map(|_, item| parser.expressions.unary(Operation::Neg, item));
            negated.map_err(|cause| parser.cursor.error(sign, cause))
        })
    }

    /// `x^2^3` is `x^(2^3)` on the command line, as in mathematics, and `(x^2)^3` in a file, as in IBEX.
    fn power(&mut self) -> Parsed<Value> {
        let (mut value, is_file) = (self.primary()?, self.cursor.origin() == Origin::File);
        loop {
            let at = self.cursor.peek();
            if is_file && self.cursor.accept("'") {
                value.transpose();
            } else if self.cursor.accept("^") {
                let is_signed = self.cursor.peek().is("+") || self.cursor.peek().is("-");
                let exponent =
                    if is_file && !is_signed { self.nested(Self::primary)? } else { self.signed()? };
                value = self.combine(at, Operation::Pow, &value, &exponent)?;
            } else {
                return Ok(value);
            }
        }
    }

    fn primary(&mut self) -> Parsed<Value> {
        let token = self.cursor.peek();
        match token.kind {
            Kind::Number => {
                let value = decimal::enclose(self.cursor.advance().text)
                    .ok_or_else(|| self.cursor.error(token, Cause::Number))?;
                Ok(self.expressions.literal(token.text, value).into())
            }
            Kind::Name => self.reference(),
            _ if self.cursor.accept("(") => self.bracketed(),
            _ if self.cursor.origin() == Origin::File && self.cursor.accept("[") => {
                let [low, high] = self.ends(",", "`,`")?;
                self.cursor.expect("]", "`]`")?;
                Ok(self.expressions.member_of(low.enclosure.hull(high.enclosure)).into())
            }
            _ => Err(self.cursor.expected("a number, a name or `(`")),
        }
    }

    /// An expression in brackets or, in a file, a column `(a; b)` or a row `(a, b)`.
    fn bracketed(&mut self) -> Parsed<Value> {
        let mut value = self.sum()?;
        let separator = self.cursor.peek();
        if self.cursor.origin() == Origin::File && (separator.is(";") || separator.is(",")) {
            let (is_row, mut parts) = (separator.is(","), vec![value]);
            while self.cursor.accept(separator.text) {
                parts.push(self.sum()?);
            }
            self.cursor.charge(parts.iter().map(Value::len).sum())?;
            value =
                Value::concatenate(&parts, is_row).map_err(|cause| self.cursor.error(separator, cause))?;
        }
        self.cursor.close()?;
        Ok(value)
    }

    /// A name, alone or with an index or arguments.
    fn reference(&mut self) -> Parsed<Value> {
        let name = self.cursor.advance();
        if let Some(value) = self.scope.value(name.text).cloned() {
            return if self.cursor.origin() == Origin::File { self.indexed(value) } else { Ok(value) };
        }
        if name.is("pi") {
            return Ok(self.expressions.literal("pi", Interval::PI).into());
        }
        if self.cursor.accept("(") {
            return self.call(name);
        }
        let cause = match self.cursor.origin() {
            // Infinity is not a member of any interval; this stands in for it as an end.
            Origin::File | Origin::Box if ["oo", "inf"].iter().any(|word| name.is(word)) => {
                return Ok(self.expressions.member_of(Interval::new(f64::MAX, f64::INFINITY)).into());
            }
            Origin::Equations => Cause::NotInBox(name.text.into()),
            _ => Cause::UnknownName(name.text.into()),
        };
        Err(self.cursor.error(name, cause))
    }

    fn indexed(&mut self, vector: Value) -> Parsed<Value> {
        if self.cursor.peek().is("[") {
            return Err(self.cursor.expected("an index in round brackets, counted from 1"));
        }
        if !self.cursor.accept("(") {
            return Ok(vector);
        }
        let (at, index, length) = (self.cursor.peek(), self.integer()?, vector.len());
        if self.cursor.peek().is(",") {
            return Err(self.cursor.error(at, Cause::Unsupported("matrices")));
        }
        self.cursor.close()?;
        let item = usize::try_from(index).ok().and_then(|index| vector.items().get(index.checked_sub(1)?));
        item.map(|&item| item.into()).ok_or_else(|| self.cursor.error(at, Cause::Index { index, length }))
    }

    fn call(&mut self, name: Token<'a>) -> Parsed<Value> {
        let mut arguments = vec![self.sum()?];
        while self.cursor.accept(",") {
            arguments.push(self.sum()?);
        }
        self.cursor.close()?;
        if let Some(function) = self.scope.function(name.text) {
            return self.expand(name, &function, arguments);
        }
        let result = self.expressions.call(name.text, arguments[0].items()[0]);
        let result = result.unwrap_or_else(|| Err(Cause::UnknownFunction(name.text.into())));
        let result = result.map_err(|cause| self.cursor.error(name, cause))?;
        self.cursor.check_size(name, 1, arguments.iter().map(Value::len).sum())?;
        Ok(result.into())
    }

    /// Reads a function's body with its parameters bound to `arguments`.
    fn expand(&mut self, at: Token, function: &Function<'a>, arguments: Vec<Value>) -> Parsed<Value> {
        self.cursor.check_size(at, function.parameters.len(), arguments.len())?;
        let mut locals = Locals::new();
        for (&(name, size), argument) in function.parameters.iter().zip(arguments) {
            self.cursor.check_size(at, size, argument.len())?;
            locals.insert(name, argument);
        }
        let (after_call, callers_locals) = (self.cursor.position(), self.scope.replace_locals(locals));
        self.cursor.seek(function.body);
        while !self.cursor.accept("return") {
            self.assignment()?;
            self.cursor.end_of_statement()?;
        }
        let value = self.sum()?;
        self.cursor.end_of_statement()?;
        self.cursor.expect("end", "`end`")?;
        self.cursor.seek(after_call);
        self.scope.replace_locals(callers_locals);
        Ok(value)
    }

    /// Reads `name = value`, which defines a temporary.
    pub(super) fn assignment(&mut self) -> Parsed<()> {
        let name = self.cursor.name("an assignment or `return`")?;
        self.cursor.expect("=", "`=`")?;
        let value = self.sum()?;
        self.scope.set_local(name.text, value);
        Ok(())
    }

    fn combine(&mut self, at: Token, operation: Operation, left: &Value, right: &Value) -> Parsed<Value> {
        self.cursor.charge(left.len().max(right.len()))?;
        left.combine(operation, right, self.expressions).map_err(|cause| self.cursor.error(at, cause))
    }

    /// Runs one level of the recursion.
    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Parsed<Value>) -> Parsed<Value> {
        self.cursor.enter()?;
        read(self).inspect(|_| self.cursor.leave())
    }
}
