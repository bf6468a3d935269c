//! Everything that runs on the device: the `swingletree-roots-device` crate, which this module
//! re-exports, and the graphs for equations that are read from text.

pub use swingletree_roots_device::*;

use self::procedures::{Begin, Contract, Narrow, Newton, Text};

__search_graph! { pub(crate) Line, Text, 128, [Narrow<Line>] }
__search_graph! { pub(crate) UpTo4, Text, 168, [Begin<UpTo4, 5>, Contract<UpTo4, 5>, Newton<UpTo4, 5>] }
__search_graph! { pub(crate) UpTo12, Text, 255, [Begin<UpTo12, 13>, Contract<UpTo12, 13>, Newton<UpTo12, 13>] }
__search_graph! { pub(crate) UpTo32, Text, 255, [Begin<UpTo32, 33>, Contract<UpTo32, 33>, Newton<UpTo32, 33>] }
