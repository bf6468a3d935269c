//! What each contractor of a network promises, on random systems with a planted root.

use rand::prelude::*;
use swingletree_roots::Problem;
use swingletree_roots::graph::network::{
    Polynomial, Slopes, Space, mark_all, propagate, prove, relax, shave,
};
use swingletree_roots::graph::{Interval, OneLane, Tolerance, Verdict};

use crate::common::{FUNCTIONS, planted};

const VARIABLES: usize = 5;

/// The leaves repeat, so that equations share sums and products.
fn expression(rng: &mut StdRng, depth: u32) -> String {
    if depth == 0 {
        let leaves = ["x0", "x1", "x2", "x3", "x4", "(x0 - x1)", "(x0 - x1 + 0.3*x2)", "(x3*x4)", "0.7"];
        return leaves.choose(rng).unwrap().to_string();
    }
    let [a, b] = [depth - 1, rng.random_range(0..depth)].map(|depth| expression(rng, depth));
    let arithmetic = ["A + B", "A - 2*B", "A*B", "0.1*A - B/3"];
    let form = if rng.random() { arithmetic.choose(rng) } else { FUNCTIONS.choose(rng) };
    format!("({})", form.unwrap().replace('A', &a).replace('B', &b))
}

fn sides(space: &Space<OneLane>) -> Vec<Interval> {
    (0..VARIABLES).map(|variable| space.range(variable)).collect()
}

#[test]
fn no_contractor_loses_a_planted_root() {
    let rng = &mut StdRng::seed_from_u64(1);
    // By the contractors below, and then the proofs.
    let mut gains = [0; 6];
    for _ in 0..1500 {
        let point: Vec<f64> = (0..VARIABLES).map(|_| rng.random_range(-0.3..1.2)).collect();
        let equations: Vec<_> = (0..VARIABLES).map(|i| format!("x{i} + {}", expression(rng, 2))).collect();
        let ranges: Vec<_> = (0..VARIABLES).map(|i| format!("x{i}=-1e9..1e9")).collect();
        let Some(problem) = planted(&equations, &point, &ranges.join(" ")) else { continue };
        for size in [1e-9, 1e-3, 0.1, 1.0, 30.0, 1e8] {
            let mut reach = || size * *[0.0, 0.1, 0.5, 1.0, 1.0, 1.0].choose(rng).unwrap();
            let region: Vec<_> = point.iter().map(|x| Interval::new(x - reach(), x + reach())).collect();
            let case = format!("{equations:?} at {point:?} in {region:?}");
            problem.network().unwrap().with_box(&region, Interval::ZERO, |space| {
                let mut check = |index: usize, contract: &mut dyn FnMut() -> bool| {
                    let before = sides(space);
                    let is_kept =
                        contract() && sides(space).iter().zip(&point).all(|(side, &x)| side.contains(x));
                    assert!(is_kept, "contractor {index} on {case}");
                    gains[index] += usize::from(sides(space) != before);
                };
                mark_all(space);
                check(0, &mut || propagate(space, 0));
                if (0..space.variables()).any(|variable| !space.range(variable).is_bounded()) {
                    return;
                }
                check(1, &mut || shave(space, rng.random_range(0..VARIABLES)).is_some());
                check(2, &mut || relax(space, Slopes::Flattest));
                check(3, &mut || relax(space, Slopes::Secant));
                let mut verdict = Verdict::Excluded;
                check(4, &mut || {
                    verdict = prove(space, Tolerance::default());
                    verdict != Verdict::Excluded
                });
                gains[5] += usize::from(verdict == Verdict::Root);
            });
        }
    }
    assert!(gains.iter().all(|&gains| gains > 200), "{gains:?}");
}

/// No one equation bounds a variable here, so propagation and shaving could not do this.
#[test]
fn a_relaxation_finds_the_extent_of_a_polytope() {
    let text = "a + b + c = d; a - b = e - c; d + e = 2*(a + c); a + c - b = d - 2*b; e + b = a + c; \
                a + b <= 1; a - b <= 1; -a + b <= 1; -a - b <= 1";
    let problem = Problem::from_equations(text, "a=-9..9 b=-9..9 c=-1..1 d=-99..99 e=-99..99", None).unwrap();
    problem.network().unwrap().with_box(&problem.region(), Interval::ZERO, |space| {
        assert!(relax(space, Slopes::Secant));
        for (side, radius) in sides(space).into_iter().zip([1.0, 1.0, 1.0, 2.0, 2.0]) {
            let exact = Interval::new(-radius, radius);
            assert!(exact.is_within(side) && side.is_within(exact.inflate(1e-9)), "{side:?}");
        }
    });
}

#[test]
fn a_polynomial_is_inverted_piece_by_piece() {
    let coefficients = [1.0, 0.0, -3.0, 0.0].map(Interval::point);
    let critical_points = [-1.0, 1.0].map(|point| Interval::point(point).inflate(0.0));
    let cubic = Polynomial::new(&coefficients, &critical_points);
    let is_near = |found: Interval, low, high| {
        Interval::new(low, high).is_within(found) && found.is_within(Interval::new(low - 0.01, high + 0.01))
    };
    assert!(is_near(cubic.range(Interval::new(-1.5, 3.0)), -2.0, 18.0));
    assert!(is_near(cubic.project(Interval::new(-9.0, 9.0), Interval::new(18.0, 52.0)).unwrap(), 3.0, 4.0));
    assert!(is_near(cubic.project(Interval::new(-9.0, 9.0), Interval::point(2.0)).unwrap(), -1.0, 2.0));
    assert_eq!(cubic.project(Interval::new(-9.0, 1.9), Interval::new(2.1, 9.0)), None);
}
