//! Bounds checks without a branch.
//!
//! The propagators index memory in more than a thousand places. On a GPU, a branch to a panic at each would cost
//! the assembler minutes, and the search its time in fetching them. So there an index is clamped, which lets
//! the compiler drop its own check, and one that was out of range sets a flag. The search tests the flag before
//! it acts on anything that it has computed.

use core::cell::Cell;

/// Whether checks only set the flag. The CPU and the simulator panic at the access itself, which names its
/// line, except in this crate's unit tests, which are there to test the flag.
pub(super) const IS_DEFERRED: bool = cfg!(any(target_arch = "nvptx64", test));

/// Whether one lane has used an index that was out of range.
#[derive(Default)]
pub struct IndexCheck {
    has_failed: Cell<bool>,
}

impl IndexCheck {
    #[inline(always)]
    pub(super) fn record(&self, is_in_range: bool) {
        if IS_DEFERRED {
            self.has_failed.set(self.has_failed.get() | !is_in_range);
        }
    }

    /// Ends the job if any index so far was out of range.
    #[inline(always)]
    pub(super) fn assert_passed(&self) {
        assert!(
            !self.has_failed.get(),
            "the solver used an index out of bounds; this is a fault in swingletree, so please report it"
        );
    }
}

/// What to index with, once it is [recorded](IndexCheck::record) whether `index` is in range. The compiler
/// drops its check only for a slice that was cut to `..last as usize + 1`.
#[inline(always)]
pub(super) fn clamp(index: u32, last: u32) -> usize {
    (if IS_DEFERRED { index.min(last) } else { index }) as usize
}
