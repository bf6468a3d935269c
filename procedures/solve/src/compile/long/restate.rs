//! Rules over long values, in terms of sums, products and elements of their digits.
//!
//! The rule's own operands determine every new variable, so no solution is repeated.

use super::digits::{Digits, ONE};
use super::radix::Radix;
use crate::compile::rule::{Condition, Rule};
use crate::domain::Domain;
use crate::graph::program::Kind;
use crate::operand::Operand;

const ZERO: Operand = Operand::constant(0);

fn is_at_most(digits: &mut Digits<'_>, a: Operand, b: Operand) -> Operand {
    digits.flag(|digits, condition| digits.at_most(a, b, condition))
}

fn is_any(digits: &mut Digits<'_>, literals: Vec<Operand>) -> Operand {
    digits.flag(|digits, condition| digits.add(Rule::Clause { literals, condition }))
}

fn require_any(digits: &mut Digits<'_>, literals: Vec<Operand>) {
    digits.add(Rule::Clause { literals, condition: Condition::ALWAYS });
}

fn magnitude(digits: &Digits<'_>, operand: Operand) -> i64 {
    let (min, max) = digits.bounds(operand);
    max.max(-min)
}

/// It is in the set unless it is in a gap.
pub(super) fn member(digits: &mut Digits<'_>, item: Operand, set: &Domain, condition: Condition) {
    let ((min, max), mut gaps) = (digits.bounds(item), set.complement());
    gaps.clamp(min, max);
    let mut is_in_gap = |&(first, last): &(i64, i64)| {
        let sides = [(Operand::constant(first), item), (item, Operand::constant(last))];
        let is_outside = sides.map(|(a, b)| is_at_most(digits, a, b).not());
        is_any(digits, is_outside.into()).not()
    };
    let literals = gaps.ranges().iter().map(&mut is_in_gap).collect();
    digits.add(Rule::Clause { literals, condition: condition.opposite() });
}

pub(super) fn maximum(digits: &mut Digits<'_>, items: &[Operand], result: Operand) {
    items.iter().for_each(|&item| digits.at_most(item, result, Condition::ALWAYS));
    let is_reached = items.iter().map(|&item| is_at_most(digits, result, item)).collect();
    require_any(digits, is_reached);
}

/// An element for each digit, in one radix.
pub(super) fn element(digits: &mut Digits<'_>, index: Operand, items: &[Operand], result: Operand) {
    // Bounding has confined a variable index to the list, so a long one is a constant outside it.
    if digits.is_long(index) {
        return require_any(digits, Vec::new());
    }
    let bounds = items.iter().map(|&item| digits.bounds(item));
    let radix = Radix::covering(bounds.fold(digits.bounds(result), |a, b| (a.0.min(b.0), a.1.max(b.1))));
    let items: Vec<_> = items.iter().map(|&item| digits.in_radix(item, radix)).collect();
    for (digit, result) in digits.in_radix(result, radix).into_iter().enumerate() {
        digits.add(Rule::Element { index, items: items.iter().map(|item| item[digit]).collect(), result });
    }
}

/// An element for each column.
pub(super) fn table(digits: &mut Digits<'_>, items: &[Operand], rows: &[i64]) {
    let mut rows: Vec<_> = rows.chunks(items.len()).collect();
    rows.sort_unstable();
    rows.dedup();
    let index = digits.variable(1, rows.len() as i64);
    for (column, &item) in items.iter().enumerate() {
        element(
            digits,
            index,
            &rows.iter().map(|row| Operand::constant(row[column])).collect::<Vec<_>>(),
            item,
        );
    }
}

pub(super) fn arithmetic(digits: &mut Digits<'_>, kind: Kind, [a, b, c]: [Operand; 3]) {
    match kind {
        Kind::TIMES => digits.relate(&[(1, a, b), (-1, c, ONE)], true, 0, Condition::ALWAYS),
        Kind::DIVIDE => {
            let most = magnitude(digits, a).min(magnitude(digits, b));
            let remainder = digits.variable(-most, most);
            divide(digits, [a, b], c, remainder);
        }
        Kind::REMAINDER => {
            // Propagation over the divisor's digits could not find this bound.
            let (min, max) = digits.bounds(b);
            let most = magnitude(digits, a) / min.max(-max).max(1);
            let quotient = digits.variable(-most, most);
            divide(digits, [a, b], quotient, c);
        }
        _ => power(digits, [a, b, c]),
    }
}

