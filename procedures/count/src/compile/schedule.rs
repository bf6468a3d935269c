//! The order of the steps, and the memory that it needs.

use super::layout::{sequential_peak, table_bytes};
use super::steps::Steps;
use crate::decompose::Tree;
use crate::formula::Formula;
use crate::graph::{ExtFloat, MAX_ROW_BITS};

/// The steps for one connected formula, before they are written out as bags.
pub(crate) struct Schedule {
    steps: Steps,
    /// Each subtree's steps are together, and its root last.
    sequence: Vec<usize>,
    peak_bytes: u64,
}

impl Schedule {
    pub fn new(formula: &Formula, tree: &Tree) -> Self {
        let mut steps = Steps::new(formula, tree);
        // A schedule with a larger table is refused, whatever its peak.
        let bits = steps.all().iter().map(|step| (step.kept.len() as u32).min(MAX_ROW_BITS));
        let sizes: Vec<u64> = bits.map(|bits| table_bytes(bits, size_of::<ExtFloat>())).collect();
        let mut peaks: Vec<u64> = Vec::new();
        for (id, &size) in sizes.iter().enumerate() {
            // Liu's rule for the least memory: first the subtree whose peak most exceeds the table it leaves.
            steps.sort_inputs(id, |input| std::cmp::Reverse(peaks[input] - sizes[input]));
            let inputs = steps.all()[id].inputs.iter().map(|&input| (peaks[input], sizes[input]));
            peaks.push(sequential_peak(inputs, size));
        }
        let root = sizes.len() - 1;
        let (mut sequence, mut pending) = (Vec::new(), vec![root]);
        while let Some(step) = pending.pop() {
            sequence.push(step);
            pending.extend(&steps.all()[step].inputs);
        }
        sequence.reverse();
        Self { steps, sequence, peak_bytes: peaks[root] }
    }

    /// The most memory in use at once, if the steps run one at a time and in floats, the larger entries.
    pub fn peak_bytes(&self) -> u64 {
        self.peak_bytes
    }

    /// Whether no table has too many rows, and all that are needed at once fit in `memory` bytes.
    pub fn fits(&self, memory: u64) -> bool {
        self.peak_bytes <= memory
            && self.steps.all().iter().all(|step| step.kept.len() <= MAX_ROW_BITS as usize)
    }

    pub(super) fn steps(&self) -> &Steps {
        &self.steps
    }

    pub(super) fn sequence(&self) -> &[usize] {
        &self.sequence
    }
}
