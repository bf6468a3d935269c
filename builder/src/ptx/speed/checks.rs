//! Removes the votes that look for missing lanes, where none can be missing.
//!
//! Each group operation begins with a vote that all lanes make true, in case one has panicked or has returned early.
//! If no varying branch decides whether this vote or an earlier one runs, and no lane can have exited since the last,
//! its result is its mask. `ptxas` then drops the comparison and the branch too.

use std::collections::{HashMap, HashSet};

use super::exits::{always_returning, may_exit};
use crate::ptx::flow::{ControlFlow, MEETING};
use crate::ptx::module::{Item, Module, words};
use crate::ptx::uniformity::Uniformity;

/// The comment at the start of a task of several lanes. The procedure's id follows.
const TASK: &str = "// swingletree task";

pub fn drop_needless_checks(module: &mut Module) {
    let returning = always_returning(module);
    module
        .bodies_mut()
        .filter(|function| function.text.contains(TASK))
        .for_each(|function| drop_in(function, &returning));
}

fn drop_in(function: &mut Item, returning: &HashSet<String>) {
    let lines: Vec<_> = function.text.split_inclusive('\n').collect();
    let marked = |mark| (0..lines.len()).filter(|&index| lines[index].contains(mark)).collect::<Vec<_>>();
    let (flow, meetings) = (ControlFlow::new(&lines), marked(MEETING));
    // Lanes may come to two copies of one start from the two sides of a branch.
    let mut starts = marked(TASK);
    starts.retain(|&start| function.text.matches(lines[start]).count() == 1);
    let ends = meetings.iter().copied().collect();
    let begun = flow.following(&starts, &ends);
    // The other lines lead to a panic.
    let tasks = &begun & &flow.leading_to(&meetings, &HashSet::new());

    let Uniformity { varying, divergent } = Uniformity::of(&lines, &flow, &tasks, &meetings);
    let mut checks = unanimous_votes(&lines);
    // Nothing is known of lanes that come in from elsewhere, to code that the compiler has shared. And a group
    // operation that only some lanes make pairs with the others' next, so they are out of step from there on.
    let is_unknown = |&index: &usize| {
        let is_entry =
            !starts.contains(&index) && flow.predecessors(index).iter().any(|before| !begun.contains(before));
        is_entry
            || divergent.contains(&index)
                && (checks.contains_key(&index) || may_exit(lines[index], returning))
    };
    let unknown = flow.following(&tasks.iter().copied().filter(is_unknown).collect::<Vec<_>>(), &ends);
    checks.retain(|index, _| tasks.contains(index) && !unknown.contains(index));
    let may_part = |&index: &usize| {
        let may_panic =
            flow.successors(index).iter().any(|next| begun.contains(next) && !tasks.contains(next));
        may_exit(lines[index], returning) || may_panic && varying.contains(&index)
    };
    let losses: Vec<_> = tasks.iter().copied().filter(may_part).collect();
    let unchecked = flow.following(&losses, &checks.keys().chain(&meetings).copied().collect());
    checks.retain(|&index, _| !flow.predecessors(index).iter().any(|before| unchecked.contains(before)));

    let line = |index: usize| checks.get(&index).map_or(lines[index], String::as_str);
    function.text = (0..lines.len()).map(line).collect();
}

