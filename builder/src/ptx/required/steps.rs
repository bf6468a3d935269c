//! Has each lane of a profiled kernel count the instructions of its task, which shows a batch's divergence.
//!
//! The scheduler marks where a task starts, and reads the count where it ends. In between, each loop and each
//! long basic block gets one addition. A short block is charged to the innermost loop around it, or to the task's
//! start, as if it always ran. A task with neither counts nothing, and costs nothing.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use crate::ptx::flow::ControlFlow;
use crate::ptx::module::{Item, Module, callee, is_instruction, words};

const START: &str = "// swingletree starts steps";
/// It ends a line that moves 0 to a register.
const READ: &str = "0; // swingletree reads steps";
/// So many instructions make a block long. A call counts as that many too, whatever its function does.
const LONG: u32 = 64;

pub fn count_steps(module: &mut Module) {
    module.bodies_mut().filter(|function| function.text.contains(READ)).for_each(count_in);
}

fn count_in(function: &mut Item) {
    let lines: Vec<_> = function.text.split_inclusive('\n').collect();
    let marked = |mark| (0..lines.len()).filter(|&index| lines[index].contains(mark)).collect::<HashSet<_>>();
    let (flow, starts) = (ControlFlow::new(&lines), marked(START));
    // The lines to put before each line, and the reads that have something to read.
    let (mut before, mut reads) = (BTreeMap::new(), HashSet::new());
    for read in marked(READ) {
        let task = flow.leading_to(&[read], &starts);
        // Where the task lives in memory, LLVM leaves a branch around the start, and the task's code is not known.
        if task.contains(&0) {
            continue;
        }
        let (base, additions) = weigh(&lines, &task, &loops(&lines, &task, &flow, &starts));
        if !additions.is_empty() {
            let own = starts.iter().filter(|start| task.contains(&(*start + 1)));
            before.extend(own.map(|start| (*start, format!("\tmov.u32 %steps, {base};\n"))));
            before.extend(
                additions
                    .iter()
                    .map(|(line, steps)| (*line, format!("\tadd.u32 %steps, %steps, {steps};\n"))),
            );
            reads.insert(read);
        }
    }
    let mut text = String::new();
    for (index, line) in lines.iter().enumerate() {
        text.extend(before.remove(&index));
        text += &if reads.contains(&index) { line.replace(READ, "%steps;") } else { (*line).to_owned() };
    }
    function.text = text;
    function.prepend("\t.reg .b32 %steps;\n");
}

/// The steps that a `task` starts with, and those to add before some of its lines.
fn weigh(lines: &[&str], task: &HashSet<usize>, loops: &[Range<usize>]) -> (u32, BTreeMap<usize, u32>) {
    let mut additions: BTreeMap<_, _> = loops.iter().map(|lines| (lines.start, 0)).collect();
    let mut base = 1;
    for block in blocks(lines, task) {
        let weight = |line: &&str| if callee(line).is_some() { LONG } else { is_instruction(line).into() };
        let steps: u32 = lines[block.clone()].iter().map(weight).sum();
        let around = loops.iter().filter(|lines| lines.contains(&block.start)).map(|lines| lines.start).max();
        // All lanes run the first block and the last.
        let is_common = lines[block.start - 1].contains(START) || lines[block.end - 1].contains(READ);
        match if steps >= LONG && !is_common { Some(block.start) } else { around } {
            Some(line) => *additions.entry(line).or_default() += steps,
            None => base += steps,
        }
    }
    (base, additions)
}

/// That of a basic block.
fn label(line: &str) -> Option<&str> {
    line.trim_end().strip_suffix(':').filter(|label| label.starts_with("$L__BB"))
}

fn is_branch(line: &str) -> bool {
    words(line).iter().take(2).any(|word| matches!(*word, "bra" | "bra.uni" | "brx.idx"))
}

