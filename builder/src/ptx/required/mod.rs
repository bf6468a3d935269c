//! The passes without which a kernel could be wrong, or fail to launch. None can be switched off.

pub mod bounds;
pub mod capability;
pub mod constants;
pub mod remainders;
pub mod stack;
pub mod steps;
pub mod validate;
