//! Roots as JSON numbers that still enclose them, whether they are read as decimals or as `f64`s.

use serde_json::{Map, Value, json};
use swingletree_roots::graph::Interval;
use swingletree_roots::{Class, Problem, Roots, Solve, decimal};

/// The boxes of each class, and the step of each box.
#[derive(Default)]
pub struct Lists {
    boxes: [Vec<Value>; 4],
    steps: [Vec<u32>; 4],
    /// What each undecided box seems to be.
    kinds: Vec<String>,
}

impl Lists {
    pub fn add(&mut self, problem: &Problem, step: u32, roots: &Roots) {
        self.kinds.extend(
            roots.of(Class::Undecided).iter().map(|region| problem.diagnose(step, region).to_string()),
        );
        for (class, region) in roots.iter() {
            self.boxes[class as usize].push(region.iter().copied().map(ends).collect());
            self.steps[class as usize].push(step);
        }
    }

    /// `reported` is the number of steps that were added.
    pub fn into_result(self, problem: &Problem, reported: u32) -> Value {
        let mut result = by_class(self.boxes);
        result["variables"] = problem.variables().iter().map(|variable| variable.name.as_str()).collect();
        result["kinds"] = self.kinds.into();
        if problem.sweep().is_some() {
            result["steps"] = by_class(self.steps);
            result["reported_steps"] = reported.to_string().into();
        }
        result
    }
}

fn by_class(lists: [impl Into<Value>; 4]) -> Value {
    let members = Class::ALL.iter().map(Class::to_string).zip(lists.map(Into::into));
    members.collect::<Map<_, _>>().into()
}

fn ends(side: Interval) -> Value {
    // Adding zero drops the sign of a zero.
    json!([printed_below(side.low()) + 0.0, 0.0 - printed_below(-side.high())])
}

/// `value`, unless its shortest decimal lies above it: then the next number down. JSON has no infinity, so the
/// largest `f64` stands for it.
fn printed_below(value: f64) -> f64 {
    let size = decimal::enclose(&Value::from(value.abs()).to_string());
    let is_safe = size.is_some_and(|size| if value < 0.0 { -size } else { size }.high() <= value);
    if is_safe { value } else { value.next_down().max(f64::MIN) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ends_are_printed_outward() {
        // The `f64` nearest to a tenth is a little more than one.
        let printed = [0.1, -0.1, 0.5, -0.0].map(|value| ends(Interval::point(value)).to_string());
        assert_eq!(
            printed,
            ["[0.1,0.10000000000000002]", "[-0.10000000000000002,-0.1]", "[0.5,0.5]", "[0.0,0.0]"]
        );
    }
}
