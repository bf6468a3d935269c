//! Annotations: output, hints and search.

use std::collections::HashSet;

use super::parser::Expression;
use crate::error::Warning;
use crate::graph::heuristics::{Growth, Restarts};
use crate::graph::strategy::{ValueChoice, VariableChoice};

/// A warning for the first use of each annotation that is not supported.
#[derive(Default)]
pub(super) struct Warnings {
    list: Vec<Warning>,
    names: HashSet<String>,
    line: u32,
}

impl Warnings {
    /// Sets the line that further warnings name.
    pub fn move_to(&mut self, line: u32) {
        self.line = line;
    }

    pub fn into_list(self) -> Vec<Warning> {
        self.list
    }

    fn add(&mut self, name: &str, role: &str, instead: &str) {
        if self.names.insert(name.into()) {
            let message = format!("the {role} `{name}` is not supported; {instead}");
            self.list.push(Warning { line: self.line, message });
        }
    }
}

/// What the annotations of a declaration or a constraint say.
#[derive(Default)]
pub(super) struct Hints {
    pub is_output: bool,
    /// Empty if the annotation is malformed.
    pub output_ranges: Option<Vec<(i64, i64)>>,
    pub is_auxiliary: bool,
    pub wants_domain: bool,
}

/// MiniZinc's own annotations, which a solver may ignore without a warning.
const HARMLESS: &[&str] = &[
    "bounds",
    "bounds_propagation",
    "ctx_mix",
    "ctx_neg",
    "ctx_pos",
    "ctx_root",
    "defines_var",
    "domain_change_constraint",
    "expression_name",
    "is_reverse_map",
    "maybe_partial",
    "promise_total",
    "value_propagation",
];

fn head<'a, 'e>(annotation: &'e Expression<'a>) -> (&'a str, &'e [Expression<'a>]) {
    match annotation {
        Expression::Name(name) => (name, &[]),
        Expression::Call(name, arguments) => (name, arguments),
        _ => ("(a value)", &[]),
    }
}

fn index_ranges(arguments: &[Expression]) -> Option<Vec<(i64, i64)>> {
    let [Expression::Array(ranges)] = arguments else { return None };
    let range = |range: &Expression| match range {
        Expression::Range(min, max) => Some((*min, *max)),
        Expression::Set(set) if set.is_empty() => Some((1, 0)),
        _ => None,
    };
    ranges.iter().map(range).collect()
}

pub(super) fn hints(annotations: &[Expression], warnings: &mut Warnings) -> Hints {
    let mut hints = Hints::default();
    for (name, arguments) in annotations.iter().map(head) {
        match name {
            "output_var" => hints.is_output = true,
            "output_array" => hints.output_ranges = Some(index_ranges(arguments).unwrap_or_default()),
            "var_is_introduced" | "is_defined_var" => hints.is_auxiliary = true,
            "domain" | "domain_propagation" => hints.wants_domain = true,
            _ if HARMLESS.contains(&name) || name.starts_with("mzn_") => {}
            _ => warnings.add(name, "annotation", "ignoring it"),
        }
    }
    hints
}

/// An annotation of the `solve` item, with its arrays still to be looked up.
pub(super) enum Directive<'a, 'e> {
    Search { items: &'e Expression<'a>, is_by_degree: bool, variable: VariableChoice, value: ValueChoice },
    WarmStart { items: &'e Expression<'a>, values: &'e Expression<'a> },
    Relax { items: &'e Expression<'a>, percentage: i64 },
    Restart(Option<Restarts>),
}

/// Those of a `solve` item with their names, in the order in which they are to run.
pub(super) fn directives<'a, 'e>(
    annotations: &'e [Expression<'a>],
    warnings: &mut Warnings,
) -> Vec<(&'a str, Directive<'a, 'e>)> {
    use Expression::{Array, Float, Int};
    let restart = |growth, scale: i64, base| {
        Directive::Restart(Some(Restarts { growth, scale: scale.clamp(1, u32::MAX.into()) as u32, base }))
    };
    let mut found = Vec::new();
    for (name, arguments) in annotations.iter().map(head) {
        let directive = match (name, arguments) {
            ("seq_search" | "warm_start_array", [Array(parts)]) => {
                found.extend(directives(parts, warnings));
                continue;
            }
            ("int_search" | "bool_search", [items, variable, value, rest @ ..]) => {
                let ((variable, is_by_degree), value) =
                    (variable_choice(variable, warnings), value_choice(value, warnings));
                for (name, _) in rest.iter().map(head).filter(|(name, _)| *name != "complete") {
                    warnings.add(name, "exploration", "searching completely");
                }
                Directive::Search { items, is_by_degree, variable, value }
            }
            ("warm_start", [items, values]) => Directive::WarmStart { items, values },
            ("relax_and_reconstruct", [items, Int(percentage)]) => {
                Directive::Relax { items, percentage: *percentage }
            }
            ("relax_and_reconstruct", [items, Int(percentage), values]) => {
                found.push((name, Directive::WarmStart { items, values }));
                Directive::Relax { items, percentage: *percentage }
            }
            ("restart_none", []) => Directive::Restart(None),
            ("restart_constant", &[Int(scale)]) => restart(Growth::CONSTANT, scale, 1.0),
            ("restart_linear", &[Int(scale)]) => restart(Growth::LINEAR, scale, 1.0),
            ("restart_luby", &[Int(scale)]) => restart(Growth::LUBY, scale, 1.0),
            ("restart_geometric", &[Float(base), Int(scale)]) => {
                restart(Growth::GEOMETRIC, scale, base.max(1.0))
            }
            _ => {
                warnings.add(name, "search annotation", "ignoring it");
                continue;
            }
        };
        found.push((name, directive));
    }
    found
}

