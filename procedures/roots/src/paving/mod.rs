//! From the boxes at which a search ended, its [`Paving`], to the [`Roots`] that it reports.

mod cluster;
mod cover;
mod diagnosis;
mod examiner;
mod roots;
mod settle;

pub use self::cluster::Region;
pub(crate) use self::cluster::merged_groups;
pub(crate) use self::cover::cover;
pub use self::diagnosis::Diagnosis;
pub(crate) use self::examiner::Examiner;
pub use self::roots::{Class, Roots};
pub use self::settle::Paving;
