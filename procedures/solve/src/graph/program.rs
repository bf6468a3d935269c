//! A compiled model, as flat arrays of plain data.

use core::ops::Neg;

use bytemuck::{Pod, Zeroable};

use super::array::Array;
use super::index_check::IndexCheck;
use super::strategy::Phase;

/// A variable or its negation, plus a constant.
///
/// Variable `v` owns two cells, its *slots*: `2v` holds the least value of `v`, and `2v + 1` the least
/// value of `-v`. So both bounds tighten by an atomic maximum, and negation flips one bit. Variable 0
/// is always zero, which makes constants views too. A Boolean is a view with the values 0 and 1.
///
/// No view leaves `±i32::MAX`: the host splits a larger variable into two.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct View {
    /// The cell that holds the least value, less the offset.
    pub slot: u32,
    /// The constant, modulo 2^32.
    pub offset: i32,
}

impl View {
    /// The view of a slot as it is.
    #[inline]
    pub const fn of(slot: u32) -> Self {
        Self { slot, offset: 0 }
    }

    /// The variable under the view.
    #[inline]
    pub const fn variable(self) -> u32 {
        self.slot >> 1
    }

    /// Its value when the variable has this one.
    #[inline]
    pub const fn value_at(self, value: i32) -> i64 {
        (if self.is_negated() { value.wrapping_neg() } else { value }).wrapping_add(self.offset) as i64
    }

    #[inline]
    pub(super) const fn is_negated(self) -> bool {
        self.slot & 1 == 1
    }
}

impl Neg for View {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { slot: self.slot ^ 1, offset: self.offset.wrapping_neg() }
    }
}

/// A range of one of the program's arrays.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    #[inline(always)]
    pub const fn end(self) -> u32 {
        self.start + self.len
    }
}

/// One term of a linear sum.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Term {
    /// The variable, with the term's sign.
    pub slot: u32,
    /// Always positive.
    pub coefficient: i32,
}

/// What a [`Propagator`] enforces. Its *list* is `start..start + len`, in [`Program::views`] unless
/// another array is named. A *reified* relation is tied to a Boolean, its flag, by a [`ReifyMode`].
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd, Pod, Zeroable)]
#[repr(transparent)]
pub struct Kind(u32);

impl Kind {
    /// Does nothing: padding, so that each class of propagators starts at a cell of its own.
    pub const IDLE: Self = Self(0);
    /// `a + b <= constant`, reified by the flag `c`.
    pub const PAIR_AT_MOST: Self = Self(1);
    /// `a + b == constant`, reified by the flag `c`.
    pub const PAIR_EQUAL: Self = Self(2);
    /// The list of [`Program::terms`] sums to at most `constant`; reified by the flag `c`.
    pub const SUM_AT_MOST: Self = Self(3);
    /// The list of [`Program::terms`] sums to `constant`; reified by the flag `c`.
    pub const SUM_EQUAL: Self = Self(4);
    /// Some Boolean of the list is true; reified by the flag `c`.
    pub const CLAUSE: Self = Self(5);
    /// An odd number of the list's Booleans are true.
    pub const PARITY: Self = Self(6);
    /// `a` lies in one of the `len` sorted ranges at `start` in [`Program::numbers`], two numbers
    /// each; reified by the flag `c`.
    pub const MEMBER: Self = Self(7);
    /// `c` is the largest of the list.
    pub const MAXIMUM: Self = Self(8);
    /// `a * b == c`.
    pub const TIMES: Self = Self(9);
    /// `a / b == c`, rounded toward zero.
    pub const DIVIDE: Self = Self(10);
    /// `a % b == c`, with the sign of `a`.
    pub const REMAINDER: Self = Self(11);
    /// `a` to the power of `b` is `c`.
    pub const POWER: Self = Self(12);
    /// `c` is item `a` of the list, counting from 1.
    pub const ELEMENT: Self = Self(13);
    /// The list's values all differ. They lie between the constants `a` and `b`. It is
    /// [optional](Propagator::is_optional) if `constant` is 1.
    pub const ALL_DIFFERENT: Self = Self(14);
    /// The list equals a row of the table at `constant` in [`Program::numbers`]. The cells from
    /// `a.slot` on have a bit for each row that is still possible, and those from `b.slot` on for
    /// each entry that is.
    ///
    /// A table is: the number of entries; the entries, each a column, a value, and the start and end
    /// of the rows with that value in that column; and those rows, as pairs of a cell's number and its
    /// bits. Starts and ends count from the table's first number.
    pub const TABLE: Self = Self(15);
    /// The list holds a start, a duration and a demand for each task, and the demands never add up to
    /// more than `c`.
    pub const CUMULATIVE: Self = Self(16);
    /// Hall intervals, with the fields of [`ALL_DIFFERENT`](Self::ALL_DIFFERENT). Always optional.
    pub const HALL: Self = Self(17);
    /// `c == constant * a + b`, where `a` and `b` are not negative, and `b` is below `constant`.
    pub const INDEX: Self = Self(18);
    /// The list holds each item's bin, and then each bin's load. At `constant` in [`Program::numbers`] are the
    /// number of items, the first bin, and the weights.
    pub const BIN_PACKING: Self = Self(19);
    /// The list holds successors that form at most one cycle, beside loops.
    pub const CIRCUIT: Self = Self(20);
    /// The list holds a start and a duration for each task, and no two tasks overlap.
    pub const DISJUNCTIVE: Self = Self(21);
    /// A sum of products is at most 0; reified by the flag `c`. The list holds two factors for each. At `constant` in
    /// [`Program::numbers`] are the constant term and then the coefficients, in four numbers each, from the lowest.
    pub const POLYNOMIAL_AT_MOST: Self = Self(22);
    /// Such a sum is 0.
    pub const POLYNOMIAL_EQUAL: Self = Self(23);

