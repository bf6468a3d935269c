//! Finds a function that takes the task and was not inlined.

use rustc_demangle::demangle;

use super::module::Module;

/// The type behind a procedure's `&impl Task`, in whichever module of the device crate.
const TASK: (&str, &str) = ("swingletree_device::", "::Context");

/// A function has the task's type in its name if it is a method of it, or generic over it, or a closure
/// in one of those.
pub fn find_task_call(module: &Module) -> Option<String> {
    let is_task = |path: &str| path.starts_with(TASK.0) && path.ends_with(TASK.1);
    let is_in_path = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | ':');
    let mut names = module.bodies().map(|item| format!("{:#}", demangle(&item.name)));
    names.find(|name| name.split(|letter| !is_in_path(letter)).any(is_task))
}
