//! Annotations: output, hints and search.

use super::builder::{Builder, mismatch};
use super::parser::Expression;
use crate::graph::{ValueChoice, VariableChoice};
use crate::model::{Argument, Search};
use crate::{Cause, Warning};

/// What the annotations of a declaration or a constraint say.
#[derive(Default)]
pub(super) struct Notes {
    pub is_output: bool,
    /// Empty if the annotation is malformed.
    pub output_ranges: Option<Vec<(i64, i64)>>,
    pub is_auxiliary: bool,
    pub wants_domain: bool,
}

/// MiniZinc's own bookkeeping and hints, which are not worth a warning.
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

impl<'a> Builder<'a> {
    pub(super) fn notes(&mut self, annotations: &[Expression<'a>]) -> Notes {
        let mut notes = Notes::default();
        for (name, arguments) in annotations.iter().map(head) {
            match name {
                "output_var" => notes.is_output = true,
                "output_array" => notes.output_ranges = Some(index_ranges(arguments).unwrap_or_default()),
                "var_is_introduced" | "is_defined_var" => notes.is_auxiliary = true,
                "domain" | "domain_propagation" => notes.wants_domain = true,
                _ if HARMLESS.contains(&name) || name.starts_with("mzn_") => {}
                _ => self.warn(name, "annotation", "ignoring it"),
            }
        }
        notes
    }

    pub(super) fn search(&mut self, annotation: &Expression<'a>) -> Result<(), Cause> {
        match head(annotation) {
            ("seq_search", [Expression::Array(parts)]) => {
                parts.iter().try_for_each(|part| self.search(part))?
            }
            (name @ ("int_search" | "bool_search"), [items, variable, value, rest @ ..]) => {
                let Some(Argument::Array(items)) = self.resolve(items)? else {
                    return Err(mismatch(name, "argument 1", "an array of variables"));
                };
                let (variable, value) = (self.variable_choice(variable), self.value_choice(value));
                self.model.searches.push(Search { items, variable, value });
                for (name, _) in rest.iter().map(head).filter(|(name, _)| *name != "complete") {
                    self.warn(name, "exploration", "searching completely");
                }
            }
            (name, _) => self.warn(name, "search annotation", "ignoring it"),
        }
        Ok(())
    }

    fn variable_choice(&mut self, choice: &Expression<'a>) -> VariableChoice {
        match head(choice).0 {
            "input_order" => VariableChoice::INPUT_ORDER,
            "first_fail" => VariableChoice::FIRST_FAIL,
            "anti_first_fail" => VariableChoice::ANTI_FIRST_FAIL,
            "smallest" => VariableChoice::SMALLEST,
            "largest" => VariableChoice::LARGEST,
            "dom_w_deg" => VariableChoice::DOM_W_DEG,
            name => {
                self.warn(name, "variable choice", "using `dom_w_deg`");
                VariableChoice::DOM_W_DEG
            }
        }
    }

    fn value_choice(&mut self, choice: &Expression<'a>) -> ValueChoice {
        match head(choice).0 {
            "indomain" | "indomain_min" => ValueChoice::MIN,
            "indomain_max" => ValueChoice::MAX,
            "indomain_median" => ValueChoice::MEDIAN,
            "indomain_random" => ValueChoice::RANDOM,
            "indomain_split" => ValueChoice::SPLIT,
            "indomain_reverse_split" => ValueChoice::REVERSE_SPLIT,
            name => {
                self.warn(name, "value choice", "using `indomain_min`");
                ValueChoice::MIN
            }
        }
    }

    fn warn(&mut self, name: &'a str, role: &str, instead: &str) {
        if self.warned.insert(name) {
            let message = format!("the {role} `{name}` is not supported; {instead}");
            self.model.warnings.push(Warning { line: self.line, message });
        }
    }
}
