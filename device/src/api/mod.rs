//! What a graph is written with. These traits name each other, so they are one layer.

mod bounded;
mod containers;
mod each;
pub mod encoding;
mod graph;
mod group;
mod info;
mod join;
mod list;
mod needs;
mod payload;
mod probes;
mod procedure;
mod tables;
mod task;
mod totals;

pub use bounded::Permit;
pub use containers::{MapView, SetView, VectorView};
pub use each::{Each, EachOf};
pub use graph::{Graph, Lists};
pub use group::{Ballot, Group};
pub use info::{GraphInfo, ProcedureInfo};
pub use join::{Join, Reply};
pub use list::{End, List, Then, Visitor};
pub use needs::{Needs, Spawns};
pub use payload::{Bits, Payload, blank, same, without_padding};
pub use probes::{CounterId, SpanId};
pub use procedure::{BlockRole, Kind, Luggage, Order, Packer, Procedure, Scratch, Threads};
pub use tables::{TableSource, table_bytes};
pub use task::{Running, Task, TaskOf};
pub use totals::{Extremes, Totals};
