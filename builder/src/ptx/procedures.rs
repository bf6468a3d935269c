//! What each procedure needs of registers and local memory, as far as its part of the kernel's PTX shows.

use std::collections::{BTreeMap, HashMap, HashSet};

use rustc_demangle::demangle;

use super::flow::{ControlFlow, MEETING};
use super::module::{Item, Module, callee, is_instruction, words};

/// The crates whose functions use local memory only on slow paths, and which an author cannot change.
const LIBRARIES: [&str; 3] = ["swingletree_device::", "swingletree_remainder_", "core::"];
/// The comment that gives the id of a cold procedure.
const COLD: &str = "// swingletree cold";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Procedure {
    pub id: u32,
    pub name: String,
    /// Whether it is to make do with the registers of the others.
    pub is_cold: bool,
    /// The most 32-bit values that are live at once. `ptxas` needs fewer registers: it computes some anew.
    pub live_values: u32,
    /// The stack frames that its own code uses, unless it panics: the kernel's, and those of its callees.
    pub frame_bytes: u32,
    /// Those of its part, without the functions that it calls.
    pub instructions: u32,
}

impl Procedure {
    /// An estimate. On the examples and benchmarks, `ptxas` needs about five for eight live values.
    pub fn registers(&self) -> u32 {
        (5 * self.live_values).div_ceil(8)
    }
}

/// A procedure's part is what leads to the last meeting of its loop from an earlier meeting.
pub fn procedures(module: &Module, kernel: &Item) -> Vec<Procedure> {
    let lines: Vec<_> = kernel.text.lines().collect();
    let mut places: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
    for (index, line) in lines.iter().enumerate() {
        let Some(numbers) = line.trim_start().strip_prefix(MEETING) else { continue };
        let numbers: Vec<u128> = numbers.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        let [id, place, name @ ..] = &numbers[..] else { continue };
        let name: Vec<_> =
            name.iter().flat_map(|part| part.to_le_bytes()).filter(|byte| *byte != 0).collect();
        let name = String::from_utf8_lossy(&name).into_owned();
        places.entry((*id as u32, name)).or_default().entry(*place).or_default().push(index);
    }
    let meetings: HashSet<_> = places.values().flat_map(BTreeMap::values).flatten().copied().collect();
    let flow = ControlFlow::new(&lines);
    let is_cold = |id: u32| kernel.text.contains(&format!("{COLD} {id}\n"));
    let (live, fixed) = (live_values(&lines, &flow), fixed_addresses(&lines));

    let describe = |((id, name), mut places): ((_, String), BTreeMap<_, Vec<_>>)| {
        let part = flow.leading_to(&places.pop_last().unwrap_or_default().1, &meetings);
        let code = || part.iter().map(|&index| lines[index]);
        let callees: HashSet<_> = code().filter_map(callee).filter(|name| !is_in_a_library(name)).collect();
        let called = module.bodies().filter(|function| callees.contains(&*function.name));
        // At fixed places, the frame only passes values to a call. The scheduler's own calls are rare.
        let is_counted = |address: &str| !callees.is_empty() || !fixed.contains(address);
        let own = code().filter_map(local_address).any(is_counted).then_some(kernel);
        let live_values = part.iter().map(|&index| live[index]).max().unwrap_or(0);
        let frame_bytes = called.chain(own).map(Item::local_bytes).sum();
        let instructions = code().filter(|line| is_instruction(line)).count() as u32;
        Procedure { id, name, is_cold: is_cold(id), live_values, frame_bytes, instructions }
    };
    places.into_iter().map(describe).collect()
}

/// The register that holds the address, if `line` reads or writes local memory.
fn local_address(line: &str) -> Option<&str> {
    let (instruction, address) = line.split_once('[')?;
    address
        .split(['+', ']'])
        .next()
        .filter(|_| instruction.contains("d.local") || instruction.contains("t.local"))
}

/// The registers that only ever hold one place in the function's frame, which starts at `%SP` and `%SPL`.
fn fixed_addresses<'a>(lines: &[&'a str]) -> HashSet<&'a str> {
    let mut fixed = HashSet::from(["%SP", "%SPL"]);
    let mut written = HashSet::new();
    for line in lines.iter().filter(|line| line.contains("64 \t%rd")) {
        let [instruction, result, operands @ ..] = &words(line)[..] else { continue };
        let keeps_place = ["add.", "or.", "cvta."].iter().any(|name| instruction.starts_with(name))
            && operands.first().is_some_and(|base| fixed.contains(base))
            && !operands[1..].iter().any(|offset| offset.starts_with('%'));
        if written.insert(*result) && keeps_place {
            fixed.insert(result);
        } else {
            fixed.remove(result);
        }
    }
    fixed
}

