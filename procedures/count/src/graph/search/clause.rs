//! A clause in 16 bytes, which a lane loads at once. A literal is twice its variable, plus 1 if it is positive.

use bytemuck::{Pod, Zeroable};

const LITERAL_BITS: u32 = 11;
/// They are numbered from 1, so that no literal is 0.
pub const MAX_VARIABLES: usize = (1 << (LITERAL_BITS - 1)) - 1;
pub const MAX_LITERALS: usize = (u128::BITS / LITERAL_BITS) as usize;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PackedClause(u128);

impl PackedClause {
    pub const EMPTY: Self = Self(0);

    #[inline(always)]
    #[must_use]
    pub fn with(self, literal: u32) -> Self {
        Self(self.0 << LITERAL_BITS | u128::from(literal))
    }

    #[inline(always)]
    pub fn has_at_most(self, literals: u32) -> bool {
        self.0 >> (literals * LITERAL_BITS) == 0
    }

    #[inline(always)]
    pub fn literals(self) -> impl Iterator<Item = u32> {
        let mut rest = self.0;
        core::iter::from_fn(move || {
            let literal = rest as u32 % (1 << LITERAL_BITS);
            rest >>= LITERAL_BITS;
            (literal != 0).then_some(literal)
        })
    }
}
