//! Printing and drawing roots. Every printed end is rounded outward.

mod plot;
mod table;

pub use plot::{PlotError, plot};
pub use table::{CsvWriter, write_text};
