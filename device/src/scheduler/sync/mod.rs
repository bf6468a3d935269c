//! What threads do together, and how they end when one of them fails.

mod claims;
pub mod link;
mod stop;
mod team;
mod tile;
mod warp;

pub use claims::{TeamClaims, TeamRequest};
pub use stop::StopSignal;
pub use team::Team;
pub use tile::Tile;
pub use warp::Warp;
