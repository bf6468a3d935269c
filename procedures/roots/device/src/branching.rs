//! Choosing the variable to bisect.

use crate::geometry::Tolerance;
use crate::lanes::{Lanes, Shared};
use crate::newton::Verdict;
use crate::workspace::{Vector, Workspace};

impl<L: Lanes, S: Shared + ?Sized> Workspace<'_, L, S> {
    /// Picks the variable that accounts for the largest share of the equations' variation (the relative
    /// smear sum), or the widest if there is no Jacobian. Gives up if no cut could tell more.
    #[inline(always)]
    pub(crate) fn choose_split(&self, has_jacobian: bool, tolerance: Tolerance) -> Verdict {
        self.lanes.sync();
        if has_jacobian {
            for equation in self.mine(self.n) {
                let variation = (0..self.n).map(|variable| self.smear(equation, variable)).sum();
                self.set_number(Vector::Variation, equation, variation);
            }
            self.lanes.sync();
        }
        for variable in self.mine(self.n) {
            let side = self.side(variable);
            let merit = if tolerance.admits(side) {
                0.0
            } else if has_jacobian {
                self.share_of_variation(variable)
            } else {
                side.radius()
            };
            self.set_number(Vector::Merit, variable, merit);
        }
        self.lanes.sync();
        let (mut verdict, mut best) = (Verdict::Undecided, 0.0);
        for variable in 0..self.n {
            let merit = self.number(Vector::Merit, variable);
            if merit > best {
                (verdict, best) = (Verdict::Split(variable), merit);
            }
        }
        verdict
    }

    /// About how much an equation can change from the middle of one side to its end.
    #[inline(always)]
    fn smear(&self, equation: usize, variable: usize) -> f64 {
        let (middle, radius) = self.entry(equation, variable);
        ((middle.abs() + radius) * self.side(variable).radius()).min(1e300)
    }

    /// Zero if rounding errors hide whatever the variable does, as they do around a multiple root.
    #[inline(always)]
    fn share_of_variation(&self, variable: usize) -> f64 {
        let side = self.side(variable);
        if Tolerance::NEAR_SINGULAR.admits(side) && self.number(Vector::Blur, variable) >= side.radius() {
            return 0.0;
        }
        let (mut share, mut is_visible) = (f64::MIN_POSITIVE, false);
        for equation in 0..self.n {
            let (smear, (residual, error)) = (self.smear(equation, variable), self.entry(equation, self.n));
            if smear > 0.0 {
                share += smear / self.number(Vector::Variation, equation);
                is_visible |= smear > error || residual.abs() > 2.0 * error;
            }
        }
        if is_visible { share } else { 0.0 }
    }
}
