//! Tells `ptxas` where a warp is converged.
//!
//! After a call, `ptxas` assumes that lanes may have diverged, and gives each later vote a test and a slow
//! copy. An `.aligned` instruction ends that assumption, even one that is then dropped as unused. So the
//! scheduler marks the *meetings* that all lanes of a warp pass in the same order, and each becomes an `ldmatrix`.
//!
//! The PTX ISA leaves `ldmatrix` undefined if a lane of the warp has exited, as one does when it panics.
//! A vote is defined then, and counts the lane as 0. So wherever a lane could have exited since the
//! previous meeting, a vote comes first, and unless all 32 answer the others end too.

use std::collections::HashSet;

use super::exits::{always_returning, may_exit};
use crate::ptx::flow::{ControlFlow, MEETING};
use crate::ptx::module::{Item, Module, words};

/// The function that ends the other lanes. The wrapper crate defines it as a panic. Only a launch's
/// first failure is reported, which is that of the lane that exited.
pub const LANE_EXITED: &str = "swingletree_lane_exited";

const ALIGNED: &str =
    "\t{ .reg .b32 unused; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {unused}, [swingletree_shared]; }\n";
const VOTE: &str = "\t{ .reg .b32 alive; .reg .pred short; vote.sync.ballot.b32 alive, 1, -1; \
                    setp.ne.b32 short, alive, -1; @short bra $lane_exited; }\n";

pub fn align_meetings(module: &mut Module) {
    let returning = always_returning(module);
    module.bodies_mut().for_each(|function| align_in(function, &returning));
}

fn align_in(function: &mut Item, returning: &HashSet<String>) {
    // Lanes would hang at two copies of one meeting, so one that the compiler has copied stays a comment.
    let is_meeting =
        |line: &str| line.trim_start().starts_with(MEETING) && function.text.matches(line).count() == 1;
    let lines: Vec<_> = function.text.split_inclusive('\n').collect();
    let meetings: HashSet<_> = (0..lines.len()).filter(|&index| is_meeting(lines[index])).collect();
    if meetings.is_empty() {
        return;
    }
    let flow = ControlFlow::new(&lines);
    let losses = losses(&lines, &flow, &meetings, returning);
    let mut text = String::new();
    for (index, line) in lines.iter().enumerate() {
        match meetings.contains(&index) {
            true if !flow.leading_to(&[index], &meetings).is_disjoint(&losses) => {
                text.extend([VOTE, ALIGNED])
            }
            true => text += ALIGNED,
            false => text += line,
        }
    }
    function.text = text;
    if function.text.contains(VOTE) {
        function.append(&format!("$lane_exited:\n\t{{\n\tcall.uni {LANE_EXITED}, ();\n\t}}\n\texit;\n"));
    }
}

/// The lines at which a lane may part from its warp for good.
fn losses(
    lines: &[&str],
    flow: &ControlFlow,
    meetings: &HashSet<usize>,
    returning: &HashSet<String>,
) -> HashSet<usize> {
    // Nothing is known of the lanes at the function's start.
    let exits = (0..lines.len()).filter(|&index| index == 0 || may_exit(lines[index], returning));

    // A branch to code that leads to no meeting and no return is a branch to a panic. Any other
    // branch away from a meeting is the scheduler's, which all lanes take together.
    let returns = (0..lines.len())
        .filter(|&index| lines[index].contains("ret") && words(lines[index]).contains(&"ret"));
    let ends: Vec<_> = meetings.iter().copied().chain(returns).collect();
    let live = flow.leading_to(&ends, meetings);
    let doomed = (0..lines.len()).filter(|index| !live.contains(index));
    exits.chain(doomed.flat_map(|index| flow.predecessors(index).iter().copied())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each aligned instruction, whether a vote comes before it. The second meeting is in a loop
    /// with `body` before it and `tail` after it, and the first is in a loop around that, which has a call.
    fn votes(body: &str, tail: &str) -> Vec<bool> {
        let text = format!(
            ".entry k()\n{{\n$outer:\n\t{MEETING} 0 0\n$inner:\n\t{body}\n\t{MEETING} 0 1\n\t{tail}\n\t@%p1 bra $inner;\n\
             \tcall.uni poll, ();\n\t@%p2 bra $outer;\n\tret;\n$panic:\n\tcall.uni panic, ();\n\texit;\n}}\n"
        );
        let callees = [
            ("leaf", "ret;"),
            ("safe", "call.uni leaf, ();"),
            ("fails", "@%p1 exit;"),
            ("helper", "call.uni fails, ();"),
            ("own", "call.uni own, ();"),
        ]
        .map(|(name, body)| format!(".func {name}()\n{{\n\t{body}\n\tret;\n}}\n"));
        let mut module = Module::parse(&(callees.concat() + &text));
        align_meetings(&mut module);
        let function = module.items.last().unwrap();
        assert!(function.text.ends_with(&format!("{LANE_EXITED}, ();\n\t}}\n\texit;\n}}\n")));
        let before = function.text.split_inclusive(ALIGNED).filter_map(|code| code.strip_suffix(ALIGNED));
        before.map(|code| code.ends_with(VOTE)).collect()
    }

    #[test]
    fn a_vote_comes_first_wherever_a_lane_may_have_exited() {
        const PLAIN: &str = "add.s32 %r1, %r1, 1;";
        assert_eq!(votes(PLAIN, "call.uni safe, ();"), [true, false]);
        let table = "$table: .branchtargets\n\t\t$panic,\n\t\t$on;\n\tbrx.idx %r1, $table;\n$on:";
        for loss in [
            "@%p3 bra $panic;",
            "call.uni (retval0), helper, ();",
            "call.uni own, ();",
            "call %rd1, (), p;",
            "@%p3 exit;",
            table,
        ] {
            assert_eq!([votes(loss, PLAIN), votes(PLAIN, loss)], [[true, true]; 2], "{loss}");
        }
    }

    #[test]
    fn a_meeting_that_was_copied_is_not_aligned() {
        assert_eq!(votes(&format!("{MEETING} 0 1"), ""), [true]);
    }
}