/// The ballots of a constant `true`, each with the move that gives its result if all lanes are there.
fn unanimous_votes(lines: &[&str]) -> HashMap<usize, String> {
    let mut is_true = HashMap::new();
    for words in lines.iter().filter(|line| line.contains("%p")).map(|line| words(line)) {
        if let [instruction, result, operands @ ..] = &words[..] {
            *is_true.entry(*result).or_insert(true) &= *instruction == "mov.pred" && operands == ["-1"];
        }
    }
    let replace = |index: usize| match words(lines[index])[..] {
        ["vote.sync.ballot.b32", result, vote, mask] if vote == "-1" || is_true.get(vote) == Some(&true) => {
            Some((index, format!("\tmov.b32 \t{result}, {mask};\n")))
        }
        _ => None,
    };
    (0..lines.len()).filter(|&index| lines[index].contains("vote.")).filter_map(replace).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHECK: &str = "vote.sync.ballot.b32 %r9#, %p9, -1; setp.ne.b32 %p9#, %r9#, -1; @%p9# bra $panic;";
    const LANE: &str = "mov.u32 %r1, %laneid;";
    const PAYLOAD: &str = "mov.u32 %r1, %r7;";
    const TEST: &str = "setp.eq.b32 %p1, %r1, 0;";

    /// For each check in a task, whether it stays.
    fn kept(task: &str) -> Vec<bool> {
        let numbered =
            |task: String, number: u32| task.replacen("CHECK", &CHECK.replace('#', &number.to_string()), 1);
        let task = (0..4)
            .fold(task.to_owned(), numbered)
            .replace("; ", ";\n\t")
            .replace(": ", ":\n\t")
            .replace("\t$", "$");
        let mut module = Module::parse(&format!(
            ".func fails()\n{{\n\texit;\n}}\n.entry k()\n{{\n\tmov.pred %p9, -1;\n$batch:\n\t{MEETING} 0 0\n\
             \tld.shared.b32 %r7, [%r6];\n\t@%p5 bra $idle;\n\t{TASK} 0\n\t{task}\n$idle:\n\t{MEETING} 0 1\n\t@%p7 bra $batch;\n\tret;\n$panic:\n\texit;\n}}\n"
        ));
        drop_needless_checks(&mut module);
        let text = module.to_string();
        text.lines()
            .filter(|line| line.contains("%r9") && !line.contains("setp"))
            .map(|line| line.contains("vote"))
            .collect()
    }

    #[test]
    fn a_loop_needs_its_check_only_if_lanes_may_leave_it_apart() {
        for (source, stays) in [
            (PAYLOAD, false),
            (LANE, true),
            ("mov.u32 %r2, %laneid; setp.eq.b32 %p2, %r2, 3; vote.sync.ballot.b32 %r1, %p2, -1;", false),
            ("mov.u32 %r2, %laneid; shfl.sync.idx.b32 %r1, %r2, 0, 31, -1;", false),
            ("mov.u32 %r2, %laneid; shfl.sync.idx.b32 %r1, %r7, %r2, 31, -1;", true),
            ("ld.global.nc.b32 %r1, [%r7+4];", false),
            ("ld.global.b32 %r1, [%r7+4];", true),
            ("atom.add.u32 %r1, [%r7], 1;", true),
        ] {
            assert_eq!(kept(&format!("$again: CHECK {source} {TEST} @%p1 bra $again;")), [stays], "{source}");
        }
    }

    #[test]
    fn checks_stay_once_some_lanes_may_have_skipped_one() {
        assert_eq!(
            kept(&format!("CHECK {LANE} {TEST} @%p1 bra $end; CHECK CHECK $end: ")),
            [false, true, true]
        );
        assert_eq!(kept(&format!("{LANE} {TEST} @%p1 bra $on; CHECK $on: CHECK CHECK")), [true; 3]);
        assert_eq!(kept(&format!("{LANE} {TEST} @%p1 bra $on; st.b32 [%r1], 0; $on: CHECK")), [false]);
    }

    #[test]
    fn a_value_that_is_chosen_by_a_varying_branch_varies() {
        let choice = format!("mov.b32 %r3, 0; {LANE} {TEST} @%p1 bra $on; mov.b32 %r3, 1; $on: ");
        assert_eq!(kept(&format!("{choice}setp.eq.b32 %p3, %r3, 0; @%p3 bra $end; CHECK $end: ")), [true]);
    }

    #[test]
    fn the_first_check_after_a_possible_panic_stays() {
        assert_eq!(kept(&format!("CHECK {LANE} {TEST} @%p1 bra $panic; CHECK CHECK")), [false, true, false]);
        assert_eq!(kept(&format!("{PAYLOAD} {TEST} @%p1 bra $panic; CHECK")), [false]);
        assert_eq!(kept("call.uni fails, (); CHECK CHECK"), [true, false]);
        let in_a_loop = format!("$again: CHECK CHECK {LANE} {TEST} @%p1 bra $panic; @%p6 bra $again;");
        assert_eq!(kept(&in_a_loop), [true, false]);
    }
}