fn is_in_a_library(symbol: &str) -> bool {
    let name = format!("{:#}", demangle(symbol));
    LIBRARIES.iter().any(|library| name.trim_start_matches('<').starts_with(library))
}

/// For each line, the 32-bit values that it or a later line reads, and an earlier one wrote.
fn live_values<'a>(lines: &[&'a str], flow: &ControlFlow) -> Vec<u32> {
    let mut accesses: HashMap<&'a str, [Vec<usize>; 2]> = HashMap::new();
    for (index, line) in lines.iter().enumerate() {
        let mut written = Vec::new();
        for statement in line.split(';') {
            let [results, operands] = results_and_operands(statement);
            for register in registers(operands).filter(|register| !written.contains(register)) {
                accesses.entry(register).or_default()[0].push(index);
            }
            written.extend(registers(results));
        }
        written.into_iter().for_each(|register| accesses.entry(register).or_default()[1].push(index));
    }
    // Each line remembers the last register whose search has been there.
    let (mut live, mut visitor) = (vec![0; lines.len()], vec![0; lines.len()]);
    for ((register, [mut unread, writes]), number) in accesses.into_iter().zip(1_u32..) {
        let size = if register.starts_with("%rd") { 2 } else { 1 };
        while let Some(index) = unread.pop() {
            if std::mem::replace(&mut visitor[index], number) != number {
                live[index] += size;
                unread.extend(flow.predecessors(index).iter().filter(|line| !writes.contains(line)));
            }
        }
    }
    live
}

/// A statement writes its first operand, unless that is an address or the statement has no result.
fn results_and_operands(statement: &str) -> [&str; 2] {
    let statement = statement.trim_start_matches(['{', ' ', '\t']);
    let (instruction, operands) = statement.split_once([' ', '\t']).unwrap_or_default();
    let operands = operands.trim_start();
    if instruction.starts_with('.') {
        return ["", ""];
    }
    let has_no_result =
        ["@", "br", "bar.", "call", "nanosleep"].iter().any(|start| instruction.starts_with(start));
    let end = match operands.chars().next() {
        Some('%') if !has_no_result => operands.find(',').unwrap_or(operands.len()),
        Some('{') => operands.find('}').unwrap_or(0),
        _ => 0,
    };
    operands.split_at(end).into()
}

/// LLVM's virtual registers for data, such as `%rd7`. Predicates have a file of their own.
fn registers(text: &str) -> impl Iterator<Item = &str> {
    let names = words(text).into_iter().map(|word| word.trim_start_matches('{'));
    names.filter(|word| word.starts_with("%r")).filter_map(|word| word.split(['+', '}', '|']).next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_procedure_answers_for_its_own_part_of_the_kernel() {
        let (first, second) = (u128::from(b'A'), u128::from(u16::from_le_bytes(*b"Bc")));
        let module = Module::parse(&format!(
            ".func helper()\n{{\n\t.local .align 4 .b8 depot[40];\n\tret;\n}}\n\
             .entry k()\n{{\n\t.local .align 4 .b8 depot[100];\n\tmov.b32 %r1, 1;\n\
             \t{MEETING} 0 0 {first} 0\n$again:\n\
             \tadd.u64 \t%rd9, %SPL, 8;\n\tst.local.b32 [%rd9+4], %r1;\n\
             \tld.v2.b64 {{%rd1, %rd2}}, [%r1+8];\n\t@%p1 bra $panic;\n\tst.b64 [%rd1], %rd2;\n\
             \t{MEETING} 0 1 {first} 0\n\t@%p2 bra $again;\n\
             \t{MEETING} 1 0 {second} 0\n\t{COLD} 1\n\tld.local.b32 %r2, [%r1];\n\tcall.uni helper, ();\n\
             \t{MEETING} 1 1 {second} 0\n\tret;\n$panic:\n\tst.local.b32 [%r1], %r1;\n\texit;\n}}\n"
        ));
        let procedure = |id, name: &str, live_values, frame_bytes, instructions| Procedure {
            id,
            name: name.into(),
            is_cold: id == 1,
            live_values,
            frame_bytes,
            instructions,
        };
        let found = procedures(&module, module.items.last().unwrap());
        assert_eq!(found, [procedure(0, "A", 5, 0, 6), procedure(1, "Bc", 1, 140, 2)]);
    }
}
