//! Roots as text and CSV.

use std::io::{self, Write};

use crate::decimal;
use crate::domain::Variable;
use crate::graph::Interval;
use crate::paving::{Class, Roots};
use crate::problem::Problem;
use crate::search::Solve;

fn bracketed(side: Interval) -> String {
    format!("[{}, {}]", decimal::down(side.low()), decimal::up(side.high()))
}

/// Writes a line for each box, and then the count of each class. An undecided box ends with what it seems to be.
pub fn write_text(mut out: impl Write, problem: &Problem, roots: &Roots) -> io::Result<()> {
    for (class, region) in roots.iter() {
        write!(out, "{class:9}")?;
        for (variable, side) in problem.variables().iter().zip(region) {
            write!(out, "  {} = {}", variable.name, bracketed(*side))?;
        }
        if class == Class::Undecided {
            write!(out, "  ({}?)", problem.diagnose(0, region))?;
        }
        writeln!(out)?;
    }
    writeln!(out, "{}", Class::ALL.map(|class| format!("{} {class}", roots.of(class).len())).join(", "))
}

/// Writes a row for each box: the step and the parameter if there is a sweep, the class, and the two
/// ends of each variable. No field needs quotes, since no name can hold a comma.
#[derive(Debug)]
pub struct CsvWriter<'a, W: Write> {
    problem: &'a Problem,
    out: W,
}

impl<'a, W: Write> CsvWriter<'a, W> {
    /// Writes the header.
    pub fn new(mut out: W, problem: &'a Problem) -> io::Result<Self> {
        let mut header = problem.sweep().map_or(Vec::new(), |sweep| vec!["step".into(), sweep.name.clone()]);
        header.push("class".into());
        for Variable { name, .. } in problem.variables() {
            header.extend([format!("{name}_low"), format!("{name}_high")]);
        }
        out.write_all((header.join(",") + "\n").as_bytes())?;
        Ok(Self { problem, out })
    }

    /// Writes the rows of one step. A step without roots has none.
    pub fn write(&mut self, step: u32, roots: &Roots) -> io::Result<()> {
        let label = |_| format!("{step},{},", decimal::shortest(self.problem.parameter(step)));
        let label = self.problem.sweep().map_or(String::new(), label);
        for (class, region) in roots.iter() {
            let ends = region.iter().flat_map(|side| [decimal::down(side.low()), decimal::up(side.high())]);
            let row = ends.fold(format!("{label}{class}"), |row, end| row + "," + &end);
            self.out.write_all((row + "\n").as_bytes())?;
        }
        Ok(())
    }

    /// Writes out the rows so far.
    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
