//! A place in a text's tokens, and the limits on the work of reading it.

use super::lexer::{Kind, Token, tokenize};
use crate::error::{Cause, InputError, Origin};

/// How deep brackets, signs, loops and calls may nest.
const MAX_DEPTH: usize = 128;
/// How many values may be worked out, once loops and calls are unrolled.
const MAX_WORK: usize = 1_000_000;

pub(super) type Parsed<T> = Result<T, InputError>;

pub(super) struct Cursor<'a> {
    origin: Origin,
    text: &'a str,
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: usize,
    work: usize,
    warning: Option<InputError>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(origin: Origin, text: &'a str) -> Parsed<Self> {
        let text = text.trim_start_matches('\u{feff}');
        Ok(Self {
            origin,
            text,
            tokens: tokenize(origin, text)?,
            position: 0,
            depth: 0,
            work: 0,
            warning: None,
        })
    }

    pub(super) fn origin(&self) -> Origin {
        self.origin
    }

    pub(super) fn position(&self) -> usize {
        self.position
    }

    /// Goes to an earlier [`position`](Self::position), to read the body of a loop or a function again.
    pub(super) fn seek(&mut self, position: usize) {
        self.position = position;
    }

    /// Whether the last token that was taken is one of these symbols.
    pub(super) fn is_after(&self, symbols: [&str; 2]) -> bool {
        let last = self.position.checked_sub(1).and_then(|position| self.tokens.get(position));
        last.is_some_and(|token| symbols.contains(&token.text))
    }

    pub(super) fn peek(&self) -> Token<'a> {
        self.peek_at(0)
    }

    pub(super) fn peek_at(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    /// The tokens up to the `)` that closes the innermost open bracket, each with how many more are open around it.
    pub(super) fn rest_of_bracket(&self, skipped: usize) -> impl Iterator<Item = (Token<'a>, i32)> {
        self.tokens.iter().skip(self.position + skipped).scan(0, |depth, &token| {
            *depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            (*depth >= 0 && token.kind != Kind::End).then_some((token, *depth))
        })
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

    /// The error for a token that can neither continue nor end an expression.
    pub(super) fn expected_after_operand(&self, expected: &'static str) -> InputError {
        let token = self.peek();
        if matches!(token.kind, Kind::Name | Kind::Number) || token.is("(") {
            self.error(token, Cause::MissingOperator(token.describe()))
        } else {
            self.expected(expected)
        }
    }

    pub(super) fn close(&mut self) -> Parsed<()> {
        if self.accept(")") { Ok(()) } else { Err(self.expected_after_operand("`)`")) }
    }

    pub(super) fn end_of_statement(&mut self) -> Parsed<()> {
        if self.accept(";") || self.peek().is("end") {
            Ok(())
        } else {
            Err(self.expected_after_operand("`;`"))
        }
    }

    pub(super) fn check_size(&self, at: Token, expected: usize, found: usize) -> Parsed<()> {
        if expected == found { Ok(()) } else { Err(self.error(at, Cause::Size { expected, found })) }
    }

    /// Only the first warning is kept, since a loop would repeat it.
    pub(super) fn warn(&mut self, at: Token, cause: Cause) {
        if self.warning.is_none() {
            self.warning = Some(self.error(at, cause));
        }
    }

    pub(super) fn into_warning(self) -> Option<InputError> {
        self.warning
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

    /// Begins one level of a recursion, which [`leave`](Self::leave) ends.
    pub(super) fn enter(&mut self) -> Parsed<()> {
        self.charge(0)?;
        if self.depth == MAX_DEPTH {
            return Err(
                self.error(self.peek(), Cause::TooMany { what: "levels of nesting", limit: MAX_DEPTH })
            );
        }
        self.depth += 1;
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        self.depth -= 1;
    }
}
