//! The procedures for a [`Network`](crate::network::Network), in which a team of lanes takes a box.
//!
//! ```text
//! by warp    Load -> WarpPrune -> WarpPrune
//! by block   Load -> BlockPrune -> BlockPrune, Shave;  all of a box's Shave tasks -> BlockPrune
//! ```

mod block;
mod branch;
mod env;
mod load;
mod steps;
mod warp;

pub use self::block::{BLOCK_THREADS, BlockPrune, Shave};
pub use self::branch::{Branch, NetworkGraph};
pub use self::env::NetworkEnv;
pub use self::load::Load;
pub use self::warp::WarpPrune;
