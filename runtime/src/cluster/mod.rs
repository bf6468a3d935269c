//! Several devices on one job, in one process or in many. `docs/devices.md` has the protocol.
//!
//! Device 0 is the *lead*, and the others are its *followers*. Each is a `Peer` to the others for one *round*,
//! which lasts from when the lead sends the job out until all of it is done, or back with the lead.

mod balance;
mod endpoint;
mod follower;
mod group;
mod message;
#[cfg(feature = "mpi")]
pub mod mpi;
mod peer;

pub use endpoint::Endpoint;
pub use follower::follow;
pub use group::{DeviceGroup, start_device};
pub use message::{Donations, FinishedPart, Message, Report};
pub use peer::{Peer, PeerEvent};
