//! One step of the dynamic programme, as plain data.
//!
//! A bag *keeps* some of its variables, and *forgets* the others by summing over them. It makes a table.
//!
//! - A *row* is an assignment of the kept variables. Its number has a bit for each, and the table an entry.
//! - A *term* is an assignment of the forgotten variables: one summand of a row's entry.
//! - A *digit* is five bits of a row's number. A row's assignment is looked up a digit at a time.
//! - A *line* is the 32 rows that differ only in the lowest digit: one for each lane of a warp.
//! - A *tile* is up to 32 consecutive lines: the work of one task.

use bytemuck::{Pod, Zeroable};

/// The most tables that one bag joins, so that their offsets stay in registers.
pub const MAX_INPUTS: usize = 4;
/// The most clauses that one bag checks: the bits of [`Assignment::unsatisfied`].
pub const MAX_CLAUSES: usize = 64;
/// No table has more than 2^32 rows.
pub const MAX_ROW_BITS: u32 = 32;
pub const DIGIT_BITS: u32 = 5;
/// How many values a digit has, and so how many rows a line.
pub const DIGIT: u32 = 1 << DIGIT_BITS;
/// Stands for an unused input.
pub const NO_BAG: u32 = u32::MAX;

/// Makes one table from up to [`MAX_INPUTS`] others.
///
/// A row's entry is the sum, over the terms that satisfy the bag's clauses together with the row, of the
/// term's weight times one entry of each input. Variables that are forgotten last have the lowest bits in
/// every table, so neighbouring rows read neighbouring entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Bag {
    /// The bags whose tables this one consumes. They come before it, the most demanding of memory first.
    pub inputs: [u32; MAX_INPUTS],
    /// How many of `inputs` are used.
    pub input_count: u32,
    /// The table has `2^row_bits` rows. A root has one.
    pub row_bits: u32,
    /// Where the assignments for its rows' digits start: 32 for each digit, lowest first, fewer for the last.
    pub first_digit: u32,
    /// Where the terms and their weights start.
    pub first_term: u32,
    /// How many terms there are. Those that no row could satisfy are left out.
    pub term_count: u32,
    /// 1 if the forgotten variables are existential: a row is then 1 if any term is non-zero, and else 0.
    pub existential: u32,
}

/// An assignment of some of a bag's variables, as its effect on the bag's inputs and clauses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Assignment {
    /// For each input, the bits of its row number that these variables set.
    pub offsets: [u32; MAX_INPUTS],
    /// A bit for each clause that these variables leave unsatisfied.
    pub unsatisfied: u64,
}

impl Assignment {
    /// Assigns nothing.
    pub const EMPTY: Self = Self { offsets: [0; MAX_INPUTS], unsatisfied: u64::MAX };

    /// Both assignments together.
    #[inline(always)]
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        let offsets = core::array::from_fn(|input| self.offsets[input] | other.offsets[input]);
        Self { offsets, unsatisfied: self.unsatisfied & other.unsatisfied }
    }
}

impl Bag {
    /// The table has two to the power of this many lines.
    #[inline(always)]
    pub fn line_bits(&self) -> u32 {
        self.row_bits.saturating_sub(DIGIT_BITS)
    }

    /// The assignment of a row whose `digit`th digit is `value` modulo 32.
    #[inline(always)]
    pub fn digit_assignment(&self, digit: u32, value: u32, digits: &[Assignment]) -> Assignment {
        if digit * DIGIT_BITS < self.row_bits {
            digits[(self.first_digit + digit * DIGIT + value % DIGIT) as usize]
        } else {
            Assignment::EMPTY
        }
    }

    /// The assignment that the whole tile of `line` shares: that of all digits but the lowest two.
    #[inline(always)]
    pub fn tile_assignment(&self, line: u32, digits: &[Assignment]) -> Assignment {
        let upper = 2..MAX_ROW_BITS.div_ceil(DIGIT_BITS);
        upper.fold(Assignment::EMPTY, |lower, digit| {
            lower.and(self.digit_assignment(digit, line >> ((digit - 1) * DIGIT_BITS), digits))
        })
    }
}

/// Where a bag's table and those of its inputs lie, in bytes from the start of their pass.
///
/// Before its entries, a table has a flag for each line: a byte that is 0 if all the line's entries are.
/// Such a line's entries are never read.
///
/// ```text
/// ... flag 1 | flag 0 | entry 0 | entry 1 ...
///                     ^ the table's offset
/// ```
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Placement {
    pub table: u64,
    pub inputs: [u64; MAX_INPUTS],
    /// 1 if the subtrees of the inputs use the same memory, and so must run one after another.
    pub is_sequential: u32,
    /// A tile has two to the power of this many lines, at most [`DIGIT`].
    pub tile_bits: u32,
}
