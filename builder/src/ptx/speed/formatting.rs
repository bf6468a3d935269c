//! Takes the formatting of panic messages out of a module.
//!
//! A panic's arguments point to formatting functions. Once any function's address is taken, `ptxas`
//! gives every function of the kernel a slower calling convention.

use std::collections::HashMap;

use crate::ptx::module::{FORMAT_PANIC, Module, callee, is_in_identifier, may_take_addresses};

/// Removes the call to the formatter, and gives each function a number in place of its address. The
/// result is only for a kernel that calls through no pointer.
///
/// Such a kernel can still compare pointers, or test an `Option<fn()>`, so the numbers differ and none is 0.
pub fn without_formatting(module: &Module) -> Module {
    let numbers = (1..).map(|index: u32| (16 * index).to_string());
    let numbers: HashMap<_, _> = module.pointer_targets().into_iter().zip(numbers).collect();
    let mut result = module.clone();
    for item in &mut result.items {
        let mut text = String::new();
        for line in item.text.split_inclusive('\n').filter(|line| callee(line) != Some(FORMAT_PANIC)) {
            if !may_take_addresses(line) {
                text += line;
                continue;
            }
            for piece in line.split_inclusive(|letter| !is_in_identifier(letter)) {
                let word = piece.trim_end_matches(|letter| !is_in_identifier(letter));
                text.extend([numbers.get(word).map_or(word, String::as_str), &piece[word.len()..]]);
            }
        }
        item.text = text;
    }
    result
}
