//! The grammar of FlatZinc, one item at a time.

use logos::{Lexer, Logos};

use super::lexer::{self, Token};
use crate::domain::Domain;
use crate::error::{Cause, InputError};
use crate::limits;

pub(super) enum Expression<'a> {
    Int(i64),
    Bool(bool),
    Range(i64, i64),
    Set(Domain),
    Name(&'a str),
    Item(&'a str, i64),
    Array(Vec<Self>),
    Call(&'a str, Vec<Self>),
    /// A float, or the first of a range or set of them.
    Float(f32),
    Text,
}

pub(super) enum Type {
    Bool,
    Int(Option<Domain>),
    Float,
    Set,
}

pub(super) struct Declaration<'a> {
    /// The length, if this is an array.
    pub len: Option<i64>,
    pub is_variable: bool,
    pub kind: Type,
    pub name: &'a str,
    pub annotations: Vec<Expression<'a>>,
    pub value: Option<Expression<'a>>,
}

pub(super) enum Item<'a> {
    Predicate,
    Declaration(Declaration<'a>),
    Constraint { name: &'a str, arguments: Vec<Expression<'a>>, annotations: Vec<Expression<'a>> },
    Solve { objective: Option<Expression<'a>>, maximize: bool, annotations: Vec<Expression<'a>> },
}

type Parsed<T> = Result<T, InputError>;

pub(super) struct Parser<'a> {
    lexer: Lexer<'a, Token>,
    /// The next token, whose text is the lexer's slice.
    token: Token,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Parsed<Self> {
        let mut parser = Self { lexer: Token::lexer_with_extras(text, 1), token: Token::End };
        parser.advance()?;
        Ok(parser)
    }

    pub fn line(&self) -> u32 {
        self.lexer.extras
    }

    pub fn item(&mut self) -> Parsed<Item<'a>> {
        let item = if self.accept("predicate")? {
            self.predicate()?
        } else if self.accept("constraint")? {
            let name = self.name()?;
            self.expect("(")?;
            Item::Constraint { name, arguments: self.list(")", 0)?, annotations: self.annotations()? }
        } else if self.accept("solve")? {
            self.solve()?
        } else if self.token == Token::End {
            return Err(self.unexpected("a `solve` item"));
        } else {
            Item::Declaration(self.declaration()?)
        };
        self.expect(";")?;
        Ok(item)
    }

    pub fn end(&self) -> Parsed<()> {
        if self.token == Token::End { Ok(()) } else { Err(self.unexpected("nothing after the `solve` item")) }
    }

    /// A declared predicate means nothing until a constraint uses it, so its parameters are passed over.
    fn predicate(&mut self) -> Parsed<Item<'a>> {
        self.name()?;
        self.expect("(")?;
        while self.token != Token::End && self.lexer.slice() != ";" {
            self.advance()?;
        }
        Ok(Item::Predicate)
    }

    fn solve(&mut self) -> Parsed<Item<'a>> {
        let annotations = self.annotations()?;
        let maximize = self.accept("maximize")?;
        let objective = if maximize || self.accept("minimize")? {
            Some(self.expression(0)?)
        } else if self.accept("satisfy")? {
            None
        } else {
            return Err(self.unexpected("`satisfy`, `minimize` or `maximize`"));
        };
        Ok(Item::Solve { objective, maximize, annotations })
    }

    fn declaration(&mut self) -> Parsed<Declaration<'a>> {
        let mut len = None;
        if self.accept("array")? {
            ["[", "1", ".."].into_iter().try_for_each(|text| self.expect(text))?;
            len = Some(self.integer()?.max(0));
            ["]", "of"].into_iter().try_for_each(|text| self.expect(text))?;
        }
        let is_variable = self.accept("var")?;
        let kind = if self.accept("set")? {
            self.expect("of")?;
            self.scalar_type()?;
            Type::Set
        } else {
            self.scalar_type()?
        };
        self.expect(":")?;
        let (name, annotations) = (self.name()?, self.annotations()?);
        let value = if self.accept("=")? { Some(self.expression(0)?) } else { None };
        Ok(Declaration { len, is_variable, kind, name, annotations, value })
    }

    fn scalar_type(&mut self) -> Parsed<Type> {
        for (word, kind) in [("bool", Type::Bool), ("int", Type::Int(None)), ("float", Type::Float)] {
            if self.accept(word)? {
                return Ok(kind);
            }
        }
        if !matches!(self.token, Token::Integer | Token::Float) && self.lexer.slice() != "{" {
            return Err(self.unexpected("a type, `constraint` or `solve`"));
        }
        match self.expression(0)? {
            Expression::Range(min, max) => Ok(Type::Int(Some(Domain::range(min, max)))),
            Expression::Set(set) => Ok(Type::Int(Some(set))),
            Expression::Float(_) => Ok(Type::Float),
            _ => Err(self.unexpected("`..`")),
        }
    }

    fn annotations(&mut self) -> Parsed<Vec<Expression<'a>>> {
        let mut annotations = Vec::new();
        while self.accept("::")? {
            annotations.push(self.expression(0)?);
        }
        Ok(annotations)
    }

    fn expression(&mut self, depth: usize) -> Parsed<Expression<'a>> {
        if depth > limits::NESTING {
            return Err(Cause::TooMany { what: "levels of nesting", limit: limits::NESTING }.at(self.line()));
        }
        let token = self.token;
        Ok(match token {
            Token::Integer => {
                let min = self.integer()?;
                if self.accept("..")? {
                    Expression::Range(min, self.integer()?)
                } else {
                    Expression::Int(min)
                }
            }
            Token::Float => {
                let first = self.advance()?.parse().unwrap_or(f32::NAN);
                if self.accept("..")? {
                    self.take(Token::Float, "a float")?;
                }
                Expression::Float(first)
            }
            Token::Text => self.advance().map(|_| Expression::Text)?,
            Token::Word => match self.advance()? {
                "true" => Expression::Bool(true),
                "false" => Expression::Bool(false),
                name if self.accept("(")? => Expression::Call(name, self.list(")", depth + 1)?),
                name if self.accept("[")? => {
                    let index = self.integer()?;
                    self.expect("]")?;
                    Expression::Item(name, index)
                }
                name => Expression::Name(name),
            },
            _ if self.accept("[")? => Expression::Array(self.list("]", depth + 1)?),
            _ if self.accept("{")? => self.set(depth + 1)?,
            _ => return Err(self.unexpected("a value")),
        })
    }

    fn set(&mut self, depth: usize) -> Parsed<Expression<'a>> {
        let line = self.line();
        let mut values = Vec::new();
        for member in self.list("}", depth)? {
            match member {
                Expression::Int(value) => values.push(value),
                Expression::Float(_) => return Ok(member),
                _ => {
                    let (expected, found) = ("only numbers in a set".into(), "another value".into());
                    return Err(Cause::Syntax { expected, found }.at(line));
                }
            }
        }
        Ok(Expression::Set(values.into_iter().collect()))
    }

    fn list(&mut self, close: &str, depth: usize) -> Parsed<Vec<Expression<'a>>> {
        let mut items = Vec::new();
        while !self.accept(close)? {
            items.push(self.expression(depth)?);
            if !self.accept(",")? && self.lexer.slice() != close {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    fn name(&mut self) -> Parsed<&'a str> {
        self.take(Token::Word, "a name")
    }

    fn integer(&mut self) -> Parsed<i64> {
        let line = self.line();
        let text = self.take(Token::Integer, "an integer")?;
        lexer::integer(text).ok_or_else(|| Cause::HugeLiteral(excerpt(text)).at(line))
    }

    fn take(&mut self, token: Token, expected: &str) -> Parsed<&'a str> {
        if self.token == token { self.advance() } else { Err(self.unexpected(expected)) }
    }

    #[inline(always)]
    fn accept(&mut self, text: &str) -> Parsed<bool> {
        let found = self.token != Token::End && self.lexer.slice() == text;
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.accept(text)? { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    /// Moves to the next token, and returns the text of the one passed.
    fn advance(&mut self) -> Parsed<&'a str> {
        let passed = self.lexer.slice();
        let Ok(token) = self.lexer.next().unwrap_or(Ok(Token::End)) else {
            self.token = Token::Symbol;
            let is_string = self.lexer.slice() == "\"";
            return Err(self.unexpected(if is_string { "a string that ends" } else { "FlatZinc, in UTF-8" }));
        };
        self.token = token;
        Ok(passed)
    }

    fn unexpected(&self, expected: &str) -> InputError {
        let found = match self.token {
            Token::End => "the end of the file".into(),
            _ => format!("`{}`", excerpt(self.lexer.slice())),
        };
        Cause::Syntax { expected: expected.into(), found }.at(self.line())
    }
}

/// The start of some input, fit for a terminal.
fn excerpt(text: &str) -> String {
    text.chars().take(40).flat_map(char::escape_debug).collect()
}
