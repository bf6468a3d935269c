//! Which passes a count needs, and what their results come to. A *pass* evaluates one tree once: in floats,
//! or modulo one number.

mod batch;
mod finished;
mod launch;

use bytemuck::Zeroable;
use num_bigint::BigUint;
use swingletree::Runtime;

use self::batch::TreePasses;
pub(crate) use self::finished::Finished;
use self::launch::{Halt, Launcher};
use crate::answer::{Answer, Cancellation};
use crate::compile::{BagTree, Program};
use crate::graph::{ExtFloat, FloatTables, Modulus, ResidueTables};
use crate::number::{Count, Factor, Weight, moduli, moduli_needed, reconstruct, small_integer};

/// Runs the passes that are not yet `finished`. It is `None` if the runtime was stopped first.
pub(crate) fn count(
    program: &Program,
    finished: Finished,
    runtime: &mut Runtime,
) -> swingletree::Result<Option<Answer>> {
    runtime.wait_for_gpu()?;
    runtime.scoped(|runtime| {
        let mut counter = Counter { program, launcher: Launcher::new(runtime, program, finished)? };
        match counter.answer() {
            Ok(answer) => Ok(Some(answer)),
            Err(Halt::Stopped) => counter.launcher.save().map(|()| None),
            Err(Halt::Failed(error)) => Err(error),
        }
    })
}

struct Counter<'a> {
    program: &'a Program,
    launcher: Launcher<'a>,
}

impl Counter<'_> {
    fn answer(&mut self) -> Result<Answer, Halt> {
        let (satisfiable, count, cancellation) = if self.program.kind.weighted {
            let Weight { value, magnitude } = self.weighted()?;
            let satisfiable = !magnitude.is_zero() || self.satisfiable()?;
            (satisfiable, Count::Weighted(value), Cancellation::between(value, magnitude))
        } else {
            let count = self.exact()?;
            (count != BigUint::ZERO, Count::Exact(count), None)
        };
        let skipped = self.launcher.skipped_share();
        Ok(Answer { kind: self.program.kind, satisfiable, count, cancellation, skipped })
    }

    /// The value of each tree, with these weights for its terms. With none, each weighs 1.
    fn floats(&mut self, weights: fn(&BagTree) -> &[ExtFloat]) -> Result<Vec<ExtFloat>, Halt> {
        let moduli = || vec![Modulus::zeroed()];
        let requests = self.program.trees.iter().map(|tree| TreePasses {
            tree,
            weights: weights(tree),
            moduli: moduli(),
        });
        self.launcher.run::<FloatTables>(requests)
    }

    fn satisfiable(&mut self) -> Result<bool, Halt> {
        let counts = Vec::from_iter(self.floats(|_| &[])?.into_iter().map(Weight::new));
        Ok(!self.program.expression.evaluate(&counts, |_| Weight::ONE).value.is_zero())
    }

    fn weighted(&mut self) -> Result<Weight, Halt> {
        let values = self.floats(BagTree::weights)?;
        let all_positive = self.program.trees.iter().all(|tree| tree.weights() == tree.magnitudes());
        let magnitudes = if all_positive { values.clone() } else { self.floats(BagTree::magnitudes)? };
        let both = values.into_iter().zip(magnitudes).map(|(value, magnitude)| Weight { value, magnitude });
        Ok(self.program.expression.evaluate(&Vec::from_iter(both), |factor| factor.weight))
    }

    fn exact(&mut self) -> Result<BigUint, Halt> {
        let estimates = self.floats(|_| &[])?;
        let moduli = moduli(estimates.iter().copied().map(moduli_needed).max().unwrap_or(0));
        let moduli_for = |estimate| &moduli[..moduli_needed(estimate)];
        let trees = self.program.trees.iter().zip(&estimates);
        let requests = trees.map(|(tree, &estimate)| TreePasses {
            tree,
            weights: &[],
            moduli: moduli_for(estimate).to_vec(),
        });
        let mut entries = self.launcher.run::<ResidueTables>(requests)?.into_iter();
        let counts = estimates.iter().map(|&estimate| {
            let residues = moduli_for(estimate).iter().zip(&mut entries);
            let residues = residues.map(|(modulus, entry)| (modulus.residue(entry), modulus.value()));
            small_integer(estimate).map_or_else(|| reconstruct(residues), BigUint::from)
        });
        let doubled = |factor: &Factor| BigUint::from(1u8) << factor.doublings;
        Ok(self.program.expression.evaluate(&Vec::from_iter(counts), doubled))
    }
}
