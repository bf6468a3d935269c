//! What each step promises, on random expressions and on many lanes.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rand::prelude::*;
use swingletree_roots::graph::*;
use swingletree_roots::{Class, Paving, Problem, Solve};

use crate::{common, oracle};

fn expression(rng: &mut StdRng, depth: u32) -> String {
    if depth == 0 {
        return ["x", "y", "x", "y", "0.3", "2"].choose(rng).unwrap().to_string();
    }
    let depths = [depth - 1, rng.random_range(0..depth)];
    let [a, b] = depths.map(|depth| expression(rng, depth));
    match rng.random_range(0..7) {
        0 | 1 => format!("({a} {} {b})", ["+", "-", "*", "*", "/", "^"].choose(rng).unwrap()),
        2 => format!("({a}^{})", [2, 3, 4, 5, -1, -2].choose(rng).unwrap()),
        3 => format!("-({a})"),
        _ => format!("({})", common::FUNCTIONS.choose(rng).unwrap().replace('A', &a).replace('B', &b)),
    }
}

fn load(system: &mut impl Evaluator, region: [Interval; 2]) {
    system.set_side(0, region[0]);
    system.set_side(1, region[1]);
}

/// With `t` enclosing `f(p)`, the point `p` solves `f = t`: no step on a box around it may lose it.
#[test]
fn contraction_and_linearisation_keep_a_planted_root() {
    let rng = &mut StdRng::seed_from_u64(1);
    let (mut trimmed, mut linearised) = (0, 0);
    for _ in 0..6000 {
        let text = expression(rng, 3);
        let sweep = swingletree_roots::SweepOptions { range: "t=0..1", steps: 1.try_into().unwrap() };
        let Ok(problem) = Problem::from_equations(&format!("{text} = t; x*y"), "x=0..1 y=0..1", Some(sweep))
        else {
            continue;
        };
        let mut registers = vec![Interval::ZERO; problem.tape().registers];
        for _ in 0..10 {
            let region =
                [(); 2].map(|()| oracle::interval(rng).intersect(Interval::new(f64::MIN, f64::MAX)).unwrap());
            let point = region.map(|side| Interval::point(oracle::member(rng, side)));
            let mut system = Interpreter::new(problem.tape(), registers.as_mut_slice(), Interval::ZERO);
            load(&mut system, point);
            let value = system.range(0);
            if value.decoration < Decoration::Continuous {
                continue;
            }
            let case = format!("{text} at {point:?} in {region:?}");
            let mut system = Interpreter::new(problem.tape(), registers.as_mut_slice(), value.range);
            load(&mut system, region);
            assert!(system.revise(0) && (0..2).all(|i| point[i].is_within(system.side(i))), "{case}");
            trimmed += usize::from(system.side(0) != region[0]);
            for form in [Form::Derivatives, Form::CentredSlopes] {
                load(&mut system, region);
                let mut change = Interval::ZERO;
                let offset = |i: usize| point[i] - Interval::point(region[i].midpoint());
                let (range, residual) =
                    system.linearise(0, form, |i, slope| change = change + slope * offset(i));
                assert!(!range.is_smooth() || (residual + change).contains(0.0), "{form:?} of {case}");
                linearised += usize::from(range.is_smooth());
            }
        }
    }
    assert!(trimmed > 5000 && linearised > 20_000, "{trimmed} trimmed, {linearised} linearised");
}

