//! Expressions, by recursive descent.

use std::ops::{Range, RangeInclusive};

use super::cursor::{Cursor, Parsed};
use super::derivative::derivative;
use super::functions::Builtin;
use super::lexer::{Kind, Token};
use super::scope::{Function, Locals, Scope};
use super::value::{Size, Value};
use crate::decimal;
use crate::error::{Cause, Origin};
use crate::expression::{Constant, Expressions, Id};
use crate::graph::{Interval, Operation};

const SUM: [(&str, Operation); 2] = [("+", Operation::Add), ("-", Operation::Sub)];
const PRODUCT: [(&str, Operation); 2] = [("*", Operation::Mul), ("/", Operation::Div)];
/// The most items that a vector or a matrix may be declared with.
const MAX_ITEMS: usize = 100_000;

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

    pub(super) fn cursor(&mut self) -> &mut Cursor<'a> {
        self.cursor
    }

    /// Reads a range for each item of a value of some size, or one for all.
    pub(super) fn ranges(&mut self, size: Size) -> Parsed<Vec<[Constant; 2]>> {
        let (start, value) = (self.cursor.peek(), self.sum()?.spread(size));
        value.check_size(size).map_err(|cause| self.cursor.error(start, cause))?;
        let ranges: Option<_> = value.items().iter().map(|&range| self.expressions.ends(range)).collect();
        ranges.ok_or_else(|| self.cursor.error(start, Cause::MustBe("a range such as `[0, 1]`")))
    }

    /// Reads the `[3]` of a vector's declaration, or the `[2][3]` of a matrix's.
    pub(super) fn size(&mut self) -> Parsed<Option<Size>> {
        let (mut size, mut given) = ([1, 1], 0);
        while given < 2 && self.cursor.accept("[") {
            let at = self.cursor.peek();
            size[given] = usize::try_from(self.integer()?).unwrap_or(0);
            self.cursor.expect("]", "`]`")?;
            let cause = match size[0].saturating_mul(size[1]) {
                0 => Cause::MustBe("at least 1"),
                items @ 1..=MAX_ITEMS => {
                    self.cursor.charge(items)?;
                    given += 1;
                    continue;
                }
                _ => Cause::TooMany { what: "items in a vector or a matrix", limit: MAX_ITEMS },
            };
            return Err(self.cursor.error(at, cause));
        }
        Ok((given > 0).then_some(size))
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

    fn integer(&mut self) -> Parsed<i64> {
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
            if self.cursor.accept("'") {
                self.cursor.charge(value.len())?;
                value = value.transposed();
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
        let value = match token.kind {
            Kind::Number => return self.number().map(Value::from),
            Kind::Name => self.reference()?,
            _ if self.cursor.accept("(") => self.bracketed()?,
            _ if self.cursor.accept("[") => {
                let ends = self.ends(",", "`,` between the ends")?;
                self.cursor.expect("]", "`]`")?;
                return Ok(self.expressions.interval(ends).into());
            }
            _ if self.cursor.origin() == Origin::File && self.cursor.accept("<") => return self.ball(token),
            _ => return Err(self.cursor.expected("a number, a name or `(`")),
        };
        // After any other scalar, a bracket is more likely a product without its `*`.
        let is_index = self.cursor.origin() == Origin::File || self.cursor.peek().is("[");
        let is_name = self.scope.value(token.text).is_some();
        if (is_name && is_index) || value.len() > 1 { self.indexed(value) } else { Ok(value) }
    }

    fn number(&mut self) -> Parsed<Id> {
        let token = self.cursor.advance();
        let value = match token.text.strip_prefix('#') {
            Some(bits) => {
                u64::from_str_radix(bits, 16).ok().map(|bits| Interval::point(f64::from_bits(bits)))
            }
            None => decimal::enclose(token.text),
        };
        let value = value
            .filter(|value| value.is_bounded())
            .ok_or_else(|| self.cursor.error(token, Cause::Number))?;
        Ok(self.expressions.literal(token.text, value))
    }

    /// The rest of `<centre, radius>`, which is an interval.
    fn ball(&mut self, at: Token) -> Parsed<Value> {
        let centre = self.sum()?;
        self.cursor.expect(",", "`,` and a radius")?;
        let radius = self.scalar("a constant", |parser, id| parser.expressions.constant(id))?.magnitude();
        self.cursor.expect(">", "`>`")?;
        let offsets = centre.map(|_, _| Ok(self.expressions.member_of(Interval::new(-radius, radius))));
        let offsets = offsets.map_err(|cause| self.cursor.error(at, cause))?;
        self.combine(at, Operation::Add, &centre, &offsets)
    }

    /// An expression in brackets, a column `(a; b)` or a row `(a, b)`.
    fn bracketed(&mut self) -> Parsed<Value> {
        let mut value = self.sum()?;
        let separator = self.cursor.peek();
        if separator.is(";") || separator.is(",") {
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

    /// A name, alone or with arguments.
    fn reference(&mut self) -> Parsed<Value> {
        let name = self.cursor.advance();
        if let Some(value) = self.scope.value(name.text) {
            return Ok(value.clone());
        }
        if name.is("pi") {
            return Ok(self.expressions.literal("pi", Interval::PI).into());
        }
        if self.cursor.accept("(") {
            return self.call(name);
        }
        let cause = match self.cursor.origin() {
            _ if name.is("oo") || name.is("inf") => return Ok(self.expressions.infinity(1.0).id.into()),
            Origin::Equations => Cause::NotInBox(name.text.into()),
            _ => Cause::UnknownName(name.text.into()),
        };
        Err(self.cursor.error(name, cause))
    }

    /// Reads any indices: from 1 in round brackets, and from 0 in square ones. One alone picks rows of a matrix.
    fn indexed(&mut self, mut value: Value) -> Parsed<Value> {
        loop {
            let first = match self.cursor.peek().text {
                "(" => 1,
                "[" => 0,
                _ => return Ok(value),
            };
            self.cursor.advance();
            let [rows, columns] = value.size();
            let is_comma = |(token, depth): (Token, i32)| depth == 0 && token.is(",");
            value = if first == 1 && self.cursor.rest_of_bracket(0).any(is_comma) {
                let rows = self.indices(first, rows)?;
                self.cursor.expect(",", "`,`")?;
                value.part(rows, self.indices(first, columns)?)
            } else if rows == 1 {
                value.part(0..1, self.indices(first, columns)?)
            } else {
                value.part(self.indices(first, rows)?, 0..columns)
            };
            self.cursor.charge(value.len())?;
            if first == 1 { self.cursor.close()? } else { self.cursor.expect("]", "`]`")? }
        }
    }

    /// Reads an index, a range `a:b` of them, or `:` for all. The result counts from zero.
    fn indices(&mut self, first: usize, length: usize) -> Parsed<Range<usize>> {
        if self.cursor.accept(":") {
            return Ok(0..length);
        }
        let (at, last) = (self.cursor.peek(), first + length - 1);
        let index = |parser: &mut Self| {
            let (at, index) = (parser.cursor.peek(), parser.integer()?);
            let valid = usize::try_from(index).ok().filter(|index| (first..=last).contains(index));
            Ok(valid.ok_or_else(|| parser.cursor.error(at, Cause::Index { index, first, last }))? - first)
        };
        let start = index(self)?;
        let end = if self.cursor.accept(":") { index(self)? } else { start };
        if start <= end { Ok(start..end + 1) } else { Err(self.cursor.error(at, Cause::ReversedRange)) }
    }

    fn call(&mut self, name: Token<'a>) -> Parsed<Value> {
        let function = self.scope.function(name.text);
        if function.is_none() && name.is("sum") {
            return self.series(name);
        }
        let mut arguments = vec![self.sum()?];
        while self.cursor.accept(",") {
            arguments.push(self.sum()?);
        }
        self.cursor.close()?;
        if let Some(function) = function {
            return self.expand(name, &function, arguments);
        } else if name.is("diff") {
            return self.jacobian(name, &arguments);
        }
        let items: Vec<_> = arguments.iter().flat_map(Value::items).copied().collect();
        self.cursor.charge(items.len())?;
        let result = match (Builtin::named(name.text), &arguments[..]) {
            (None, [matrix]) if name.is("trace") => matrix.trace(self.expressions),
            (None, _) => Err(Cause::UnknownFunction(name.text.into())),
            (Some(Builtin::Fold(_)), [_, _, ..]) if items.len() > arguments.len() => {
                Err(Cause::MustBe("of scalars"))
            }
            (Some(builtin), _) => builtin.call(self.expressions, &items),
        };
        result.map(Value::from).map_err(|cause| self.cursor.error(name, cause))
    }

    /// Reads `name = first:last`, as a loop or a sum begins.
    pub(super) fn counter(&mut self) -> Parsed<(Token<'a>, RangeInclusive<i64>)> {
        let name = self.cursor.name("a counter, as in `i = 1:n`")?;
        if self.scope.value(name.text).is_some() || name.is("pi") {
            return Err(self.cursor.error(name, Cause::Duplicate(name.text.into())));
        }
        self.cursor.expect("=", "`=`")?;
        let first = self.integer()?;
        self.cursor.expect(":", "`:`")?;
        Ok((name, first..=self.integer()?))
    }

    /// The rest of `sum(i = 1:n, term)`. It reads the term again for each value of the counter.
    fn series(&mut self, at: Token) -> Parsed<Value> {
        let (counter, values) = self.counter()?;
        self.cursor.expect(",", "`,` and a term")?;
        let (term, outside, mut total) = (self.cursor.position(), self.scope.locals().clone(), None);
        let length = self.cursor.rest_of_bracket(0).count();
        self.cursor.charge(length + outside.len())?;
        self.cursor.seek(term + length);
        for value in values {
            self.cursor.seek(term);
            self.scope.set_local(counter.text, self.expressions.exact(value as f64).into());
            let term = self.sum()?;
            total = Some(match total {
                Some(total) => self.combine(at, Operation::Add, &total, &term)?,
                None => term,
            });
        }
        self.scope.replace_locals(outside);
        self.cursor.close()?;
        Ok(total.unwrap_or_else(|| self.expressions.exact(0.0).into()))
    }

    /// `diff(f, x, y)` has a row for each item of `f`, and a column for each variable.
    fn jacobian(&mut self, at: Token, arguments: &[Value]) -> Parsed<Value> {
        let variables: Vec<_> = arguments[1..].iter().flat_map(Value::items).copied().collect();
        if variables.is_empty() {
            return Err(self.cursor.error(at, Cause::Size { expected: 2, found: 1 }));
        } else if self.scope.is_in_function() {
            // Parameters stand for the arguments themselves, which need not be independent.
            return Err(self.cursor.error(at, Cause::Unsupported("derivatives in a function's body")));
        }
        let mut items = Vec::new();
        for &function in arguments[0].items() {
            for &variable in &variables {
                let found = derivative(self.expressions, function, variable);
                let (item, work) = found.map_err(|cause| self.cursor.error(at, cause))?;
                self.cursor.charge(work)?;
                items.push(item);
            }
        }
        Ok(Value::new([arguments[0].len(), variables.len()], items))
    }

    /// Reads a function's body with its parameters bound to `arguments`.
    fn expand(&mut self, at: Token, function: &Function<'a>, arguments: Vec<Value>) -> Parsed<Value> {
        self.cursor.check_size(at, function.parameters.len(), arguments.len())?;
        let mut locals = Locals::new();
        for (&(name, size), argument) in function.parameters.iter().zip(arguments) {
            argument.check_size(size).map_err(|cause| self.cursor.error(at, cause))?;
            locals.insert(name, argument);
        }
        let (after_call, callers_locals) = (self.cursor.position(), self.scope.enter(locals));
        self.cursor.seek(function.body);
        while !self.cursor.accept("return") {
            self.assignment()?;
            self.cursor.end_of_statement()?;
        }
        let value = self.sum()?;
        self.cursor.end_of_statement()?;
        self.cursor.expect("end", "`end`")?;
        self.cursor.seek(after_call);
        self.scope.leave(callers_locals);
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

    pub(super) fn combine(
        &mut self,
        at: Token,
        operation: Operation,
        left: &Value,
        right: &Value,
    ) -> Parsed<Value> {
        self.cursor.charge(left.cost(operation, right))?;
        left.combine(operation, right, self.expressions).map_err(|cause| self.cursor.error(at, cause))
    }

    /// Runs one level of the recursion.
    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Parsed<Value>) -> Parsed<Value> {
        self.cursor.enter()?;
        read(self).inspect(|_| self.cursor.leave())
    }
}
