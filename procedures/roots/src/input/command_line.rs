//! Equations, boxes and sweeps as they are typed on a command line.

use super::cursor::{Cursor, Parsed};
use super::formula::FormulaParser;
use super::relation::constraints;
use super::scope::Scope;
use super::system::{ParsedSystem, SystemBuilder};
use crate::domain::SweepOptions;
use crate::error::Origin;
use crate::expression::Constant;

const NAMED_RANGE: &str = "a range such as `x=0..1`";

pub(crate) fn read_equations(
    equations: &str,
    ranges: &str,
    sweep: Option<SweepOptions>,
) -> Parsed<ParsedSystem> {
    let (mut scope, mut system) = read_sweep(sweep)?;

    let mut cursor = Cursor::new(Origin::Box, ranges)?;
    while !cursor.is_at_end() {
        let name = cursor.name(NAMED_RANGE)?;
        let size = FormulaParser::new(&mut cursor, &mut scope, system.expressions()).size()?;
        let range = ends(&mut cursor, &mut scope, &mut system)?;
        system
            .add_variable(name.text, size, |_| range)
            .and_then(|variable| scope.declare(name.text, variable))
            .map_err(|cause| cursor.error(name, cause))?;
        while cursor.accept(",") || cursor.accept(";") {}
    }

    let mut cursor = Cursor::new(Origin::Equations, equations)?;
    loop {
        let start = cursor.peek();
        let constraints =
            constraints(&mut FormulaParser::new(&mut cursor, &mut scope, system.expressions()))?;
        system.add_constraints(start, constraints);
        if !cursor.is_at_end() && !cursor.peek().is(";") {
            return Err(cursor.expected_after_operand("an operator or `;`"));
        }
        while cursor.accept(";") {}
        if cursor.is_at_end() {
            return system.finish(cursor);
        }
    }
}

/// Begins a system, in which only the swept parameter is declared, if there is one.
pub(super) fn read_sweep(options: Option<SweepOptions<'_>>) -> Parsed<(Scope<'_>, SystemBuilder<'_>)> {
    let (mut scope, mut system) = (Scope::default(), SystemBuilder::default());
    if let Some(SweepOptions { range, steps }) = options {
        let mut cursor = Cursor::new(Origin::Sweep, range)?;
        let (name, ends) = (cursor.name(NAMED_RANGE)?, ends(&mut cursor, &mut scope, &mut system)?);
        if !cursor.is_at_end() {
            return Err(cursor.expected("the end, as a sweep has one parameter"));
        }
        let parameter = system.set_sweep(&cursor, name, ends, steps.get())?;
        scope.declare(name.text, parameter.into()).map_err(|cause| cursor.error(name, cause))?;
    }
    Ok((scope, system))
}

/// Reads the `=0..1` after a name.
fn ends<'a>(
    cursor: &mut Cursor<'a>,
    scope: &mut Scope<'a>,
    system: &mut SystemBuilder,
) -> Parsed<[Constant; 2]> {
    cursor.expect("=", "`=` and a range, as in `x=0..1`")?;
    let mut formula = FormulaParser::new(cursor, scope, system.expressions());
    formula.ends("..", "`..` between the ends, as in `x=0..1`")
}
