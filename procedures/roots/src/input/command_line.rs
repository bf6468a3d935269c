//! Equations, boxes and sweeps as they are typed on a command line.

use super::error::{Cause, Origin};
use super::lexer::Token;
use super::parser::{Parsed, Parser};
use crate::expression::Id;
use crate::graph::{Grid, Interval};
use crate::problem::{Problem, Sweep, SweepOptions};

pub(crate) fn read_equations(equations: &str, ranges: &str, sweep: Option<SweepOptions>) -> Parsed<Problem> {
    let mut parser = Parser::new();
    parser.read_sweep(sweep)?;

    parser.open(Origin::Box, ranges)?;
    while !parser.is_at_end() {
        let (name, ends) = parser.named_range()?;
        let variable = parser.add_variable(name, name.text.into(), ends.map(|(_, end)| end))?;
        parser.declare(name, variable.into())?;
        while parser.accept(",") || parser.accept(";") {}
    }

    parser.open(Origin::Equations, equations)?;
    loop {
        parser.equation()?;
        if !parser.is_at_end() && !parser.peek().is(";") {
            return Err(parser.expected_after_operand("an operator or `;`"));
        }
        while parser.accept(";") {}
        if parser.is_at_end() {
            return parser.finish();
        }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn read_sweep(&mut self, options: Option<SweepOptions<'a>>) -> Parsed<()> {
        let Some(SweepOptions { range, steps }) = options else { return Ok(()) };
        self.open(Origin::Sweep, range)?;
        let (name, [(first, start), (last, end)]) = self.named_range()?;
        if !self.is_at_end() {
            return Err(self.expected("the end, as a sweep has one parameter"));
        }
        if !(end - start).is_bounded() {
            return Err(self.error(name, Cause::UnboundedRange(name.text.into())));
        }
        let steps = steps.get();
        self.sweep = Some(Sweep { name: name.text.into(), grid: Grid::new(start, end, steps), steps });
        let parameter = self.expressions.parameter([first, last], steps);
        self.unused_parameter = Some(self.error(name, Cause::UnusedParameter(name.text.into())));
        self.declare(name, parameter.into())
    }

    fn named_range(&mut self) -> Parsed<(Token<'a>, [(Id, Interval); 2])> {
        let name = self.name("a range such as `x=0..1`")?;
        self.expect("=", "`=` and a range, as in `x=0..1`")?;
        Ok((name, self.ends("..", "`..` between the ends, as in `x=0..1`")?))
    }
}
