//! Seeded random models that are small enough for brute force.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Write};

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use swingletree_solve::Model;

/// Builtins with their arguments: an `i`nteger, a `b`oolean, a `s`et, arrays of them in upper case,
/// `C`oefficients, and the rows of a `T`able.
const RELATIONS: &[(&str, &str)] = &[
    ("int_eq", "ii"),
    ("int_ne", "ii"),
    ("int_le", "ii"),
    ("int_lt", "ii"),
    ("int_plus", "iii"),
    ("int_lin_eq", "CIi"),
    ("int_lin_ne", "CIi"),
    ("int_lin_le", "CIi"),
    ("bool_lin_eq", "CBi"),
    ("bool_lin_le", "CBi"),
    ("bool_eq", "bb"),
    ("bool_le", "bb"),
    ("bool_lt", "bb"),
    ("bool_not", "bb"),
    ("bool_xor", "bb"),
    ("bool_and", "bb"),
    ("bool_or", "bb"),
    ("bool2int", "bi"),
    ("bool_clause", "BB"),
    ("array_bool_and", "B"),
    ("array_bool_or", "B"),
    ("array_bool_xor", "B"),
    ("set_in", "is"),
];
const FUNCTIONS: &[(&str, &str)] = &[
    ("int_times", "iii"),
    ("int_div", "iii"),
    ("int_mod", "iii"),
    ("int_pow", "iii"),
    ("int_abs", "ii"),
    ("int_max", "iii"),
    ("int_min", "iii"),
    ("array_int_maximum", "iI"),
    ("array_int_minimum", "iI"),
    ("array_int_element", "iCi"),
    ("array_var_int_element", "iIi"),
    ("array_var_bool_element", "iBb"),
    ("bool_xor", "bbb"),
    ("bool_and", "bbb"),
    ("array_bool_or", "Bb"),
    ("fzn_all_different_int", "I"),
    ("swingletree_table_int", "IT"),
    ("fzn_cumulative", "IIIi"),
];
const INTEGERS: usize = 4;
const BOOLEANS: usize = 3;
pub const MAX: i64 = i32::MAX as i64;
pub const LONGEST: i64 = swingletree_solve::limits::VALUE;

pub const BUILTINS: usize = RELATIONS.len() + FUNCTIONS.len();

/// A constraint item.
pub struct Call {
    pub name: &'static str,
    /// `_reif`, `_imp` or nothing.
    pub suffix: &'static str,
    pub arguments: Vec<String>,
    pub hint: &'static str,
}

impl Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, suffix, arguments, hint } = self;
        writeln!(f, "constraint {name}{suffix}({}){hint};", listed(arguments))
    }
}

pub struct Generator {
    pub random: SmallRng,
    /// Those of the integers, then those of the Booleans.
    pub domains: Vec<Vec<i64>>,
}

pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut generator = Self { random: SmallRng::seed_from_u64(seed), domains: Vec::new() };
        let style = generator.random.random_range(0..6);
        generator.domains = (0..INTEGERS).map(|_| generator.domain(style)).collect();
        generator.domains.extend(vec![vec![0, 1]; BOOLEANS]);
        generator
    }

    /// The same, but most integers have some values past 32 bits, between which many relations hold.
    pub fn long(seed: u64) -> Self {
        let mut generator = Self::new(seed);
        let random = &mut generator.random;
        let unit =
            *[MAX, MAX + 1, 3_000_000_019, 10i64.pow(15), 3i64.pow(20), LONGEST / 3].choose(random).unwrap();
        let square = unit.checked_mul(unit).filter(|square| *square <= LONGEST).unwrap_or(LONGEST);
        let values = [0, 1, 2, 3, 20, 64, unit - 1, unit, unit + 1, 2 * unit, 3 * unit, square, LONGEST];
        for domain in &mut generator.domains[..INTEGERS] {
            *domain = match random.random_range(0..6) {
                0 => continue,
                1 => (unit - 1..unit + 3).collect(),
                _ => {
                    let value = |_| values.choose(random).unwrap() * [1, 1, -1].choose(random).unwrap();
                    (0..5).map(value).collect::<BTreeSet<_>>().into_iter().collect()
                }
            };
        }
        generator
    }

    fn domain(&mut self, style: u32) -> Vec<i64> {
        let random = &mut self.random;
        let extremes = [-MAX, 1 - MAX, -46341, -2, -1, 0, 1, 2, 31, 46340, 1 << 30, MAX - 1, MAX];
        let (start, len) = (random.random_range(-6..3), random.random_range(1..7));
        let values: BTreeSet<i64> = match style {
            0 => (start..=start + len).collect(),
            1 => (0..=len.min(4)).collect(),
            2 => (0..=len).map(|_| random.random_range(-5..9)).collect(),
            3 => (0..=len)
                .map(|_| *[-64, -33, -8, -1, 0, 1, 2, 3, 4, 27, 31, 32, 64].choose(random).unwrap())
                .collect(),
            4 => extremes.choose_multiple(random, len as usize).copied().collect(),
            _ => {
                let style = random.random_range(0..5);
                return self.domain(style);
            }
        };
        values.into_iter().collect()
    }

    fn value(&mut self) -> i64 {
        *self.domains.choose(&mut self.random).unwrap().choose(&mut self.random).unwrap()
    }

    fn argument(&mut self, shape: char, len: usize) -> String {
        match shape {
            'i' if self.random.random_ratio(1, 6) => self.value().to_string(),
            'i' => format!("x{}", self.random.random_range(0..INTEGERS)),
            'b' if self.random.random_ratio(1, 8) => self.random.random::<bool>().to_string(),
            'b' => format!("x{}", INTEGERS + self.random.random_range(0..BOOLEANS)),
            's' => format!("{{{}}}", listed((0..2 * len).map(|_| self.value()))),
            'C' if self.random.random_ratio(1, 8) => format!("[{}]", listed((0..len).map(|_| self.value()))),
            'C' => format!("[{}]", listed((0..len).map(|_| self.random.random_range(-3..4)))),
            'T' => format!("[{}]", listed((0..len * self.random.random_range(0..50)).map(|_| self.value()))),
            _ => format!("[{}]", listed((0..len).map(|_| self.argument(shape.to_ascii_lowercase(), 0)))),
        }
    }

    pub fn call(&mut self, builtin: usize) -> Call {
        let (name, shapes) = *RELATIONS.iter().chain(FUNCTIONS).nth(builtin).unwrap();
        let suffix = if builtin < RELATIONS.len() {
            ["", "_reif", "_imp"].choose(&mut self.random).unwrap()
        } else {
            ""
        };
        let len = self.random.random_range(usize::from(shapes == "IT")..5);
        let shapes = shapes.chars().chain((!suffix.is_empty()).then_some('b'));
        let arguments = shapes.map(|shape| self.argument(shape, len)).collect();
        let hint = if self.random.random() { ":: domain" } else { "" };
        Call { name, suffix, arguments, hint }
    }

    pub fn model(&mut self, builtins: &[usize], goal: &str) -> String {
        let constraints: String = builtins.iter().map(|&builtin| self.call(builtin).to_string()).collect();
        self.declarations() + &constraints + &self.solve_item(goal)
    }

    pub fn declarations(&self) -> String {
        let mut text = String::new();
        for (index, domain) in self.domains.iter().enumerate() {
            let kind = if index < INTEGERS { format!("{{{}}}", listed(domain)) } else { "bool".into() };
            writeln!(text, "var {kind}: x{index} :: output_var;").unwrap();
        }
        text
    }

    pub fn solve_item(&mut self, goal: &str) -> String {
        let order = [
            "input_order",
            "first_fail",
            "anti_first_fail",
            "smallest",
            "largest",
            "dom_w_deg",
            "max_regret",
        ];
        let values = [
            "min",
            "max",
            "median",
            "random",
            "split",
            "reverse_split",
            "middle",
            "interval",
            "split_random",
        ];
        let (order, values) =
            (order.choose(&mut self.random).unwrap(), values.choose(&mut self.random).unwrap());
        let items = self.argument('I', 3);
        format!("solve :: int_search({items}, {order}, indomain_{values}, complete) {goal};")
    }

    pub fn brute_force(&self, model: &Model) -> Vec<Vec<i64>> {
        let mut values = vec![0; self.domains.len()];
        let mut solutions = Vec::new();
        for mut number in 0..self.domains.iter().map(Vec::len).product() {
            for (value, domain) in values.iter_mut().zip(&self.domains).rev() {
                (*value, number) = (domain[number % domain.len()], number / domain.len());
            }
            if model.check(&values).is_ok() {
                solutions.push(values.clone());
            }
        }
        solutions
    }
}

/// A few builtins and a goal.
pub fn mixture(seed: u64) -> (Vec<usize>, &'static str) {
    let mut random = SmallRng::seed_from_u64(!seed);
    let builtins = (0..random.random_range(2..6)).map(|_| random.random_range(0..BUILTINS)).collect();
    (builtins, ["satisfy", "satisfy", "minimize x0", "maximize x1"].choose(&mut random).unwrap())
}

/// `SOLVE_TEST_SCALE=100` makes a long run of the random tests.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("SOLVE_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}
