//! A worker's waiting tasks. Each task is a *slot* of words, in a stack or in a chunk.

pub mod buckets;
pub mod choice;
mod chunk_queue;
mod copy;
pub mod overflow;
mod priority;
mod stack;
mod window;

pub use copy::move_slots;
pub use overflow::OverflowLog;
pub use stack::Stack;
pub use window::Window;
