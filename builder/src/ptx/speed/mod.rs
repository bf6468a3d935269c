//! The passes that only gain speed. `docs/builder.md` has what each gains.

mod barriers;
mod checks;
mod exits;
pub mod formatting;
pub mod meetings;

use super::module::Module;
use super::required::bounds::Bounds;
use crate::error::Error;

/// A rewrite of one kernel's module, and its name in `SWINGLETREE_SKIP_PASSES`.
#[derive(Clone, Copy)]
pub struct Pass {
    name: &'static str,
    rewrite: fn(&mut Module, &Bounds),
}

/// [`formatting`] has a switch of its own, since it shows in the messages of panics.
const PASSES: [Pass; 3] = [
    Pass { name: "barriers", rewrite: barriers::drop_team_barriers },
    Pass { name: "checks", rewrite: |module, _| checks::drop_needless_checks(module) },
    Pass { name: "meetings", rewrite: |module, _| meetings::align_meetings(module) },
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
        (self.rewrite)(module, bounds);
    }
}
