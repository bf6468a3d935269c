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
/// The values of a digit. The rows that differ in the lowest digit alone are a *line*.
pub const DIGIT: u32 = 1 << DIGIT_BITS;
/// Stands for an unused input.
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
    #[inline(always)]
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        let offsets = core::array::from_fn(|input| self.offsets[input] | other.offsets[input]);
        Self { offsets, open: self.open & other.open }
    }
}

impl Bag {
    /// The table has two to the power of this many lines.
    #[inline(always)]
    pub fn line_bits(&self) -> u32 {
        self.row_bits.saturating_sub(DIGIT_BITS)
    }

    /// What the lowest digit of `value` contributes as the `digit`th of a row, out of all `parts`.
    #[inline(always)]
    pub fn part(&self, digit: u32, value: u32, parts: &[Part]) -> Part {
        if digit * DIGIT_BITS < self.row_bits {
            parts[(self.first_part + digit * DIGIT + value % DIGIT) as usize]
        } else {
            Part::EMPTY
        }
    }

    /// What all but the lowest two digits of a row in `line` contribute.
    #[inline(always)]
    pub fn locate(&self, line: u32, parts: &[Part]) -> Part {
        let digits = 2..MAX_ROW_BITS.div_ceil(DIGIT_BITS);
        digits.fold(Part::EMPTY, |so_far, digit| {
            so_far.and(self.part(digit, line >> ((digit - 1) * DIGIT_BITS), parts))
        })
    }
}

/// Where a bag's table and those of its inputs lie, in bytes from the start of their pass.
///
/// A table's entries go up from its offset. Down from there it has a byte for each line, which says whether
/// the line has an entry that is not zero. The entries of other lines are never read.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Place {
    pub table: u64,
    pub inputs: [u64; MAX_INPUTS],
    /// 1 if the subtrees of the inputs use the same memory, and so must run one after another.
    pub in_turn: u32,
    /// One task fills a *tile* of two to the power of this many lines, at most [`DIGIT`].
    pub tile_bits: u32,
}
