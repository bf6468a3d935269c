//! The order of the steps, and the memory that it needs.

use super::steps::Steps;
use crate::decompose::Tree;
use crate::formula::Formula;

/// The steps for one connected formula, before they are written out as bags.
pub(crate) struct Schedule {
    pub(super) steps: Steps,
    /// Each subtree is together, and its root last.
    pub(super) sequence: Vec<usize>,
    /// The most rows alive at once, if the steps run one at a time.
    pub peak_rows: f64,
    /// Of the largest table.
    pub row_bits: usize,
}

impl Schedule {
    pub fn new(formula: &Formula, tree: &Tree) -> Self {
        let mut steps = Steps::new(formula, tree);
        let rows: Vec<f64> = steps.steps.iter().map(|step| (step.kept.len() as f64).exp2()).collect();
        let mut peaks: Vec<f64> = Vec::new();
        for (step, own_rows) in steps.steps.iter_mut().zip(&rows) {
            // Liu's rule: first the subtree whose peak most exceeds what it leaves behind.
            let excess = |&input: &usize| peaks[input] - rows[input];
            step.inputs.sort_by(|one, other| excess(other).total_cmp(&excess(one)));
            let (mut held, mut peak) = (0.0, 0f64);
            for &input in &step.inputs {
                peak = peak.max(held + peaks[input]);
                held += rows[input];
            }
            peaks.push(peak.max(held + own_rows));
        }
        let root = steps.steps.len() - 1;
        let (mut sequence, mut pending) = (Vec::new(), vec![root]);
        while let Some(step) = pending.pop() {
            sequence.push(step);
            pending.extend(&steps.steps[step].inputs);
        }
        sequence.reverse();
        let row_bits = steps.steps.iter().map(|step| step.kept.len()).max().unwrap_or(0);
        Self { steps, sequence, peak_rows: peaks[root], row_bits }
    }
}
