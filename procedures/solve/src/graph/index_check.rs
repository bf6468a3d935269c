//! Bounds checks without a branch.
//!
//! The propagators index memory in more than a thousand places. On a GPU, a branch to a panic at each would cost
//! the assembler minutes, and the search its time in fetching them. So there an index is clamped, which lets
//! the compiler drop its own check. A clamp alone would hide a fault, so every index is also checked:
//!
//! - one that the program stores, once, by the host before it uploads the program;
//! - one that depends on a node, in the kernel. If it is out of range it sets a flag, which the search tests
//!   before it acts on anything that it has computed.

use core::cell::Cell;

/// Whether checks only set the flag. The CPU and the simulator panic at the access itself, which names its
/// line, except in this crate's unit tests, which are there to test the flag.
pub(super) const IS_DEFERRED: bool = cfg!(any(target_arch = "nvptx64", test));

/// Whether one lane has used an index that was out of range.
#[derive(Default)]
pub struct IndexCheck {
    /// Not zero if it has. A word costs a GPU less than a `bool`, which would tie up a predicate register.
    flag: Cell<u32>,
}

impl IndexCheck {
    #[inline(always)]
    pub(super) fn record(&self, is_in_range: bool) {
        self.raise(u32::from(!is_in_range));
    }

    /// [`clamp`], which also records whether that changed the index.
    #[inline(always)]
    pub(super) fn clamp(&self, index: u32, last: u32) -> usize {
        self.raise(index ^ index.min(last));
        clamp(index, last)
    }

    #[inline(always)]
    fn raise(&self, bits: u32) {
        if IS_DEFERRED {
            self.flag.set(self.flag.get() | bits);
        }
    }

    /// Ends the job if any index so far was out of range.
    #[inline(always)]
    pub(super) fn assert_passed(&self) {
        assert!(
            self.flag.get() == 0,
            "the solver used an index out of bounds; this is a fault in swingletree, so please report it"
        );
    }
}

/// What to index with, once `index` has been checked. The compiler drops its own check only for a slice that
/// was cut to `..last as usize + 1`.
#[inline(always)]
pub(super) fn clamp(index: u32, last: u32) -> usize {
    (if IS_DEFERRED { index.min(last) } else { index }) as usize
}
