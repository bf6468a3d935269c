//! Formulas too large for brute force, whose counts have a closed form.

use crate::{count, dimacs, read};
use num_bigint::BigUint;
use swingletree_count::Count;

fn assert_count(text: &str, expected: BigUint) {
    assert_eq!(count(&read(text)).count, Count::Exact(expected));
}

fn power(base: u32, exponent: i32) -> BigUint {
    BigUint::from(base).pow(exponent as u32)
}

#[test]
fn a_path_has_a_fibonacci_number_of_covers() {
    for length in [2, 75, 76, 77, 78, 89, 90, 5000] {
        let clauses: Vec<_> = (1..length).map(|variable| vec![variable, variable + 1]).collect();
        let (_, expected) = (0..length).fold((power(1, 0), power(1, 0)), |(a, b), _| (b.clone(), a + b));
        assert_count(&dimacs(length as usize, &clauses), expected);
    }
}

#[test]
fn a_star_joins_thousands_of_tables() {
    let clauses: Vec<_> = (2..=3001).map(|leaf| vec![1, leaf]).collect();
    assert_count(&dimacs(3001, &clauses), power(2, 3000) + 1u8);
}

#[test]
fn components_multiply() {
    let clauses: Vec<_> = (1..=2000).map(|pair| vec![2 * pair - 1, 2 * pair]).collect();
    assert_count(&dimacs(4000, &clauses), power(3, 2000));
}

#[test]
fn long_clauses_are_no_obstacle() {
    let clauses = [(1..=1000).collect(), (1..=1000).map(|variable| -variable).collect()];
    assert_count(&dimacs(1000, &clauses), power(2, 1000) - 2u8);
}

#[test]
fn a_long_clause_may_mix_shown_and_hidden_variables() {
    // Hidden variable 10 + i may hold only if the shown i and i + 1 do.
    let mut clauses: Vec<_> = (1..10).flat_map(|i| [vec![-10 - i, i], vec![-10 - i, i + 1]]).collect();
    clauses.push((11..=69).collect());
    let shown: String = (1..=10).chain(20..=69).map(|variable| format!("{variable} ")).collect();
    let without_two_in_a_row = 144u32;
    assert_count(&format!("{}c p show {shown}0", dimacs(69, &clauses)), power(2, 60) - without_two_in_a_row);
}

#[test]
fn a_clique_wider_than_any_table_is_split() {
    let at_most_one: Vec<_> =
        (1..=60).flat_map(|one| (1..one).map(move |other| vec![-one, -other])).collect();
    assert_count(&dimacs(60, &at_most_one), 61u8.into());
}

#[test]
fn independent_sets_of_a_grid() {
    // OEIS A006506.
    let cell = |row: i32, column: i32| -(12 * row + column + 1);
    let pairs = (0..12).flat_map(|a| {
        (0..11).flat_map(move |b| [[cell(a, b), cell(a, b + 1)], [cell(b, a), cell(b + 1, a)]])
    });
    assert_count(
        &dimacs(144, &pairs.map(Vec::from).collect::<Vec<_>>()),
        "162481813349792588536582997".parse().unwrap(),
    );
}
