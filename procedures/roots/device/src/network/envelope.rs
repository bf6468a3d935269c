//! Linear enclosures of a nonlinear node: `z` lies in `slopes · (x, y) + remainder` at every root in the box.

use super::function::Function;
use crate::interval::Interval;
use crate::operation::Operand;

/// The remainder of a function of one variable is bounded on each of so many pieces of its operand's range.
const PIECES: u32 = 4;

/// How the slopes of a linear enclosure are chosen. Each way cuts off corners that the other keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slopes {
    /// Those of a secant, which leave the narrowest remainder (Chebyshev's approximation).
    Secant,
    /// The flattest in the box, with which the enclosure has no value outside the node's range (min-range).
    Flattest,
}

#[derive(Clone, Copy)]
pub(super) struct Envelope {
    pub slopes: [Interval; 2],
    pub remainder: Interval,
}

impl Envelope {
    /// Encloses a node whose range is `z`. `varies` tells which of its operands depend on a variable.
    #[inline(never)]
    pub(super) fn of(
        function: Function,
        [x, y, z]: [Interval; 3],
        varies: [bool; 2],
        choice: Slopes,
    ) -> Self {
        let flat = Self { slopes: [Interval::ZERO; 2], remainder: z };
        let envelope = if !x.is_bounded() || !y.is_bounded() {
            None
        } else if function.is_product() {
            Some(Self::of_product(x, y, choice))
        } else if varies[0] && varies[1] {
            Self::by_mean_value(function, x, y)
        } else {
            Self::of_curve(function, if varies[1] { Operand::Y } else { Operand::X }, [x, y], choice)
        };
        let Some(Self { slopes, remainder }) = envelope else { return flat };
        let remainder = remainder.intersect(z - slopes[0] * x - slopes[1] * y).unwrap_or(remainder);
        if remainder.is_bounded() && remainder.radius() <= z.radius() {
            Self { slopes, remainder }
        } else {
            flat
        }
    }

    /// `xy = bx + ay − ab + (x − a)(y − b)`
    #[inline]
    fn of_product(x: Interval, y: Interval, choice: Slopes) -> Self {
        let [a, b] = [x, y].map(|side| match choice {
            Slopes::Secant => Interval::point(side.midpoint()),
            Slopes::Flattest => Interval::point(0.0_f64.max(side.low()).min(side.high())),
        });
        Self { slopes: [b, a], remainder: (x - a) * (y - b) - a * b }
    }

    #[inline]
    fn by_mean_value(function: Function, x: Interval, y: Interval) -> Option<Self> {
        let (a, b) = (Interval::point(x.midpoint()), Interval::point(y.midpoint()));
        let value = function.apply_by_call(x, y);
        let by_x = function.derivative(Operand::X, x, y, value);
        let by_y = function.derivative(Operand::Y, x, y, value);
        if !by_x.is_bounded() || !by_y.is_bounded() {
            return None;
        }
        let (s, t) = (Interval::point(by_x.midpoint()), Interval::point(by_y.midpoint()));
        let at_centre = function.apply_by_call(a, b).range - s * a - t * b;
        Some(Self { slopes: [s, t], remainder: at_centre + (by_x - s) * (x - a) + (by_y - t) * (y - b) })
    }

    /// For a function of the operand `by` alone.
    #[inline]
    fn of_curve(function: Function, by: Operand, [x, y]: [Interval; 2], choice: Slopes) -> Option<Self> {
        let side = if by == Operand::X { x } else { y };
        let operands = |part: Interval| if by == Operand::X { [part, y] } else { [x, part] };
        let value = |part: Interval| function.apply_by_call(operands(part)[0], operands(part)[1]);
        let derivative =
            |part: Interval| function.derivative(by, operands(part)[0], operands(part)[1], value(part));

        let (mut from, last) = (Interval::point(side.low()), Interval::point(side.high()));
        let (first_value, whole) = (value(from).range, derivative(side));
        let slope = match choice {
            Slopes::Flattest if !whole.contains(0.0) => whole.mignitude().copysign(whole.low()),
            _ => (value(last).range.low() - first_value.low()) / side.width(),
        };
        if !whole.is_bounded() || slope.is_nan() {
            return None;
        }
        let slope = Interval::point(slope.max(whole.low()).min(whole.high()));
        let mut start = first_value - slope * from;
        let mut remainder = start;
        for piece in 1..=PIECES {
            let share = f64::from(piece) / f64::from(PIECES);
            let to = (side.low() * (1.0 - share) + side.high() * share).max(from.low()).min(side.high());
            let to = Interval::point(to);
            let (end, rise) = (value(to).range - slope * to, derivative(from.hull(to)) - slope);
            let length = to - from;
            let between = Interval::new(least(start, end, rise, length), -least(-start, -end, -rise, length));
            (remainder, from, start) = (remainder.hull(between), to, end);
        }
        let slopes = if by == Operand::X { [slope, Interval::ZERO] } else { [Interval::ZERO, slope] };
        Some(Self { slopes, remainder })
    }
}

/// A lower bound of a function on a piece of some `length`, from its values at the ends and its derivative.
#[inline(never)]
fn least(start: Interval, end: Interval, rise: Interval, length: Interval) -> f64 {
    if rise.low() >= 0.0 {
        return start.low();
    } else if rise.high() <= 0.0 {
        return end.low();
    } else if !rise.is_bounded() {
        return f64::NEG_INFINITY;
    }
    // It lies above the steepest line down from each end, and so above any mean of those. This mean is level.
    let (down, up) = (Interval::point(rise.low()), Interval::point(rise.high()));
    let weight = Interval::point(rise.high() / (rise.high() - rise.low()));
    let rest = Interval::ONE - weight;
    let tilt = (weight * down + rest * up) * length.hull(Interval::ZERO);
    (weight * start + rest * (end - up * length) + tilt).low()
}
