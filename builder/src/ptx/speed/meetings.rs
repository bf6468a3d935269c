//! Tells `ptxas` where a warp is converged.
//!
//! After a call, `ptxas` assumes that lanes may have diverged, and gives each later vote a test and a slow
//! copy. An `.aligned` instruction ends that assumption, even one that is then dropped as unused. So the
//! scheduler marks the *meetings* that all lanes of a warp pass in the same order, and each becomes an `ldmatrix`.
//!
//! The PTX ISA leaves `ldmatrix` undefined if a lane of the warp has exited, as one does when it panics.
//! A vote is defined then, and counts the lane as 0. So wherever a lane could have exited since the
//! previous meeting, a vote comes first, and unless all 32 answer the others end too.

use std::collections::{HashMap, HashSet};

use crate::ptx::module::{Item, Module, callee, words};

/// The function that ends the other lanes. The wrapper crate defines it as a panic. Only a launch's
/// first failure is reported, which is that of the lane that exited.
pub const LANE_EXITED: &str = "swingletree_lane_exited";

const MARKER: &str = "// swingletree meets";
const ALIGNED: &str =
    "\t{ .reg .b32 unused; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {unused}, [swingletree_shared]; }\n";
const VOTE: &str = "\t{ .reg .b32 alive; .reg .pred short; vote.sync.ballot.b32 alive, 1, -1; \
                    setp.ne.b32 short, alive, -1; @short bra $lane_exited; }\n";

pub fn align_meetings(module: &mut Module) {
    let returning = always_returning(module);
    module.bodies_mut().for_each(|function| align_in(function, &returning));
}

/// The functions in which no lane can exit. None is recursive, since a stack check can fail.
fn always_returning(module: &Module) -> HashSet<String> {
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

fn may_exit(line: &str, returning: &HashSet<String>) -> bool {
    match callee(line) {
        Some(target) => !returning.contains(target),
        None => words(line).iter().any(|word| matches!(*word, "call" | "call.uni" | "exit" | "trap")),
    }
}

fn align_in(function: &mut Item, returning: &HashSet<String>) {
    // Lanes would hang at two copies of one meeting, so one that the compiler has copied stays a comment.
    let is_meeting =
        |line: &str| line.trim_start().starts_with(MARKER) && function.text.matches(line).count() == 1;
    let lines: Vec<_> = function.text.split_inclusive('\n').collect();
    let meetings: HashSet<_> = (0..lines.len()).filter(|&index| is_meeting(lines[index])).collect();
    if meetings.is_empty() {
        return;
    }
    let flow = ControlFlow::new(&lines, &meetings, returning);
    let mut text = String::new();
    for (index, line) in lines.iter().enumerate() {
        match meetings.contains(&index) {
            true if flow.may_lose_a_lane_before(index) => text.extend([VOTE, ALIGNED]),
            true => text += ALIGNED,
            false => text += line,
        }
    }
    function.text = text;
    if function.text.contains(VOTE) {
        function.append(&format!("$lane_exited:\n\t{{\n\tcall.uni {LANE_EXITED}, ();\n\t}}\n\texit;\n"));
    }
}

/// A function as a graph whose nodes are the numbers of its lines.
struct ControlFlow<'a> {
    meetings: &'a HashSet<usize>,
    predecessors: Vec<Vec<usize>>,
    /// The lines at which a lane may part from its warp for good.
    losses: HashSet<usize>,
}

impl<'a> ControlFlow<'a> {
    fn new(lines: &[&str], meetings: &'a HashSet<usize>, returning: &HashSet<String>) -> Self {
        // Nothing is known of the lanes at the function's start.
        let losses =
            (0..lines.len()).filter(|&index| index == 0 || may_exit(lines[index], returning)).collect();
        let lines: Vec<_> = lines.iter().map(|line| words(line)).collect();
        let labels: HashMap<_, _> = lines
            .iter()
            .zip(0..)
            .filter_map(|(words, index)| Some((words.first()?.strip_suffix(':')?, index)))
            .collect();
        let mut predecessors = vec![Vec::new(); lines.len() + 1];
        let mut returns = Vec::new();
        for (index, words) in lines.iter().enumerate() {
            let targets = words.iter().filter_map(|word| labels.get(word).copied());
            let goes_on =
                !matches!(words.first(), Some(&("bra" | "bra.uni" | "brx.idx" | "ret" | "exit" | "trap")));
            targets.chain(goes_on.then_some(index + 1)).for_each(|next| predecessors[next].push(index));
            returns.extend(words.contains(&"ret").then_some(index));
        }
        let mut flow = Self { meetings, predecessors, losses };

        // A branch to code that leads to no meeting and no return is a branch to a panic. Any other
        // branch away from a meeting is the scheduler's, which all lanes take together.
        let ends: Vec<_> = meetings.iter().copied().chain(returns).collect();
        let live = flow.leading_to(&ends);
        let doomed = (0..lines.len()).filter(|index| !live.contains(index));
        flow.losses.extend(doomed.flat_map(|index| flow.predecessors[index].iter().copied()));
        flow
    }

    /// `ends`, and the lines on the way to them from the function's start or from a meeting.
    fn leading_to(&self, ends: &[usize]) -> HashSet<usize> {
        let (mut found, mut unread): (HashSet<_>, _) = (ends.iter().copied().collect(), ends.to_vec());
        while let Some(index) = unread.pop() {
            let before = self.predecessors[index].iter().copied();
            unread.extend(before.filter(|line| !self.meetings.contains(line) && found.insert(*line)));
        }
        found
    }

    fn may_lose_a_lane_before(&self, meeting: usize) -> bool {
        !self.leading_to(&[meeting]).is_disjoint(&self.losses)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each aligned instruction, whether a vote comes before it. The second meeting is in a loop
    /// with `body` before it and `tail` after it, and the first is in a loop around that, which has a call.
    fn votes(body: &str, tail: &str) -> Vec<bool> {
        let text = format!(
            ".entry k()\n{{\n$outer:\n\t{MARKER} 0 0\n$inner:\n\t{body}\n\t{MARKER} 0 1\n\t{tail}\n\t@%p1 bra $inner;\n\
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
        assert_eq!(votes(&format!("{MARKER} 0 1"), ""), [true]);
    }
}
