//! Orders of growth, which tell a function's sign far out, where intervals would only give `∞ − ∞`.
//!
//! With `M ≥ T`, the function `M² − 3M` is `M²` times a number in `[1 − 3/T, 1]`.

use crate::graph::{Interval, Operation};

/// A value that lies in `M^order × factor`, for each `M` of some scale.
#[derive(Clone, Copy)]
pub(super) struct Growth {
    order: f64,
    factor: Interval,
}

impl Growth {
    /// Orders are multiples of 2⁻¹⁶ up to this size, so that their sums are exact.
    const MOST_ORDER: f64 = 65536.0;

    pub(super) fn plain(factor: Interval) -> Self {
        Self { order: 0.0, factor }
    }

    pub(super) fn linear(factor: Interval) -> Self {
        Self { order: 1.0, factor }
    }

    /// It has the value's sign.
    pub(super) fn factor(self) -> Interval {
        self.factor
    }

    /// Its factor as a value of another order.
    fn at_order(self, order: f64, scale: Interval) -> Interval {
        if order == self.order {
            return self.factor;
        }
        self.factor * scale.pow(Interval::point(self.order - order)).unwrap_or(Interval::NON_NEGATIVE)
    }

    pub(super) fn apply(operation: Operation, x: Self, y: Self, scale: Interval) -> Self {
        let of_order = |order: f64| Self { order, factor: operation.apply(x.factor, y.factor).range };
        let is_large = x.order > 0.0 && x.factor.low() > 0.0;
        let result = match operation {
            Operation::Add | Operation::Sub | Operation::Max => {
                let order = x.order.max(y.order);
                Self {
                    order,
                    factor: operation.apply(x.at_order(order, scale), y.at_order(order, scale)).range,
                }
            }
            Operation::Neg | Operation::Abs => of_order(x.order),
            Operation::Mul => of_order(x.order + y.order),
            Operation::Div => of_order(x.order - y.order),
            Operation::Powi(exponent) => of_order(x.order * f64::from(exponent)),
            Operation::Sqrt => of_order(x.order / 2.0),
            // eˣ > x¹⁶ / 16!
            Operation::Exp if is_large => Self {
                order: 16.0 * x.order,
                factor: x.factor.powi(16) * Interval::new(4e-14, f64::INFINITY),
            },
            // 0 ≤ ln x < √x
            Operation::Ln if is_large && x.at_order(0.0, scale).low() >= 1.0 => {
                let root = Operation::Sqrt.apply(x.factor, x.factor).range;
                Self { order: x.order / 2.0, factor: root.hull(Interval::ZERO) }
            }
            _ => Self::plain(operation.apply(x.at_order(0.0, scale), y.at_order(0.0, scale)).range),
        };
        let is_exact =
            result.order.abs() <= Self::MOST_ORDER && (result.order * Self::MOST_ORDER).fract() == 0.0;
        if is_exact { result } else { Self::plain(Interval::entire()) }
    }
}
