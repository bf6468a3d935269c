//! The memory that the host and the workers share, as plain `repr(C)` data.

mod container;
mod global;
mod kernel;
mod launch;
mod layout;
mod pages;
mod shared;
mod text;
pub mod trace;

pub use container::{ContainerEntry, Header, Rehash, Shape, hash_key};
pub use global::{
    Allocators, CacheLine, ChunkHeader, Control, EVICTED_CHUNKS, Failure, Fault, FreeListHeads, HEAP_CLASSES,
    HEAP_UNIT, HeapState, INBOX_CHUNKS, Link, MAX_STRIPES, NO_PROCEDURE, Report, RingCounts, RoundCounters,
    SHARD_WORKERS, Shard, best_key, best_value, cause, log_entry_words, stripe_len,
};
pub use kernel::{Assembled, Kernel, PROFILED, ProcedureCode};
pub use launch::{Heap, Launch, Pool, Region};
pub use layout::{BlockLayout, Span, StackLayout};
pub use pages::{CONTAINER_BYTES, CONTAINERS, PAGE_BYTES, PAGES, PageTable, Space};
pub use shared::{BlockState, Credits, StackState, WarpState};
pub use text::{ConsoleSlot, MOST_LINES, Text};
