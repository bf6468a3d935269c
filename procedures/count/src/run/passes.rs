//! The counts of trees. A *pass* evaluates one tree once: in floats, or modulo one number.

use bytemuck::Zeroable;

use super::batch::{TreePasses, Weighing};
use super::launch::{Halt, Launcher};
use crate::compile::BagTree;
use crate::graph::{ExtFloat, FloatTables, Modulus, ResidueTables};
use crate::number::{Number, moduli, moduli_needed, reconstruct, small_integer};

/// Each modulus has its own weights, and one request has no more than about this many.
const WEIGHTS_PER_REQUEST: usize = 1 << 18;

pub(super) fn floats(
    launcher: &mut Launcher,
    trees: &[BagTree],
    weighing: Weighing,
) -> Result<Vec<ExtFloat>, Halt> {
    let weighing = if trees.iter().any(BagTree::is_weighted) { weighing } else { Weighing::None };
    launcher.run::<FloatTables>(trees.iter().map(|tree| TreePasses {
        tree,
        weighing,
        moduli: vec![Modulus::zeroed()],
    }))
}

/// The exact counts of trees whose weights are integers. Their `magnitudes` tell how many residues each needs.
pub(super) fn integers(
    launcher: &mut Launcher,
    trees: &[BagTree],
    magnitudes: &[ExtFloat],
) -> Result<Vec<Number>, Halt> {
    let needed =
        |(tree, &magnitude): (&BagTree, _)| moduli_needed(magnitude).max(tree.has_negative_weight().into());
    let needed: Vec<usize> = trees.iter().zip(magnitudes).map(needed).collect();
    let moduli = moduli(needed.iter().copied().max().unwrap_or(0));
    let is_weighted = trees.iter().any(BagTree::is_weighted);
    let requests = trees.iter().zip(&needed).flat_map(|(tree, &needed)| {
        let (weighing, at_once) = match is_weighted {
            true => (Weighing::Residues, WEIGHTS_PER_REQUEST.div_ceil(tree.terms().len().max(1))),
            false => (Weighing::None, usize::MAX),
        };
        moduli[..needed].chunks(at_once).map(move |moduli| TreePasses {
            tree,
            weighing,
            moduli: moduli.to_vec(),
        })
    });
    let mut entries = launcher.run::<ResidueTables>(requests)?.into_iter();
    let counts = needed.iter().zip(magnitudes).map(|(&needed, &magnitude)| {
        let residues = moduli[..needed].iter().zip(&mut entries);
        match small_integer(magnitude) {
            Some(count) if needed == 0 => Number::Small(count.into()),
            _ => {
                reconstruct(residues.map(|(modulus, entry)| (modulus.residue(entry), modulus.value()))).into()
            }
        }
    });
    Ok(counts.collect())
}
