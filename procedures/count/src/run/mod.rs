//! Which passes over the tables a count needs, and what their results come to.

mod batch;
mod launch;

use bytemuck::Zeroable;
use num_bigint::BigUint;
use swingletree::{Checkpoint, Runtime};

use self::batch::Order;
pub(crate) use self::launch::memory_for_tables;
use self::launch::{Halt, Launcher};
use crate::answer::{Answer, Cancellation};
use crate::graph::{FloatTables, Modulus, ResidueTables, Wide};
use crate::kind::Kind;
use crate::number::{Count, Factor, Weight, moduli, moduli_needed, reconstruct, small_integer};
use crate::plan::{Bags, Plan};

/// The notes of a checkpoint. It keeps no table.
const PLAN: &str = "count.plan";
const COUNTED: &str = "count.counted";

/// A root's value, in either kind of number.
type Entry = [u64; 2];
/// For each stage of a count, the value of each of its passes that is finished.
pub(crate) type Counted = Vec<Vec<Option<Entry>>>;

impl Plan {
    /// The plan that a checkpoint holds, if it holds one. Its [`count`](Self::count) skips what was finished.
    ///
    /// # Errors
    /// If its notes are not those of a count.
    pub fn resume(checkpoint: &Checkpoint) -> swingletree::Result<Option<Self>> {
        let counted = checkpoint.note(COUNTED)?.unwrap_or_default();
        Ok(checkpoint.note(PLAN)?.map(|plan| Self { counted, ..plan }))
    }

    /// What is counted.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Fills the tables and puts the count together. It is `None` if the runtime was stopped first.
    ///
    /// A weighted count takes one launch in floats, and a second if weights are negative. An unweighted count
    /// takes one in floats, which is exact below 2^53, and then one with a pass for each 62 bits.
    ///
    /// # Errors
    /// If the runtime fails, or has less memory than was planned for.
    pub fn count(&self, runtime: &mut Runtime) -> swingletree::Result<Option<Answer>> {
        runtime.note(PLAN, self);
        runtime.wait_for_gpu()?;
        runtime.scoped(|runtime| {
            let mut passes = Passes { plan: self, launcher: Launcher::new(runtime, self)? };
            match passes.answer() {
                Ok(answer) => Ok(Some(answer)),
                Err(Halt::Stopped) => passes.launcher.save().map(|()| None),
                Err(Halt::Failed(error)) => Err(error),
            }
        })
    }
}

struct Passes<'a> {
    plan: &'a Plan,
    launcher: Launcher<'a>,
}

impl Passes<'_> {
    fn answer(&mut self) -> Result<Answer, Halt> {
        let (satisfiable, count, cancellation) = if self.plan.kind.weighted {
            let Weight { value, magnitude } = self.weighted()?;
            let satisfiable = !magnitude.is_zero() || self.satisfiable()?;
            (satisfiable, Count::Weighted(value), Cancellation::between(value, magnitude))
        } else {
            let count = self.exact()?;
            (count != BigUint::ZERO, Count::Exact(count), None)
        };
        let skipped = (self.launcher.rows - self.launcher.computed_rows) / self.launcher.rows.max(1.0);
        Ok(Answer { kind: self.plan.kind, satisfiable, count, cancellation, skipped })
    }

    /// The value of each tree.
    fn floats(&mut self, weights: fn(&Bags) -> &[Wide]) -> Result<Vec<Wide>, Halt> {
        let moduli = || vec![Modulus::zeroed()];
        let orders =
            self.plan.trees.iter().map(|tree| Order { tree, weights: weights(tree), moduli: moduli() });
        self.launcher.run::<FloatTables>(orders)
    }

    fn satisfiable(&mut self) -> Result<bool, Halt> {
        let counts = Vec::from_iter(self.floats(|_| &[])?.into_iter().map(Weight::new));
        Ok(!self.plan.expression.evaluate(&counts, |_| Weight::ONE).value.is_zero())
    }

    fn weighted(&mut self) -> Result<Weight, Halt> {
        let values = self.floats(|tree| &tree.weights)?;
        let all_positive = self.plan.trees.iter().all(|tree| tree.weights == tree.magnitudes);
        let magnitudes = if all_positive { values.clone() } else { self.floats(|tree| &tree.magnitudes)? };
        let both = values.into_iter().zip(magnitudes).map(|(value, magnitude)| Weight { value, magnitude });
        Ok(self.plan.expression.evaluate(&Vec::from_iter(both), |factor| factor.weight))
    }

    fn exact(&mut self) -> Result<BigUint, Halt> {
        let estimates = self.floats(|_| &[])?;
        let moduli = moduli(estimates.iter().copied().map(moduli_needed).max().unwrap_or(0));
        let moduli_for = |estimate| &moduli[..moduli_needed(estimate)];
        let trees = self.plan.trees.iter().zip(&estimates);
        let orders = trees.map(|(tree, &estimate)| Order {
            tree,
            weights: &[],
            moduli: moduli_for(estimate).to_vec(),
        });
        let mut entries = self.launcher.run::<ResidueTables>(orders)?.into_iter();
        let counts = estimates.iter().map(|&estimate| {
            let residues = moduli_for(estimate).iter().zip(&mut entries);
            let residues = residues.map(|(modulus, entry)| (modulus.residue(entry), modulus.value()));
            small_integer(estimate).map_or_else(|| reconstruct(residues), BigUint::from)
        });
        let doubled = |factor: &Factor| BigUint::from(1u8) << factor.doublings;
        Ok(self.plan.expression.evaluate(&Vec::from_iter(counts), doubled))
    }
}