    /// Whether a [basic](Program::is_basic) program may have it.
    pub const fn is_basic(self) -> bool {
        matches!(
            self,
            Self::IDLE
                | Self::PAIR_AT_MOST
                | Self::PAIR_EQUAL
                | Self::SUM_AT_MOST
                | Self::SUM_EQUAL
                | Self::CLAUSE
                | Self::MAXIMUM
                | Self::TIMES
                | Self::ELEMENT
        )
    }
}

/// How a relation is tied to its flag. A plain constraint has a constant flag.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd, Pod, Zeroable)]
#[repr(transparent)]
pub struct ReifyMode(u32);

impl ReifyMode {
    /// A true flag makes the relation hold.
    pub const WHEN_TRUE: Self = Self(1);
    /// A false flag makes the relation fail.
    pub const WHEN_FALSE: Self = Self(2);
    /// The flag is the relation's truth.
    pub const BOTH: Self = Self(3);

    /// Whether a flag with this value binds the relation.
    #[inline]
    pub const fn binds(self, flag: bool) -> bool {
        self.0 & if flag { Self::WHEN_TRUE.0 } else { Self::WHEN_FALSE.0 } != 0
    }

    /// The equivalent mode for the negated flag and the negated relation.
    pub const fn opposite(self) -> Self {
        Self((self.0 >> 1) | ((self.0 & 1) << 1))
    }
}

/// One constraint. Its [`Kind`] says what the fields mean.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Propagator {
    /// What it enforces.
    pub kind: Kind,
    /// How it is tied to its flag, if it has one.
    pub mode: ReifyMode,
    /// Where its list starts.
    pub start: u32,
    /// The length of its list.
    pub len: u32,
    /// The first operand.
    pub a: View,
    /// The second operand.
    pub b: View,
    /// The result or the flag.
    pub c: View,
    /// The right-hand side.
    pub constant: i64,
}

impl Propagator {
    /// Whether others enforce its constraint, so that it only saves nodes and may be left out.
    #[inline]
    pub fn is_optional(&self) -> bool {
        matches!(self.kind, Kind::ALL_DIFFERENT | Kind::HALL) && self.constant == 1
    }
}

/// Up to 32 neighbouring propagators that an event schedules with one atomic operation.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Watch {
    /// The cell with their bits.
    pub cell: u32,
    /// Their bits.
    pub bits: u32,
}

/// Where a variable keeps a bit for each of its values. Bits outside its bounds mean nothing.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Bitset {
    /// The first of its cells.
    pub cell: u32,
    /// The value of the first bit.
    pub base: i32,
}

