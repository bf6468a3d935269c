//! Sums of products, in 128 bits. They stand for the arithmetic of 64-bit values, over their 32-bit digits.
//!
//! The values that a factor loses are found by bisection, which needs no division and no case for each sign.

use super::common::conclude;
use crate::graph::cells::Cells;
use crate::graph::interval::{Bounds, hull, magnitude, negated};
use crate::graph::lanes::Lanes;
use crate::graph::program::{Kind, Propagator, View};
use crate::graph::space::Space;

/// The host has checked that every sum fits. The steps toward one may wrap.
#[inline(always)]
fn add(a: [i128; 2], b: [i128; 2]) -> [i128; 2] {
    [a[0].wrapping_add(b[0]), a[1].wrapping_add(b[1])]
}

/// The least and the greatest value of `coefficient * a * b`.
#[inline(always)]
fn range(coefficient: i128, a: Bounds, b: Bounds, is_square: bool) -> [i128; 2] {
    let (a, b) = if is_square { (magnitude(a), magnitude(a)) } else { (a, b) };
    let scaled = |by: i64| ((a.0 * by).min(a.1 * by), (a.0 * by).max(a.1 * by));
    let (min, max) = hull(scaled(b.0), scaled(b.1));
    let (min, max) = (coefficient.wrapping_mul(min.into()), coefficient.wrapping_mul(max.into()));
    if coefficient < 0 { [max, min] } else { [min, max] }
}

/// The constant term is number 0, and the coefficients follow.
#[inline(always)]
fn number(space: &Space<'_, impl Cells>, p: &Propagator, index: u32) -> i128 {
    let word = |at: u32| i128::from(space.number(p.constant as u32 + 4 * index + at) as u32) << (32 * at);
    word(0) | word(1) | word(2) | word(3)
}

#[inline(always)]
fn term(space: &Space<'_, impl Cells>, p: &Propagator, index: u32) -> (i128, View, View) {
    let first = p.start + 2 * index;
    (number(space, p, index + 1), space.view_at(first), space.view_at(first + 1))
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let (flag, is_equality) = (space.truth(p.c), p.kind == Kind::POLYNOMIAL_EQUAL);
    // Whether all sums in a range give the relation this truth.
    let is_always = |truth: bool, [least, most]: [i128; 2]| match truth {
        true => most <= 0 && (!is_equality || least == 0),
        false => least > 0 || (is_equality && most < 0),
    };
    let mut sum = [0; 2];
    for index in lanes.strided(0, p.len / 2) {
        let (coefficient, a, b) = term(space, p, index);
        sum = add(sum, range(coefficient, space.bounds(a), space.bounds(b), a == b));
    }
    let sum = add(lanes.reduce(sum, add), [number(space, p, 0); 2]);
    if is_always(true, sum) || is_always(false, sum) {
        return conclude(space, p, is_always(true, sum));
    }
    let Some(flag) = flag.filter(|&flag| p.mode.binds(flag)) else { return flag.is_some() };

    for index in lanes.strided(0, p.len / 2) {
        let (coefficient, a, b) = term(space, p, index);
        // If the term has been narrowed since, this only overstates the range of the others.
        let own = range(coefficient, space.bounds(a), space.bounds(b), a == b);
        let others = [sum[0].wrapping_sub(own[0]), sum[1].wrapping_sub(own[1])];
        // Each bound of each factor, as a lower bound. In a linear term, `b` is constant.
        for side in 0..if b.variable() == 0 { 2 } else { 4 } {
            let ((factor, other), is_upper) = (if side < 2 { (a, b) } else { (b, a) }, side % 2 == 1);
            let view = if is_upper { -factor } else { factor };
            let ((min, max), other) = (space.bounds(view), space.bounds(other));
            let (mut removed, mut kept, mut tried) = (min - 1, max + 1, min);
            while kept - removed > 1 {
                let values = if is_upper { negated((min, tried)) } else { (min, tried) };
                if is_always(!flag, add(others, range(coefficient, values, other, a == b))) {
                    removed = tried;
                } else {
                    kept = tried;
                }
                tried = (removed + kept) >> 1;
            }
            space.at_least(view, removed + 1);
        }
    }
    false
}
