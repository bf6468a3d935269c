//! Typed views of the raw memory that a launch describes. All of the scheduler's `unsafe` is here.

mod arrays;
mod page_tables;
mod sums;
mod views;
mod words;

pub use arrays::Origins;
pub use sums::Sums;
pub use views::{Memory, prepare_block};
pub use words::{Quad, Words};