/// Where things are among the cells of a node.
///
/// ```text
/// | bounds | bitsets | tables' rows | entailed | events | scheduled | queue | workspace | summary |
/// |<------------------------- the state --------------------------->|
/// ```
///
/// Only the *state* matters between two propagations, so only that is copied. `entailed` and the fields after
/// it give the first cell of each part.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Layout {
    /// How many variables there are, the constant one included.
    pub variables: u32,
    /// Variables `1..=bitsets` have a bitset.
    pub bitsets: u32,
    /// How many cells it takes to have a bit for each *narrow* propagator, which runs on one lane.
    pub narrow_cells: u32,
    /// How many of those are for required propagators. The optional ones follow them.
    pub required_cells: u32,
    /// The same for the *wide* propagators, which come next and run on all lanes together.
    pub wide_cells: u32,
    /// A bit for each propagator that is entailed.
    pub entailed: u32,
    /// A bit for each event that has not been handled.
    pub events: u32,
    /// A bit for each propagator that has to run.
    pub scheduled: u32,
    /// [`Layout::QUEUE`] cells, through which the engine spreads work over the lanes.
    pub queue: u32,
    /// For the wide propagator that is running.
    pub workspace: u32,
    /// The [summary](super::scan) of `events` and `scheduled`, or 0 if the node has none.
    pub summary: u32,
    /// How many cells a node needs.
    pub cells: u32,
}

impl Layout {
    /// The cells of the queue. The last one counts what is put into the others.
    pub const QUEUE: u32 = 128;

    /// The event of losing a value between the bounds. The event of a tighter bound is its slot.
    #[inline]
    pub const fn hole_event(&self, variable: u32) -> u32 {
        2 * self.variables + variable - 1
    }

    /// The event of having one value left. It follows from the others, so it has watches but no bit.
    #[inline]
    pub const fn fixed_event(&self, variable: u32) -> u32 {
        2 * self.variables + self.bitsets + variable
    }
}

/// A compiled model. Nothing in it changes during the search.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    /// Where things are among a node's cells.
    pub layout: Layout,
    /// Narrow ones first, sorted by kind so that neighbouring lanes take the same path. Optional ones
    /// come last among the narrow and among the wide.
    pub propagators: Array<'a, Propagator>,
    /// The lists of the propagators and of the phases.
    pub views: Array<'a, View>,
    /// The terms of the sums.
    pub terms: Array<'a, Term>,
    /// Ranges, tables, coefficients, and the values of a warm start.
    pub numbers: Array<'a, i32>,
    /// For variables `1..=layout.bitsets`.
    pub bitsets: Array<'a, Bitset>,
    /// Where each event's watches start, and where the last one's end.
    pub watch_starts: Array<'a, u32>,
    /// The watches of all events.
    pub watches: Array<'a, Watch>,
    /// Where each propagator's variables start in `scopes`, and where the last one's end.
    pub scope_starts: Array<'a, u32>,
    /// The variables of all propagators, whose weights grow when that propagator fails.
    pub scopes: Array<'a, u32>,
    /// The search strategy. Together the phases cover every variable.
    pub phases: &'a [Phase],
    /// It has only the [commonest kinds](Kind::is_basic) of propagator. A kernel in which this is constant has no
    /// code for the others.
    pub is_basic: bool,
    /// For the indices that depend on a node.
    pub check: &'a IndexCheck,
}

impl<'a> Program<'a> {
    /// The value that a warm start gives to the view at a position of its phase. That is the first phase, and its
    /// values are the last of the `numbers`.
    #[inline(always)]
    pub(super) fn hint(&self, position: u32) -> i64 {
        let end = self.phases.first().map_or(0, |phase| phase.start + phase.len);
        (*self.get(&self.numbers, self.numbers.len().wrapping_add(position).wrapping_sub(end))).into()
    }

    /// An item of one of the arrays, at an index that the host has not validated.
    #[inline(always)]
    pub(super) fn get<'b, T: Pod>(&self, array: &'b Array<'a, T>, index: u32) -> &'b T {
        self.check.record(index < array.len());
        &array[index]
    }
}
