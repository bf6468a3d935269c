//! Formulas too large for brute force, whose counts have a closed form.

use crate::{GRID_12, answer, at_most_one, count, dimacs, grid, read};
use num_bigint::BigUint;
use rand::{SeedableRng, rngs::StdRng, seq::SliceRandom};
use swingletree::{Backend, Runtime};
use swingletree_count::{Count, Options, Plan};

on_every_executor!(
    a_path_has_a_fibonacci_number_of_covers,
    a_star_joins_thousands_of_tables,
    components_multiply,
    long_clauses_are_no_obstacle,
    a_long_clause_may_mix_projected_and_existential_variables,
    at_most_one_of_hundreds_is_narrow,
    a_wide_system_of_parities_is_solved,
    exact_weights_take_many_residues,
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

fn at_most_one_of_hundreds_is_narrow(runtime: &mut Runtime) {
    let group = Vec::from_iter(1..=300);
    let exactly_one = [at_most_one(&group), vec![group.clone()]].concat();
    for (clauses, expected) in [(at_most_one(&group), "301"), (exactly_one, "300")] {
        let plan = Plan::new(&read(&dimacs(300, &clauses)), &Options::default()).unwrap();
        assert!((1..=3).contains(&plan.estimate().width));
        assert_eq!(answer(&plan, runtime).count.to_string(), expected);
    }
}

/// Tseitin's formula on a ring with random chords: the parity of the edges at each vertex is given.
fn a_wide_system_of_parities_is_solved(runtime: &mut Runtime) {
    let vertices = 400;
    let mut chords = Vec::from_iter((0..vertices).map(|end| vertices + 1 + end / 2));
    chords.shuffle(&mut StdRng::seed_from_u64(0));
    for (odd_vertices, expected) in [(2, power(2, vertices / 2 + 1)), (3, BigUint::ZERO)] {
        let clauses = (0..vertices).flat_map(|vertex| {
            let edges = [vertex + 1, (vertex + 1) % vertices + 1, chords[vertex as usize]];
            let wrong =
                (0..8u32).filter(move |values| (values.count_ones() % 2 == 1) != (vertex < odd_vertices));
            wrong.map(move |values| {
                Vec::from_iter((0..3).map(|bit| edges[bit] * (1 - 2 * (values >> bit & 1) as i32)))
            })
        });
        let plan = Plan::new(
            &read(&dimacs(vertices as usize * 3 / 2, &Vec::from_iter(clauses))),
            &Options::default(),
        );
        assert_eq!(plan.as_ref().unwrap().estimate().searches, 0);
        assert_eq!(answer(&plan.unwrap(), runtime).count, Count::Exact(expected));
    }
}

/// With `w` for both literals of each of its 81 variables, a grid's count is multiplied by `w^81`.
fn exact_weights_take_many_residues(runtime: &mut Runtime) {
    let weight = |literal| format!("c p weight {literal} -1000003/1000033 0\n");
    let weights: String = (1..=81).flat_map(|variable| [variable, -variable]).map(weight).collect();
    let mut options = Options::default();
    options.exact = true;
    let plan = Plan::new(&read(&format!("{}{weights}", grid(9).to_string().replace("c t mc", ""))), &options)
        .unwrap();
    assert!(plan.estimate().bags > 0);
    let expected = format!("-{}/{}", power(1_000_003, 81) * 770_548_397_261_707u64, power(1_000_033, 81));
    assert_eq!(answer(&plan, runtime).fraction.unwrap().to_string(), expected);
}

#[test]
fn a_long_count_of_a_narrow_formula_takes_no_residues() {
    let length = 20_000;
    let path: Vec<_> = (1..length).map(|variable| vec![variable, variable + 1]).collect();
    let (_, covers) = (0..length).fold((power(1, 0), power(1, 0)), |(a, b), _| (b.clone(), a + b));
    for (clauses, expected) in [(path, covers), (vec![(1..=length).collect()], power(2, length) - 1u8)] {
        let mut runtime = crate::runtime(Backend::Cpu);
        assert_count(&mut runtime, &dimacs(length as usize, &clauses), expected);
        assert_eq!(runtime.stats().launches, 0);
    }
}

/// With the weights 2 and −1, the covers of a path follow `a(n) = 2 a(n − 1) − 2 a(n − 2)`, so `a(n + 8) = 16 a(n)`.
#[test]
fn a_long_count_with_negative_weights_takes_no_residues() {
    let path: Vec<_> = (1..4000).map(|variable| vec![variable, variable + 1]).collect();
    let weights =
        (1..=4000).map(|variable| format!("c p weight {variable} 2 0\nc p weight -{variable} -1 0\n"));
    let mut runtime = crate::runtime(Backend::Cpu);
    let answer = count(&read(&(dimacs(4000, &path) + &weights.collect::<String>())), &mut runtime);
    assert_eq!((answer.count.to_string(), runtime.stats().launches), ("1.14813069527425e602".into(), 0));
}

fn independent_sets_of_a_grid(runtime: &mut Runtime) {
    assert_eq!(count(&grid(12), runtime).count.to_string(), GRID_12);
}
