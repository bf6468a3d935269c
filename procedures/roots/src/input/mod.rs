//! Reading equations, boxes and Minibex files.
//!
//! `command_line` and `minibex` read the two formats. Both move a `cursor` over the `lexer`'s tokens, leave
//! constraints to `relation` and expressions to `formula` and its `functions`, keep names in a `scope`, and collect
//! what they find in a `system`.

mod command_line;
mod cursor;
mod derivative;
mod formula;
mod functions;
mod lexer;
mod minibex;
mod relation;
mod scope;
mod system;
mod value;

pub(crate) use command_line::read_equations;
pub use lexer::MAX_INPUT_BYTES;
pub(crate) use minibex::read_minibex;
pub(crate) use system::ParsedSystem;
