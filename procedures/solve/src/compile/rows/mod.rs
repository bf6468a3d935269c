//! Restates the propagators as the [rows](crate::graph::violation) of local search.
//!
//! That search only guides others, so the rows may say less than the model. They leave out what has no short linear
//! form: quotients, powers, products of two large domains, 128-bit sums, and the cycles of a circuit.

mod builder;

use std::cell::Cell;

use self::builder::{Builder, MOST_ROWS, Range};
use super::arrays::{Arrays, RowArrays};
use crate::graph::engine;
use crate::graph::index_check::IndexCheck;
use crate::graph::program::{Kind, Propagator, ReifyMode, View};
use crate::graph::space::Space;
use crate::graph::violation::Relation;

/// A product has a row for each value of a factor that has at most so many.
const WIDEST_FACTOR: i64 = 64;

/// Empty for a model that is too large.
pub(super) fn rows(arrays: &Arrays) -> RowArrays {
    if arrays.propagators.len() > MOST_ROWS {
        return RowArrays::default();
    }
    let check = IndexCheck::default();
    let (program, cells) =
        (arrays.program(&check), arrays.root.iter().copied().map(Cell::new).collect::<Vec<_>>());
    let (root, mut builder) = (Space::new(&program, &cells[..]), Builder::default());
    for view in (0..arrays.layout.variables).map(|variable| View::of(2 * variable)) {
        let (min, max) = root.bounds(view);
        let values =
            (min..=max).take_while(|_| root.has_bitset(view)).filter(|&value| root.contains(view, value));
        let values: Vec<_> = values.map(|value| value as i32).collect();
        builder.variable((min, max), if values.len() as i64 <= max - min { &values } else { &[] });
    }
    let needed = (0..)
        .zip(&arrays.propagators)
        .filter(|&(index, p)| !p.is_optional() && !engine::is_entailed(&root, index));
    let left: Vec<_> = needed.map(|(_, p)| p).filter(|p| !substitutes(&mut builder, arrays, p)).collect();
    left.into_iter().for_each(|p| add(&mut builder, arrays, &root, p));
    builder.finish()
}

/// Whether a propagator only makes its flag a test of one variable, and the rows now use that test.
fn substitutes(builder: &mut Builder, arrays: &Arrays, p: &Propagator) -> bool {
    let range = match p.kind {
        Kind::PAIR_AT_MOST if p.b == View::of(0) => (i32::MIN.into(), p.constant),
        Kind::PAIR_EQUAL if p.b == View::of(0) => (p.constant, p.constant),
        Kind::MEMBER if p.len == 1 => range_at(arrays, p.start),
        _ => return false,
    };
    p.mode == ReifyMode::BOTH && builder.substitute(p.c, p.a, range)
}

fn range_at(arrays: &Arrays, at: u32) -> Range {
    (arrays.numbers[at as usize].into(), arrays.numbers[at as usize + 1].into())
}

/// The rows of a reified comparison of a sum with a constant. `sum` adds the terms, times a sign.
fn reified(builder: &mut Builder, p: &Propagator, constant: i64, sum: impl Fn(&mut Builder, i64)) {
    let is_equality = matches!(p.kind, Kind::PAIR_EQUAL | Kind::SUM_EQUAL);
    for truth in [true, false].into_iter().filter(|&truth| p.mode.binds(truth)) {
        let (sign, constant, relation) = match (truth, is_equality) {
            (true, true) => (1, -constant, Relation::EQUAL),
            (false, true) => (1, -constant, Relation::DIFFERENT),
            (true, false) => (1, -constant, Relation::AT_MOST),
            (false, false) => (-1, constant + 1, Relation::AT_MOST),
        };
        sum(builder.when(p.c, truth.into()).constant(constant), sign);
        builder.end(relation);
    }
}

