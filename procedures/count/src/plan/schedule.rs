//! The order of the steps, and the memory that it needs.

use super::layout::table_bytes;
use super::steps::Steps;
use crate::decompose::Tree;
use crate::formula::Formula;
use crate::graph::{MAX_ROW_BITS, Wide};

/// The steps for one connected formula, before they are written out as bags.
pub(crate) struct Schedule {
    pub(super) steps: Steps,
    /// Each subtree is together, and its root last.
    pub(super) sequence: Vec<usize>,
    /// The most memory in use at once, if the steps run one at a time. Floats are the larger entries.
    pub peak_bytes: u64,
    /// Of the largest table.
    pub row_bits: usize,
}

impl Schedule {
    pub fn new(formula: &Formula, tree: &Tree) -> Self {
        let mut steps = Steps::new(formula, tree);
        // A schedule with a larger table is refused, whatever its peak.
        let bits = steps.steps.iter().map(|step| (step.kept.len() as u32).min(MAX_ROW_BITS));
        let sizes: Vec<u64> = bits.map(|bits| table_bytes(bits, size_of::<Wide>())).collect();
        let mut peaks: Vec<u64> = Vec::new();
        for (step, size) in steps.steps.iter_mut().zip(&sizes) {
            // Liu's rule: first the subtree whose peak most exceeds what it leaves behind.
            let excess = |&input: &usize| peaks[input] - sizes[input];
            step.inputs.sort_by_key(|input| std::cmp::Reverse(excess(input)));
            let (mut held, mut peak) = (0, 0);
            for &input in &step.inputs {
                peak = peak.max(held + peaks[input]);
                held += sizes[input];
            }
            peaks.push(peak.max(held + size));
        }
        let root = steps.steps.len() - 1;
        let (mut sequence, mut pending) = (Vec::new(), vec![root]);
        while let Some(step) = pending.pop() {
            sequence.push(step);
            pending.extend(&steps.steps[step].inputs);
        }
        sequence.reverse();
        let row_bits = steps.steps.iter().map(|step| step.kept.len()).max().unwrap_or(0);
        Self { steps, sequence, peak_bytes: peaks[root], row_bits }
    }
}