/// The choice, and whether its ties go to the variable that is in the most constraints.
fn variable_choice(choice: &Expression, warnings: &mut Warnings) -> (VariableChoice, bool) {
    let name = head(choice).0;
    let choice = match name {
        "input_order" | "occurrence" => VariableChoice::INPUT_ORDER,
        "first_fail" | "most_constrained" => VariableChoice::FIRST_FAIL,
        "anti_first_fail" => VariableChoice::ANTI_FIRST_FAIL,
        "smallest" => VariableChoice::SMALLEST,
        "largest" => VariableChoice::LARGEST,
        "max_regret" => VariableChoice::MAX_REGRET,
        "dom_w_deg" => VariableChoice::DOM_W_DEG,
        _ => {
            warnings.add(name, "variable choice", "using `dom_w_deg`");
            VariableChoice::DOM_W_DEG
        }
    };
    (choice, matches!(name, "occurrence" | "most_constrained"))
}

fn value_choice(choice: &Expression, warnings: &mut Warnings) -> ValueChoice {
    match head(choice).0 {
        "indomain" | "indomain_min" => ValueChoice::MIN,
        "indomain_max" => ValueChoice::MAX,
        "indomain_median" => ValueChoice::MEDIAN,
        "indomain_middle" => ValueChoice::MIDDLE,
        "indomain_random" => ValueChoice::RANDOM,
        "indomain_interval" => ValueChoice::INTERVAL,
        "indomain_split" => ValueChoice::SPLIT,
        "indomain_split_random" => ValueChoice::SPLIT_RANDOM,
        "indomain_reverse_split" => ValueChoice::REVERSE_SPLIT,
        "outdomain_min" => ValueChoice::MIN.outward(),
        "outdomain_max" => ValueChoice::MAX.outward(),
        "outdomain_median" => ValueChoice::MEDIAN.outward(),
        "outdomain_random" => ValueChoice::RANDOM.outward(),
        name => {
            warnings.add(name, "value choice", "using `indomain_min`");
            ValueChoice::MIN
        }
    }
}
