//! From a graph's list of procedures to the bytes of a block, all in `const fn`.
//!
//! [`Layout::plan`] fits what is known of a graph, its `GraphInfo`, to a [`Target`].

mod block_size;
mod check;
mod plan;
mod target;

pub use block_size::most_warps;
pub use check::check;
pub use plan::{DoesNotFit, Layout};
pub use target::Target;
