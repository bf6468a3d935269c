//! The four counting tasks.

use std::fmt;

/// What is counted. It prints as the competition's `mc`, `wmc`, `pmc` or `pwmc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Kind {
    /// A model counts as the product of its literals' weights.
    pub weighted: bool,
    /// Models that agree on the projected variables count once.
    pub projected: bool,
}

impl Kind {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let all = [false, true].map(|weighted| [false, true].map(|projected| Self { weighted, projected }));
        all.into_iter().flatten().find(|kind| kind.name() == name)
    }

    fn name(self) -> &'static str {
        match (self.projected, self.weighted) {
            (false, false) => "mc",
            (false, true) => "wmc",
            (true, false) => "pmc",
            (true, true) => "pwmc",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}
