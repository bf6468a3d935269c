//! Searches on the CPU, and ways to look at their answers.
#![allow(dead_code, reason = "each test file uses a part")]

use std::cell::RefCell;

use swingletree::{Backend, Options, Runtime};
use swingletree_roots::graph::{Decoration, Evaluator, Interval};
use swingletree_roots::{Class, Problem, Region, Roots, Settings, Solve};

pub fn runtime(backend: Backend) -> Runtime {
    let mut options = Options::on(backend);
    options.threads = Some(2);
    Runtime::with(options).unwrap()
}

pub fn solve_step(problem: &Problem, step: u32) -> Roots {
    thread_local!(static CPU: RefCell<Runtime> = RefCell::new(runtime(Backend::Cpu)));
    let batch = CPU
        .with_borrow_mut(|cpu| {
            problem.search(cpu, swingletree_roots::Start::Steps(step..step + 1), &Settings::default())
        })
        .unwrap();
    problem.settle(step, batch.paving(step))
}

pub fn solve_problem(problem: &Problem) -> Roots {
    solve_step(problem, 0)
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

/// Broyden's tridiagonal system as a file, with the ends of each variable's `range`.
pub fn broyden(n: usize, range: &str) -> String {
    format!(
        "Variables x[{n}] in [{range}];
         Constraints
           (3 - 2*x(1))*x(1) - 2*x(2) + 1 = 0;
           for i = 2:{n} - 1; (3 - 2*x(i))*x(i) - x(i-1) - 2*x(i+1) + 1 = 0; end
           (3 - 2*x({n}))*x({n}) - x({n} - 1) + 1 = 0;
         end"
    )
}

/// Every function and operator, of the operands `A` and `B`.
pub const FUNCTIONS: [&str; 30] = [
    "abs(A)",
    "acos(A)",
    "acosh(1 + A)",
    "asin(A)",
    "asinh(A)",
    "atan(A)",
    "atan2(A, B)",
    "atanh(A)",
    "ceil(A)",
    "chi(A - 0.5, B, -B)",
    "cos(A)",
    "cosh(A)",
    "exp(A)",
    "floor(3*A)",
    "ln(A)",
    "max(A, B^2)",
    "min(A, 0.5, -B)",
    "pow(A, B)",
    "saw(A)",
    "sign(A - 0.5)",
    "sin(3*A)",
    "sinh(A)",
    "sqrt(A)",
    "tan(A)",
    "tanh(A)",
    "A/(2 + B)",
    "A*B",
    "A^3 - 2*A^2 + A",
    "A*(1 - A*(A^2 + 0.3))",
    "A^-2",
];

/// The system in which each function equals its value at `point`, if all have one. Its variables are `x0`, `x1`, ….
pub fn planted(functions: &[String], point: &[f64], ranges: &str) -> Option<Problem> {
    let unset = Problem::from_equations(&functions.join(";"), ranges, None).ok()?;
    let mut registers = Vec::new();
    let mut system = unset.evaluator(0, &mut registers);
    point.iter().enumerate().for_each(|(variable, &x)| system.set_side(variable, Interval::point(x)));
    let equation = |(index, function): (usize, &String)| {
        let value = system.range(index);
        let [low, high] = [value.range.low(), value.range.high()].map(f64::to_bits);
        let is_defined = value.decoration >= Decoration::Continuous && value.range.is_bounded();
        is_defined.then(|| format!("{function} = [#{low:x}, #{high:x}]"))
    };
    let equations: Vec<_> = functions.iter().enumerate().map(equation).collect::<Option<_>>()?;
    Some(Problem::from_equations(&equations.join(";"), ranges, None).unwrap())
}

/// Makes each function of a runtime a test on each back end.
#[macro_export]
macro_rules! on_every_backend {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use swingletree::Backend;

            #[test]
            fn cpu() {
                super::$test(&mut $crate::common::runtime(Backend::Cpu));
            }

            #[test]
            fn sim() {
                super::$test(&mut $crate::common::runtime(Backend::Sim));
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn cuda() {
                super::$test(&mut $crate::common::runtime(Backend::Cuda));
            }
        }
    )*};
}
