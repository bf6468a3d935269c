//! One kernel's PTX, and what is known of it.

use std::ops::RangeInclusive;

use super::procedures::Procedure;
use super::required::bounds::directive;

/// What follows a kernel's symbol in that of its profiled twin.
pub const PROFILED: &str = "_profiled";

#[derive(Clone)]
pub struct Kernel {
    pub symbol: String,
    pub text: String,
    /// Its text for compute capability [`NEWER`](super::NEWER) and later, if that differs.
    pub newer_text: Option<String>,
    /// The limit in those texts, those that may replace it, and the most that could launch.
    pub registers: u32,
    pub choices: RangeInclusive<u32>,
    pub most_registers: u32,
    pub procedures: Vec<Procedure>,
    /// Whether it recurses or calls through pointers, so that the runtime must size its stack.
    pub checks_stack: bool,
    /// Whether it formats text, as it does to print.
    pub formats: bool,
    /// Whether it has the heap's allocator. If not, the runtime gives it no heap.
    pub allocates: bool,
    /// A function that takes the task and is not inlined, if there is one.
    pub task_call: Option<String>,
}

impl Kernel {
    pub fn is_profiled(&self) -> bool {
        self.symbol.ends_with(PROFILED)
    }

    /// A plain kernel's symbol is `swingletree_GRAPH_LINE`.
    pub fn graph(&self) -> &str {
        let named = self.symbol.strip_prefix("swingletree_").and_then(|rest| rest.rsplit_once('_'));
        named.map_or(&self.symbol, |(graph, _)| graph)
    }

    pub fn set_registers(&mut self, registers: u32) {
        let (old, new) = (directive(self.registers), directive(registers));
        for text in self.newer_text.iter_mut().chain([&mut self.text]) {
            *text = text.replacen(&old, &new, 1);
        }
        self.registers = registers;
    }
}
