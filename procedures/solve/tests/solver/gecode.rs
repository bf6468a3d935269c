//! Seeded random models against another solver. Brute force relies on our own reader and checker, so only
//! this finds a builtin whose meaning we have got wrong.
//!
//! Both solvers must finish every model, with the same solutions. What Gecode 6.2 cannot judge is named in
//! [`known_difference`] and beside `fzn_cumulative`, and is never generated.

use std::collections::HashSet;
use std::io::Write;
use std::iter::repeat_with;
use std::process::Command;

use swingletree::{Backend, Runtime};

use crate::support::random::{BUILTINS, Call, Generator, mixture, seeds};
use crate::support::{runtime, solve_on};

fn is_variable(argument: &str) -> bool {
    argument.starts_with('x')
}

/// The items of an array, or a single argument as it is.
fn items(argument: &str) -> impl Iterator<Item = &str> {
    argument.split(['[', ',', ']']).filter(|item| !item.is_empty())
}

/// Why Gecode's answer to a constraint is no guide, if it is not.
fn known_difference(call: &Call) -> Option<&'static str> {
    let argument = |position: usize| call.arguments[position].as_str();
    let (mut all, mut seen) = (call.arguments.iter().flat_map(|argument| items(argument)), HashSet::new());
    let repeats_a_variable = all.any(|item| is_variable(item) && !seen.insert(item));
    Some(match (call.name, call.suffix) {
        ("int_plus" | "bool2int", "_reif" | "_imp") => "it has no reified form of these",
        ("int_lin_eq" | "int_lin_ne" | "int_lin_le", _) if is_variable(argument(2)) => {
            "it takes only a constant on the right"
        }
        ("int_pow", _) if argument(1).parse::<u32>().is_err() => {
            "it takes only a constant exponent from 0 up"
        }
        ("array_int_maximum" | "array_int_minimum", _) if argument(1) == "[]" => "it refuses an empty array",
        ("fzn_cumulative", _) if argument(1).contains('-') || argument(2).contains('-') => {
            "it refuses a negative amount"
        }
        ("bool_clause", "_imp") => "it takes this for `bool_clause_reif`, and so loses solutions",
        ("swingletree_table_int" | "int_div" | "int_mod", _) if repeats_a_variable => {
            "it can accept wrong solutions if a variable occurs twice"
        }
        _ => return None,
    })
}

/// Constraints that keep each item of an array at or above `least`.
fn at_least(least: i32, array: &str) -> String {
    items(array).map(|item| format!("constraint int_le({least}, {item});\n")).collect()
}

/// The same constraint, as Gecode spells it.
fn translated(mut call: Call) -> Call {
    call.name = match call.name {
        "fzn_all_different_int" => "all_different_int",
        "swingletree_table_int" => "gecode_table_int",
        "fzn_cumulative" => "cumulatives",
        "int_pow" => "gecode_int_pow",
        "bool_not" if !call.suffix.is_empty() => "bool_ne",
        name => name,
    };
    // Its connectives always take their result, and have no `_reif` in their name.
    let operands = match call.name {
        "bool_and" | "bool_or" | "bool_xor" => 2,
        "array_bool_and" | "array_bool_or" | "array_bool_xor" => 1,
        _ => return call,
    };
    if call.arguments.len() == operands {
        call.arguments.push("true".into());
    }
    call.suffix = call.suffix.trim_start_matches("_reif");
    call
}

/// The solutions of a complete search, each as its sorted lines.
fn solutions(output: &str) -> Option<Vec<Vec<&str>>> {
    let mut solutions: Vec<Vec<_>> =
        output.split("----------\n").map(|part| part.lines().collect()).collect();
    let is_complete = matches!(solutions.pop()?[..], ["==========" | "=====UNSATISFIABLE====="]);
    solutions.iter_mut().for_each(|lines| lines.sort_unstable());
    solutions.sort_unstable();
    is_complete.then_some(solutions)
}

/// All that Gecode prints, its errors included.
fn gecode(text: &str) -> String {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    let output = Command::new("fzn-gecode").arg("-a").arg(file.path()).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// Compares the two on a model with these builtins, and says whether it has a solution.
fn compare(runtime: &mut Runtime, seed: u64, builtins: &[usize]) -> bool {
    // Gecode refuses a model in which a sum or a product may leave 32 bits.
    let is_small = |generator: &Generator| generator.domains.concat().iter().all(|value| value.abs() <= 64);
    let mut generator = (seed << 8..).map(Generator::new).find(is_small).unwrap();
    let (mut ours, mut theirs) = (generator.declarations(), generator.declarations());
    for &builtin in builtins {
        let mut calls = repeat_with(|| generator.call(builtin)).take(10_000);
        let call = calls.find(|call| known_difference(call).is_none()).expect("some form can be compared");
        if let ("fzn_cumulative", [_, durations, demands, _]) = (call.name, &call.arguments[..]) {
            // MiniZinc ignores a task that takes no time, but Gecode may need room for it.
            ours += &at_least(1, durations);
            theirs += &at_least(1, durations);
            // Gecode takes it for granted that no demand is negative.
            theirs += &at_least(0, demands);
        }
        ours += &call.to_string();
        theirs += &translated(call).to_string();
    }
    ours += &generator.solve_item("satisfy");
    let found = solve_on(runtime, &ours, "-a").unwrap_or_else(|error| panic!("seed {seed}: {error}\n{ours}"));
    let found = solutions(&found).unwrap_or_else(|| panic!("seed {seed}: we printed {found}\n{ours}"));
    let expected = gecode(&(theirs + "solve satisfy;"));
    let expected =
        solutions(&expected).unwrap_or_else(|| panic!("seed {seed}: Gecode printed {expected}\n{ours}"));
    assert!(
        found == expected,
        "seed {seed}: {} solutions, and Gecode has {}\n{ours}",
        found.len(),
        expected.len()
    );
    !found.is_empty()
}

#[test]
#[ignore = "needs fzn-gecode"]
fn each_builtin_has_the_solutions_of_gecode() {
    let mut runtime = runtime(Backend::Cpu, |options| options.threads = Some(2));
    for builtin in 0..BUILTINS {
        let satisfiable =
            seeds(12).filter(|seed| compare(&mut runtime, seed * 64 + builtin as u64, &[builtin]));
        assert!(satisfiable.count() > 0, "builtin {builtin} was never satisfiable");
    }
}

#[test]
#[ignore = "needs fzn-gecode"]
fn builtins_together_have_the_solutions_of_gecode() {
    let mut runtime = runtime(Backend::Cpu, |options| options.threads = Some(2));
    let satisfiable = seeds(200).filter(|&seed| compare(&mut runtime, seed, &mixture(seed).0));
    assert!(satisfiable.count() > 20);
}
