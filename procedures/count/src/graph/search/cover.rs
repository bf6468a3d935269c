//! Divides up to 32 variables, one for each lane, into an *independent set*, of which no clause has two, and the
//! others: the *cover*. Once the cover is assigned, each variable of the set can be counted by itself.

use swingletree::Group;

/// The size of the independent set is at most this, so it fits in so many bits.
pub const MAX_INDEPENDENT: u32 = (1 << SIZE_BITS) - 1;
pub const SIZE_BITS: usize = 4;

/// A bit for each variable.
#[derive(Clone, Copy)]
pub struct Variables {
    pub projected: u32,
    pub existential: u32,
}

impl Variables {
    /// The first `projected` of `used` variables, and the rest.
    #[inline(always)]
    pub fn new([used, projected]: [u32; 2]) -> Self {
        let first = |count: u32| ((1u64 << count) - 1) as u32;
        Self { projected: first(projected), existential: first(used) & !first(projected) }
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        (self.projected | self.existential).count_ones()
    }

    /// The cover and the independent set. `neighbours` are the variables of this lane's clauses.
    ///
    /// A sum cannot move inside an OR. So the set has projected variables only if it has all existential ones, and
    /// only if they `are_unweighted`.
    #[inline(always)]
    pub fn divide(self, group: &impl Group, neighbours: u32, are_unweighted: bool) -> [Self; 2] {
        let existential = independent_set(group, neighbours, self.existential, MAX_INDEPENDENT);
        let mut projected = 0;
        if are_unweighted && existential == self.existential {
            let candidates = self.projected & group.ballot(neighbours & existential == 0).bits();
            projected =
                independent_set(group, neighbours, candidates, MAX_INDEPENDENT - existential.count_ones());
        }
        let cover =
            Self { projected: self.projected & !projected, existential: self.existential & !existential };
        [cover, Self { projected, existential }]
    }
}

/// Up to `most` of the `candidates`. Each step takes the one that rules out the fewest others.
#[inline(always)]
fn independent_set(group: &impl Group, neighbours: u32, mut candidates: u32, most: u32) -> u32 {
    let (lane, mut set) = (group.lane(), 0u32);
    while candidates != 0 && set.count_ones() < most {
        let rank = (neighbours & candidates).count_ones() * u32::BITS + lane;
        let best =
            group.reduce(if candidates >> lane & 1 == 1 { rank } else { u32::MAX }, u32::min) % u32::BITS;
        set |= 1 << best;
        candidates &= !group.shuffle(neighbours, best);
    }
    set
}
