//! Annotations: output, hints and search.

use std::collections::HashSet;

use super::parser::Expression;
use crate::error::Warning;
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

/// An `int_search` or a `bool_search`, with its variables still to be looked up.
pub(super) struct SearchAnnotation<'a, 'e> {
    pub name: &'a str,
    pub items: &'e Expression<'a>,
    pub variable: VariableChoice,
    pub value: ValueChoice,
}

/// Those of a `solve` item, in the order in which they are to run.
pub(super) fn searches<'a, 'e>(
    annotations: &'e [Expression<'a>],
    warnings: &mut Warnings,
) -> Vec<SearchAnnotation<'a, 'e>> {
    let mut found = Vec::new();
    for annotation in annotations {
        match head(annotation) {
            ("seq_search", [Expression::Array(parts)]) => found.extend(searches(parts, warnings)),
            (name @ ("int_search" | "bool_search"), [items, variable, value, rest @ ..]) => {
                let (variable, value) = (variable_choice(variable, warnings), value_choice(value, warnings));
                found.push(SearchAnnotation { name, items, variable, value });
                for (name, _) in rest.iter().map(head).filter(|(name, _)| *name != "complete") {
                    warnings.add(name, "exploration", "searching completely");
                }
            }
            (name, _) => warnings.add(name, "search annotation", "ignoring it"),
        }
    }
    found
}

fn variable_choice(choice: &Expression, warnings: &mut Warnings) -> VariableChoice {
    match head(choice).0 {
        "input_order" => VariableChoice::INPUT_ORDER,
        "first_fail" => VariableChoice::FIRST_FAIL,
        "anti_first_fail" => VariableChoice::ANTI_FIRST_FAIL,
        "smallest" => VariableChoice::SMALLEST,
        "largest" => VariableChoice::LARGEST,
        "dom_w_deg" => VariableChoice::DOM_W_DEG,
        name => {
            warnings.add(name, "variable choice", "using `dom_w_deg`");
            VariableChoice::DOM_W_DEG
        }
    }
}

fn value_choice(choice: &Expression, warnings: &mut Warnings) -> ValueChoice {
    match head(choice).0 {
        "indomain" | "indomain_min" => ValueChoice::MIN,
        "indomain_max" => ValueChoice::MAX,
        "indomain_median" => ValueChoice::MEDIAN,
        "indomain_random" => ValueChoice::RANDOM,
        "indomain_split" => ValueChoice::SPLIT,
        "indomain_reverse_split" => ValueChoice::REVERSE_SPLIT,
        name => {
            warnings.add(name, "value choice", "using `indomain_min`");
            ValueChoice::MIN
        }
    }
}
