//! Which lines the lanes of a task run together, and which of its branches can part them.
//!
//! A value is *uniform* if all lanes of the task in one warp have the same, and otherwise *varying*. A line is
//! *divergent* if a branch on a varying value decides whether it runs. In doubt, either is taken to be so.

use std::collections::{HashMap, HashSet};

use super::flow::ControlFlow;
use super::module::words;

/// The comment after a move whose result the scheduler knows to be uniform.
const UNIFORM: &str = "// swingletree uniform";
/// The instructions that give uniform results for uniform operands.
const PURE: [&str; 31] = [
    "abs", "add", "and", "bfe", "bfi", "bfind", "bra", "brev", "clz", "cvt", "cvta", "div", "fma", "mad",
    "max", "min", "mov", "mul", "neg", "not", "or", "popc", "prmt", "rem", "selp", "setp", "shf", "shl",
    "shr", "sub", "xor",
];
/// Those whose first operand is not a result.
const NO_RESULT: [&str; 7] = ["bar", "bra", "brx", "call", "nanosleep", "red", "st"];

/// What one line does to registers.
#[derive(Default)]
struct Effect<'a> {
    results: Vec<&'a str>,
    /// The operands that make the results vary if they do.
    operands: Vec<&'a str>,
    always_varies: bool,
}

impl<'a> Effect<'a> {
    /// Lanes may load at different times, so `in_task` only a load from read-only memory is uniform. Before the
    /// task they have just met, and the memory is their own.
    fn of(line: &'a str, in_task: bool) -> Self {
        let mut effect = Self::default();
        let code = line.split("//").next().unwrap_or_default();
        for statement in code.split(';').take(code.matches(';').count()) {
            effect.add(statement.trim_start_matches(['{', ' ', '\t']), in_task);
        }
        // The named registers of a block on one line are its own.
        if code.trim_start().starts_with('{') && code.trim_end().ends_with('}') {
            effect.operands.retain(|name| name.starts_with('%'));
        }
        effect.always_varies |= effect.operands.iter().any(|name| is_per_lane(name));
        if line.contains(UNIFORM) { Self { results: effect.results, ..Self::default() } } else { effect }
    }

    fn add(&mut self, statement: &'a str, in_task: bool) {
        let guard = statement.strip_prefix('@').and_then(|rest| rest.split_once([' ', '\t']));
        self.operands.extend(guard.into_iter().flat_map(|(predicate, _)| names(predicate)));
        let statement = guard.map_or(statement, |(_, rest)| rest.trim_start());
        let (instruction, operands) = statement.split_once([' ', '\t']).unwrap_or((statement, ""));
        let (name, operands) = (instruction.split('.').next().unwrap_or_default(), operands.trim_start());
        if name.is_empty() {
            return;
        }
        let end = operands.find(if operands.starts_with('{') { '}' } else { ',' }).unwrap_or(0);
        let (results, operands) = operands.split_at(if NO_RESULT.contains(&name) { 0 } else { end });
        self.results.extend(names(results));
        let is_read_only = [".nc", ".const", ".param"].iter().any(|space| instruction.contains(space));
        match name {
            "vote" => {}
            // Only the number of the lane that is read matters.
            "shfl" if instruction.contains(".idx") => self.operands.extend(names(operands).nth(1)),
            "ld" if (is_read_only || !in_task) && !operands.contains("retval") => {
                self.operands.extend(names(operands));
            }
            _ if PURE.contains(&name) => self.operands.extend(names(operands)),
            _ => self.always_varies = true,
        }
    }
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    words(text)
        .into_iter()
        .flat_map(|word| word.split(['{', '}', '+', '|', '!']))
        .filter(|name| !name.is_empty())
}

/// A special register, or an address in local memory.
fn is_per_lane(name: &str) -> bool {
    let class = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    name.starts_with('%') && !["%p", "%r", "%rd", "%rs", "%rq"].contains(&class)
}

pub struct Uniformity {
    /// The lines whose results or whose choice of branch may vary.
    pub varying: HashSet<usize>,
    pub divergent: HashSet<usize>,
}

impl Uniformity {
    /// `tasks` are the lines of the function's tasks from which a lane can reach one of the `meetings`.
    pub fn of(lines: &[&str], flow: &ControlFlow, tasks: &HashSet<usize>, meetings: &[usize]) -> Self {
        let effects: Vec<_> =
            (0..).zip(lines).map(|(index, line)| Effect::of(line, tasks.contains(&index))).collect();
        let mut readers: HashMap<_, Vec<_>> = HashMap::new();
        for (index, effect) in effects.iter().enumerate() {
            effect.operands.iter().for_each(|name| readers.entry(*name).or_default().push(index));
        }
        // A jump table's lines have several successors, and no operand.
        let is_table = |index: usize| flow.successors(index).len() > 1 && effects[index].operands.len() < 2;
        let mut unread: Vec<_> =
            (0..lines.len()).filter(|&index| effects[index].always_varies || is_table(index)).collect();
        let post_dominators = flow.post_dominators(tasks, meetings);
        let (mut varying, mut divergent) = (HashSet::new(), HashSet::new());
        while let Some(index) = unread.pop() {
            if !varying.insert(index) {
                continue;
            }
            unread.extend(effects[index].results.iter().filter_map(|name| readers.remove(name)).flatten());
            let Some(end) = post_dominators.get(&index) else { continue };
            for &next in flow.successors(index).iter().filter(|next| tasks.contains(next)) {
                let chain = std::iter::successors(Some(next), |line| post_dominators[line]);
                unread.extend(
                    chain.take_while(|line| Some(*line) != *end).filter(|line| divergent.insert(*line)),
                );
            }
        }
        Self { varying, divergent }
    }
}
