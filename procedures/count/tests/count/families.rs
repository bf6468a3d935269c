//! Formulas too large for brute force, whose counts have a closed form.

use crate::{GRID_12, answer, count, dimacs, grid, read};
use num_bigint::BigUint;
use swingletree::{Backend, Runtime};
use swingletree_count::{Count, Options, Plan};

on_every_executor!(
    a_path_has_a_fibonacci_number_of_covers,
    a_star_joins_thousands_of_tables,
    components_multiply,
    long_clauses_are_no_obstacle,
    a_long_clause_may_mix_projected_and_existential_variables,
    a_clique_wider_than_any_table_is_split,
    independent_sets_of_a_grid,
);

/// The simulator is slow, so it gets a smaller member of the family.
fn size(runtime: &Runtime, full: i32) -> i32 {
    if runtime.backend() == Backend::Sim { full / 10 } else { full }
}

fn assert_count(runtime: &mut Runtime, text: &str, expected: BigUint) {
    assert_eq!(count(&read(text), runtime).count, Count::Exact(expected));
}

fn power(base: u32, exponent: i32) -> BigUint {
    BigUint::from(base).pow(exponent as u32)
}

fn a_path_has_a_fibonacci_number_of_covers(runtime: &mut Runtime) {
    for length in [2, 75, 76, 77, 78, 89, 90, size(runtime, 5000)] {
        let clauses: Vec<_> = (1..length).map(|variable| vec![variable, variable + 1]).collect();
        let (_, expected) = (0..length).fold((power(1, 0), power(1, 0)), |(a, b), _| (b.clone(), a + b));
        assert_count(runtime, &dimacs(length as usize, &clauses), expected);
    }
}

fn a_star_joins_thousands_of_tables(runtime: &mut Runtime) {
    let leaves = size(runtime, 3000);
    let clauses: Vec<_> = (2..=leaves + 1).map(|leaf| vec![1, leaf]).collect();
    assert_count(runtime, &dimacs(leaves as usize + 1, &clauses), power(2, leaves) + 1u8);
}

fn components_multiply(runtime: &mut Runtime) {
    let pairs = size(runtime, 2000);
    let clauses: Vec<_> = (1..=pairs).map(|pair| vec![2 * pair - 1, 2 * pair]).collect();
    assert_count(runtime, &dimacs(2 * pairs as usize, &clauses), power(3, pairs));
}

fn long_clauses_are_no_obstacle(runtime: &mut Runtime) {
    let length = size(runtime, 1000);
    let clauses = [(1..=length).collect(), (1..=length).map(|variable| -variable).collect()];
    assert_count(runtime, &dimacs(length as usize, &clauses), power(2, length) - 2u8);
}

fn a_long_clause_may_mix_projected_and_existential_variables(runtime: &mut Runtime) {
    // Existential variable 10 + i may hold only if the projected i and i + 1 do.
    let mut clauses: Vec<_> = (1..10).flat_map(|i| [vec![-10 - i, i], vec![-10 - i, i + 1]]).collect();
    clauses.push((11..=69).collect());
    let projected: String = (1..=10).chain(20..=69).map(|variable| format!("{variable} ")).collect();
    let without_two_in_a_row = 144u32;
    assert_count(
        runtime,
        &format!("{}c p show {projected}0", dimacs(69, &clauses)),
        power(2, 60) - without_two_in_a_row,
    );
}

fn a_clique_wider_than_any_table_is_split(runtime: &mut Runtime) {
    let at_most_one: Vec<_> =
        (1..=60).flat_map(|one| (1..one).map(move |other| vec![-one, -other])).collect();
    // A plan for a GPU would keep tables that take the simulator a minute.
    let options = Options::on(runtime.backend(), runtime.memory_limit());
    let plan = Plan::new(&read(&dimacs(60, &at_most_one)), &options).unwrap();
    assert_eq!(answer(&plan, runtime).count.to_string(), "61");
}

fn independent_sets_of_a_grid(runtime: &mut Runtime) {
    assert_eq!(count(&grid(12), runtime).count.to_string(), GRID_12);
}
