//! The passes that only gain speed. `docs/builder.md` has what each gains.

mod exits;
pub mod formatting;
pub mod meetings;
mod rotations;

use super::module::{Item, Module};
use super::required::bounds::Bounds;
use crate::error::Error;

/// A rewrite of one function, and its name in `SWINGLETREE_SKIP_PASSES`.
#[derive(Clone, Copy)]
pub struct Pass {
    name: &'static str,
    rewrite: fn(&mut Item, &Bounds),
}

const PASSES: [Pass; 5] = [
    Pass { name: "barriers", rewrite: drop_team_barriers },
    Pass { name: "unrolling", rewrite: keep_scheduler_loops_rolled },
    Pass { name: "rotations", rewrite: |item, _| item.text = rotations::unmask_rotations(&item.text) },
    Pass { name: "meetings", rewrite: |item, _| meetings::align_meetings(item) },
    Pass { name: "exits", rewrite: |item, _| item.text = exits::share_exits(&item.text) },
];

impl Pass {
    /// The passes that `skipped` does not name, in their order.
    pub fn all_but(skipped: &[String]) -> Result<Vec<Self>, Error> {
        let known = PASSES.map(|pass| pass.name);
        if let Some(name) = skipped.iter().find(|name| *name != "all" && !known.contains(&name.as_str())) {
            return Err(Error::UnknownPass { name: name.clone(), known: known.join(", ") });
        }
        let is_skipped = |pass: &Self| skipped.iter().any(|name| name == "all" || name == pass.name);
        Ok(PASSES.into_iter().filter(|pass| !is_skipped(pass)).collect())
    }

    pub(super) fn apply(&self, module: &mut Module, bounds: &Bounds) {
        module.bodies_mut().for_each(|function| (self.rewrite)(function, bounds));
    }
}

/// A team's barrier has its number in a register, so `ptxas` reserves all 16 for each block, and then few
/// blocks fit on a multiprocessor. A kernel without teams never reaches that instruction.
fn drop_team_barriers(function: &mut Item, bounds: &Bounds) {
    if !bounds.has_teams() {
        function.retain_lines(|line| !line.contains("barrier.red"));
    }
}

/// The scheduler's functions that are not inlined are its slow paths. Unrolled, they would take more
/// registers than its hot loops, and a kernel has as many as its hungriest function.
fn keep_scheduler_loops_rolled(function: &mut Item, _: &Bounds) {
    if function.name.contains("swingletree_device") {
        function.prepend(".pragma \"nounroll\";\n");
    }
}
