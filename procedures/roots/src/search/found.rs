//! The boxes that a job has found, as flat arrays: a sweep may have millions.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use swingletree::{Result, Runtime};

use crate::graph::Interval;
use crate::graph::procedures::{BUFFERED_ROOTS, BoxSide, Env};

/// Boxes of many problems. Checkpoints hold it, so its fields keep their order and types.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct BoxList {
    variables: usize,
    /// Each box's problem, and where its sides start.
    index: Vec<(u32, usize)>,
    sides: Vec<[f64; 2]>,
    /// By their serial numbers, the boxes whose sides have not all arrived: where they start, and how many have.
    #[serde(skip)]
    arriving: HashMap<u64, (usize, usize)>,
}

impl BoxList {
    pub(super) fn new(variables: usize) -> Self {
        Self { variables, index: Vec::new(), sides: Vec::new(), arriving: HashMap::new() }
    }

    pub(super) fn len(&self) -> u64 {
        self.index.len() as u64
    }

    /// Takes one side of a streamed box. They come in any order.
    pub(super) fn receive(&mut self, part: BoxSide) {
        let (start, arrived) = self.arriving.remove(&part.serial).unwrap_or((self.sides.len(), 0));
        self.sides.resize(self.sides.len().max(start + self.variables), [0.0; 2]);
        self.sides[start + usize::from(part.variable)] = bytemuck::cast(part.side);
        if arrived + 1 == self.variables {
            self.index.push((part.problem, start));
        } else {
            self.arriving.insert(part.serial, (start, arrived + 1));
        }
    }

    pub(super) fn push(&mut self, problem: u32, sides: &[Interval]) {
        self.index.push((problem, self.sides.len()));
        self.sides.extend_from_slice(bytemuck::cast_slice(&sides[..self.variables]));
    }

    pub(super) fn sort(&mut self) {
        self.index.sort_unstable();
    }

    /// The boxes of one problem, after [`sort`](Self::sort).
    pub(super) fn of(&self, problem: u32) -> impl Iterator<Item = &[Interval]> {
        let entries = self.index[self.index.partition_point(|entry| entry.0 < problem)..].iter();
        entries
            .take_while(move |entry| entry.0 == problem)
            .map(|entry| bytemuck::cast_slice(&self.sides[entry.1..entry.1 + self.variables]))
    }
}

/// What a paused job has left to search.
pub(super) struct Waiting {
    boxes: BoxList,
    /// The problems whose search did not begin.
    unstarted: Vec<Range<u64>>,
}

impl Waiting {
    pub(super) fn new(variables: usize) -> Self {
        Self { boxes: BoxList::new(variables), unstarted: Vec::new() }
    }

    /// Only a job's first task has more than one problem.
    pub(super) fn push(&mut self, problems: Range<u64>, sides: &[Interval]) {
        match problems.end - problems.start {
            1 => self.boxes.push(problems.start as u32, sides),
            _ => self.unstarted.push(problems),
        }
    }

    pub(super) fn into_parts(self) -> (BoxList, Vec<Range<u64>>) {
        (self.boxes, self.unstarted)
    }
}

/// The first roots of each problem of one variable, which tasks store in a buffer and do not stream.
#[derive(Debug, Default)]
pub(super) struct BufferedRoots {
    /// How many roots each problem has, with those that were streamed.
    counts: Vec<u32>,
    /// The first root of each problem, then the second of each, and so on.
    columns: Vec<Vec<Interval>>,
}

impl BufferedRoots {
    pub(super) fn download(runtime: &mut Runtime, env: &Env) -> Result<Self> {
        let counts = runtime.read(env.counts)?;
        let (filled, length) =
            (counts.iter().max().map_or(0, |&most| most.min(BUFFERED_ROOTS)) as usize, counts.len());
        let column = |index| runtime.read(env.roots.slice(index * length..(index + 1) * length));
        Ok(Self { columns: (0..filled).map(column).collect::<Result<_>>()?, counts })
    }

    pub(super) fn of(&self, problem: u32) -> impl Iterator<Item = &[Interval]> {
        let problem = problem as usize;
        let count = self.counts.get(problem).map_or(0, |&count| count as usize);
        self.columns.iter().take(count).map(move |roots| &roots[problem..=problem])
    }
}
