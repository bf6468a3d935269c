//! Printing and drawing roots. Every printed end is rounded outward.

mod plot;
mod table;

pub use plot::{PlotError, is_plot, plot};
pub use table::{CsvWriter, write_text};