/// The remainder has the sign of the dividend, and less magnitude than the divisor.
fn divide(digits: &mut Digits<'_>, [dividend, divisor]: [Operand; 2], quotient: Operand, remainder: Operand) {
    digits.relate(
        &[(1, quotient, divisor), (1, remainder, ONE), (-1, dividend, ONE)],
        true,
        0,
        Condition::ALWAYS,
    );
    for (dividend, remainder) in [(dividend, remainder), (-dividend, -remainder)] {
        let signs = vec![is_at_most(digits, ONE, dividend), is_at_most(digits, remainder, ZERO)];
        require_any(digits, signs);
        let is_below = [divisor, -divisor].map(|divisor| is_at_most(digits, divisor, remainder).not());
        require_any(digits, is_below.into());
    }
}

/// By squaring, for each bit of the exponent.
fn power(digits: &mut Digits<'_>, [mut base, mut exponent, result]: [Operand; 3]) {
    /// From here on, only the powers of 0 and ±1 fit, and only the exponent's parity matters to those.
    const LARGE: i64 = 64;
    let choice = |digits: &mut Digits<'_>, flag: Operand, items: [Operand; 2], (min, max)| {
        let chosen = digits.variable(min, max);
        element(digits, flag.plus(1), &items, chosen);
        chosen
    };
    let (least, most) = digits.bounds(exponent);
    if least < 0 || most >= LARGE {
        let (half, parity) =
            (digits.variable(least.div_euclid(2), most.div_euclid(2)), digits.variable(0, 1));
        digits.relate(&[(2, half, ONE), (1, parity, ONE), (-1, exponent, ONE)], true, 0, Condition::ALWAYS);
        // A negative exponent acts as a large one, on 0 in the place of any base but ±1.
        let is_natural = is_at_most(digits, ZERO, exponent);
        let is_zero = digits.flag(|digits, condition| digits.equal(base, ZERO, condition));
        require_any(digits, vec![is_natural, is_zero.not()]);
        let is_small =
            digits.flag(|digits, condition| member(digits, base, &Domain::range(-1, 1), condition));
        let (keeps_base, (min, max)) = (is_any(digits, vec![is_natural, is_small]), digits.bounds(base));
        base = choice(digits, keeps_base, [ZERO, base], (min.min(0), max.max(0)));
        let is_large = is_at_most(digits, Operand::constant(LARGE), exponent);
        let is_replaced = is_any(digits, vec![is_natural.not(), is_large]);
        exponent = choice(digits, is_replaced, [exponent, parity.plus(LARGE)], (0, LARGE + 1));
    }
    let (least, most) = digits.bounds(exponent);
    let bit =
        |place: u32| if least == most { Operand::constant(most >> place & 1) } else { digits.variable(0, 1) };
    let bits: Vec<_> = (0..i64::BITS - most.leading_zeros()).map(bit).collect();
    let places = (0..).zip(&bits).map(|(place, &bit)| (1 << place, bit, ONE));
    digits.relate(&places.chain([(-1, exponent, ONE)]).collect::<Vec<_>>(), true, 0, Condition::ALWAYS);

    // No power on the way is larger than the result.
    let limit = magnitude(digits, result).max(1);
    let times = |digits: &mut Digits<'_>, a: Operand, b: Operand| {
        if a == ONE || b == ONE {
            return if a == ONE { b } else { a };
        }
        let most = magnitude(digits, a).saturating_mul(magnitude(digits, b)).min(limit);
        let product = digits.variable(if a == b { 0 } else { -most }, most);
        arithmetic(digits, Kind::TIMES, [a, b, product]);
        product
    };
    let ((min, max), mut power) = (digits.bounds(base), ONE);
    for &bit in bits.iter().rev() {
        let factor = match bit.value() {
            Some(bit) => [ONE, base][bit as usize],
            None => choice(digits, bit, [ONE, base], (min.min(1), max.max(1))),
        };
        let square = times(digits, power, power);
        power = times(digits, square, factor);
    }
    digits.equal(power, result, Condition::ALWAYS);
}