fn add(builder: &mut Builder, arrays: &Arrays, root: &Space<'_, &[Cell<i32>]>, p: &Propagator) {
    let span = p.start as usize..(p.start + p.len) as usize;
    let (list, len) = (|| &arrays.views[span.clone()], i64::from(p.len));
    let numbers = || &arrays.numbers[p.constant as usize..];
    let values = |view| (root.min(view)..=root.max(view)).filter(move |&value| root.contains(view, value));
    let width = |view| root.max(view) - root.min(view) + 1;
    match p.kind {
        Kind::PAIR_AT_MOST | Kind::PAIR_EQUAL => {
            reified(builder, p, p.constant, |row, sign| _ = row.value(sign, p.a).value(sign, p.b));
        }
        Kind::SUM_AT_MOST | Kind::SUM_EQUAL => reified(builder, p, p.constant, |row, sign| {
            for term in &arrays.terms[span.clone()] {
                row.value(sign * i64::from(term.coefficient), View::of(term.slot));
            }
        }),
        Kind::CLAUSE => {
            reified(builder, p, -1, |row, sign| list().iter().for_each(|&item| _ = row.value(-sign, item)))
        }
        Kind::MEMBER => reified(builder, p, -1, |row, sign| {
            (0..p.len).for_each(|at| _ = row.test(-sign, p.a, range_at(arrays, p.start + 2 * at)));
        }),
        Kind::INDEX => builder.value(p.constant, p.a).value(1, p.b).value(-1, p.c).end(Relation::EQUAL),
        Kind::PARITY => {
            let pairs = builder.variable((0, len / 2), &[]);
            list().iter().for_each(|&item| _ = builder.value(1, item));
            builder.value(-2, pairs).constant(-1).end(Relation::EQUAL);
        }
        Kind::MAXIMUM if builder.has_room(2 * len, 5 * len) => {
            let largest = builder.variable((0, len - 1), &[]);
            for (place, &item) in (0..).zip(list()) {
                builder.value(1, item).value(-1, p.c).end(Relation::AT_MOST);
                builder.when(largest, place).value(-1, item).value(1, p.c).end(Relation::AT_MOST);
            }
        }
        Kind::ELEMENT if builder.has_room(width(p.a), 3 * width(p.a)) => {
            for place in values(p.a) {
                builder
                    .when(p.a, place)
                    .value(1, list()[place as usize - 1])
                    .value(-1, p.c)
                    .end(Relation::EQUAL);
            }
        }
        Kind::TIMES if width(p.a).min(width(p.b)) <= WIDEST_FACTOR => {
            let (few, other) = if width(p.a) <= width(p.b) { (p.a, p.b) } else { (p.b, p.a) };
            values(few)
                .for_each(|by| builder.when(few, by).value(by, other).value(-1, p.c).end(Relation::EQUAL));
        }
        Kind::ALL_DIFFERENT => {
            at_most_at_each(builder, (p.a.offset.into(), p.b.offset.into()), len, |row, value| {
                list().iter().for_each(|&item| _ = row.test(1, item, (value, value)));
                row.constant(-1);
            })
        }
        Kind::CUMULATIVE => {
            // With the least durations and demands. The profile rises only where a task starts.
            let tasks = || list().chunks(3);
            let first = tasks().map(|task| root.min(task[0])).min().unwrap_or(1);
            let last = tasks().map(|task| root.max(task[0])).max().unwrap_or(0);
            at_most_at_each(builder, (first, last), len / 3 + 1, |row, time| {
                tasks().for_each(|task| {
                    _ = row.test(root.min(task[2]), task[0], (time + 1 - root.min(task[1]), time))
                });
                row.value(-1, p.c);
            });
        }
        Kind::BIN_PACKING
            if builder.has_room(len, i64::from(numbers()[0] + 1) * (len - i64::from(numbers()[0]))) =>
        {
            let (bins, loads) = list().split_at(numbers()[0] as usize);
            for (bin, &load) in (i64::from(numbers()[1])..).zip(loads) {
                bins.iter()
                    .zip(&numbers()[2..])
                    .for_each(|(&item, &weight)| _ = builder.test(weight.into(), item, (bin, bin)));
                builder.value(-1, load).end(Relation::EQUAL);
            }
        }
        Kind::TABLE => table(builder, list(), numbers()),
        _ => {}
    }
}

/// A row for each point of a range, of at most so many terms, if there is room for all.
fn at_most_at_each(builder: &mut Builder, (first, last): Range, terms: i64, sum: impl Fn(&mut Builder, i64)) {
    if builder.has_room(last + 1 - first, (last + 1 - first).saturating_mul(terms)) {
        for point in first..=last {
            sum(builder, point);
            builder.end(Relation::AT_MOST);
        }
    }
}