/// The basic blocks of `task`, without their labels.
fn blocks(lines: &[&str], task: &HashSet<usize>) -> Vec<Range<usize>> {
    let mut blocks = Vec::<Range<usize>>::new();
    for index in (0..lines.len()).filter(|index| task.contains(index) && label(lines[*index]).is_none()) {
        match blocks.last_mut().filter(|last| last.end == index && !is_branch(lines[index - 1])) {
            Some(last) => last.end += 1,
            None => blocks.push(index..index + 1),
        }
    }
    blocks
}

/// The lines from after a label to a branch back to it, if control can go on from the first to the last.
fn loops(
    lines: &[&str],
    task: &HashSet<usize>,
    flow: &ControlFlow,
    starts: &HashSet<usize>,
) -> Vec<Range<usize>> {
    let labels: HashMap<_, _> =
        task.iter().filter_map(|&index| Some((label(lines[index])?, index))).collect();
    let back = |&branch: &usize| {
        let target = *labels.get(words(lines[branch]).last()?)?;
        (target < branch && flow.leading_to(&[branch], starts).contains(&target))
            .then_some(target + 1..branch + 1)
    };
    task.iter().filter(|index| is_branch(lines[**index])).filter_map(back).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORK: &str = "\tadd.s32 %r1, %r1, 1;\n";

    /// The lines that name the counter, in a scheduler's loop around `task`.
    fn counted(task: &str) -> Vec<String> {
        let mut module = Module::parse(&format!(
            ".entry k()\n{{\n$L__BB0_1:\n\t{START}\n{task}\tmov.u32 %r9, {READ}\n{}\t@%p1 bra $L__BB0_1;\n\tret;\n\
             $L__BB0_9:\n\tcall.uni panic, ();\n\texit;\n}}\n",
            WORK.repeat(50)
        ));
        count_steps(&mut module);
        let text = module.to_string();
        text.lines()
            .filter(|line| line.contains("%steps"))
            .skip(1)
            .map(|line| line.trim().to_owned())
            .collect()
    }

    #[test]
    fn a_task_whose_start_can_be_passed_by_counts_nothing() {
        let (task, end) = (format!("$L__BB0_2:\n{WORK}\t@%p2 bra $L__BB0_2;\n"), "\tret;\n}\n");
        let mut module = Module::parse(&format!(
            ".entry k()\n{{\n\t@%p1 bra $L__BB0_2;\n\t{START}\n{task}\tmov.u32 %r9, {READ}\n{end}"
        ));
        count_steps(&mut module);
        assert_eq!(module.to_string().matches("%steps").count(), 1, "only its declaration");
    }

    #[test]
    fn a_loop_has_one_addition_for_all_its_short_blocks() {
        let task = format!(
            "{WORK}$L__BB0_2:\n{WORK}\t@%p2 bra $L__BB0_3;\n{WORK}$L__BB0_3:\n\t@%p3 bra $L__BB0_9;\n\t@%p4 bra $L__BB0_2;\n"
        );
        assert_eq!(
            counted(&task),
            ["mov.u32 %steps, 3;", "add.u32 %steps, %steps, 5;", "mov.u32 %r9, %steps;"]
        );
    }

    #[test]
    fn only_a_long_branch_is_counted() {
        let task =
            |len| format!("{}\t@%p2 bra $L__BB0_2;\n{}$L__BB0_2:\n", WORK.repeat(70), WORK.repeat(len));
        assert_eq!(counted(&task(63)), [""; 0]);
        assert_eq!(
            counted(&task(64)),
            ["mov.u32 %steps, 73;", "add.u32 %steps, %steps, 64;", "mov.u32 %r9, %steps;"]
        );
    }

    #[test]
    fn a_branch_back_to_code_that_leads_elsewhere_is_no_loop() {
        let task = format!(
            "\t@%p2 bra $L__BB0_3;\n$L__BB0_2:\n{WORK}\tbra.uni $L__BB0_4;\n$L__BB0_3:\n{WORK}\tbra.uni $L__BB0_2;\n$L__BB0_4:\n"
        );
        assert_eq!(counted(&task), [""; 0]);
    }
}