#[test]
fn compiled_derivatives_match_the_tape() {
    struct Everything;

    impl System for Everything {
        fn equation<N: Number>(&self, _: usize, x: impl Fn(usize) -> N, _: Interval) -> N {
            let x = x(0);
            (x.sin() * x.exp() - x.ln() / x.sqrt()).atan() + x.cos().abs().pow(x) + (-x).tan().powi(-3) / 2.0
        }
    }

    let text = "atan(sin(x)*exp(x) - ln(x)/sqrt(x)) + abs(cos(x))^x + tan(-x)^-3/2";
    let (problem, mut registers) = (Problem::from_equations(text, "x=0..9", None).unwrap(), Vec::new());
    fn slope(system: &mut impl Evaluator, x: f64) -> Interval {
        let mut slope = Interval::entire();
        system.set_side(0, Interval::point(x));
        system.gradient(0, |_, derivative| slope = derivative);
        slope
    }
    for x in [0.4, 2.0, 5.5] {
        let compiled = slope(&mut Native::<_, 1>::new(&Everything, Interval::ZERO), x);
        let interpreted = slope(&mut problem.evaluator(0, &mut registers), x);
        assert!(compiled.intersect(interpreted).is_some() && compiled.hull(interpreted).width() < 1e-10);
    }
}

struct Team {
    size: usize,
    barrier: Barrier,
    votes: Vec<AtomicBool>,
    memory: Vec<AtomicU64>,
}

struct Member<'a>(&'a Team, usize);

impl Lanes for Member<'_> {
    fn lane(&self) -> usize {
        self.1
    }

    fn size(&self) -> usize {
        self.0.size
    }

    fn sync(&self) {
        self.0.barrier.wait();
    }

    fn any(&self, vote: bool) -> bool {
        self.0.votes[self.1].store(vote, Relaxed);
        self.sync();
        let any = self.0.votes.iter().any(|vote| vote.load(Relaxed));
        self.sync();
        any
    }
}

impl Shared for Team {
    fn get(&self, index: usize) -> f64 {
        f64::from_bits(self.memory[index].load(Relaxed))
    }

    fn set(&self, index: usize, value: f64) {
        self.memory[index].store(value.to_bits(), Relaxed);
    }
}

#[test]
fn any_number_of_lanes_gives_the_same_verdicts() {
    let equations = "y*z + w = 2; x^2 + w/z = 2; sin(x - y) + z = 1; x + y - 3*z + w";
    let problem = Problem::from_equations(equations, "x=-9..9 y=-9..9 z=-9..9 w=-9..9", None).unwrap();
    let verdicts = |member: Member| {
        let (rng, mut registers) = (&mut StdRng::seed_from_u64(2), Vec::new());
        let (mut system, workspace) =
            (problem.evaluator(0, &mut registers), Workspace::new(&member, member.0, 4));
        let attempt = |round: i32| {
            let mut end = || rng.random_range(0.0..4.0) * 0.5_f64.powi(round % 8);
            let region = [(); 4]
                .map(|()| Interval::new(1.0 - end(), 1.0 + end()) + Interval::point((round % 3 / 2).into()));
            let verdict = refine(&workspace, &mut system, |variable| region[variable], Tolerance::default());
            (
                verdict,
                (verdict != Verdict::Excluded).then(|| [0, 1, 2, 3].map(|variable| workspace.side(variable))),
            )
        };
        (0..48).map(attempt).collect::<Vec<_>>()
    };
    let run = |size| {
        let votes = (0..size).map(|_| AtomicBool::default()).collect();
        let memory = (0..workspace_cells(4)).map(|_| AtomicU64::new(u64::MAX)).collect();
        let team = &Team { size, barrier: Barrier::new(size), votes, memory };
        std::thread::scope(|scope| {
            let lanes: Vec<_> =
                (0..size).map(|lane| scope.spawn(move || verdicts(Member(team, lane)))).collect();
            lanes.into_iter().map(|lane| lane.join().unwrap()).collect::<Vec<_>>()
        })
    };
    let alone = run(1).remove(0);
    for verdict in [Verdict::Root, Verdict::Excluded, Verdict::Split(2)] {
        assert!(alone.iter().any(|result| result.0 == verdict), "no {verdict:?}");
    }
    assert!([3, 4, 6].into_iter().flat_map(run).all(|lane| lane == alone));
}

