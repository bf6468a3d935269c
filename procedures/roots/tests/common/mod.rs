//! A plain sequential search, as a reference for the steps.
#![allow(dead_code, reason = "each test file uses a part")]

use std::cell::Cell;

use swingletree_roots::graph::*;
use swingletree_roots::{Class, Findings, Limits, Problem, Region, Roots};

/// How much a search had to do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    pub contractions: u64,
    pub newtons: u64,
    pub depth: u32,
}

pub fn search(
    system: &mut impl Evaluator,
    region: Region,
    tolerance: Tolerance,
    limits: Limits,
) -> (Findings, Effort) {
    if region.len() == 1 {
        search_line(system, region[0], tolerance, limits)
    } else {
        search_box(system, region, tolerance, limits)
    }
}

fn is_full(findings: &Findings, limits: Limits) -> bool {
    limits.are_reached(1, findings.proved.len() as u64, findings.undecided.len() as u64)
}

fn search_line(
    system: &mut impl Evaluator,
    range: Interval,
    tolerance: Tolerance,
    limits: Limits,
) -> (Findings, Effort) {
    let (mut findings, mut effort) = (Findings::default(), Effort::default());
    let mut waiting = vec![(Candidate::new(range, 0), 1)];
    while let Some((candidate, depth)) = waiting.pop_if(|_| !is_full(&findings, limits)) {
        (effort.newtons, effort.depth) = (effort.newtons + 1, effort.depth.max(depth));
        match candidate.step(system, tolerance) {
            Step::Excluded => {}
            Step::Root(root) => findings.proved.push(vec![root]),
            Step::Undecided(range) => findings.undecided.push(vec![range]),
            Step::Continue(first, second) => {
                waiting.extend(second.into_iter().chain([first]).map(|c| (c, depth + 1)))
            }
        }
    }
    findings.pending = waiting.iter().map(|(candidate, _)| vec![candidate.range]).collect();
    (findings, effort)
}

pub fn search_box(
    system: &mut impl Evaluator,
    region: Region,
    tolerance: Tolerance,
    limits: Limits,
) -> (Findings, Effort) {
    let (mut findings, mut effort, n) = (Findings::default(), Effort::default(), region.len());
    let memory = vec![Cell::new(f64::NAN); workspace_cells(n)];
    let workspace = Workspace::new(&OneLane, memory.as_slice(), n);
    let mut waiting = vec![(region, 1)];
    while let Some((mut region, depth)) = waiting.pop_if(|_| !is_full(&findings, limits)) {
        (effort.contractions, effort.depth) = (effort.contractions + 1, effort.depth.max(depth));
        match contract(system, &mut region, tolerance) {
            Contraction::Excluded => continue,
            Contraction::Shrunk => {
                waiting.push((region, depth + 1));
                continue;
            }
            Contraction::Settled => effort.newtons += 1,
        }
        let verdict = workspace.refine(system, |variable| region[variable], tolerance);
        let region: Region = (0..n).map(|variable| workspace.side(variable)).collect();
        match verdict {
            Verdict::Excluded => {}
            Verdict::Root => findings.proved.push(region),
            Verdict::Undecided => findings.undecided.push(region),
            Verdict::Split(variable) => waiting.extend(region[variable].bisect().map(|side| {
                let mut part = region.clone();
                part[variable] = side;
                (part, depth + 2)
            })),
        }
    }
    findings.pending = waiting.into_iter().map(|(region, _)| region).collect();
    (findings, effort)
}

pub fn solve_step(problem: &Problem, step: u32, tolerance: Tolerance, limits: Limits) -> (Roots, Effort) {
    let mut registers = Vec::new();
    let mut system = problem.evaluator(step, &mut registers);
    let (findings, effort) = search(&mut system, problem.region(), tolerance, limits);
    (findings.settle(problem.variables(), &mut system), effort)
}

pub fn solve_problem(problem: &Problem) -> Roots {
    solve_step(problem, 0, Tolerance::default(), Limits::default()).0
}

pub fn solve(equations: &str, ranges: &str) -> Roots {
    solve_problem(&Problem::from_equations(equations, ranges, None).unwrap())
}

/// The number of unique, boundary, undecided and pending boxes.
pub fn counts(roots: &Roots) -> [usize; 4] {
    Class::ALL.map(|class| roots.of(class).len())
}

/// The classes of the boxes that hold `point`.
pub fn classes_at(roots: &Roots, point: &[f64]) -> Vec<Class> {
    let holds = |region: &Region| region.iter().zip(point).all(|(side, x)| side.contains(*x));
    roots.iter().filter(|(_, region)| holds(region)).map(|(class, _)| class).collect()
}
