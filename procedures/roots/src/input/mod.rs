//! Reading equations, boxes and Minibex files.

mod command_line;
mod error;
mod formula;
mod lexer;
mod minibex;
mod parser;

pub(crate) use command_line::read_equations;
pub use error::{Cause, InputError, Origin};
pub use lexer::MAX_INPUT_BYTES;
pub(crate) use minibex::read_minibex;