fn settle(equation: &str, proved: &[(f64, f64)], undecided: &[(f64, f64)]) -> swingletree_roots::Roots {
    let problem = Problem::from_equations(equation, "x=-9..9", None).unwrap();
    let regions =
        |ends: &[(f64, f64)]| ends.iter().map(|&(low, high)| vec![Interval::new(low, high)]).collect();
    let paving = Paving { proved: regions(proved), undecided: regions(undecided), pending: Vec::new() };
    problem.settle(0, paving)
}

#[test]
fn overlapping_proofs_are_told_apart() {
    let same = settle("x^2 = 2", &[(1.40, 1.42), (-1.42, -1.41), (1.41, 1.43)], &[]);
    assert_eq!(common::counts(&same), [2, 0, 0, 0]);
    assert!(same.of(Class::Unique)[0][0].high() < 0.0);
    // Each box holds one root, but not the same one.
    let different = settle("sin(x)", &[(-0.1, 1.7), (1.5, 3.2)], &[]);
    for root in [0.0, std::f64::consts::PI] {
        assert_eq!(common::classes_at(&different, &[root]).len(), 1);
    }
}

#[test]
fn undecided_boxes_merge_and_take_in_roots_that_they_touch() {
    let roots = settle(
        "min(x + 2, 0)",
        &[(-2.0, -2.0), (2.0, 2.0)],
        &[(5.0, 6.0), (1.0, 2.0), (6.0, 7.0), (8.5, 12.0)],
    );
    assert_eq!(roots.of(Class::Unique), [[Interval::point(-2.0)]]);
    let expected = [(1.0, 2.0), (5.0, 7.0), (8.5, 9.0)].map(|(low, high)| [Interval::new(low, high)]);
    assert_eq!(roots.of(Class::Undecided), expected);
}

/// Registers that make the interpreter take the path that it takes on a GPU.
struct InLockstep(Vec<Interval>);

impl Registers for InLockstep {
    const IN_LOCKSTEP: bool = true;

    fn read(&self, index: usize) -> Interval {
        self.0[index]
    }

    fn write(&mut self, index: usize, value: Interval) {
        self.0[index] = value;
    }
}

#[test]
fn lanes_in_lockstep_linearise_as_a_lone_one_does() {
    fn linearise(
        system: &mut impl Evaluator,
        region: [Interval; 2],
        form: Form,
    ) -> (Decorated, Vec<Interval>) {
        let mut row = Vec::new();
        load(system, region);
        let (value, residual) = system.linearise(0, form, |_, slope| row.push(slope));
        row.extend(value.is_smooth().then_some(residual));
        (value, row)
    }

    let (rng, mut smooth) = (&mut StdRng::seed_from_u64(3), 0);
    // Exponentials overflow, which gives the products infinite ends.
    let products = ["exp(x)*y", "y*-exp(x)", "(exp(x) - exp(y))*(x - y)", "(x*y)*(exp(x) - exp(y))^2"];
    for round in 0..4000 {
        let text = if round % 2 == 0 { expression(rng, 3) } else { products[round / 2 % 4].to_owned() };
        let Ok(problem) = Problem::from_equations(&format!("{text}; x*y"), "x=0..1 y=0..1", None) else {
            continue;
        };
        let mut registers = Vec::new();
        let mut alone = problem.evaluator(0, &mut registers);
        let shared = InLockstep(vec![Interval::ZERO; problem.tape().registers]);
        let mut together = Interpreter::new(problem.tape(), shared, Interval::ZERO);
        for form in [Form::Derivatives, Form::CentredSlopes].repeat(5) {
            let region =
                [(); 2].map(|()| oracle::interval(rng).intersect(Interval::new(f64::MIN, f64::MAX)).unwrap());
            let expected = linearise(&mut alone, region, form);
            assert_eq!(linearise(&mut together, region, form), expected, "{form:?} of {text} in {region:?}");
            smooth += usize::from(expected.0.is_smooth());
        }
    }
    assert!(smooth > 20_000, "{smooth} were smooth");
}
