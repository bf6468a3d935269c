//! The FlatZinc reader: text to tokens, tokens to items, items to a [`Model`].

mod annotations;
mod builder;
mod builtins;
mod lexer;
mod names;
mod parser;

use std::borrow::Cow;

use crate::error::InputError;
use crate::model::Model;

/// Reads a FlatZinc file.
pub fn read(bytes: &[u8]) -> Result<Model, InputError> {
    // Only comments and strings may hold anything but ASCII, and neither matters.
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    let mut parser = parser::Parser::new(&text)?;
    let mut builder = builder::Builder::default();
    loop {
        let line = parser.line();
        let item = parser.item()?;
        let is_last = matches!(item, parser::Item::Solve { .. });
        builder.add(item, line).map_err(|cause| cause.at(line))?;
        if is_last {
            parser.end()?;
            return Ok(builder.finish());
        }
    }
}
