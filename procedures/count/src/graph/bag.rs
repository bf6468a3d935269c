//! One step of the dynamic programme, as plain data.

use bytemuck::{Pod, Zeroable};

/// The most tables that one bag joins, so that their offsets stay in registers.
pub const MAX_INPUTS: usize = 4;
/// The most clauses that one bag checks: the bits of [`Part::open`].
pub const MAX_CLAUSES: usize = 64;
/// No table has more than 2^32 rows.
pub const MAX_ROW_BITS: u32 = 32;
/// A row number is looked up in digits of this many bits. The lowest digit is a warp's lane.
pub const DIGIT_BITS: u32 = 5;
/// Stands for the parent of a root, and for an unused input.
pub const NO_BAG: u32 = u32::MAX;

/// Makes one table from up to [`MAX_INPUTS`] others.
///
/// A *row* assigns the variables that the bag keeps, and a *term* those that it forgets. A row's value is
/// the sum, over the terms that satisfy the bag's clauses together with it, of the term's weight times one
/// entry of each input. Variables that are forgotten last have the lowest bits in every table, so
/// neighbouring rows read neighbouring entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Bag {
    /// The bags whose tables this one consumes. They come before it, the most demanding of memory first.
    pub inputs: [u32; MAX_INPUTS],
    /// How many of `inputs` are used.
    pub input_count: u32,
    /// The bag that consumes this one's table, or [`NO_BAG`].
    pub parent: u32,
    /// The subtree under this bag is the bags from `first_descendant` to itself.
    pub first_descendant: u32,
    /// The table has `2^row_bits` rows. A root has one.
    pub row_bits: u32,
    /// Where the parts of the row's digits start: 32 for each digit, lowest first, fewer for the last.
    pub first_part: u32,
    /// Where the terms and their weights start.
    pub first_term: u32,
    /// How many terms there are. Those that no row could satisfy are left out.
    pub term_count: u32,
    /// 1 if the forgotten variables are hidden: a row is then 1 if any term is non-zero, and else 0.
    pub projects: u32,
}

/// What assigning some of a bag's variables contributes to a lookup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Part {
    /// For each input, the bits of its row number that these variables set.
    pub offsets: [u32; MAX_INPUTS],
    /// A bit for each clause that these variables leave unsatisfied.
    pub open: u64,
}

impl Part {
    /// Assigns nothing.
    pub const EMPTY: Self = Self { offsets: [0; MAX_INPUTS], open: u64::MAX };

    /// Both assignments together.
    #[inline]
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        let offsets = core::array::from_fn(|input| self.offsets[input] | other.offsets[input]);
        Self { offsets, open: self.open & other.open }
    }
}

impl Bag {
    /// The size of the table.
    #[inline]
    pub fn rows(&self) -> u64 {
        1 << self.row_bits
    }

    /// How many digits a row number has.
    #[inline]
    pub fn digits(&self) -> u32 {
        self.row_bits.div_ceil(DIGIT_BITS)
    }

    /// Combines the parts of some of `row`'s digits; `part` reads the plan's array of parts.
    ///
    /// A loop over rows looks up the digits that it does not change only once.
    #[inline]
    pub fn locate(&self, row: u32, digits: core::ops::Range<u32>, part: impl Fn(u32) -> Part) -> Part {
        digits.fold(Part::EMPTY, |so_far, digit| {
            let value = (row >> (digit * DIGIT_BITS)) & ((1 << DIGIT_BITS) - 1);
            so_far.and(part(self.first_part + (digit << DIGIT_BITS) + value))
        })
    }
}
