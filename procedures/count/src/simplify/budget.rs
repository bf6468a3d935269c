//! A limit on a pass's work that does not depend on the clock.

/// How many more steps a pass may take. A step is about one visit to a literal.
pub(super) struct Budget(usize);

impl Budget {
    pub fn new(steps: usize) -> Self {
        Self(steps)
    }

    pub fn spend(&mut self, steps: usize) {
        self.0 = self.0.saturating_sub(steps);
    }

    pub fn is_spent(&self) -> bool {
        self.0 == 0
    }
}