/// A new variable chooses a tuple. Each entry of the [table](Kind::TABLE) must hold if that is one of its own.
fn table(builder: &mut Builder, items: &[View], numbers: &[i32]) {
    let entries = numbers[1..].chunks(4).take(numbers[0] as usize);
    let tuples = |entry: &[i32]| {
        let words = numbers[entry[2] as usize..entry[3] as usize].chunks(2);
        words.flat_map(|word| {
            (0..32).filter(|bit| word[1] >> bit & 1 == 1).map(|bit| i64::from(32 * word[0] + bit))
        })
    };
    let count = entries.clone().filter(|entry| entry[0] == 0).flat_map(tuples).count() as i64;
    if count == 0 || !builder.has_room(numbers[0].into(), count * items.len() as i64 + i64::from(numbers[0]))
    {
        return;
    }
    let chosen = builder.variable((0, count - 1), &[]);
    for entry in entries {
        for run in tuples(entry).collect::<Vec<_>>().chunk_by(|a, b| a + 1 == *b) {
            builder.test(1, chosen, (run[0], run[run.len() - 1]));
        }
        builder.test(-1, items[entry[0] as usize], (entry[1].into(), entry[1].into())).end(Relation::AT_MOST);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::{compile, read};

    /// The assignments that violate no row, as values of the plan's first `count` variables.
    fn unviolated(arrays: &RowArrays, count: usize) -> BTreeSet<Vec<i32>> {
        let mut all = vec![Vec::new()];
        for variable in &arrays.variables {
            let listed = &arrays.values[variable.values.start as usize..variable.values.end() as usize];
            let values =
                (variable.min..=variable.max).filter(|value| listed.is_empty() || listed.contains(value));
            all =
                values.flat_map(|value| all.iter().map(move |head| [&head[..], &[value]].concat())).collect();
        }
        let holds = |values: &Vec<i32>| {
            arrays.rows.iter().zip(arrays.starts.windows(2)).all(|(row, ends)| {
                let terms = arrays.members[ends[0] as usize..ends[1] as usize]
                    .iter()
                    .map(|&at| arrays.terms[at as usize]);
                row.violation(terms.map(|term| term.at(values[term.variable as usize])).sum()) == 0.0
            })
        };
        let complete = |mut values: Vec<i32>| {
            for flag in &arrays.indicators {
                let is_inside = (flag.least..=flag.most).contains(&values[flag.source as usize]);
                values[flag.variable as usize] = if is_inside { flag.inside } else { flag.outside };
            }
            values[..count].to_vec()
        };
        all.into_iter().filter(holds).map(complete).collect()
    }

    #[test]
    fn the_rows_hold_exactly_at_the_solutions() {
        let cases = [
            "int_lin_le_reif([2, -3], [x, y], 1, p); int_lin_eq_imp([1, 1, 1], [x, y, z], 3, q); int_ne(x, z)",
            "int_le_reif(y, 1, p); int_ne_reif(x, 2, q); bool_clause([p], [q]); int_lt_reif(x, z, q)",
            "set_in_reif(y, {0, 3}, p); set_in_reif(x, 1..2, q); array_bool_xor([p, q, r])",
            "int_plus(x, 1, y); int_eq_reif(y, 2, p); bool_lin_eq([2, 3], [p, q], z)",
            "int_max(x, y, z)",
            "int_min(x, y, z)",
            "int_times(x, y, z)",
            "array_var_int_element(x, [y, 2, z], z)",
            "fzn_all_different_int([x, y, z])",
            "fzn_cumulative([x, y, 1], [2, 3, 1], [2, 1, 2], z)",
            "swingletree_bin_packing([x, y], [2, 1], [z], 2)",
            "swingletree_table_int([x, y, z], [0, 0, 1, 0, 2, 3, 1, 2, 3, 3, 0, 0, 3, 3, 3])",
        ];
        for case in cases {
            let constraints: String = case.split("; ").map(|call| format!("constraint {call};")).collect();
            let variables = ["-1..3: x", "{-1, 0, 2, 3}: y", "0..3: z", "bool: p", "bool: q", "bool: r"];
            let variables = variables.map(|variable| format!("var {variable} :: output_var;")).concat();
            let model = read(format!("{variables}{constraints}solve satisfy;").as_bytes()).unwrap();
            let plan =
                compile(&model, crate::CompileOptions { pair_limit: 0, ..Default::default() }).unwrap();
            let arrays = plan.arrays().unwrap();
            let found = unviolated(&arrays.rows, arrays.layout.variables as usize);
            let found: BTreeSet<_> = found.iter().map(|values| plan.model_values(values).unwrap()).collect();
            let digits =
                |number: i64| (0..6).map(|place| number / 5i64.pow(place) % 5 - 1).collect::<Vec<_>>();
            let expected: BTreeSet<_> =
                (0..5i64.pow(6)).map(digits).filter(|values| model.check(values).is_ok()).collect();
            assert!(
                found == expected && found.len() > 1,
                "{case}: {} assignments, not {}",
                found.len(),
                expected.len()
            );
        }
    }
}
