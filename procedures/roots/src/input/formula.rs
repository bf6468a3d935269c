//! Expressions and equations, by recursive descent.

use super::error::{Cause, Origin};
use super::lexer::{Kind, Token};
use super::parser::{Parsed, Parser, Value};
use crate::decimal;
use crate::expression::Id;
use crate::graph::{Interval, Operation};

impl<'a> Parser<'a> {
    /// Reads `lhs = rhs`, or an expression that is to be zero.
    pub(super) fn equation(&mut self) -> Parsed<()> {
        let start = self.peek();
        let mut value = self.sum()?;
        let sign = self.peek();
        if self.accept("=") {
            let right = self.sum()?;
            value = self.combine(sign, Operation::Sub, &value, &right)?;
        } else if ["<", "<=", ">", ">="].contains(&sign.text) {
            return Err(self.error(sign, Cause::Unsupported("inequalities")));
        } else if self.origin == Origin::File {
            return Err(self.expected_after_operand("`=`"));
        }
        self.add_equations(start, &value)
    }

    /// The error for a token that can neither continue nor end an expression.
    pub(super) fn expected_after_operand(&self, expected: &'static str) -> super::InputError {
        let token = self.peek();
        if matches!(token.kind, Kind::Name | Kind::Number) || token.is("(") {
            self.error(token, Cause::MissingOperator(token.describe()))
        } else {
            self.expected(expected)
        }
    }

    pub(super) fn sum(&mut self) -> Parsed<Value> {
        self.chain([("+", Operation::Add), ("-", Operation::Sub)], Self::product)
    }

    fn product(&mut self) -> Parsed<Value> {
        self.chain([("*", Operation::Mul), ("/", Operation::Div)], Self::signed)
    }

    /// Reads a scalar, and takes from it what `extract` finds.
    fn scalar<T>(&mut self, kind: &'static str, extract: impl Fn(&Self, Id) -> Option<T>) -> Parsed<T> {
        let start = self.peek();
        let found = if let [id] = *self.sum()?.items { extract(self, id) } else { None };
        found.ok_or_else(|| self.error(start, Cause::MustBe(kind)))
    }

    pub(super) fn integer(&mut self) -> Parsed<i64> {
        self.scalar("a constant whole number", |parser, id| parser.expressions.integer(id))
    }

    /// Reads the two ends of a range, around `separator`.
    pub(super) fn ends(&mut self, separator: &str, expected: &'static str) -> Parsed<[(Id, Interval); 2]> {
        let start = self.peek();
        let end = |parser: &mut Self| {
            parser.scalar("a constant", |parser, id| Some((id, parser.expressions.constant(id)?)))
        };
        let low = end(self)?;
        self.expect(separator, expected)?;
        let high = end(self)?;
        if low.1.low() > high.1.high() {
            return Err(self.error(start, Cause::ReversedRange));
        }
        Ok([low, high])
    }

    fn chain(
        &mut self,
        operators: [(&str, Operation); 2],
        operand: fn(&mut Self) -> Parsed<Value>,
    ) -> Parsed<Value> {
        let mut value = operand(self)?;
        while let Some(&(_, operation)) = operators.iter().find(|(symbol, _)| self.peek().is(symbol)) {
            let (at, right) = (self.advance(), operand(self)?);
            value = self.combine(at, operation, &value, &right)?;
        }
        Ok(value)
    }

    /// A factor, with any signs before it. A power binds tighter than a sign.
    ///
    /// IBEX gives a sign the precedence of a sum, so in a file it takes the whole product that follows:
    /// `a/-b*c` is `a/(-(b*c))`, and `x^-2*y` is `x^(-(2*y))`.
    fn signed(&mut self) -> Parsed<Value> {
        self.nested(|parser| {
            let sign = parser.peek();
            if !parser.accept("+") && !parser.accept("-") {
                return parser.power();
            }
            let value = if parser.origin == Origin::File { parser.product()? } else { parser.signed()? };
            if sign.is("+") {
                return Ok(value);
            }
            parser.map(sign, &value, |parser, _, item| parser.expressions.unary(Operation::Neg, item))
        })
    }

    /// `x^2^3` is `x^(2^3)` on the command line, as in mathematics, and `(x^2)^3` in a file, as in IBEX.
    fn power(&mut self) -> Parsed<Value> {
        let (mut value, is_file) = (self.primary()?, self.origin == Origin::File);
        loop {
            let at = self.peek();
            if is_file && self.accept("'") {
                value.is_row = !value.is_row;
            } else if self.accept("^") {
                let is_signed = self.peek().is("+") || self.peek().is("-");
                let exponent =
                    if is_file && !is_signed { self.nested(Self::primary)? } else { self.signed()? };
                value = self.combine(at, Operation::Pow, &value, &exponent)?;
            } else {
                return Ok(value);
            }
        }
    }

    fn primary(&mut self) -> Parsed<Value> {
        let token = self.peek();
        match token.kind {
            Kind::Number => {
                let value =
                    decimal::enclose(self.advance().text).ok_or_else(|| self.error(token, Cause::Number))?;
                Ok(self.expressions.literal(token.text, value).into())
            }
            Kind::Name => self.reference(),
            _ if self.accept("(") => self.bracketed(),
            _ if self.origin == Origin::File && self.accept("[") => {
                let [(_, low), (_, high)] = self.ends(",", "`,`")?;
                self.expect("]", "`]`")?;
                Ok(self.expressions.member_of(low.hull(high)).into())
            }
            _ => Err(self.expected("a number, a name or `(`")),
        }
    }

