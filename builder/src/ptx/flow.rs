//! A function's control flow, as a graph whose nodes are the numbers of its lines.

use std::collections::{HashMap, HashSet};

use super::module::words;

/// The comment with which the scheduler marks a place that all lanes of a warp pass together. The procedure's
/// id follows, the place's number within its loop, and the procedure's name as numbers of 16 bytes.
pub const MEETING: &str = "// swingletree meets";

pub struct ControlFlow {
    predecessors: Vec<Vec<usize>>,
    successors: Vec<Vec<usize>>,
}

impl ControlFlow {
    pub fn new(lines: &[&str]) -> Self {
        let labels: HashMap<_, _> = lines
            .iter()
            .zip(0..)
            .filter_map(|(line, index)| Some((line.split_whitespace().next()?.strip_suffix(':')?, index)))
            .collect();
        let mut predecessors = vec![Vec::new(); lines.len() + 1];
        let mut successors = predecessors.clone();
        for (index, words) in lines.iter().map(|line| words(line)).enumerate() {
            let targets = words.iter().filter_map(|word| labels.get(word).copied());
            let goes_on =
                !matches!(words.first(), Some(&("bra" | "bra.uni" | "brx.idx" | "ret" | "exit" | "trap")));
            successors[index] = targets.chain(goes_on.then_some(index + 1)).collect();
            successors[index].iter().for_each(|next| predecessors[*next].push(index));
        }
        Self { predecessors, successors }
    }

    pub fn predecessors(&self, line: usize) -> &[usize] {
        &self.predecessors[line]
    }

    pub fn successors(&self, line: usize) -> &[usize] {
        &self.successors[line]
    }

    /// `ends`, and the lines on the way to them from the function's start or from one of `starts`.
    pub fn leading_to(&self, ends: &[usize], starts: &HashSet<usize>) -> HashSet<usize> {
        reach(&self.predecessors, ends, starts)
    }

    /// `starts`, and the lines on the way from them to the function's end or to one of `ends`.
    pub fn following(&self, starts: &[usize], ends: &HashSet<usize>) -> HashSet<usize> {
        reach(&self.successors, starts, ends)
    }

    /// For each line of `part`, the next one that all ways to a meeting go through, if there is one. Each line
    /// must lead to a meeting. This is the algorithm of Cooper, Harvey and Kennedy.
    pub fn post_dominators(
        &self,
        part: &HashSet<usize>,
        meetings: &[usize],
    ) -> HashMap<usize, Option<usize>> {
        // Lines are numbered in the postorder of a search back from the meetings, which together come last.
        let (mut order, mut seen) = (Vec::new(), HashSet::new());
        let mut path: Vec<_> = meetings.iter().map(|&meeting| (meeting, 0)).collect();
        while let Some((line, tried)) = path.pop() {
            match self.predecessors[line].get(tried) {
                None => order.extend(part.get(&line)),
                Some(&before) => {
                    path.push((line, tried + 1));
                    path.extend((part.contains(&before) && seen.insert(before)).then_some((before, 0)));
                }
            }
        }
        let end = order.len();
        let numbers: HashMap<usize, _> =
            order.iter().copied().zip(0..).chain(meetings.iter().map(|&line| (line, end))).collect();
        let (mut parents, mut has_changed) = (vec![None; end], true);
        while std::mem::take(&mut has_changed) {
            for number in (0..end).rev() {
                let after =
                    self.successors[order[number]].iter().filter_map(|line| numbers.get(line).copied());
                let common = after.filter(|&next| next == end || parents[next].is_some()).reduce(
                    |mut one, mut other| {
                        while one != other {
                            (one, other) = (parents[one.min(other)].unwrap_or(end), one.max(other));
                        }
                        one
                    },
                );
                has_changed |= std::mem::replace(&mut parents[number], common) != common;
            }
        }
        order
            .iter()
            .zip(parents)
            .map(|(&line, parent)| (line, parent.and_then(|parent| order.get(parent).copied())))
            .collect()
    }
}

/// `from`, and what `edges` lead to from there without passing any of `stops`.
fn reach(edges: &[Vec<usize>], from: &[usize], stops: &HashSet<usize>) -> HashSet<usize> {
    let (mut found, mut unread): (HashSet<_>, _) = (from.iter().copied().collect(), from.to_vec());
    while let Some(index) = unread.pop() {
        unread.extend(edges[index].iter().filter(|line| !stops.contains(line) && found.insert(**line)));
    }
    found
}
