//! Decimals that are enclosed when read, and rounded outward when printed.

use std::cmp::Ordering;

use crate::fraction::Fraction;
use crate::graph::Interval;

/// Enough digits to tell any two `f64` apart.
const PRINTED_DIGITS: usize = 17;

/// The exact value `0.digits × 10^exponent`, with no zero at either end of the digits.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Decimal {
    exponent: i64,
    digits: Vec<u8>,
}

impl Decimal {
    const ZERO: Self = Self { exponent: i64::MIN, digits: Vec::new() };

    fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let significant = digits.trim_start_matches('0');
        if significant.is_empty() {
            return Some(Self::ZERO);
        }
        let point = significant.len() as i64 - fraction.len() as i64;
        let exponent = i64::from(exponent.parse::<i32>().ok()?) + point;
        Some(Self { exponent, digits: significant.trim_end_matches('0').into() })
    }

    /// The size of a finite number.
    fn exactly(value: f64) -> Self {
        // No `f64` has more than 767 significant digits, and one of moderate size has far fewer.
        let places = if (1e-20..1e20).contains(&value.abs()) { 120 } else { 767 };
        Self::parse(&format!("{:.places$e}", value.abs())).expect("a finite number prints as a decimal")
    }

    fn round(mut self, digits: usize, away_from_zero: bool) -> Self {
        let is_inexact = self.digits.len() > digits;
        self.digits.truncate(digits);
        let is_raised = is_inexact && away_from_zero;
        while self.digits.pop_if(|digit| *digit == if is_raised { b'9' } else { b'0' }).is_some() {}
        match self.digits.last_mut() {
            Some(last) if is_raised => *last += 1,
            None if is_raised => return Self { exponent: self.exponent + 1, digits: vec![b'1'] },
            _ => {}
        }
        self
    }

    fn print(&self, is_negative: bool) -> String {
        let digits: String = self.digits.iter().copied().map(char::from).collect();
        let (sign, length) = (if is_negative { "-" } else { "" }, digits.len() as i64);
        let zeros = |count: i64| "0".repeat(count as usize);
        match self.exponent {
            _ if length == 0 => "0".into(),
            point @ -4..=0 => format!("{sign}0.{}{digits}", zeros(-point)),
            point @ 1..=17 if point >= length => format!("{sign}{digits}{}", zeros(point - length)),
            point @ 1..=17 => format!("{sign}{}.{}", &digits[..point as usize], &digits[point as usize..]),
            point if length == 1 => format!("{sign}{digits}e{}", point - 1),
            point => format!("{sign}{}.{}e{}", &digits[..1], &digits[1..], point - 1),
        }
    }
}

/// The narrowest interval that holds an unsigned decimal such as `0.1` or `2.5e-3`, or `None` if the
/// text is not one or is too large for an `f64`.
pub fn enclose(text: &str) -> Option<Interval> {
    let nearest = text.parse::<f64>().ok().filter(|value| value.is_finite())?;
    let enclosure = match Decimal::parse(text)?.cmp(&Decimal::exactly(nearest)) {
        Ordering::Less => Interval::new(nearest.next_down(), nearest),
        Ordering::Equal => Interval::point(nearest),
        Ordering::Greater => Interval::new(nearest, nearest.next_up()),
    };
    enclosure.is_bounded().then_some(enclosure)
}

/// The exact value of an unsigned decimal, unless that has too many digits.
pub(crate) fn fraction(text: &str) -> Option<Fraction> {
    let Decimal { exponent, digits } = Decimal::parse(text)?;
    let mantissa: i128 = str::from_utf8(&digits).ok()?.parse().ok()?;
    let shift = exponent - digits.len() as i64;
    let scale = 10_i128.checked_pow(shift.unsigned_abs().try_into().ok()?)?;
    if shift < 0 { Fraction::new(mantissa, scale) } else { Fraction::new(mantissa.checked_mul(scale)?, 1) }
}

fn directed(value: f64, is_upward: bool) -> String {
    if !value.is_finite() {
        return value.to_string();
    }
    let is_negative = value < 0.0;
    Decimal::exactly(value).round(PRINTED_DIGITS, is_upward != is_negative).print(is_negative)
}

/// The largest decimal of 17 digits that is not above `value`. For a finite value it is valid JSON.
pub fn down(value: f64) -> String {
    directed(value, false)
}

/// The smallest decimal of 17 digits that is not below `value`. For a finite value it is valid JSON.
pub fn up(value: f64) -> String {
    directed(value, true)
}

/// The shortest decimal in a bounded interval, as a name for it.
pub(crate) fn shortest(interval: Interval) -> String {
    if interval.contains(0.0) {
        return "0".into();
    }
    let (least, most) = (Decimal::exactly(interval.mignitude()), Decimal::exactly(interval.magnitude()));
    let cut = |digits| Decimal { digits: most.digits.clone(), ..most }.round(digits, false);
    let shortest = (1..PRINTED_DIGITS).map(cut).find(|decimal| *decimal >= least);
    shortest.unwrap_or_else(|| cut(PRINTED_DIGITS)).print(interval.low() < 0.0)
}
