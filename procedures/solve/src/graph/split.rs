//! Choosing the values of a variable to try first.

use super::cells::Cells;
use super::decision::Decision;
use super::program::View;
use super::random::Random;
use super::space::Space;
use super::strategy::ValueChoice;

/// How to split the domain of an unfixed view.
#[derive(Clone, Copy)]
pub struct Split {
    pub view: View,
    pub choice: ValueChoice,
    /// The value for [`ValueChoice::TARGET`] and [`ValueChoice::UP_TO`].
    pub target: i64,
}

impl Split {
    /// For the view at a position of a phase, and that phase's choice.
    #[inline(always)]
    pub fn annotated(space: &Space<'_, impl Cells>, position: u32, choice: ValueChoice) -> Self {
        let target = if choice == ValueChoice::TARGET { space.program().hint(position) } else { 0 };
        Self { view: space.view_at(position), choice, target }
    }

    /// The first side of the branch.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn decide(self, space: &Space<'_, impl Cells>, mut random: Random) -> Decision {
        let (view, choice) = (self.view, self.choice.inward());
        let (min, max) = space.bounds(view);
        let lower_half = Decision::at_most(view, (min + max) >> 1);
        let decision = match choice {
            ValueChoice::MIN => Decision::at_most(view, min),
            ValueChoice::MAX => Decision::at_least(view, max),
            ValueChoice::UP_TO => Decision::at_most(view, self.target),
            ValueChoice::SPLIT => lower_half,
            ValueChoice::REVERSE_SPLIT => lower_half.opposite(),
            ValueChoice::SPLIT_RANDOM if random.one_in(2) => lower_half.opposite(),
            ValueChoice::SPLIT_RANDOM => lower_half,
            ValueChoice::INTERVAL => match (min..max)
                .take_while(|_| space.has_bitset(view))
                .find(|&value| !space.has_bit(view, value))
            {
                Some(hole) => Decision::at_most(view, hole),
                None => lower_half,
            },
            _ => match self.value(space, choice, random) {
                value if value <= min => Decision::at_most(view, min),
                value if value >= max => Decision::at_least(view, max),
                value if space.has_bitset(view) && space.has_bit(view, value) => Decision::equal(view, value),
                // Without a bitset the other side could not remove the value, so cut the range there.
                value => Decision::at_most(view, value),
            },
        };
        if choice == self.choice { decision } else { decision.opposite() }
    }

    /// For the choices that name one value.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn value(self, space: &Space<'_, impl Cells>, choice: ValueChoice, mut random: Random) -> i64 {
        match choice {
            ValueChoice::TARGET => self.target,
            ValueChoice::MIDDLE => {
                // Outward from the mean, lower values first. It ends at a bound at the latest.
                let (min, max) = space.bounds(self.view);
                let mut low = (min + max) >> 1;
                while low > min && !space.contains(self.view, low) {
                    if space.contains(self.view, min + max - low) {
                        return min + max - low;
                    }
                    low -= 1;
                }
                low
            }
            _ => {
                let size = space.size(self.view);
                space.nth(
                    self.view,
                    if choice == ValueChoice::MEDIAN { (size - 1) / 2 } else { random.below(size) },
                )
            }
        }
    }
}
