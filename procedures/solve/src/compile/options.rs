//! What a caller can choose about a plan.

/// How to compile a model.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CompileOptions {
    /// `-f`: search in the solver's own order.
    pub free_search: bool,
    /// A propagator over more items than this runs on all the threads of a warp or a team, and a shorter one on
    /// just one. In a model with few long propagators, the limit falls as far as a quarter of this.
    pub narrow_limit: usize,
    /// Each `all_different` gets a `≠` for each pair, if that makes at most so many in all. A pair takes
    /// two bits of every node.
    pub pair_limit: usize,
}

impl Default for CompileOptions {
    fn default() -> Self {
        Self { free_search: false, narrow_limit: 32, pair_limit: 8192 }
    }
}