    /// An expression in brackets or, in a file, a column `(a; b)` or a row `(a, b)`.
    fn bracketed(&mut self) -> Parsed<Value> {
        let mut value = self.sum()?;
        let separator = self.peek();
        if self.origin == Origin::File && (separator.is(";") || separator.is(",")) {
            let (is_row, mut parts) = (separator.is(","), vec![value]);
            while self.accept(separator.text) {
                parts.push(self.sum()?);
            }
            if parts.iter().any(|part| part.items.len() > 1 && part.is_row != is_row) {
                return Err(self.error(separator, Cause::Unsupported("matrices")));
            }
            self.charge(parts.iter().map(|part| part.items.len()).sum())?;
            value =
                Value { items: parts.iter().flat_map(|part| part.items.iter().copied()).collect(), is_row };
        }
        self.close()?;
        Ok(value)
    }

    pub(super) fn close(&mut self) -> Parsed<()> {
        if self.accept(")") { Ok(()) } else { Err(self.expected_after_operand("`)`")) }
    }

    /// A name, alone or with an index or arguments.
    fn reference(&mut self) -> Parsed<Value> {
        let name = self.advance();
        if let Some(value) = self.lookup(name.text).cloned() {
            return if self.origin == Origin::File { self.indexed(value) } else { Ok(value) };
        }
        if name.is("pi") {
            return Ok(self.expressions.literal("pi", Interval::PI).into());
        }
        if self.accept("(") {
            return self.call(name);
        }
        let cause = match self.origin {
            // Infinity is not a member of any interval; this stands in for it as an end.
            Origin::File | Origin::Box if ["oo", "inf"].iter().any(|word| name.is(word)) => {
                return Ok(self.expressions.member_of(Interval::new(f64::MAX, f64::INFINITY)).into());
            }
            Origin::Equations => Cause::NotInBox(name.text.into()),
            _ => Cause::UnknownName(name.text.into()),
        };
        Err(self.error(name, cause))
    }

    fn indexed(&mut self, vector: Value) -> Parsed<Value> {
        if self.peek().is("[") {
            return Err(self.expected("an index in round brackets, counted from 1"));
        }
        if !self.accept("(") {
            return Ok(vector);
        }
        let (at, index, length) = (self.peek(), self.integer()?, vector.items.len());
        if self.peek().is(",") {
            return Err(self.error(at, Cause::Unsupported("matrices")));
        }
        self.close()?;
        let item = usize::try_from(index).ok().and_then(|index| vector.items.get(index.checked_sub(1)?));
        item.map(|&item| item.into()).ok_or_else(|| self.error(at, Cause::Index { index, length }))
    }

    fn call(&mut self, name: Token<'a>) -> Parsed<Value> {
        let mut arguments = vec![self.sum()?];
        while self.accept(",") {
            arguments.push(self.sum()?);
        }
        self.close()?;
        if let Some(function) = self.functions.get(name.text).cloned() {
            return self.expand(name, &function, arguments);
        }
        let result = self.expressions.call(name.text, arguments[0].items[0]);
        let result = result.unwrap_or_else(|| Err(Cause::UnknownFunction(name.text.into())));
        let result = result.map_err(|cause| self.error(name, cause))?;
        self.check_size(name, 1, arguments.iter().map(|argument| argument.items.len()).sum())?;
        Ok(result.into())
    }

    pub(super) fn check_size(&self, at: Token, expected: usize, found: usize) -> Parsed<()> {
        if expected == found { Ok(()) } else { Err(self.error(at, Cause::Size { expected, found })) }
    }

    fn map(
        &mut self,
        at: Token,
        value: &Value,
        change: impl Fn(&mut Self, usize, Id) -> Result<Id, Cause>,
    ) -> Parsed<Value> {
        self.charge(value.items.len())?;
        let items: Result<_, _> =
            value.items.iter().enumerate().map(|(i, &item)| change(self, i, item)).collect();
        Ok(Value { items: items.map_err(|cause| self.error(at, cause))?, is_row: value.is_row })
    }

    /// Scalars combine freely. Vectors can be added, scaled, and multiplied as a row by a column.
    fn combine(&mut self, at: Token, operation: Operation, left: &Value, right: &Value) -> Parsed<Value> {
        match (operation, &*left.items, &*right.items) {
            (Operation::Mul | Operation::Div, _, &[y]) | (_, [_], &[y]) => {
                self.map(at, left, |parser, _, x| parser.expressions.binary(operation, x, y))
            }
            (Operation::Mul, [_], _) => self.combine(at, operation, right, left),
            (Operation::Add | Operation::Sub, ..) => self.pairwise(at, operation, left, right),
            (Operation::Mul, ..) if left.is_row && !right.is_row => {
                let terms = self.pairwise(at, operation, left, right)?.items;
                let add = |sum, &term| self.expressions.binary(Operation::Add, sum, term);
                let sum = terms[1..].iter().try_fold(terms[0], add);
                sum.map(Value::from).map_err(|cause| self.error(at, cause))
            }
            _ => Err(self.error(at, Cause::MustBe("an operation on scalars, or a row times a column"))),
        }
    }

    fn pairwise(&mut self, at: Token, operation: Operation, left: &Value, right: &Value) -> Parsed<Value> {
        self.check_size(at, left.items.len(), right.items.len())?;
        self.map(at, left, |parser, index, x| parser.expressions.binary(operation, x, right.items[index]))
    }
}
