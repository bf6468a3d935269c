//! Where a lane may end, as one does when it panics.

use std::collections::HashSet;

use crate::ptx::module::{Module, callee, words};

/// The functions in which no lane can exit. None is recursive, since a stack check can fail.
pub fn always_returning(module: &Module) -> HashSet<String> {
    let mut found = HashSet::new();
    loop {
        let unknown = module.bodies().filter(|function| !found.contains(&function.name));
        let returning = unknown.filter(|function| !function.text.lines().any(|line| may_exit(line, &found)));
        let names: Vec<_> = returning.map(|function| function.name.clone()).collect();
        if names.is_empty() {
            return found;
        }
        found.extend(names);
    }
}

pub fn may_exit(line: &str, returning: &HashSet<String>) -> bool {
    match callee(line) {
        Some(target) => !returning.contains(target),
        None => words(line).iter().any(|word| matches!(*word, "call" | "call.uni" | "exit" | "trap")),
    }
}
